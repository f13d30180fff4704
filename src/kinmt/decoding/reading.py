"""From a raw line to what a model reads. Validation, back-translation and users' lines all come here."""

import html
import logging
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import regex

from kinmt.corpus.clean import ENTITY, normalize
from kinmt.corpus.replace import replacer
from kinmt.corpus.words import LETTERS
from kinmt.decoding.cutting import cut
from kinmt.decoding.layout import Layout, peel
from kinmt.decoding.unseen import Alphabet, UnknownWords, with_known_apostrophes, with_unseen
from kinmt.decoding.verbatim import Verbatim, hide, locate
from kinmt.model.directions import Copied
from kinmt.model.settings import MAX_SUBWORDS
from kinmt.text.conventions import guess_conventions
from kinmt.text.pipeline import TextPipeline
from kinmt.text.protected import (
    BRACES,
    COUNT,
    Span,
    assign_markers,
    beside_spans,
    find_spans,
    outside,
    with_markers,
)
from kinmt.text.sentences import Sentences
from kinmt.text.tokenizer import Tokenizer
from kinmt.text.truecasing import Look
from kinmt.text.vocabulary import UNKNOWN

log = logging.getLogger(__name__)

# Words in capitals are read in their usual spelling, inside a pair of tags that the model carries over.
CAPITALS_TAGS = ("<kinmt.capitals>", "</kinmt.capitals>")
# A model would take their slot for a noun.
_EMOJI = regex.compile(r"(?:(?![©®™])(?=\p{Extended_Pictographic}|\p{Regional_Indicator})\X ?)+")


@dataclass
class Sentence:
    # What stays on either side of the translation.
    before: str = ""
    after: str = ""
    # Several if it is too long for the model, and none if it has nothing to translate.
    parts: Sequence[list[int]] = ()
    source: str = ""
    look: Look = Look()
    verbatim: Sequence[Verbatim] = ()
    # For each ICU message in it, the sentences of its branches, with its syntax between them.
    messages: Mapping[Verbatim, list["Sentence"]] = field(default_factory=dict)
    raw: str = ""


def parts_of(sentences: Iterable[Sentence]) -> Iterator[list[int]]:
    """In the order in which a writer takes their translations."""
    for sentence in sentences:
        yield from sentence.parts
        for branches in sentence.messages.values():
            yield from parts_of(branches)


def sources_of(lines: Iterable[list[Sentence]]) -> Sentences:
    return Sentences.from_lists([part for line in lines for part in parts_of(line)])


class Reader:
    """For one language. Text that is `replaced` has had the model's replacement rules already."""

    def __init__(
        self,
        text: TextPipeline,
        language: str,
        longest: int | None = None,
        replaced: bool = False,
        copies: Copied = "nothing",
    ) -> None:
        self._text, self._language, self._longest = text, language, longest or MAX_SUBWORDS
        self._replace = replacer({} if replaced else text.format.replace.get(language, {}))
        tokenizer = Tokenizer(text.format.tokenizer, language)
        self._tokenize, self._casing = tokenizer.tokenize, text.casing(language)
        learned = text.conventions.get(language)
        conventions = learned or guess_conventions(text.vocabulary, tokenizer.abbreviations)
        self._layout = Layout(conventions)
        self._unknown = None if copies == "nothing" else UnknownWords(conventions.forms, copies)
        is_lowered = language in text.format.inline_casing
        self._alphabet = Alphabet(
            conventions.alphabet,
            lambda character: (
                UNKNOWN not in text.segmenter.of(language).encode(self._tokenize(character), is_lowered)
            ),
        )

    def read(self, line: str, number: int = 0) -> list[Sentence]:
        """With the line's `number`, it warns of a very long sentence."""
        line = ENTITY.sub(self._decoded, line.rstrip("\r\n")) if line.strip() else ""
        sentences = self._sentences(line)
        if number and any(sum(map(len, one.parts)) > max(self._longest, MAX_SUBWORDS) for one in sentences):
            log.warning(
                "line %d has more than %d units in a sentence, which is translated in parts",
                number,
                MAX_SUBWORDS,
            )
        return sentences

    def _decoded(self, entity: regex.Match) -> str:
        """An entity is a placeholder, unless it is in a word, as in `l&apos;été`, or would get no marker."""
        character = html.unescape(entity[0])
        is_apostrophe = character in "'’" and entity.string[entity.start() - 1 : entity.start()].isalpha()
        is_text = (
            character.isalpha() or is_apostrophe
            if self._text.vocabulary.has_markers
            else character not in "&<>"
        )
        return character if is_text else entity[0]

    def _sentences(self, line: str) -> list[Sentence]:
        line = beside_spans(line, lambda text: self._replace(unicodedata.normalize("NFC", text)))
        sentences = []
        for text, spacing in zip(*self._layout.split(line), strict=True):
            sentences.append(self._sentence(text) if text else Sentence())
            sentences[-1].after += spacing
            sentences[-1].raw = text
        return sentences

    def _sentence(self, raw: str) -> Sentence:
        text, alphabet = beside_spans(raw, self._tidied), self._alphabet
        # A capital that has no token does no harm if truecasing takes it off, so only the ids can tell.
        sentence = self._encoded(text, None if alphabet.covers(text) else alphabet.covers)
        if any(UNKNOWN in part for part in sentence.parts):
            sentence = self._encoded(text, alphabet.is_readable)
        return sentence if sentence.parts or sentence.messages else Sentence(raw)

    def _tidied(self, text: str) -> str:
        text = normalize(self._alphabet.with_own_spaces(text), keep_spaces=True)
        if not (runs := [Span(*run, "text") for run in self._casing.runs_of_capitals(text)]):
            return text
        parts = outside(text, runs)
        for index, run in enumerate(runs):
            usual = self._casing.out_of_capitals(run.text)
            parts[index] += (usual if run.start else self._casing.with_capital(usual)).join(CAPITALS_TAGS)
        return "".join(parts)

    def _encoded(self, text: str, is_known: Callable[[str], bool] | None) -> Sentence:
        if is_known:
            text = beside_spans(text, lambda part: with_known_apostrophes(part, is_known))
        spans = with_unseen(text, find_spans(text), is_known) if is_known else find_spans(text)
        if self._unknown:
            spans = self._unknown.added_to(text, spans)
        sentence = self._protected(text, spans) if spans else Sentence(source=text)
        if LETTERS.search(sentence.source):
            ids, sentence.look = self._text.encode_source(self._tokenize(sentence.source), self._language)
            sentence.parts = cut(ids, self._text.vocabulary.subwords, self._longest)
        return sentence

    def _protected(self, text: str, spans: list[Span]) -> Sentence:
        before, text, spans, after = peel(text, spans, self._casing.starts_a_sentence)
        if self._text.vocabulary.has_markers:
            assign_markers(span for span in spans if not _EMOJI.fullmatch(span.text))
            source = with_markers(text, spans)
        else:
            source, spans = hide(text, spans)
        verbatim = locate(text, spans)
        messages = {piece: self._branches(piece.span.text) for piece in verbatim if piece.span.is_message}
        if any(map(LETTERS.search, outside(text, spans))):
            return Sentence(before, after, (), normalize(source, True), Look(), verbatim, messages)
        # With no word to translate, what stands around the messages stays.
        first, *others = outside(text, [piece.span for piece in messages])
        for branches, following in zip(messages.values(), others, strict=True):
            branches.append(Sentence(following))
        return Sentence(before + first, after, messages=messages)

    def _branches(self, message: str) -> list[Sentence]:
        sentences, done = [], 0
        for branch in BRACES.finditer(message, 1, len(message) - 1):
            sentences.append(Sentence(message[done : branch.start() + 1]))
            sentences += self._sentences(beside_spans(branch[0][1:-1], lambda text: text.replace("#", COUNT)))
            done = branch.end() - 1
        return [*sentences, Sentence(message[done:])]
