"""How letters change between two languages, learned from pairs of words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from kinmt.text.accents import fold
from kinmt.text.letters import END, START

# Letters seen to the left and right, from the least context to the most.
_CONTEXTS = ((0, 0), (0, 1), (1, 1), (1, 2), (2, 2))
_REACH = 2
# From this one on, a context also has what the letter before became, so that an ending changes as a whole.
_CHAINED = 2
# How many examples a context needs to count as much as all smaller ones.
_BACK_OFF = 2.0
_LEAST_LIKELY = 0.02
_LEAST_SIMILAR = 0.65
_BEAM = 8


class Context(NamedTuple):
    before: str
    letter: str
    after: str
    last_became: str


def are_alike(word: str, partner: str) -> bool:
    return Levenshtein.normalized_similarity(fold(word), fold(partner)) >= _LEAST_SIMILAR


class Spelling:
    """What each letter becomes, given its neighbours. A word's start and end are letters too."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._seen: defaultdict[Context, Counter[str]] = defaultdict(Counter)
        examples: Counter[tuple[str, str, str]] = Counter()
        for word, partner in pairs:
            if are_alike(word, partner):
                outcomes = _align(word, partner)
                examples.update(zip(_windows(word), ["", *outcomes], outcomes, strict=False))
        for (window, last, outcome), count in examples.items():
            for level in range(len(_CONTEXTS)):
                self._seen[_context(window, last, level)][outcome] += count
        self._outcomes = cache(self._estimate)
        self._choices = cache(self._likely_outcomes)
        self.candidates = cache(self._search)

    def _backed_off(self, context: Context, level: int) -> dict[str, float]:
        """The outcomes in the next smaller context. With none left, a letter stays as it is."""
        left, letter, right, last = context
        if level == 0:
            return {letter: 1.0}
        return self._outcomes(_context(left.rjust(_REACH) + letter + right, last, level - 1), level - 1)

    def _estimate(self, context: Context, level: int) -> dict[str, float]:
        smaller = self._backed_off(context, level)
        if not (seen := self._seen.get(context)):
            return smaller
        total = seen.total() + _BACK_OFF
        estimate = {key: (seen[key] + _BACK_OFF * smaller.get(key, 0)) / total for key in [*seen, *smaller]}
        return {outcome: share for outcome, share in estimate.items() if share > _LEAST_LIKELY / 4}

    def _likely_outcomes(self, window: str, last: str) -> list[tuple[float, str]]:
        outcomes = self._outcomes(_context(window, last, len(_CONTEXTS) - 1), len(_CONTEXTS) - 1)
        floor = _LEAST_LIKELY * max(outcomes.values())
        return [(math.log(share), outcome) for outcome, share in outcomes.items() if share >= floor]

    def _search(self, word: str) -> list[tuple[float, str]]:
        """Log-probabilities and rewrites, the likeliest first."""
        beam = [(0.0, "", "")]
        for window in _windows(word):
            beam = [
                (score + gain, text + outcome, outcome)
                for score, text, last in beam
                for gain, outcome in self._choices(window, last)
            ]
            if len(beam) > _BEAM:
                beam = sorted(beam, reverse=True)[:_BEAM]
        beam.sort(reverse=True)
        # Any letter may be dropped, but not most: what is left of a short word is often another word.
        return [(score, text[1:-1]) for score, text, _ in beam if len(text) - 2 >= len(word) / 2] or [
            (0.0, word)
        ]

    def rules(self) -> Iterator[tuple[Context, str, int, int]]:
        """Each context that changes a letter's likeliest outcome, with its examples for and in all."""
        for context, seen in sorted(self._seen.items(), key=lambda entry: -entry[1].total()):
            level = _CONTEXTS.index((len(context.before), len(context.after)))
            smaller = self._backed_off(context, level)
            outcomes = self._outcomes(context, level)
            best = max(outcomes, key=outcomes.__getitem__)
            if best != max(smaller, key=smaller.__getitem__):
                yield context, best, seen[best], seen.total()


def _windows(word: str) -> list[str]:
    padded = f"{START}{word}{END}".center(len(word) + 2 + 2 * _REACH)
    return [padded[start : start + 2 * _REACH + 1] for start in range(len(word) + 2)]


def _context(window: str, last: str, level: int) -> Context:
    left, right = _CONTEXTS[level]
    before, after = window[_REACH - left : _REACH], window[_REACH + 1 : _REACH + 1 + right]
    return Context(before, window[_REACH], after, last if level >= _CHAINED else "")


def _align(word: str, partner: str) -> list[str]:
    """What each letter of `word`, with its start and end, stands for. A new letter joins the one before."""
    word, partner = START + word + END, START + partner + END
    # Without accents, so that a letter is paired with its accented form rather than with a neighbour.
    plain = [[fold(letter) for letter in text] for text in (word, partner)]
    outcomes = [""] * len(word)
    for edit in Levenshtein.opcodes(*plain):
        letters = partner[edit.dest_start : edit.dest_end]
        if edit.tag == "insert":
            outcomes[edit.src_start - 1] += letters
        elif edit.tag != "delete":
            outcomes[edit.src_start : edit.src_end] = letters
    return outcomes
