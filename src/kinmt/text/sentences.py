"""Many sentences of ids in two flat arrays."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from kinmt.text.vocabulary import END, PAD


class Sentences:
    """Sentences without their end markers. `tokens` may be mapped from disk."""

    def __init__(self, tokens: np.ndarray, lengths: np.ndarray) -> None:
        self.tokens = tokens
        self.lengths = lengths

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths, dtype=np.int64) - self.lengths

    @classmethod
    def from_lists(cls, sentences: Sequence[Sequence[int]]) -> "Sentences":
        lengths = np.fromiter(map(len, sentences), np.int32)
        return cls(np.fromiter(chain.from_iterable(sentences), np.int32), lengths)

    def to_lists(self) -> list[list[int]]:
        tokens = self.tokens.tolist()
        spans = zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        return [tokens[start : start + length] for start, length in spans]

    def take(self, rows: np.ndarray) -> "Sentences":
        lengths = self.lengths[rows]
        shifts = self.starts[rows] - (np.cumsum(lengths) - lengths)
        return Sentences(self.tokens[np.repeat(shifts, lengths) + np.arange(lengths.sum())], lengths)

    def replacing(self, rows: np.ndarray, others: "Sentences") -> "Sentences":
        """With `others` in the place of these rows."""
        order = np.arange(len(self))
        order[rows] = len(self) + np.arange(len(rows))
        both = Sentences(np.append(self.tokens, others.tokens), np.append(self.lengths, others.lengths))
        return both.take(order)

    def owners(self) -> np.ndarray:
        """The sentence that each token belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def padded(self) -> np.ndarray:
        """[sentences, longest + 2], with the end marker before and after each sentence."""
        grid = np.full((len(self), self.lengths.max() + 2), PAD, np.int64)
        grid[:, 1:-1][np.arange(grid.shape[1] - 2) < self.lengths[:, None]] = self.tokens
        grid[:, 0] = END
        grid[np.arange(len(self)), self.lengths + 1] = END
        return grid

    def count_found_in(self, others: "Sentences") -> int:
        """How many tokens also occur in the sentence of the same number in `others`."""
        return int(np.isin(self.owners() << 32 | self.tokens, others.owners() << 32 | others.tokens).sum())
