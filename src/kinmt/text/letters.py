"""A model of a language's words by their letters."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

START, END = "^", "$"
_BACK_OFF, _UNSEEN_LETTER = 4, 0.001
_CACHED_GRAMS = 2_000_000


class LetterModel:
    """Each letter's chance after the `order` - 1 before it, interpolated with shorter contexts."""

    def __init__(self, words: Iterable[str], order: int) -> None:
        self._order, self._grams = order, Counter[str]()
        for word in words:
            text = START * (order - 1) + word + END
            for size in range(1, order + 1):
                self._grams.update([text[end - size : end] for end in range(order - 1, len(text) + 1)])
        self._grams[""] = sum(count for gram, count in self._grams.items() if len(gram) == 1)
        self._probability = lru_cache(_CACHED_GRAMS)(self._estimate)

    def _estimate(self, gram: str) -> float:
        shorter = self._probability(gram[1:]) if len(gram) > 1 else _UNSEEN_LETTER
        return (self._grams[gram] + _BACK_OFF * shorter) / (self._grams[gram[:-1]] + _BACK_OFF)

    def log_probability(self, word: str) -> float:
        text = START * (self._order - 1) + word + END
        chances = [self._probability(text[start : start + self._order]) for start in range(len(word) + 1)]
        return math.log(math.prod(chances) + 1e-300)
