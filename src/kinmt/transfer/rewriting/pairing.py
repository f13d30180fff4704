"""Matching the frequent words of two languages by spelling, neighbours and frequency."""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from kinmt.transfer.dictionary import fold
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
    our_counts, their_counts = source.counts[: len(ours), None], target.counts[: len(theirs)]
    our_trust, their_trust = (
        np.float32(_CONTEXT_WEIGHT * n / (n + _HALF_KNOWN)) for n in (our_counts, their_counts)
    )
    our_shares, their_shares = np.log(our_counts / len(source.text)), np.log(their_counts / len(target.text))
    our_shares, their_shares = (
        np.float32(_FREQUENCY_WEIGHT * shares) for shares in (our_shares, their_shares)
    )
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


def _best_cells(scores: np.ndarray) -> np.ndarray:
    """[row or column, cells]"""
    count = min(_KEPT_MATCHES, scores.shape[1])
    blocks = np.array_split(scores, -(-len(scores) // BLOCK_ROWS))
    columns = [np.argpartition(np.ascontiguousarray(block), -count)[:, -count:].flatten() for block in blocks]
    return np.stack([np.repeat(np.arange(len(scores)), count), np.concatenate(columns)])
