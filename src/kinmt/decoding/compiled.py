"""Searching with CTranslate2 on a CPU. Its tokens are our ids, written as numbers."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ctranslate2
import numpy as np

from kinmt.decoding.conversion import converted
from kinmt.decoding.settings import GENEROUS_CAP, GREEDY, Hypothesis, SearchSettings
from kinmt.errors import KinmtError
from kinmt.model.config import opening
from kinmt.model.stored import StoredModel
from kinmt.running.resources import usable_cores
from kinmt.text.markers import OPENERS
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import CONSTRAINED_IDS, END, FIRST_TAG, MASK, PAD, UNKNOWN

if TYPE_CHECKING:
    from kinmt.decoding.search import Searcher

# CTranslate2 splits a source token into its features here. Ours are the subword and its language.
FEATURE_MARK = "\uffe8"
_BATCH_TOKENS = 4096


def target_folder(export: Path, language: str) -> Path:
    return export / f"into-{language}"


class CompiledSearcher:
    """CTranslate2 cannot constrain markers, so a sentence in which it misplaces any goes to `exact`."""

    def __init__(
        self, model: StoredModel | Path, languages: tuple[str, str], exact: "Callable[[], Searcher] | None"
    ) -> None:
        """`model` is converted to int8, or is the folder of an export."""
        self._language, self._exact = languages[0], exact
        self._has_markers = isinstance(model, StoredModel) and model.vocabulary.has_markers
        if isinstance(model, StoredModel):
            folder, files = model.folder, converted(model, languages[1], int8=True)
        elif (folder := target_folder(model, languages[1])).is_dir():
            files = None
        else:
            raise KinmtError(
                f"{model} was not exported into {languages[1]}. Export it again with `--to {languages[1]}`."
            )
        # Each thread has its own batches, so none waits for another.
        threads = {
            "inter_threads": int(os.environ.get("OMP_NUM_THREADS") or usable_cores()),
            "intra_threads": 1,
        }
        # It sets OpenMP's count in the thread that makes it, which torch would share.
        with opening(folder), ThreadPoolExecutor(1) as other:
            self._engine = other.submit(ctranslate2.Translator, str(folder), files=files, **threads).result()

    def best(self, sources: Sentences, settings: SearchSettings = GREEDY, seed: int = 0) -> Sentences:
        if settings.temperature and self._exact:  # Its own seed only takes effect once in a process.
            return self._exact().best(sources, settings, seed=seed)
        options = {}
        if settings.temperature:
            ctranslate2.set_random_seed(seed % 2**32)
            options = {"sampling_topk": 0, "sampling_temperature": settings.temperature}
        lines = sources.to_lists()
        found = self._search(lines, settings.beam or 1, length_penalty=settings.length_penalty, **options)
        outputs = [hypotheses[0].subwords for hypotheses in found]
        if self._exact and self._has_markers and (rows := _misplaced(lines, outputs)):
            again = self._exact().best(sources.take(np.array(rows)), settings)
            return Sentences.from_lists(outputs).replacing(np.array(rows), again)
        return Sentences.from_lists(outputs)

    def n_best(self, sources: Sentences, settings: SearchSettings, count: int) -> list[list[Hypothesis]]:
        lines, beam = sources.to_lists(), max(settings.beam or 1, count)
        found = self._search(
            lines, beam, length_penalty=settings.length_penalty, num_hypotheses=count, return_scores=True
        )
        if not (self._exact and self._has_markers):
            return found
        rows = _misplaced(lines, [hypotheses[0].subwords for hypotheses in found])
        found = [
            [one for one in own if _keeps_markers(line, one.subwords)]
            for line, own in zip(lines, found, strict=True)
        ]
        for row, own in zip(
            rows,
            self._exact().n_best(sources.take(np.array(rows)), settings, count) if rows else (),
            strict=True,
        ):
            found[row] = own
        return found

    def _search(self, lines: list[list[int]], beam: int, **options: Any) -> list[list[Hypothesis]]:
        lengths = np.fromiter(map(len, lines), int)
        caps, order = GENEROUS_CAP.of(lengths), np.argsort(-lengths, kind="stable")
        pending: list[tuple[int, Any]] = []
        while len(order):
            size = max(1, _BATCH_TOKENS // beam // (lengths[order[0]] + 2))
            rows, order = order[:size].tolist(), order[size:]
            results = self._engine.translate_batch(
                [
                    [f"{token}{FEATURE_MARK}{self._language}" for token in (END, *lines[row], END)]
                    for row in rows
                ],
                beam_size=beam,
                # It holds for the whole batch, so each sentence is cut to its own below.
                max_decoding_length=int(caps[rows[0]]),
                use_vmap=True,
                suppress_sequences=[[str(token)] for token in (PAD, UNKNOWN, MASK)],
                asynchronous=True,
                **options,
            )
            pending += zip(rows, results, strict=True)
        found: list[list[Hypothesis]] = [[]] * len(lines)
        for row, promise in pending:
            result = promise.result()
            scored = zip(result.hypotheses, result.scores or [0.0], strict=True)
            found[row] = [Hypothesis(list(map(int, tokens[: caps[row]])), score) for tokens, score in scored]
        return found


def _misplaced(sources: list[list[int]], outputs: list[list[int]]) -> list[int]:
    return [row for row, pair in enumerate(zip(sources, outputs, strict=True)) if not _keeps_markers(*pair)]


def _keeps_markers(source: list[int], output: list[int]) -> bool:
    """Slots in any order, and tags in the source's, with words between them where it has some."""

    def layout(ids: list[int]) -> tuple[list[int], list[tuple[int, bool]]]:
        places = [place for place, token in enumerate(ids) if token in CONSTRAINED_IDS]
        tags = [(ids[at], ids[at - 1] == ids[at] - len(OPENERS)) for at in places if ids[at] >= FIRST_TAG]
        return sorted(ids[place] for place in places), tags

    return layout(source) == layout(output)
