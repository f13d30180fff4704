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
    """The commonest words come first."""
    counts = Counter(found for line in lines for found in _NEIGHBOURS.findall(line.lower()))
    before: dict[tuple[str, bool], Counter[str]] = {}
    for (word, mark, letter), count in counts.items():
        before.setdefault((word, mark != " "), Counter())[letter] += count
    least = max(_FEWEST_USES, _LEAST_SHARE_OF_WORDS * counts.total())
    for (word, is_elided), whole in sorted(before.items(), key=lambda entry: (-entry[1].total(), entry[0])):
        elided = before.get((word[:-1], True), Counter())
        alone = before.get((word[:-1], False), Counter())
        if is_elided or elided.total() < max(least, alone.total()):
            continue
        letters = [letter for letter, n in elided.items() if n >= max(_FEWEST_USES, _LEAD * whole[letter])]
        if len(letters) >= _FEWEST_LETTERS and whole.total() >= _LEAST_SHARE_OF_ELISIONS * elided.total():
            apostrophe = max("'’", key=lambda mark: sum(counts[word[:-1], mark, one] for one in letters))
            yield Elision(word, word[:-1] + apostrophe, "".join(sorted(letters)))


class Elider:
    """Undoes and makes one language's elisions, so that only whole words are paired and rewritten."""

    def __init__(self, elisions: Iterable[Elision]) -> None:
        """Of several words with one short form, the first is what it stands for."""
        self.elisions = list(elisions)
        self._by_word = {one.word: one for one in self.elisions}
        self._whole = {one.written[:-1]: one.word for one in reversed(self.elisions)}
        self._elided = regex.compile(r"(?<![\p{L}\p{M}'’])(\L<own>)['’](?=\p{L})", regex.I, own=self._whole)
        self._elidable = regex.compile(
            r"(?<![\p{L}\p{M}'’-])(\L<own>) (?=(\p{L}))", regex.I, own=self._by_word
        )

    def parted(self, text: str) -> str:
        return self._elided.sub(self._parted, text) if self.elisions else text

    def _parted(self, found: regex.Match) -> str:
        return f"{found[1]}{self._whole.get(found[1].lower(), '')[-1:]} "

    def joined(self, text: str) -> str:
        return self._elidable.sub(self._joined, text) if self.elisions else text

    def _joined(self, found: regex.Match) -> str:
        word, letter = found[1], found[2].lower()
        elision = self._by_word.get(word.lower())
        return word[:-1] + elision.written[-1] if elision and letter in elision.letters else found[0]
