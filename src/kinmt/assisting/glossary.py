"""Making a model use given terms, without training it.

A sentence that lacks a term is translated again with the term's place marked. The term goes there, in the
form that the model finds likeliest.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

import regex

from kinmt.assisting.lexicon import Lexicon
from kinmt.corpus.clean import normalize
from kinmt.corpus.pairs import read_pairs
from kinmt.corpus.words import LETTERS, UNSPACED, UNSPACED_LETTER
from kinmt.errors import KinmtError
from kinmt.text.protected import find_spans

Terms = str | os.PathLike[str] | Mapping[str, str]
Pair = tuple[str, str]
MAX_TERMS, MAX_TERM_CHARACTERS = 200_000, 200
_WORD = regex.compile(rf"[{UNSPACED}]|(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}\p{{N}}])++|\S")
_PLACE = re.compile(r"<(kinmt\.term(\d+))(?:/>|>(.*?)</\1>)", re.DOTALL)
_MARKS = ("<kinmt.term{0}>{1}</kinmt.term{0}>", "<kinmt.term{0}/>")
_BEFORE_THE_FIRST_WORD = regex.compile(r"(?:(?!<kinmt\.term)(?:<[^<>]*>|\W))*+")
_MOST_FORMS, _MOST_INFLECTED_TERMS = 8, 10
# A model prefers the forms that it has seen, so another than the given one must be this much likelier.
# The second is for a form that ends as the word does that the model would have written.
_COSTS_OF_INFLECTING = (6.0, 2.0)


class Match(NamedTuple):
    start: int
    end: int
    term: str


def read_terms(terms: Terms, languages: tuple[str, str]) -> dict[str, str]:
    """Of several entries for one source, the first."""
    pairs = terms.items() if isinstance(terms, Mapping) else read_pairs(Path(terms), None, languages)
    name, read = "The glossary" if isinstance(terms, Mapping) else str(terms), dict[str, str]()
    for count, pair in enumerate(pairs, 1):
        source, target = (normalize(side) for side in pair)
        if count > MAX_TERMS or max(len(source), len(target)) > MAX_TERM_CHARACTERS:
            raise KinmtError(
                f"{name}, entry {count}: a glossary has up to {MAX_TERMS:,} terms of up to "
                f"{MAX_TERM_CHARACTERS} characters. Shorten it."
            )
        if source and target:
            read.setdefault(source, target)
    return read


class Glossary:
    """For one direction."""

    def __init__(self, terms: Mapping[str, str], source: Lexicon, target: Lexicon) -> None:
        self._source, self._target = source, target
        self._by_first_word: defaultdict[str, list[tuple[list[str], str]]] = defaultdict(list)
        for written, term in terms.items():
            words = _WORD.findall(written)
            self._by_first_word[words[0].lower()].append((words, term))

    def matches(self, text: str) -> Iterator[Match]:
        """The longest at each place, and the exact before the inflected. Protected text has none."""
        hidden = {
            at
            for span in find_spans(text, False)
            if span.kind != "code"
            for at in range(span.start, span.end)
        }
        words, index = [found for found in _WORD.finditer(text) if found.start() not in hidden], 0
        while index < len(words):
            firsts = self._source.inflections(words[index][0].lower())
            fitting = (
                (own, term)
                for first in firsts
                for own, term in self._by_first_word.get(first, ())
                if self._fits(own, words[index : index + len(own)], hidden)
            )
            own, term = max(fitting, key=lambda entry: len(entry[0]), default=([""], ""))
            if term:
                yield Match(words[index].start(), words[index + len(own) - 1].end(), term)
            index += len(own)

    def _fits(self, own: list[str], words: list[regex.Match], hidden: set[int]) -> bool:
        """An entry in capitals, such as US, is not the word in lower case."""
        return (
            len(own) == len(words)
            and hidden.isdisjoint(range(words[0].start(), words[-1].end()))
            and all(
                word[0] == one
                if one[1:].isupper()
                else one.lower() in self._source.inflections(word[0].lower())
                for one, word in zip(own, words, strict=True)
            )
        )

    def apply(
        self,
        pairs: Sequence[Pair],
        translate: Callable[[list[str]], list[str]],
        score: Callable[[list[Pair]], list[float]],
    ) -> list[str]:
        """The translations of these sentences, with the terms. `score` is a log-probability."""
        found = [list(self.matches(source)) for source, _ in pairs]
        missing = [row for row, pair in enumerate(pairs) if _lacks_a_term(*pair, found[row])]
        # Terms that it has are marked too, or the new translation might lose them.
        wanted = [(row, found[row]) for row in missing for _ in _MARKS]
        marked = [_marked(pairs[row][0], matches, _MARKS[n % 2]) for n, (row, matches) in enumerate(wanted)]
        drafts, chosen = translate(marked), [[match.term for match in matches] for _, matches in wanted]
        sources = [pairs[row][0] for row, _ in wanted]
        scores = score(list(zip(sources, map(_filled, sources, drafts, chosen), strict=True)))
        kept = [max(n, n + 1, key=scores.__getitem__) for n in range(0, len(wanted), len(_MARKS))]
        for place in range(min(_MOST_INFLECTED_TERMS, max(map(len, chosen), default=0))):
            tries = [
                (n, [*chosen[n][:place], form, *chosen[n][place + 1 :]])
                for n in kept
                for form in (self._forms(chosen[n][place]) if place < len(chosen[n]) else ())
            ]
            bars = {n: scores[n] for n in kept}
            given = {n: chosen[n][place] for n, _ in tries}
            texts = [(sources[n], _filled(sources[n], drafts[n], terms)) for n, terms in tries]
            for (n, terms), new in zip(tries, score(texts), strict=True):
                own = _between_marks(drafts[n - n % len(_MARKS)], place)
                is_alike = _shared_ending(terms[place], own) > _shared_ending(given[n], own)
                worth = new - _COSTS_OF_INFLECTING[is_alike]
                if worth > bars[n]:
                    bars[n], scores[n], chosen[n] = worth, new, terms
        mended = {wanted[n][0]: _filled(sources[n], drafts[n], chosen[n]) for n in kept}
        return [mended.get(row, text) for row, (_, text) in enumerate(pairs)]

    def _forms(self, term: str) -> list[str]:
        """With one word inflected: to a known form, or to any if the word is itself unknown."""
        words, known = list(LETTERS.finditer(term)), self._target.ranks
        forms = [
            term[: word.start()] + form + term[word.end() :]
            for word in words
            if not (word[0].isupper() or UNSPACED_LETTER.match(word[0]))
            for form in self._target.inflections(word[0])[1:]
            if form.lower() in known or word[0].lower() not in known
        ]
        return forms[: _MOST_FORMS * len(words)]


def _lacks_a_term(source: str, text: str, matches: list[Match]) -> bool:
    words = _spaced(text)
    return not _PLACE.search(source) and any(_spaced(match.term) not in words for match in matches)


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.lower()))} "


def _between_marks(draft: str, number: int) -> str:
    return next((place[3] or "" for place in _PLACE.finditer(draft) if int(place[2]) == number), "")


def _shared_ending(text: str, other: str) -> int:
    return len(list(takewhile(bool, map(eq, reversed(text), reversed(other)))))


def _marked(text: str, matches: list[Match], mark: str) -> str:
    parts, done = [], 0
    for number, (start, end, _) in enumerate(matches):
        parts += [text[done:start], mark.format(number, text[start:end])]
        done = end
    return "".join(parts) + text[done:]


def _filled(source: str, draft: str, terms: list[str]) -> str:
    has_capital = not next(filter(str.isalpha, source), "").islower()
    first_word = _BEFORE_THE_FIRST_WORD.match(draft).end()

    def term(place: re.Match[str]) -> str:
        own = terms[int(place[2])]
        if has_capital and place.start() == first_word and own.split()[0].islower():
            own = own[0].title() + own[1:]
        # Whatever else the model has put between the marks must still come out once.
        others = [span for span in find_spans(place[3] or "") if span.text not in own]
        return own + "".join([" " * (span.kind != "closing") + span.text for span in others])

    return _PLACE.sub(term, draft)
