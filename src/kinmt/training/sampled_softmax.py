"""Sampled softmax (Jean et al., 2015).

The right token competes with a draw of the others, each standing for those left out. The output layer then
costs the same for any vocabulary, so a small model can afford long tokens.
"""

from dataclasses import replace

import numpy as np

from kinmt.text.vocabulary import PAD, RESERVED
from kinmt.training.batches import Batch, Candidates

# Below 1, so that rare tokens are drawn more often than they occur.
_FLATTENING = 0.75
# Search may copy any token of the source, so training must show when not to.
_SOURCE_CHANCE = 0.3


def all_candidates(allowed: np.ndarray, batch: Batch) -> Candidates:
    """The target language's `allowed` tokens, and the batch's own."""
    scored = allowed.copy()
    scored[batch.source[batch.source >= RESERVED]] = scored[batch.target[batch.target != PAD]] = True
    return Candidates(np.flatnonzero(scored), np.ones(scored.sum(), np.float32))


class CandidateSampler:
    """For one target language."""

    def __init__(self, counts: np.ndarray, allowed: np.ndarray, size: int | None) -> None:
        """Draws about `size` of the `allowed` tokens, or else takes all."""
        self._allowed, self._chances = allowed, None
        if size is None or allowed.sum() <= size:
            return
        weights = (counts + 1.0) ** _FLATTENING * allowed
        # The most frequent tokens are always drawn, and the others share the places that are left.
        descending = -np.sort(-weights)
        scales = (size - np.arange(size)) / np.cumsum(descending[::-1])[::-1][:size]
        self._chances = (weights * scales[np.argmax(scales * descending[:size] <= 1)]).clip(max=1)

    def add_to(self, batch: Batch, random: np.random.Generator) -> Batch:
        if self._chances is None:
            return replace(batch, candidates=all_candidates(self._allowed, batch))
        chances = self._chances.copy()
        copies = batch.source[batch.source >= RESERVED]
        chances[copies] = chances[copies].clip(_SOURCE_CHANCE)
        chances[batch.target[batch.target != PAD]] = 1
        subwords = np.flatnonzero(random.random(len(chances)) < chances)
        return replace(batch, candidates=Candidates(subwords, (1 / chances[subwords]).astype(np.float32)))
