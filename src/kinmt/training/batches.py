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

    def rows(self, chosen: slice) -> "Batch":
        arrays = {name: value[chosen] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)  # type: ignore[arg-type]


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
