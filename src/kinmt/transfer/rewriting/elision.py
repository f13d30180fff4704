"""Short words that lose their last letter and join the next, as `de` does in `d'a`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from kinmt.corpus.words import LETTERS

_NEIGHBOURS = regex.compile(rf"({LETTERS.pattern})([ '’])(?=(\p{{L}}))")
_LEAST_SHARE_OF_WORDS, _FEWEST_USES = 2e-4, 5
# The n't of English comes before one letter only.
_FEWEST_LETTERS = 3
_LEAD, _LEAST_SHARE_OF_ELISIONS = 2, 0.2


class Elision(NamedTuple):
    """`word` is `written` so before any of the `letters`."""

    word: str
    written: str
    letters: str


def find_elisions(lines: Iterable[str]) -> Iterator[Elision]:
    counts = Counter(found for line in lines for found in _NEIGHBOURS.findall(line.lower()))
    before: dict[tuple[str, bool], Counter[str]] = {}
    for (word, mark, letter), count in counts.items():
        before.setdefault((word, mark != " "), Counter())[letter] += count
    least = max(_FEWEST_USES, _LEAST_SHARE_OF_WORDS * counts.total())
    for (word, is_elided), whole in sorted(before.items()):
        elided = before.get((word[:-1], True), Counter())
        alone = before.get((word[:-1], False), Counter())
        if is_elided or elided.total() < max(least, alone.total()):
            continue
        letters = [letter for letter, n in elided.items() if n >= max(_FEWEST_USES, _LEAD * whole[letter])]
        if len(letters) >= _FEWEST_LETTERS and whole.total() >= _LEAST_SHARE_OF_ELISIONS * elided.total():
            apostrophe = max("'’", key=lambda mark: sum(counts[word[:-1], mark, one] for one in letters))
            yield Elision(word, word[:-1] + apostrophe, "".join(sorted(letters)))


class Elider:
    """Undoes the source's elisions before a rewrite, and makes the target's after it."""

    def __init__(self, source: Iterable[Elision], target: Iterable[Elision]) -> None:
        self._target = {one.word: one for one in target}
        theirs = {one.written[:-1] for one in source}
        self._elided = regex.compile(
            r"(?<![\p{L}\p{M}'’])(\L<own>)['’](?=\p{L})", regex.I, own=theirs or {"\0"}
        )
        ours = {*self._target, *(one.written[:-1] for one in self._target.values())}
        self._elidable = regex.compile(
            r"(?<![\p{L}\p{M}'’-])(\L<own>) (?=(\p{L}))", regex.I, own=ours or {"\0"}
        )
        self._short = {one.written[:-1]: one.written[-1] for one in self._target.values()}
        self._has_source, self._has_target = bool(theirs), bool(ours)

    def parted(self, line: str) -> str:
        """The short word stays short, since the rewriter has learned what it stands for."""
        return self._elided.sub(r"\1 ", line) if self._has_source else line

    def joined(self, line: str) -> str:
        return self._elidable.sub(self._joined, line) if self._has_target else line

    def _joined(self, found: regex.Match) -> str:
        word, letter = found[1], found[2].lower()
        if (elision := self._target.get(word.lower())) and letter in elision.letters:
            return word[:-1] + elision.written[-1]
        is_short = word.lower() in self._short and not elision and not word.isupper()
        return word + self._short[word.lower()] if is_short else found[0]
