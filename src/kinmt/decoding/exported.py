"""Searching with a CTranslate2 export. Its tokens are our ids, written as numbers."""

from pathlib import Path
from typing import Any

import numpy as np

from kinmt.decoding.settings import GENEROUS_CAP, GREEDY, Hypothesis, LengthCap, SearchSettings
from kinmt.errors import KinmtError
from kinmt.model.config import opening
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import END, RESERVED

# CTranslate2 splits a source token into its features here. Ours are the token and its language.
FEATURE_MARK = "\uffe8"
_BATCH_TOKENS = 4096


def import_ctranslate2() -> Any:
    try:
        import ctranslate2
    except ImportError:
        raise KinmtError("Exports need CTranslate2. Install it with `pip install ctranslate2`.") from None
    return ctranslate2


def target_folder(export: Path, language: str) -> Path:
    return export / f"into-{language}"


class ExportedSearcher:
    def __init__(self, export: Path, languages: tuple[str, str]) -> None:
        self._ctranslate2, self._source = import_ctranslate2(), languages[0]
        folder = target_folder(export, languages[1])
        if not folder.is_dir():
            raise KinmtError(
                f"{export} was not exported into {languages[1]}. Export it again with `--to {languages[1]}`."
            )
        with opening(export):
            # Its GPU code needs CUDA 12's libraries, which torch does not bring. On a GPU, use the model.
            self._engine = self._ctranslate2.Translator(str(folder), device="cpu")

    def best(
        self,
        sources: Sentences,
        settings: SearchSettings = GREEDY,
        cap: LengthCap = GENEROUS_CAP,
        seed: int = 0,
    ) -> Sentences:
        options = {}
        if settings.temperature:
            self._ctranslate2.set_random_seed(seed % 2**32)
            options = {"sampling_topk": 0, "sampling_temperature": settings.temperature}
        found = self._search(
            sources, cap, beam_size=settings.beam or 1, length_penalty=settings.length_penalty, **options
        )
        return Sentences.from_lists([hypotheses[0].subwords for hypotheses in found])

    def n_best(
        self, sources: Sentences, settings: SearchSettings, count: int, cap: LengthCap = GENEROUS_CAP
    ) -> list[list[Hypothesis]]:
        return self._search(
            sources,
            cap,
            beam_size=max(settings.beam or 1, count),
            length_penalty=settings.length_penalty,
            num_hypotheses=count,
            return_scores=True,
        )

    def _search(self, sources: Sentences, cap: LengthCap, **options: Any) -> list[list[Hypothesis]]:
        caps, lines = cap.of(sources.lengths), sources.to_lists()
        found: list[list[Hypothesis]] = [[]] * len(lines)
        # A cap holds for a whole call, so sentences of like length share one and are cut to their own.
        groups = np.log2(caps).astype(int)
        for rows in (np.flatnonzero(groups == group) for group in np.unique(groups)):
            results = self._engine.translate_batch(
                [
                    [f"{subword}{FEATURE_MARK}{self._source}" for subword in (END, *lines[row], END)]
                    for row in rows
                ],
                max_decoding_length=int(caps[rows].max()),
                batch_type="tokens",
                max_batch_size=_BATCH_TOKENS // options["beam_size"],
                use_vmap=True,
                suppress_sequences=[[str(subword)] for subword in range(RESERVED) if subword != END],
                **options,
            )
            for row, result in zip(rows, results, strict=True):
                scored = zip(result.hypotheses, result.scores or [0.0], strict=True)
                found[row] = [
                    Hypothesis(list(map(int, tokens[: caps[row]])), score) for tokens, score in scored
                ]
        return found
