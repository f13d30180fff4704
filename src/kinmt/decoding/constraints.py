"""Constrained search: each marker of the source is written exactly once, and pairs of them stay nested."""

import numpy as np
import torch
from torch import Tensor

from kinmt.decoding.marker_checks import CONSTRAINED_IDS, FIRST_TAG, tag_pairs
from kinmt.model.device import to_device


def is_constrained(ids: np.ndarray) -> np.ndarray:
    return (ids >= CONSTRAINED_IDS.start) & (ids < CONSTRAINED_IDS.stop)


class MarkerConstraints:
    """For a padded batch of sources, each with `beam` rows. A marker is copied from its position.

    A path cannot end while it owes one, and near the cap on its length it can write nothing else.
    """

    def __init__(self, source: np.ndarray, caps: np.ndarray, beam: int, device: torch.device) -> None:
        sentences, length = source.shape
        marked = is_constrained(source)
        # [sentence, a position, one that waits for it]
        precedes = np.zeros((sentences, length, length), np.float32)
        # By position: the pairs that it opens, those open around an opener, and the opener of a closer.
        opens, depths, openers = np.zeros((3, sentences, length), np.float32)
        for row in np.flatnonzero(marked.any(1)):
            positions = np.flatnonzero(marked[row]).tolist()
            _order(source[row].tolist(), positions, precedes[row], opens[row], depths[row], openers[row])
        self._precedes = to_device(precedes, device)
        facts = np.stack([source, marked, opens, depths, openers, caps[:, None].repeat(length, 1)])
        # [fact, sentences, 1, length]
        self._facts = to_device(facts.astype(np.float32), device)[:, :, None]
        self._pending = self._facts[1].repeat(1, beam, 1)  # [sentences, beam, length]
        self._free = torch.zeros_like(self._pending, dtype=torch.bool)
        self._has_pairs = bool(opens.any())
        self._step, self._first_hurried_step = -1, int((caps - marked.sum(1)).min())

    def advance(self, tokens: Tensor) -> None:
        """Note each row's latest token."""
        ids, _, opens, depths, _, _ = self._facts
        self._step, self._latest = self._step + 1, tokens.view(len(ids), -1, 1)
        pending = self._pending.masked_fill_(self._free & (ids == self._latest), 0)
        self._free = pending > torch.bmm(pending, self._precedes)
        if self._has_pairs:
            self._free &= (opens <= 0) | (depths == -(pending * opens).sum(2, keepdim=True))

    def apply(self, scores: Tensor, end: int, copies: slice, penalty: float) -> None:
        """In place, on the scores of the `end` and of the source's positions.

        A path that wants to end may write a marker that it owes instead, at this `penalty`.
        """
        _, marked, _, _, openers, caps = self._facts
        scores = scores.unflatten(0, self._pending.shape[:2])
        owing = self._pending.sum(2, keepdim=True)
        owed = torch.maximum(scores[..., copies], scores[..., end, None] - penalty)
        # A pair that held words in the source does not close at once.
        free = self._free & (openers != self._latest) if self._has_pairs else self._free
        if self._step >= self._first_hurried_step:
            is_hurried = (owing > 0) & (owing + self._step >= caps[..., :1])
            scores.masked_fill_(is_hurried, -torch.inf)
            free = torch.where(is_hurried, self._free, free)
        scores[..., copies] = torch.where(
            marked > 0, owed.masked_fill_(~free, -torch.inf), scores[..., copies]
        )
        scores[..., end, None].masked_fill_(owing > 0, -torch.inf)

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
        if sentences is not None:
            self._precedes, self._facts = self._precedes[sentences], self._facts[:, sentences]
        shape = (len(self._precedes), -1, self._precedes.shape[1])
        self._pending, self._free = (
            state.flatten(0, 1).index_select(0, rows).view(shape) for state in (self._pending, self._free)
        )


def _order(
    ids: list[int],
    positions: list[int],
    precedes: np.ndarray,
    opens: np.ndarray,
    depths: np.ndarray,
    openers: np.ndarray,
) -> None:
    """Fills in one sentence's tables. Pairs may change places, but each stays inside the same other."""
    for place, position in enumerate(positions):
        precedes[[earlier for earlier in positions[:place] if ids[earlier] == ids[position]], position] = 1
    tags = [position for position in positions if ids[position] >= FIRST_TAG]
    if (pairs := tag_pairs(ids, tags)) is None:
        precedes[tags[:-1], tags[1:]] = 1
        return
    for opener, closer in pairs:
        inner = [tag for tag in tags if opener < tag < closer]
        precedes[opener, [*inner, closer]] = precedes[inner, closer] = 1
        opens[opener], opens[closer] = 1, -1
        depths[inner] += 1
        openers[closer] = ids[opener] * (closer > opener + 1)
