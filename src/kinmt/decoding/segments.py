"""From a raw line to what a model reads, and from what it writes back to a line.

Validation, back-translation and users' translations all go through here.
"""

import html
import logging
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import regex

from kinmt.corpus.clean import ENTITY, normalize
from kinmt.corpus.replace import replacer
from kinmt.corpus.words import LETTERS
from kinmt.decoding.cutting import cut
from kinmt.decoding.layout import Layout
from kinmt.decoding.unseen import with_known_apostrophes, with_unseen
from kinmt.decoding.verbatim import Verbatim, locate, outside, put_back, without
from kinmt.text.conventions import guess_conventions
from kinmt.text.markers import ESCAPE, SPACE_STAND_INS, SPACES
from kinmt.text.pipeline import TextPipeline
from kinmt.text.protected import BRACES, COUNT, Span, assign_markers, find_spans, with_markers
from kinmt.text.reversible import JOINER
from kinmt.text.sentences import Sentences
from kinmt.text.tokenizer import Tokenizer
from kinmt.text.truecasing import Look
from kinmt.text.vocabulary import UNKNOWN

log = logging.getLogger(__name__)

# For a model that does not say how long its sentences were.
MAX_UNITS = 128
_ICU_CHOICE = regex.compile(r"\{\s*[\w.]+\s*,\s*(?:plural|select|selectordinal)\s*,")
# Words in capitals are read in their usual spelling, inside a pair of tags that the model carries over.
_CAPITALS_TAGS = ("<kinmt.capitals>", "</kinmt.capitals>")
_IN_CAPITALS_TAGS = regex.compile("(.*?)".join(map(regex.escape, _CAPITALS_TAGS)))
_ENCLOSED = regex.compile(r"[\p{Ps}\p{Pi}\p{Pf}\"'][\p{Pe}\p{Pi}\p{Pf}\"']")
# A model would take their slot for a noun.
_EMOJI = regex.compile(r"(?:(?=\p{Extended_Pictographic}|\p{Regional_Indicator})\X ?)+")
_FINAL_STOP = regex.compile(rf" {JOINER}?\.$")


class Sentence(NamedTuple):
    # Several if it is too long for the model, and none if it has nothing to translate.
    parts: list[list[int]]
    verbatim: list[Verbatim]
    look: Look
    source: str
    # What stays on either side of the translation.
    before: str
    after: str
    # For each ICU message in it, the sentences of its branches, with its syntax between them.
    choices: dict[Verbatim, list["Sentence"]]


def _as_it_is(text: str) -> Sentence:
    return Sentence([], [], Look(), "", text, "", {})


def parts_of(sentences: Iterable[Sentence]) -> Iterator[list[int]]:
    """In the order in which `write` takes their translations."""
    for sentence in sentences:
        yield from sentence.parts
        for branches in sentence.choices.values():
            yield from parts_of(branches)


def sources_of(lines: Iterable[list[Sentence]]) -> Sentences:
    return Sentences.from_lists([part for line in lines for part in parts_of(line)])


class Segments:
    """For one direction. Text that is `replaced` has had the model's replacement rules already."""

    def __init__(
        self,
        text: TextPipeline,
        languages: tuple[str, str],
        longest: int | None = None,
        replaced: bool = False,
    ) -> None:
        source, target = languages
        self._text, self._source, self._longest = text, source, longest or MAX_UNITS
        self._has_markers = text.vocabulary.has_markers
        self._replace = replacer({} if replaced else text.format.replace.get(source, {}))
        tokenizer = Tokenizer(text.format.tokenizer, source)
        self._tokenize = tokenizer.tokenize
        self._detokenize = Tokenizer(text.format.tokenizer, target).detokenize
        self._source_casing, self._target_casing = text.casing(source), text.casing(target)
        conventions = text.conventions.get(source) or guess_conventions(
            text.vocabulary, tokenizer.abbreviations
        )
        self._layout = Layout(conventions)
        self._alphabet = {*conventions.alphabet, " "} if conventions.alphabet else set()
        # A kind of space that the language seldom has is read as a plain one.
        kinds = dict(zip(SPACES, SPACE_STAND_INS, strict=True))
        self._own_spaces = {space for space, stand_in in kinds.items() if stand_in in self._alphabet}
        self._plain_spaces = str.maketrans(dict.fromkeys({*SPACES} - self._own_spaces, " ") | {"\u200b": ""})
        if "\u200b" in self._own_spaces:
            del self._plain_spaces[0x200B]
        self._alphabet |= self._own_spaces
        self._has_unit = cache(
            lambda character: (
                UNKNOWN
                not in text.segmenter.encode(self._tokenize(character), source in text.format.inline_casing)
            )
        )

    def read(self, line: str, number: int = 0) -> list[Sentence]:
        """With the line's `number`, it warns of a very long sentence."""
        line = ENTITY.sub(_decoded_in_a_word, line.rstrip("\r\n")) if line.strip() else ""
        return self._sentences(_beside_spans(line, self._respelt), number)

    def write(self, sentences: list[Sentence], outputs: Iterator[list[int]]) -> str:
        """Takes an output for each of the sentences' parts."""
        return "".join([self._written(sentence, outputs) for sentence in sentences])

    def write_all(self, lines: list[list[Sentence]], outputs: Sentences) -> list[str]:
        remaining = iter(outputs.to_lists())
        return [self.write(sentences, remaining) for sentences in lines]

    def _respelt(self, text: str) -> str:
        return self._replace(unicodedata.normalize("NFC", text))

    def _sentences(self, line: str, number: int) -> list[Sentence]:
        return [
            (sentence := self._sentence(text, number) if text else _as_it_is(""))._replace(
                after=sentence.after + spacing
            )
            for text, spacing in zip(*self._layout.split(line), strict=True)
        ]

    def _sentence(self, raw: str, number: int) -> Sentence:
        text = _beside_spans(raw, self._tidied)
        is_known = self._is_common if self._alphabet and not self._alphabet.issuperset(text) else None
        sentence = self._encoded(text, number, is_known)
        if any(UNKNOWN in part for part in sentence.parts):
            sentence = self._encoded(text, number, self._is_known)
        return sentence if sentence.parts or sentence.choices else _as_it_is(raw)

    def _is_common(self, character: str) -> bool:
        return character in self._alphabet

    def _is_known(self, character: str) -> bool:
        return self._has_unit(character) and (not self._alphabet or character in self._alphabet)

    def _tidied(self, text: str) -> str:
        if not text.isprintable():
            text = text.translate(self._plain_spaces)
        text = normalize(text, keep_spaces=True)
        if not (self._has_markers and (runs := list(self._source_casing.runs_of_capitals(text)))):
            return text
        parts = outside(text, [Span(start, text[start:end], "text") for start, end in runs])
        for index, (start, end) in enumerate(runs):
            usual = self._source_casing.out_of_capitals(text[start:end])
            parts[index] += (usual if start else self._source_casing.with_capital(usual)).join(_CAPITALS_TAGS)
        return "".join(parts)

    def _encoded(self, text: str, number: int, is_known: Callable[[str], bool] | None) -> Sentence:
        if is_known:
            text = _beside_spans(text, lambda part: with_known_apostrophes(part, is_known))
        spans = with_unseen(text, find_spans(text), is_known) if is_known else find_spans(text)
        before = after = ""
        verbatim: list[Verbatim] = []
        if spans:
            before, text, spans, after = self._peeled(text, spans)
            if self._has_markers:
                assign_markers(span for span in spans if not _EMOJI.fullmatch(span.text))
            else:
                spans = [_with_its_brackets(text, span) for span in spans]
            verbatim = locate(text, spans)
            hidden = [span for span in spans if span.kind != "number"]
            has_words = any(map(LETTERS.search, outside(text, spans)))
            marked = with_markers(text, spans) if self._has_markers else without(text, hidden)
            source = normalize(marked, keep_spaces=True) if has_words else ""
        else:
            source = text if LETTERS.search(text) else ""
        choices = {
            piece: self._branches(piece.span.text, number)
            for piece in verbatim
            if _ICU_CHOICE.match(piece.span.text)
        }
        if not source:
            # With no word to translate, the text between ICU messages stays.
            rest = outside(text, [piece.span for piece in choices])
            after_each = [
                [*branches, _as_it_is(part)]
                for branches, part in zip(choices.values(), rest[1:], strict=True)
            ]
            return Sentence(
                [], [], Look(), "", before + rest[0], after, dict(zip(choices, after_each, strict=True))
            )
        ids, look = self._text.encode_source(self._tokenize(source), self._source)
        if number and len(ids) > max(self._longest, MAX_UNITS) and (is_known or UNKNOWN not in ids):
            log.warning(
                "line %d has more than %d units in a sentence, which is translated in parts",
                number,
                MAX_UNITS,
            )
        parts = cut(ids, self._text.vocabulary.units, self._longest)
        return Sentence(parts, verbatim, look, source, before, after, choices)

    def _peeled(self, text: str, spans: list[Span]) -> tuple[str, str, list[Span], str]:
        """What stands around the sentence and not in it needs no model: tags, emoji, a link before it."""
        start, end, first, last = 0, len(text), 0, len(spans) - 1
        while first <= last:
            head, tail = spans[first], spans[last]
            if head.start == start and head.partner is tail and tail.end == end:
                start, end, first, last = head.end, tail.start, first + 1, last - 1
            elif head.start == start and (_is_ornament(head) or self._precedes_a_sentence(head, text)):
                start, first = head.end, first + 1
            elif tail.end == end and _is_ornament(tail):
                end, last = tail.start, last - 1
            else:
                break
            start += start < end and text[start] == " "
            end -= start < end and text[end - 1] == " "
        for span in spans[first : last + 1]:
            span.start -= start
        return text[:start], text[start:end], spans[first : last + 1], text[max(start, end) :]

    def _precedes_a_sentence(self, span: Span, text: str) -> bool:
        word = LETTERS.match(text, span.end + 1) if text.startswith(" ", span.end) else None
        is_loose = span.kind in ("text", "tag") and not _ICU_CHOICE.match(span.text)
        return bool(is_loose and word and self._source_casing.starts_a_sentence(word[0]))

    def _branches(self, message: str, number: int) -> list[Sentence]:
        sentences, done = [], 0
        for branch in BRACES.finditer(message, 1, len(message) - 1):
            sentences.append(_as_it_is(message[done : branch.start() + 1]))
            text = _beside_spans(branch[0][1:-1], lambda part: self._respelt(part).replace("#", COUNT))
            sentences += self._sentences(text, number)
            done = branch.end() - 1
        return [*sentences, _as_it_is(message[done:])]

    def _written(self, sentence: Sentence, outputs: Iterator[list[int]]) -> str:
        decode = self._text.vocabulary.decode
        texts = [decode(next(outputs)) for _ in sentence.parts]
        # A model ends each part as if it were a sentence.
        for index, part in enumerate(sentence.parts[:-1]):
            if not decode(part[-1:]).endswith("."):
                texts[index] = _FINAL_STOP.sub("", texts[index])
        messages = {
            piece: self.write(branches, outputs).replace(COUNT, "#")
            for piece, branches in sentence.choices.items()
        }
        if not texts:
            return "".join([sentence.before, *messages.values(), sentence.after])
        text = self._target_casing.restore(self._detokenize(" ".join(texts)), sentence.look, sentence.source)
        pieces = [
            replace(piece, span=replace(piece.span, text=messages[piece])) if piece in messages else piece
            for piece in sentence.verbatim
        ]
        text = sentence.before + put_back(text, pieces) + sentence.after
        return _IN_CAPITALS_TAGS.sub(lambda found: _beside_spans(found[1], self._target_casing.upper), text)


def _decoded_in_a_word(entity: regex.Match) -> str:
    """`l&apos;été` is a word to translate. Other entities are placeholders."""
    character = html.unescape(entity[0])
    between_letters = entity.string[entity.start() - 1 : entity.start()].isalpha() and character in "'’"
    return character if character.isalpha() or between_letters else entity[0]


def _beside_spans(text: str, change: Callable[[str], str]) -> str:
    """Changes all but placeholders, tags and addresses, for each of which `change` sees one character."""
    if not (spans := [span for span in find_spans(text) if span.kind != "number"]):
        return change(text)
    parts = change(ESCAPE.join(outside(text, spans))).split(ESCAPE)
    return "".join([part + span.text for part, span in zip(parts, spans, strict=False)]) + parts[-1]


def _is_ornament(span: Span) -> bool:
    return span.kind == "text" and (
        span.text == "\\n" or not (LETTERS.search(span.text) or span.text[0] in "%{$")
    )


def _with_its_brackets(text: str, span: Span) -> Span:
    """Or a model without markers would be left an empty pair of them."""
    around = text[max(0, span.start - 1) : span.start] + text[span.end : span.end + 1]
    if span.kind == "text" and _ENCLOSED.fullmatch(around) and not _ICU_CHOICE.match(span.text):
        return Span(span.start - 1, span.text.join(around), "text")
    return span
