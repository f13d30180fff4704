"""Which endings of two languages answer to each other."""

import numpy as np
from scipy.sparse import csr_array

from kinmt.transfer.rewriting.words import Words, classes_of

# How many pairs chance is worth.
_SMOOTHING = 2


class Endings:
    """Counted over the last two letters of paired words."""

    def __init__(self, source: Words, target: Words, pairs: dict[int, int]) -> None:
        self._ours, self._theirs = (
            classes_of([word[-2:] for word in side.words]) for side in (source, target)
        )
        cells = (self._ours[list(pairs)], self._theirs[list(pairs.values())])
        shape = (self._ours.max() + 1, self._theirs.max() + 1)
        self._counts = csr_array((np.ones(len(pairs), np.float32), cells), shape=shape)
        self._totals = self._counts.sum(1) + _SMOOTHING
        self._chances = (self._counts.sum(0) + 0.1) / (len(pairs) + 1)

    def fit(self, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """For words by rank, the log of how much likelier than chance it is that a pair ends as they do."""
        rows, columns = self._ours[ours], self._theirs[theirs]
        return np.log(
            (self._counts[rows, columns] / self._chances[columns] + _SMOOTHING) / self._totals[rows]
        )

    def likeliest(self) -> np.ndarray:
        """For each word of the source, a word of the target with the ending that it would get, or -1."""
        rarest = np.zeros(self._counts.shape[1], int)
        np.maximum.at(rarest, self._theirs, np.arange(len(self._theirs)))
        return np.where(self._totals > _SMOOTHING, rarest[self._counts.argmax(1)], -1)[self._ours]
