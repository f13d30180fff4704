"""Matching the frequent words of two languages by spelling, neighbours and frequency."""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from kinmt.text.accents import fold
from kinmt.transfer.nearness import BLOCK_ROWS, cosine_blocks, hubness
from kinmt.transfer.rewriting.words import Words

_CONTEXT_WEIGHT, _FREQUENCY_WEIGHT = 3.5, 0.12
# A word seen this often has its neighbours count half.
_HALF_KNOWN = 3
_LOWEST_SCORE = 0.4
_KEPT_MATCHES = 5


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

    def mutual(self) -> dict[int, int]:
        """Words that are each other's best match."""
        behind = self.behind_best(self.source) + self.behind_best(self.target)
        chosen = (behind == 0) & (self.score > _LOWEST_SCORE)
        return dict(zip(self.source[chosen].tolist(), self.target[chosen].tolist(), strict=True))


def match_words(
    source: Words, target: Words, spellings: list[str], vectors: tuple[np.ndarray, np.ndarray]
) -> Matches:
    """`spellings` are the source's frequent words as they would now be rewritten."""
    ours, theirs = vectors
    our_hubness, their_hubness = hubness(ours, theirs) / 2, hubness(theirs, ours) / 2
    our_trust, our_shares = (column[:, None] for column in _trust_and_shares(source, len(ours)))
    their_trust, their_shares = _trust_and_shares(target, len(theirs))
    folded = [fold(word) for word in target.words[: len(theirs)]]

    scores = np.empty((len(ours), len(theirs)), np.float32)
    for index, block in enumerate(cosine_blocks(ours, theirs)):
        rows = slice(index * BLOCK_ROWS, (index + 1) * BLOCK_ROWS)
        block -= our_hubness[rows, None] + their_hubness
        block *= np.minimum(our_trust[rows], their_trust)
        block -= np.abs(our_shares[rows] - their_shares)
        alike = cdist(
            [fold(word) for word in spellings[rows]], folded, scorer=Levenshtein.normalized_similarity
        )
        np.add(block, alike, out=scores[rows])
    cells = np.unique(np.hstack([_best_cells(scores), _best_cells(scores.T)[::-1]]), axis=1)
    return Matches(cells[0], cells[1], scores[cells[0], cells[1]])


def _trust_and_shares(language: Words, frequent: int) -> tuple[np.ndarray, np.ndarray]:
    """The weight of each word's neighbours, and its weighted log-frequency."""
    counts = language.counts[:frequent].astype(np.float32)
    return _CONTEXT_WEIGHT * counts / (counts + _HALF_KNOWN), _FREQUENCY_WEIGHT * np.log(
        counts / len(language.text)
    )


def _best_cells(scores: np.ndarray) -> np.ndarray:
    """[row or column, cells]"""
    count = min(_KEPT_MATCHES, scores.shape[1])
    blocks = np.array_split(scores, -(-len(scores) // BLOCK_ROWS))
    columns = [np.argpartition(np.ascontiguousarray(block), -count)[:, -count:].flatten() for block in blocks]
    return np.stack([np.repeat(np.arange(len(scores)), count), np.concatenate(columns)])
