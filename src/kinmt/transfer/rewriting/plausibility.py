"""Telling the words of a language from strings that it would not write."""

import math
from collections import Counter
from functools import cache

from kinmt.transfer.rewriting.spelling import END, START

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
        self._grams: Counter[str] = Counter()
        for word in counts:
            text = START * (_ORDER - 1) + word + END
            for order in range(1, _ORDER + 1):
                self._grams.update([text[end - order : end] for end in range(_ORDER - 1, len(text) + 1)])
        self._grams[""] = sum(count for gram, count in self._grams.items() if len(gram) == 1)
        self._probability = cache(self._estimate)

    def _estimate(self, gram: str) -> float:
        shorter = self._probability(gram[1:]) if len(gram) > 1 else 0.001
        return (self._grams[gram] + 4 * shorter) / (self._grams[gram[:-1]] + 4)

    def __call__(self, word: str, expected_count: float) -> float:
        text = START * (_ORDER - 1) + word + END
        letters = math.prod(
            [self._probability(text[start : start + _ORDER]) for start in range(len(word) + 1)]
        )
        unlike_frequency = abs(math.log((self._words[word] + 1) / (expected_count + 1)))
        stem = word[: max(_SHORTEST_STEM, len(word) - 2)]
        seen = _STEM_BONUS * (stem in self._stems) + _FORM_BONUS * (word in self._words)
        seen -= _UNLIKE_FREQUENCY_WEIGHT * unlike_frequency
        return _LETTER_MODEL_WEIGHT * (math.log(letters + 1e-300) + _COST_OF_A_LETTER * len(word)) + seen
