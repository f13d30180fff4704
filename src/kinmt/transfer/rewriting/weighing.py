"""The odds of a word's rewrites, from all that is known of them.

Deciphering alone follows frequency, which misleads where the two texts have different subjects: each one's
favourite words are then paired with the other's. The weights are a logistic regression's, fitted on three
languages' dev sets, and raised by half so that draws seldom take the doubtful ones.
"""

import math
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from kinmt.text.accents import fold

# Each for a rare word and for a very frequent one, whose uses tell more than its spelling.
_WRITTEN_WEIGHTS, _READ_WEIGHTS, _SAME_BONUSES = (1.2, 0.6), (0, 0.6), (2.7, 0)
_SPELLING_WEIGHT, _TELLING_LENGTH = 3.75, 6
_SEEN_BONUS, _RARITY_WEIGHT = 2.25, 0.45
_ADDED_SHARE = 0.01


class Evidence(NamedTuple):
    # The rewrite's share of the word's uses, with the new text deciphered as the kin, and the reverse.
    written: float
    read: float
    # Its uses in the new text, and those that the word's own frequency would give it.
    uses: int
    expected_uses: float


def odds(word: str, rewrite: str, evidence: Evidence, frequentness: float) -> float:
    written, read, same = (
        rare + (frequent - rare) * frequentness
        for rare, frequent in (_WRITTEN_WEIGHTS, _READ_WEIGHTS, _SAME_BONUSES)
    )
    alike = Levenshtein.normalized_similarity(fold(word), fold(rewrite)) * min(1, len(word) / _TELLING_LENGTH)
    return (
        (evidence.written + _ADDED_SHARE) ** written
        * (evidence.read + _ADDED_SHARE) ** read
        * min(1, (evidence.uses + 1) / (evidence.expected_uses + 1)) ** _RARITY_WEIGHT
        * math.exp(_SPELLING_WEIGHT * alike + same * (word == rewrite) + _SEEN_BONUS * (evidence.uses > 0))
    )
