"""Raw text in, raw text out."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

from kinmt.corpus.rows import in_blocks
from kinmt.decoding.search import Searcher
from kinmt.decoding.settings import DEFAULT_BEAM, SearchSettings
from kinmt.errors import KinmtError
from kinmt.model.device import Precision
from kinmt.model.folder import load_for_decoding
from kinmt.text.bpe import Bpe
from kinmt.text.sentences import Sentences
from kinmt.text.subwords import load_tokenizer_settings
from kinmt.text.tokenizer import Tokenizer
from kinmt.text.vocabulary import WORD_END

log = logging.getLogger(__name__)

# Lines that are sorted by length and translated together.
BLOCK_LINES = 4096
MAX_UNITS = 128
_SENTENCE_ENDS = tuple(mark + WORD_END for mark in ".!?…。؟।")


class Translator:
    """Translates with a model folder, on a GPU if there is one."""

    def __init__(self, model: str | os.PathLike[str], *, precision: Precision = "auto") -> None:
        folder = Path(model)
        self.model = load_for_decoding(folder, precision)
        self._bpe = Bpe.load(folder)
        settings = load_tokenizer_settings(folder)
        self._tokenizer = cache(lambda language: Tokenizer(settings, language))
        self._searcher = cache(partial(Searcher, [self.model]))

    @property
    def languages(self) -> list[str]:
        return sorted(self.model.languages)

    def translate(
        self,
        lines: Iterable[str],
        *,
        source: str,
        target: str,
        beam: int | None = None,
        length_penalty: float = 1.0,
        temperature: float | None = None,
        seed: int = 1,
    ) -> list[str]:
        """One line for each line. Searches with a beam of 5, or samples if given a `temperature`."""
        if isinstance(lines, str):
            raise KinmtError("`lines` is one string. Pass a list of lines: translate([text], ...).")
        settings = SearchSettings(beam, length_penalty, temperature)
        return list(self.stream(lines, (source, target), settings, seed))

    def stream(
        self,
        lines: Iterable[str],
        languages: tuple[str, str],
        settings: SearchSettings,
        seed: int,
        block_lines: int = BLOCK_LINES,
    ) -> Iterator[str]:
        """Translate block by block. Block n is sampled with `seed` + n."""
        for language in languages:
            if language not in self.model.languages:
                raise KinmtError(
                    f"The model has no language {language!r}. It has {', '.join(self.languages)}."
                )
        if settings.beam is None and settings.temperature is None:
            settings = replace(settings, beam=DEFAULT_BEAM)
        tokenize, detokenize = (
            self._tokenizer(languages[0]).tokenize,
            self._tokenizer(languages[1]).detokenize,
        )
        searcher = self._searcher(languages)
        for index, block in enumerate(in_blocks(enumerate(lines, 1), block_lines)):
            parts = [self._split(self._bpe.encode(tokenize(line)), number) for number, line in block]
            sources = Sentences.from_lists([part for line in parts for part in line])
            outputs = searcher.best(sources, settings, seed=seed + index)
            texts = map(self._bpe.vocabulary.decode, outputs.to_lists())
            for line_parts in parts:
                yield detokenize(" ".join(islice(texts, len(line_parts))))

    def _split(self, ids: list[int], line_number: int) -> list[list[int]]:
        """Cut an over-long line after each sentence, or failing that between words."""
        if len(ids) <= MAX_UNITS:
            return [ids]
        log.warning("line %d has more than %d units, so it is translated in parts", line_number, MAX_UNITS)
        units = [self._bpe.vocabulary.units[index] for index in ids]
        parts, start = [], 0
        while start < len(ids):
            ends = range(start + 1, min(start + MAX_UNITS, len(ids)) + 1)
            word_ends = [end for end in ends if units[end - 1].endswith(WORD_END)]
            sentence_ends = [end for end in word_ends if units[end - 1] in _SENTENCE_ENDS and end - start > 4]
            end = sentence_ends[0] if sentence_ends else (word_ends or ends)[-1]
            parts.append(ids[start:end])
            start = end
        return parts
