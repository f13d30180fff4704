"""Truecasing: a model reads and writes words as they are spelt inside a plain sentence.

A first capital, a title's capitals and text in capitals are taken off the source and put on the translation.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import regex

from kinmt.corpus.words import LETTERS, WORD
from kinmt.text.accents import fold
from kinmt.text.conventions import FIRST_WORD, LONG_LOWER_CASE_WORD, Conventions
from kinmt.text.markers import SLOTS

_CACHED_WORDS = 1_000_000
# Titles leave words of up to this many letters in lower case.
_SHORT_WORD = 3
_SHARE_IN_CAPITALS = 0.8
_CAPITAL, _NOT_CAPITAL = regex.compile(r"\p{Lu}"), regex.compile(r"[\p{Ll}\p{Lo}]")
# Not an ending, as in `EU:n` or `5km`.
_TITLE_WORD = regex.compile(rf"(?<![\p{{L}}\p{{M}}\p{{N}}{SLOTS}][:%'’-]?){WORD.pattern}")
_CAPITALS = r"\p{Lu}[\p{Lu}\p{M}ß]*+"
_RUN_OF_CAPITALS = regex.compile(
    rf"(?<![\p{{L}}\p{{M}}\d])(?=\p{{Lu}}{{2}}){_CAPITALS}"
    rf"(?:(?:,? |['’-]){_CAPITALS}(?!\p{{L}}))*+(?![\p{{L}}\d])"
)
_LONG_WORD = regex.compile(r"[\p{L}\p{M}]{5,}+")
_TWO_WORDS = regex.compile(r"(?:\p{Lu}\p{Ll}{2,}+){2,}")
_GREEK_ACCENT = regex.compile(r"(?<=\p{Greek}\u0308?)\u0301")


class Look(NamedTuple):
    first_capital: bool = False
    capitals: bool = False
    # In a title, words of more letters than this start with a capital.
    title_above: int | None = None


class Casing:
    """For one language. Where `conventions` do not know a word, its spelling of least `cost` is taken."""

    def __init__(
        self, conventions: Conventions, cost: Callable[[str], tuple[int, ...]], truecase: bool
    ) -> None:
        self._conventions, self._cost, self._truecase = conventions, cost, truecase
        self._dotted_i = "i" in conventions.capitals
        self._usual_first = lru_cache(_CACHED_WORDS)(self._usual_as_first_word)

    @cached_property
    def _forms(self) -> set[str]:
        return set(self._conventions.forms)

    @cached_property
    def _usual(self) -> dict[str, str]:
        return {self.lower(form): form for form in reversed(self._conventions.forms)}

    @cached_property
    def _usual_without_accents(self) -> dict[str, str]:
        """Capitals often lose their accents, and ß becomes SS."""
        return {fold(form.casefold()): form for form in reversed(self._conventions.forms)}

    def lower(self, text: str) -> str:
        return (text.replace("I", "ı") if self._dotted_i else text).replace("İ", "i").lower()

    def upper(self, text: str) -> str:
        text = text.replace("i", "İ") if self._dotted_i else text
        return unicodedata.normalize("NFC", _GREEK_ACCENT.sub("", unicodedata.normalize("NFD", text))).upper()

    def with_capital(self, word: str) -> str:
        """Words such as iPhone stay."""
        start = LETTERS.match(word)
        if not start or not (start[0].islower() or self._conventions.capitalises_prefixes):
            return word
        own = self._conventions.capitals
        length = 2 if word[:2] in own else 1
        return own.get(word[:length], word[0].title()) + word[length:]

    def without_capital(self, word: str) -> str:
        """Only if `with_capital` would bring it back."""
        lowered = self.lower(word)
        if self._conventions.forms and self.with_capital(lowered) != word:
            lowered = self.lower(word[0]) + word[1:]
        return lowered if self.with_capital(lowered) == word else word

    def truecased(self, line: str) -> str:
        found = FIRST_WORD.match(line) if self._truecase else None
        return found[1] + self._usual_first(found[2]) + line[found.end() :] if found else line

    def starts_a_sentence(self, word: str) -> bool:
        """Whether it has a capital that it would not have inside one."""
        return word != self._usual_first(word)

    def plain(self, line: str) -> tuple[str, Look]:
        """A tokenised line as a model reads it, and the look that its translation is to have."""
        first = FIRST_WORD.match(line)
        starts_small = first and first[2] != self.with_capital(first[2]) and self._conventions.capitalises
        look = Look(self._truecase and not starts_small)
        if self._conventions.only_capitals:
            return line, look
        if not LONG_LOWER_CASE_WORD.search(line):
            if _is_in_capitals(line) and (lowered := self.out_of_capitals(line)) != line:
                return self._as_a_sentence(lowered), Look(capitals=True)
            if (above := self._title_above(line)) is not None:
                lowered = WORD.sub(lambda word: self._out_of_title(word[0]), line)
                return self._as_a_sentence(lowered), Look(True, title_above=above)
        return self.truecased(line), look

    def plain_text(self, line: str) -> str:
        """Without the look, which most lines of a corpus would spend most of their time on."""
        is_ordinary = not self._conventions.only_capitals and LONG_LOWER_CASE_WORD.search(line)
        return self.truecased(line) if is_ordinary else self.plain(line)[0]

    def restore(self, text: str, look: Look, source: str = "") -> str:
        """A translation of `source`, with its look."""
        if look.capitals:
            return self.upper(text)
        if self._conventions.forms:
            text = _LONG_WORD.sub(lambda word: self._mended(word[0], source), text)
        if (above := look.title_above) is not None:
            text = _TITLE_WORD.sub(lambda w: self.with_capital(w[0]) if len(w[0]) > above else w[0], text)
        return self._capitalised(text) if look.first_capital and self._conventions.capitalises else text

    def runs_of_capitals(self, text: str) -> Iterator[tuple[int, str]]:
        """Where ordinary words stand in capitals within a sentence. Acronyms do not count."""
        if self._conventions.forms and not self._conventions.only_capitals and not _is_in_capitals(text):
            for run in _RUN_OF_CAPITALS.finditer(text):
                words = LETTERS.findall(run[0])
                if any(len(w) > 2 and w not in self._forms and self.lower(w) in self._usual for w in words):
                    yield run.start(), run[0]

    def out_of_capitals(self, text: str) -> str:
        return WORD.sub(lambda word: self._out_of_capitals(word[0]), text)

    def _out_of_capitals(self, word: str) -> str:
        if not word.replace("ß", "").isupper():
            return word
        lowered = self.lower(word)
        if usual := self._usual.get(lowered) or self._usual_without_accents.get(fold(lowered.casefold())):
            return usual
        # Not by the tokens' order, in which `The` may come before `the`.
        return min(lowered, self.with_capital(lowered), word, key=lambda spelling: self._cost(spelling)[:-1])

    def _mended(self, word: str, source: str) -> str:
        """A word that a model puts together takes its case from the tokens: `WahlVorschläge`, `kandidat`."""
        if word in self._forms or word in source:
            return word
        if word.islower():
            return usual if (usual := self._usual.get(word, word))[1:] == word[1:] else word
        is_compound = _TWO_WORDS.fullmatch(word) and not self._conventions.capitalises_prefixes
        return word[0] + self.lower(word[1:]) if is_compound else word

    def _capitalised(self, text: str) -> str:
        found = FIRST_WORD.match(text)
        return found[1] + self.with_capital(found[2]) + text[found.end() :] if found else text

    def _as_a_sentence(self, line: str) -> str:
        return line if self._truecase or not self._conventions.capitalises else self._capitalised(line)

    def _usual_as_first_word(self, word: str) -> str:
        lowered = self.without_capital(word)
        if lowered == word:
            return word
        for length in (len(word), LETTERS.match(word).end()):
            if usual := self._usual.get(self.lower(word[:length])):
                return word if usual[0] == word[0] else lowered
        return min(lowered, word, key=self._cost)

    def _out_of_title(self, word: str) -> str:
        usual = self._usual.get(self.lower(word))
        return usual if usual and usual.islower() and word.istitle() else self._usual_first(word)

    def _title_above(self, line: str) -> int | None:
        """If the line is a title: one in which a word has a capital that it has nowhere else."""
        words = WORD.findall(line)
        if len(words) < 2 or not words[0][0].isupper():
            return None
        raised = [word for word in words[1:] if self._out_of_title(word) != word]
        # Without a list of forms, one such word could well be a name.
        sure = [word for word in raised if word not in self._forms and self.lower(word) in self._usual]
        if not (sure or len(raised) > 2):
            return None
        left_small = [len(word) for word in words if word.islower()]
        return min(_SHORT_WORD, max([min(map(len, raised)) - 1, *left_small]))


def _is_in_capitals(text: str) -> bool:
    capitals = len(_CAPITAL.findall(text))
    return capitals > 1 and capitals >= _SHARE_IN_CAPITALS * (capitals + len(_NOT_CAPITAL.findall(text)))


def truecase_counts(words: Counter[str], first_words: Counter[str], casing: Casing) -> None:
    """Count the `first_words` among `words` in lower case, if that is how they are mostly spelt elsewhere."""
    for word, count in first_words.items():
        lowered = casing.without_capital(word)
        if words[lowered] > words[word] - count >= 0 and lowered != word:
            words[lowered] += count
            words[word] -= count
            if not words[word]:
                del words[word]
