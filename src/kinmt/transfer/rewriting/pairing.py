"""Matching the frequent words of two languages by context, spelling and frequency.

A match's score is roughly the log of the odds that it is right.
"""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from kinmt.text.accents import fold
from kinmt.transfer.csls import BLOCK_ROWS, hubness
from kinmt.transfer.rewriting.contexts import ContextVectors
from kinmt.transfer.rewriting.endings import Endings
from kinmt.transfer.rewriting.profiles import Vectors
from kinmt.transfer.rewriting.words import Words

# Each for a rare word and for a very frequent one, whose grammar tells more than its topic or its ending.
_MEANING_WEIGHTS, _FORM_WEIGHTS, _ENDING_WEIGHTS = (32, 25), (12, 25), (1, 0)
_HALF_FREQUENT = 150
_FREQUENCY_WEIGHT = 0.5
# Bounded, since two last letters also tell of the stem, which need not be alike.
_ENDING_BOUNDS = (-1, 2.5)
# Below the first similarity, spellings are alike by chance. Short words often are.
_SPELLING_WEIGHT, _SIMILARITIES, _TELLING_LENGTH = 7, (0.4, 0.95), 7
# Names share contexts, so they are matched by spelling alone.
_UNLIKE_NAME_COST = 70
_TARGET_HUBNESS_SHARE = 0.65
# Hubness is measured against every third word, which is enough.
_HUBNESS_STEP = 3
# The commonest words all have similar contexts, so their hubness costs them too much.
_FREQUENT_BONUS = 3
_LOWEST_SCORE = 1
_KEPT_MATCHES = 8


class Matches(NamedTuple):
    """The best few matches of each frequent word of either language, by rank."""

    source: np.ndarray
    target: np.ndarray
    score: np.ndarray

    def behind_best(self, words: np.ndarray) -> np.ndarray:
        """How far each match is behind the best that its word has. `words` is `source` or `target`."""
        best = np.full(words.max() + 1, -np.inf, self.score.dtype)
        np.maximum.at(best, words, self.score)
        return best[words] - self.score

    def mutual(self, least: float = _LOWEST_SCORE) -> dict[int, int]:
        """Words that are each other's best match."""
        behind = self.behind_best(self.source) + self.behind_best(self.target)
        chosen = (behind == 0) & (self.score > least)
        return dict(zip(self.source[chosen].tolist(), self.target[chosen].tolist(), strict=True))


def frequentness[Counts: (float, np.ndarray)](counts: Counts) -> Counts:
    """From 0 for a rare word to 1 for one of the commonest."""
    return counts / (counts + _HALF_FREQUENT)


def match_words(
    source: Words, target: Words, spellings: list[str], contexts: ContextVectors, endings: Endings
) -> Matches:
    """`spellings` are the source's frequent words as they would now be rewritten."""
    our_counts, their_counts = (
        language.counts[: len(rows)].astype(np.float32)
        for language, rows in zip((source, target), contexts.form, strict=True)
    )
    frequent = frequentness(our_counts)

    def weights(rare_and_frequent: tuple[float, float]) -> np.ndarray:
        return np.interp(frequent, (0, 1), rare_and_frequent).astype(np.float32)

    meanings, forms = _without_hubs(contexts.meaning), _without_hubs(contexts.form)
    ours = np.hstack(
        [weights(_MEANING_WEIGHTS)[:, None] * meanings[0], weights(_FORM_WEIGHTS)[:, None] * forms[0]]
    )
    scores = ours @ np.hstack([meanings[1], forms[1]]).T
    our_shares, their_shares = (
        _FREQUENCY_WEIGHT * np.log(counts / len(language.text))
        for counts, language in ((our_counts, source), (their_counts, target))
    )
    folded = [fold(word) for word in target.words[: len(their_counts)]]
    our_costs, their_costs = (
        _UNLIKE_NAME_COST * language.namelike[:count].astype(np.float32) ** 2
        for language, count in zip((source, target), scores.shape, strict=True)
    )
    for start in range(0, len(scores), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        spelt = _spelling_scores(spellings[rows], folded)
        unlike = spelt < _SPELLING_WEIGHT / 3
        scores[rows] += spelt - np.maximum(our_costs[rows, None], their_costs) * unlike
        scores[rows] -= np.abs(our_shares[rows, None] - their_shares)
    rows, columns = np.unique(np.hstack([_best_cells(scores), _best_cells(scores.T)[::-1]]), axis=1)
    fit = weights(_ENDING_WEIGHTS)[rows] * endings.fit(rows, columns).clip(*_ENDING_BOUNDS)
    return Matches(rows, columns, scores[rows, columns] + fit + _FREQUENT_BONUS * frequent[rows])


def _without_hubs(vectors: Vectors) -> Vectors:
    """Longer vectors, whose product is the cosine less how near each word is to any, as in CSLS."""
    ours, theirs = vectors
    our_hubness = (1 - _TARGET_HUBNESS_SHARE) * hubness(ours, theirs[::_HUBNESS_STEP])
    their_hubness = _TARGET_HUBNESS_SHARE * hubness(theirs, ours[::_HUBNESS_STEP])
    return (
        np.c_[ours, -our_hubness, np.ones_like(our_hubness)],
        np.c_[theirs, np.ones_like(their_hubness), -their_hubness],
    )


def _spelling_scores(spellings: list[str], folded: list[str]) -> np.ndarray:
    least, most = _SIMILARITIES
    alike = cdist([fold(word) for word in spellings], folded, scorer=Levenshtein.normalized_similarity)
    telling = np.array([min(1, (len(word) + 1) / _TELLING_LENGTH) for word in spellings], np.float32)
    return (alike.clip(least, most) - least) * (_SPELLING_WEIGHT / (most - least) * telling[:, None])


def _best_cells(scores: np.ndarray) -> np.ndarray:
    """[row or column, cells]"""
    count = min(_KEPT_MATCHES, scores.shape[1])
    blocks = np.array_split(scores, -(-len(scores) // BLOCK_ROWS))
    columns = [np.argpartition(np.ascontiguousarray(block), -count)[:, -count:].flatten() for block in blocks]
    return np.stack([np.repeat(np.arange(len(scores)), count), np.concatenate(columns)])
