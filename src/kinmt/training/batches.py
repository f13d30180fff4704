"""Cutting sentences into batches with next to no padding."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import PAD


class Candidates(NamedTuple):
    """The tokens that a batch is scored over, in rising order, and how many tokens each stands for."""

    subwords: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Batch:
    languages: tuple[str, str]
    source: np.ndarray  # [batch, length], padded
    target: np.ndarray  # the decoder reads all but the last column, and predicts all but the first
    positions: np.ndarray | None = None  # of the target's tokens, if they do not start at 0
    hidden: np.ndarray | None = None  # source positions that the decoder may not attend to
    candidates: Candidates | None = None  # if not all tokens of the target language and of the source

    @property
    def tokens(self) -> int:
        return int(np.count_nonzero(self.target[:, 1:] != PAD))

    def rows(self, chosen: slice | np.ndarray) -> "Batch":
        """Without the columns that are then only padding."""
        source, target = (side[chosen] for side in (self.source, self.target))
        sources, targets = (slice(_lengths(side).max(initial=0)) for side in (source, target))
        return replace(
            self,
            source=source[:, sources],
            target=target[:, targets],
            positions=None if self.positions is None else self.positions[chosen, targets],
            hidden=None if self.hidden is None else self.hidden[chosen, sources],
        )

    def by_length(self, least_saving: int) -> list["Batch"]:
        """Cut wherever that saves so many tokens of padding, as in the few batches of a small corpus."""
        lengths = np.stack([_lengths(self.source), _lengths(self.target)])
        order = np.argsort(lengths.sum(0), kind="stable")
        # The padded size of the shortest n rows, and of the longest n.
        shortest, longest = (
            np.maximum.accumulate(lengths[:, rows], 1).sum(0) * np.arange(1, len(order) + 1)
            for rows in (order, order[::-1])
        )
        savings = shortest[-1] - shortest[:-1] - longest[-2::-1]
        if savings.max(initial=0) < least_saving:
            return [self]
        halves = np.split(order, [savings.argmax() + 1])
        return [part for rows in halves for part in self.rows(rows).by_length(least_saving)]


def _lengths(padded: np.ndarray) -> np.ndarray:
    return np.count_nonzero(padded != PAD, 1)


def cut_batches(
    sources: Sentences, targets: Sentences, batch_tokens: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Rows of like length on both sides, in equal batches of at most about `batch_tokens`, shuffled."""
    # Source lengths rise and fall in turn, so a batch that spans two target lengths still has like sources.
    zigzag = np.where(targets.lengths % 2, -sources.lengths, sources.lengths)
    order = np.lexsort((zigzag, targets.lengths))
    tokens = np.cumsum(targets.lengths[order] + 1)
    count = -(-tokens[-1] // batch_tokens)
    batches = np.split(order, np.searchsorted(tokens, tokens[-1] * np.arange(1, count) / count, "right"))
    return [batches[index] for index in random.permutation(count) if len(batches[index])]
