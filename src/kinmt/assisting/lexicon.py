"""What a model's list of a language's words says about other words: their forms, and whether they belong."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from kinmt.corpus.words import LETTERS
from kinmt.text.letters import LetterModel
from kinmt.transfer.rewriting.families import Families, cuts_of

_WORDS_FOR_MODELS, _LETTERS_OF_CONTEXT = 20_000, 4
# Rarer changes of ending mostly make another word.
_LEAST_SHARE_OF_INFLECTION = 0.12
_CACHED_WORDS = 100_000
_SAMPLED_WORDS = 500
_UNSEEN_SHARE = 0.1
# One word cannot make a sentence foreign, since it may be a name.
_LARGEST_EVIDENCE = 2.0


class Lexicon:
    def __init__(self, forms: Sequence[str]) -> None:
        """`forms` are the most frequent first."""
        self.ranks = {word: rank for rank, word in enumerate(dict.fromkeys(map(str.lower, forms)))}
        self._frequent = list(self.ranks)[:_WORDS_FOR_MODELS]
        self.log_probability = lru_cache(_CACHED_WORDS)(self._log_probability)

    @cached_property
    def _alternations(self) -> dict[str, list[str]]:
        counts, others = Families(self._frequent).alternations, defaultdict(list)
        for (first, second), count in counts.items():
            if count >= _LEAST_SHARE_OF_INFLECTION * max(counts.values()):
                others[first].append(second)
                others[second].append(first)
        return dict(others)

    def inflections(self, word: str) -> list[str]:
        """The word, and then with each ending that often takes the place of its own."""
        forms = [
            word[: len(word) - len(ending)] + other
            for _, ending in cuts_of(word.lower())
            for other in self._alternations.get(ending, ())
        ]
        return list(dict.fromkeys([word, *forms]))

    @cached_property
    def _letter_models(self) -> tuple[LetterModel, LetterModel]:
        return LetterModel(self._frequent, _LETTERS_OF_CONTEXT), LetterModel(self._frequent, 1)

    def _log_probability(self, word: str) -> float:
        """By Zipf's law if it is known, and by its letters."""
        spelt = math.log(_UNSEEN_SHARE) + self._letter_models[0].log_probability(word)
        if (rank := self.ranks.get(word)) is None:
            return spelt
        return float(np.logaddexp(spelt, -math.log((rank + 2) * math.log(len(self.ranks) + 2))))

    def fit(self, text: str) -> float:
        """For each letter, how much likelier its words are in this language than as any of its letters."""
        words = telling_words(text)
        gains = [self.log_probability(word) - self._letter_models[1].log_probability(word) for word in words]
        sizes = np.array([len(word) + 1 for word in words])
        return float(
            (gains / sizes).clip(-_LARGEST_EVIDENCE, _LARGEST_EVIDENCE) @ sizes / max(1, sizes.sum())
        )

    @cached_property
    def usual_fit(self) -> float:
        """Of text that has its words by Zipf's law."""
        ranks = np.geomspace(1, len(self._frequent), _SAMPLED_WORDS).astype(int) - 1
        return self.fit(" ".join([self._frequent[rank] for rank in ranks]))

    def likelihood(self, text: str) -> float:
        return sum(map(self.log_probability, telling_words(text)))


def telling_words(text: str) -> list[str]:
    return LETTERS.findall(text.lower())
