"""Searching with CTranslate2 on a CPU. Its tokens are our ids, written as numbers."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from kinmt.decoding.conversion import MAP_FILE, converted
from kinmt.decoding.marker_checks import keeps_markers
from kinmt.decoding.settings import GENEROUS_CAP, GREEDY, Hypothesis, SearchSettings, least_lengths
from kinmt.errors import KinmtError
from kinmt.model.config import opening
from kinmt.model.settings import Shape
from kinmt.model.stored import StoredModel
from kinmt.running.resources import usable_cores
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import END, MASK, PAD, UNKNOWN

# CTranslate2 splits a source token into its features here. Ours are the subword and its language.
FEATURE_MARK = "\uffe8"
# Source tokens times the beam. Larger batches are no faster, and spread worse over the threads.
_BATCH_TOKENS = 1500
_WIDE_BEAM = 12


def target_folder(export: Path, language: str) -> Path:
    return export / f"into-{language}"


class CompiledSearcher:
    """CTranslate2 cannot constrain markers, so its hypotheses that misplace any are dropped.

    A sentence with none left is searched with a wide beam. If that fails too, the writer mends its first.
    """

    def __init__(
        self,
        model: StoredModel | Path,
        shape: Shape,
        languages: tuple[str, str],
        has_markers: bool,
        samples: bool,
        min_length: float = 0.0,
    ) -> None:
        """`model` is converted to int8, or is the folder of an export."""
        self._shape, self._language, self._has_markers = shape, languages[0], has_markers
        self._min_length = min_length
        if isinstance(model, StoredModel):
            folder, files = model.folder, converted(model, languages[1], int8=True)
        elif (folder := target_folder(model, languages[1])).is_dir():
            files = None
        else:
            raise KinmtError(
                f"{model} was not exported into {languages[1]}. Export it again with `--to {languages[1]}`."
            )
        # Each thread has its own batches, so none waits for another. Samples only repeat in one thread.
        allowed = os.environ.get("OMP_NUM_THREADS", "")
        cores = max(1, int(allowed)) if allowed.isdecimal() else usable_cores()
        threads = {"inter_threads": 1 if samples else cores, "intra_threads": 1}
        # It sets OpenMP's count in the thread that makes it, which torch would share.
        with opening(folder), ThreadPoolExecutor(1) as other:
            self._engine = other.submit(ctranslate2.Translator, str(folder), files=files, **threads).result()
            vocabulary_map = files[MAP_FILE] if files else (folder / MAP_FILE).read_bytes()
        self._own_tokens = set(vocabulary_map.decode().partition("\n")[0].split())

    def best(self, sources: Sentences, settings: SearchSettings = GREEDY, seed: int = 0) -> Sentences:
        if settings.temperature:
            ctranslate2.set_random_seed(seed % 2**32)
        return Sentences.from_lists(
            [found[0].subwords for found in self._checked(sources, settings, 1, False)]
        )

    def n_best(self, sources: Sentences, settings: SearchSettings, count: int) -> list[list[Hypothesis]]:
        return self._checked(sources, replace(settings, beam=max(settings.beam or 1, count)), count, True)

    def _checked(
        self, sources: Sentences, settings: SearchSettings, count: int, with_scores: bool
    ) -> list[list[Hypothesis]]:
        def valid(line: list[int], hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
            kept = (one for one in hypotheses if not self._has_markers or keeps_markers(line, one.subwords))
            return list(islice(kept, count))

        lines, found, failed = sources.to_lists(), [], []
        for row, hypotheses in enumerate(self._search(lines, settings, with_scores)):
            first = next(hypotheses)
            if not (kept := valid(lines[row], chain([first], hypotheses))):
                failed.append(row)
            found.append(kept or [first])
        wide = replace(settings, beam=max(settings.beam or 1, _WIDE_BEAM), temperature=None)
        if wide == settings:
            return found
        for row, hypotheses in zip(
            failed, self._search([lines[row] for row in failed], wide, with_scores), strict=True
        ):
            found[row] = valid(lines[row], hypotheses) or found[row]
        return found

    def _source(self, ids: list[int]) -> list[str]:
        rest = UNKNOWN if self._shape.language == "both_tokens" else self._language
        opening = [f"{END}{FEATURE_MARK}{self._language}"] * self._shape.opening_marker
        return opening + [f"{token}{FEATURE_MARK}{rest}" for token in (*ids, END)]

    def _search(
        self, lines: list[list[int]], settings: SearchSettings, with_scores: bool
    ) -> list[Iterator[Hypothesis]]:
        """The whole beam of each line."""
        beam, lengths = settings.beam or 1, np.fromiter(map(len, lines), int)
        caps, order = GENEROUS_CAP.of(lengths), np.argsort(-lengths, kind="stable")
        floors, prefix = least_lengths(lengths, self._min_length), self._shape.target_prefix

        def start(rows: list[int]) -> list[Any]:
            return self._engine.translate_batch(
                [self._source(lines[row]) for row in rows],
                [[str(PAD)] * prefix] * len(rows) if prefix else None,
                beam_size=beam,
                num_hypotheses=beam,
                length_penalty=settings.length_penalty,
                sampling_topk=0 if settings.temperature else 1,
                sampling_temperature=settings.temperature or 1,
                # It holds for the whole batch, so each sentence is cut to its own below.
                max_decoding_length=int(caps[rows[0]]) + prefix,
                min_decoding_length=int(floors[rows[0]]) + prefix,
                suppress_sequences=[[str(token)] for token in (PAD, UNKNOWN, MASK)],
                use_vmap=True,
                return_scores=with_scores,
                asynchronous=True,
            )

        def hypotheses(row: int, promise: Any) -> Iterator[Hypothesis]:
            result = promise.result()
            # CTranslate2 lets a sentence copy from any in its batch. One that did is searched alone.
            if not set(map(int, set(result.hypotheses[0][prefix:]) - self._own_tokens)) <= set(lines[row]):
                result = start([row])[0].result()
            for tokens, score in zip(result.hypotheses, result.scores or repeat(0.0), strict=False):
                yield Hypothesis(list(map(int, tokens[prefix : prefix + caps[row]])), score)

        promises: dict[int, Any] = {}
        while len(order):
            size = max(1, _BATCH_TOKENS // beam // (lengths[order[0]] + 2))
            size = np.count_nonzero(floors[order[:size]] == floors[order[0]])  # A batch has one floor.
            rows, order = order[:size].tolist(), order[size:]
            promises |= zip(rows, start(rows), strict=True)
        return [hypotheses(row, promises[row]) for row in range(len(lines))]
