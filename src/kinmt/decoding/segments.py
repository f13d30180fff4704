"""From a raw line to what a model reads, and from what it writes back to a line."""

import logging
from functools import cache
from itertools import islice
from typing import NamedTuple

from kinmt.corpus.clean import normalize
from kinmt.corpus.replace import replacer
from kinmt.decoding.layout import split_line
from kinmt.decoding.verbatim import ADDRESS, Verbatim, put_back, take_out
from kinmt.text.segmenter import Segmenter
from kinmt.text.settings import TextFormat
from kinmt.text.tokenizer import Tokenizer
from kinmt.text.truecasing import capitalised, first_word
from kinmt.text.vocabulary import UNKNOWN, WORD_END

log = logging.getLogger(__name__)

MAX_UNITS = 128
_SENTENCE_ENDS = tuple(mark + WORD_END for mark in ".!?…。؟।")


class Sentence(NamedTuple):
    # Several if it is too long for the model, and none if it is empty.
    parts: list[list[int]]
    verbatim: list[Verbatim]
    spacing_after: str
    # Whether the translation needs its first capital put back.
    capital: bool


class Segments:
    """For one direction."""

    def __init__(self, text: TextFormat, segmenter: Segmenter, languages: tuple[str, str]) -> None:
        self._segmenter, self._inline_casing = segmenter, languages[0] in text.inline_casing
        self._replace = replacer(text.replace.get(languages[0], {}))
        self._tokenize = Tokenizer(text.tokenizer, languages[0]).tokenize
        self._detokenize = Tokenizer(text.tokenizer, languages[1]).detokenize
        self._is_known = cache(lambda character: UNKNOWN not in self._encode(character))

    def _encode(self, text: str) -> list[int]:
        return self._segmenter.encode(self._tokenize(text), self._inline_casing)

    def read(self, line: str, number: int) -> list[Sentence]:
        sentences = []
        for sentence, spacing in zip(*split_line(line.rstrip("\r\n") if line.strip() else ""), strict=True):
            sentence = normalize(sentence)
            verbatim: list[Verbatim] = []
            if ADDRESS.search(sentence) or UNKNOWN in (ids := self._encode(self._replace(sentence))):
                sentence, verbatim = take_out(self._replace_words(sentence), self._is_known)
                ids = self._encode(sentence)
            if len(ids) > MAX_UNITS:
                log.warning(
                    "line %d has more than %d units in a sentence, which is translated in parts",
                    number,
                    MAX_UNITS,
                )
            sentences.append(Sentence(self._cut(ids), verbatim, spacing, self._needs_capital(sentence)))
        return sentences

    def _needs_capital(self, source: str) -> bool:
        return self._segmenter.truecase and not first_word(source).islower()

    def _replace_words(self, sentence: str) -> str:
        return " ".join(word if ADDRESS.search(word) else self._replace(word) for word in sentence.split(" "))

    def read_plainly(self, line: str) -> list[Sentence]:
        """As training does, for text that is to be trained on."""
        return [Sentence(self._cut(self._encode(line)), [], "", self._needs_capital(line))]

    def _cut(self, ids: list[int]) -> list[list[int]]:
        """Cut what is too long after each stop, or failing that between words."""
        if len(ids) <= MAX_UNITS:
            return [ids] if ids else []
        units = [self._segmenter.vocabulary.units[index] for index in ids]
        parts, start = [], 0
        while start < len(ids):
            ends = range(start + 1, min(start + MAX_UNITS, len(ids)) + 1)
            word_ends = [end for end in ends if units[end - 1].endswith(WORD_END)]
            sentence_ends = [end for end in word_ends if units[end - 1] in _SENTENCE_ENDS and end - start > 4]
            end = sentence_ends[0] if sentence_ends else (word_ends or ends)[-1]
            parts.append(ids[start:end])
            start = end
        return parts

    def write(self, sentences: list[Sentence], outputs: list[list[int]]) -> str:
        """`outputs` has one entry for each part of each sentence."""
        texts = map(self._segmenter.vocabulary.decode, outputs)
        written = []
        for parts, verbatim, spacing, capital in sentences:
            text = " ".join(islice(texts, len(parts)))
            text = capitalised(text) if capital else text
            written += [put_back(self._detokenize(text) if parts else "", verbatim), spacing]
        return "".join(written)
