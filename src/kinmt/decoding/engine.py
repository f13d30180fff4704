"""Raw text in, raw text out."""

import heapq
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from kinmt.corpus.rows import in_blocks
from kinmt.decoding.reading import Reader, parts_of, sources_of
from kinmt.decoding.settings import DEFAULT_BEAM, MAX_BEAM, Hypothesis, SearchSettings
from kinmt.decoding.writing import Writer
from kinmt.errors import KinmtError
from kinmt.gpus import expects_gpu
from kinmt.model.config import ModelConfig, opening, require_languages
from kinmt.model.directions import Directions
from kinmt.model.stored import read_members
from kinmt.text.pipeline import TextPipeline

if TYPE_CHECKING:
    from kinmt.decoding.compiled import CompiledSearcher
    from kinmt.decoding.forced import ForcedDecoder
    from kinmt.decoding.search import Searcher
    from kinmt.model.device import Precision
    from kinmt.model.transformer import Transformer

# Lines that are sorted by length and translated together.
BLOCK_LINES = 4096
Folder = str | os.PathLike[str]


class Translation(NamedTuple):
    text: str
    score: float


class Engine:
    """Reads, searches and writes, with a model folder, an export, or several models at once."""

    def __init__(self, model: Folder | Sequence[Folder], *, precision: "Precision" = "auto") -> None:
        folders = [Path(model)] if isinstance(model, str | os.PathLike) else list(map(Path, model))
        if not folders:
            raise KinmtError("Give at least one model folder.")
        configs = list(map(ModelConfig.load, folders))
        with opening(folders[0]):
            self.text = TextPipeline(folders[0])
        self.directions = Directions.shared_by([config.directions for config in configs])
        self._for_corpus = False
        self._export = folders[0] if configs[0].export and len(folders) == 1 else None
        self.is_export = bool(self._export)
        self._members = [] if self._export else read_members(folders)
        self._shape, self._precision = configs[0].shape, precision
        known = [set(member.languages) for config in configs for member in (config, *config.others)]
        self.languages = sorted(set.intersection(*known))
        # int8 in CTranslate2 is faster than torch on a CPU, and starts without it.
        self._is_compiled = len(self._members) == 1 and precision == "auto" and not expects_gpu()
        self._searcher = cache(self._new_searcher)
        self._reader = cache(self._new_reader)
        self.forced = cache(self._new_forced_decoder)
        self._writer = cache(lambda language: Writer(self.text, language))

    def _new_reader(self, languages: tuple[str, str]) -> Reader:
        longest, copies = self.directions.length(languages), self.directions.calibration(languages).copies
        return Reader(self.text, languages[0], longest, self._for_corpus, copies)

    def _new_searcher(self, languages: tuple[str, str], samples: bool) -> "CompiledSearcher | Searcher":
        min_length = self.directions.calibration(languages).min_length
        # CTranslate2's seed only takes effect once in a process, so its samples cannot be repeated.
        is_compiled = (
            self._is_compiled and not samples and {*languages} <= {*self._members[0].config.languages}
        )
        if self._export or is_compiled:
            from kinmt.decoding.compiled import CompiledSearcher

            model, has_markers = self._export or self._members[0], self.text.vocabulary.has_markers
            return CompiledSearcher(model, self._shape, languages, has_markers, samples, min_length)
        from kinmt.decoding.search import Searcher

        return Searcher(self._models, languages, min_length)

    def _new_forced_decoder(self, languages: tuple[str, str]) -> "ForcedDecoder":
        if self._export:
            raise KinmtError(
                f"{self._export} is an export, which has no glossary or scores. Give the model it came from."
            )
        from kinmt.decoding.forced import ForcedDecoder

        return ForcedDecoder(self.text, self._models, languages)

    @cached_property
    def _models(self) -> "list[Transformer]":
        from kinmt.model.folder import for_decoding

        models = for_decoding(self._members, self._precision)
        for model in models:
            model.add_languages(self.languages)
        return models

    @classmethod
    def for_corpus(cls, model: Path, languages: tuple[str, str]) -> Self:
        """For a recipe's own text, which has had its replacements.

        A stage from before a language joins is scored on it too, as the baseline for those after.
        """
        engine = cls(model)
        engine._for_corpus = True
        engine.languages = sorted({*engine.languages, *languages})
        return engine

    def n_best(
        self,
        lines: Iterable[str],
        *,
        source: str,
        target: str,
        n: int,
        beam: int | None = None,
        length_penalty: float = 1.0,
    ) -> list[list[Translation]]:
        """Up to `n` translations of each line, the best first. A score is the mean of its sentences'."""
        if not 1 <= n <= MAX_BEAM:
            raise KinmtError(f"An n-best list has from 1 to {MAX_BEAM} entries.")
        languages, settings = (
            (source, target),
            SearchSettings(DEFAULT_BEAM if beam is None else beam, length_penalty),
        )
        self.check(lines, languages)
        reader, writer, lists = self._reader(languages), self._writer(target), []
        for block in in_blocks(enumerate(lines, 1), BLOCK_LINES):
            read = [reader.read(line, number) for number, line in block]
            found = iter(self._searcher(languages, False).n_best(sources_of(read), settings, n))
            for sentences in read:
                parts = [next(found) for _ in parts_of(sentences)]
                texts: dict[str, float] = {}
                for score, outputs in _best_combinations(parts, n):
                    texts.setdefault(writer.write(sentences, iter(outputs)), score / max(1, len(parts)))
                lists.append([Translation(*entry) for entry in texts.items()])
        return lists

    def check(self, lines: Iterable[str], languages: tuple[str, str]) -> None:
        if isinstance(lines, str):
            raise KinmtError("`lines` is one string. Pass a list of lines: translate([text], ...).")
        require_languages(languages, self.languages)
        if not self._for_corpus:
            self.directions.require(languages)

    def count_tokens(self, line: str, languages: tuple[str, str]) -> int:
        return sum(map(len, parts_of(self._reader(languages).read(line))))

    def by_sentence(
        self, lines: Sequence[str], languages: tuple[str, str], settings: SearchSettings
    ) -> list[list[tuple[str, str]]]:
        """Each line's sentences with their translations, which together spell the line's."""
        read = list(map(self._reader(languages).read, lines))
        found = self._searcher(languages, False).best(sources_of(read), _with_beam(settings))
        writer, outputs = self._writer(languages[1]), iter(found.to_lists())
        return [
            list(zip((one.raw for one in line), writer.write_each(line, outputs), strict=True))
            for line in read
        ]

    def stream(
        self,
        lines: Iterable[str],
        languages: tuple[str, str],
        settings: SearchSettings,
        seed: int,
        block_lines: int = BLOCK_LINES,
        first_line: int = 1,
        quietly: bool = False,
    ) -> Iterator[str]:
        """Translate block by block. Block n is sampled with `seed` + n."""
        self.check(lines, languages)
        settings = _with_beam(settings)
        reader, writer, searcher = (
            self._reader(languages),
            self._writer(languages[1]),
            self._searcher(languages, bool(settings.temperature)),
        )
        for index, block in enumerate(in_blocks(enumerate(lines, first_line), block_lines)):
            read = [reader.read(line, 0 if self._for_corpus or quietly else number) for number, line in block]
            yield from writer.write_all(read, searcher.best(sources_of(read), settings, seed=seed + index))


def _with_beam(settings: SearchSettings) -> SearchSettings:
    return settings if settings.beam or settings.temperature else replace(settings, beam=DEFAULT_BEAM)


def _best_combinations(parts: list[list[Hypothesis]], count: int) -> list[tuple[float, list[list[int]]]]:
    """The best sums of scores from one hypothesis of each part."""
    best: list[tuple[float, list[list[int]]]] = [(0.0, [])]
    for hypotheses in parts:
        longer = (
            (total + score, chosen, subwords) for total, chosen in best for subwords, score in hypotheses
        )
        best = [
            (total, [*chosen, subwords])
            for total, chosen, subwords in heapq.nlargest(count, longer, lambda entry: entry[0])
        ]
    return best
