"""Pairing the frequent words of two languages by spelling, neighbours and frequency."""

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from kinmt.transfer.dictionary import fold
from kinmt.transfer.rewriting.words import Words

_ANCHORS = 1000
_BLOCK_ROWS = 1000
_NEIGHBOURS = 10
_CONTEXT_WEIGHT, _FREQUENCY_WEIGHT = 4.0, 0.12
_LOWEST_SCORE = 0.6


def pair_words(source: Words, target: Words, spellings: list[str], known: dict[int, int]) -> dict[int, int]:
    """Ranks of words that are each other's best match.

    `spellings` are the source's frequent words as they would now be rewritten, and `known` the last pairs.
    """
    anchors = np.array(sorted(known.items(), key=max)[:_ANCHORS], int).reshape(-1, 2)
    ours, theirs = source.profiles(anchors[:, 0]), target.profiles(anchors[:, 1])
    scores = ours @ theirs.T
    row_hubness, column_hubness = _hubness(scores), _hubness(scores.T)
    folded = [fold(word) for word in target.frequent]
    source_shares, target_shares = (
        np.log(source.shares, dtype=np.float32),
        np.log(target.shares, dtype=np.float32),
    )
    column_best, column_scores = np.zeros(len(folded), int), np.full(len(folded), -np.inf)
    for start in range(0, len(scores), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        block = scores[rows]
        block -= (row_hubness[rows, None] + column_hubness) / 2
        block *= _CONTEXT_WEIGHT
        block += cdist(
            [fold(word) for word in spellings[rows]], folded, scorer=Levenshtein.normalized_similarity
        )
        block -= _FREQUENCY_WEIGHT * np.abs(source_shares[rows, None] - target_shares)
        better = np.flatnonzero(block.max(0) > column_scores)
        column_best[better], column_scores[better] = (
            start + block[:, better].argmax(0),
            block[:, better].max(0),
        )
    return {
        row: column
        for row, column in enumerate(scores.argmax(1).tolist())
        if column_best[column] == row and scores[row, column] > _LOWEST_SCORE
    }


def _hubness(similarities: np.ndarray) -> np.ndarray:
    """How near each row is to its nearest columns. CSLS takes this off, so that no word draws all."""
    count = min(_NEIGHBOURS, similarities.shape[1])
    blocks = np.array_split(similarities, -(-len(similarities) // _BLOCK_ROWS))
    return np.concatenate(
        [np.partition(np.ascontiguousarray(block), -count)[:, -count:].mean(1) for block in blocks]
    )
