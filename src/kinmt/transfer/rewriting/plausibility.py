"""Telling the words of a language from strings that it would not write."""

import math
from collections import Counter

from kinmt.text.letters import LetterModel

_ORDER = 5
_LETTER_MODEL_WEIGHT = 0.35
# Added back for each letter, or the shortest candidate would win.
_COST_OF_A_LETTER = 1.5
# A known stem counts for more than a known form, or a word would take the ending of a commoner form.
_STEM_BONUS, _FORM_BONUS, _UNLIKE_FREQUENCY_WEIGHT = 3.0, 1.5, 1.0
_SHORTEST_STEM = 4


class Plausibility:
    """How much a string looks like a word of a language: by its letters, and by how often it was seen."""

    def __init__(self, counts: Counter[str]) -> None:
        self._words = counts
        self._stems = {word[: max(_SHORTEST_STEM, len(word) - cut)] for word in counts for cut in range(4)}
        self._letters = LetterModel(counts, _ORDER)

    def __call__(self, word: str, expected_count: float) -> float:
        unlike_frequency = abs(math.log((self._words[word] + 1) / (expected_count + 1)))
        stem = word[: max(_SHORTEST_STEM, len(word) - 2)]
        seen = _STEM_BONUS * (stem in self._stems) + _FORM_BONUS * (word in self._words)
        seen -= _UNLIKE_FREQUENCY_WEIGHT * unlike_frequency
        return (
            _LETTER_MODEL_WEIGHT * (self._letters.log_probability(word) + _COST_OF_A_LETTER * len(word))
            + seen
        )
