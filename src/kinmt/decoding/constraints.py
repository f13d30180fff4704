"""Constrained search: each marker of the source is written exactly once, and pairs of them stay nested."""

import numpy as np
import torch
from torch import Tensor

from kinmt.text.markers import CLOSERS, OPENERS, SLOTS
from kinmt.text.vocabulary import MARKER_IDS

_FIRST_SLOT, _FIRST_OPENER, _FIRST_CLOSER = (MARKER_IDS[kind[0]] for kind in (SLOTS, OPENERS, CLOSERS))
_AFTER_CLOSERS = _FIRST_CLOSER + len(CLOSERS)
# Finite, so that a path that reaches the cap on its length still counts.
_EARLY_END_PENALTY = 100.0


def is_constrained(ids: np.ndarray) -> np.ndarray:
    return (ids >= _FIRST_SLOT) & (ids < _AFTER_CLOSERS)


class MarkerConstraints:
    """For a padded batch of sources, each with `beam` rows. A marker is copied from its position."""

    def __init__(self, source: np.ndarray, beam: int, device: torch.device) -> None:
        sentences, length = source.shape
        marked = is_constrained(source)
        # [sentence, a position, one that waits for it]
        precedes = np.zeros((sentences, length, length), np.float32)
        # By position: the pairs that it opens, those open around an opener, and the opener of a closer.
        opens, depths, openers = np.zeros((3, sentences, length), np.float32)
        for row in np.flatnonzero(marked.any(1)):
            positions = np.flatnonzero(marked[row]).tolist()
            _order(source[row].tolist(), positions, precedes[row], opens[row], depths[row], openers[row])
        self._precedes = torch.from_numpy(precedes).to(device)
        facts = np.stack([source, marked, opens, depths, openers]).astype(np.float32)
        self._facts = torch.from_numpy(facts).to(device)[:, :, None]  # [fact, sentences, 1, length]
        self._pending = self._facts[1].repeat(1, beam, 1)  # [sentences, beam, length]
        self._free = torch.zeros_like(self._pending, dtype=torch.bool)

    def advance(self, tokens: Tensor) -> None:
        """Note each row's latest token."""
        ids, _, opens, depths, openers = self._facts
        latest = tokens.view(len(ids), -1, 1)
        pending = self._pending.masked_fill_(self._free & (ids == latest), 0)
        depth = -(pending * opens).sum(2, keepdim=True)
        is_ready = (pending > 0) & (torch.bmm(pending, self._precedes) == 0)
        # A pair that held words in the source cannot close at once.
        self._free = is_ready & ((opens <= 0) | (depths == depth)) & (openers != latest)

    def apply(self, end_scores: Tensor, copy_scores: Tensor, penalty: float) -> None:
        """In place. A path that wants to end may write a marker that it owes instead, at this `penalty`."""
        copies, ends = (
            copy_scores.unflatten(0, self._pending.shape[:2]),
            end_scores.view(len(self._free), -1, 1),
        )
        owed = torch.maximum(copies, ends - penalty).masked_fill_(~self._free, -torch.inf)
        copies.copy_(torch.where(self._facts[1] > 0, owed, copies))
        ends.sub_(self._pending.amax(2, keepdim=True), alpha=_EARLY_END_PENALTY)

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
    tags = [position for position in positions if ids[position] >= _FIRST_OPENER]
    if (pairs := _pairs(ids, tags)) is None:
        precedes[tags[:-1], tags[1:]] = 1
        return
    for opener, closer in pairs:
        inner = [tag for tag in tags if opener < tag < closer]
        precedes[opener, [*inner, closer]] = precedes[inner, closer] = 1
        opens[opener], opens[closer] = 1, -1
        depths[inner] += 1
        openers[closer] = ids[opener] * (closer > opener + 1)


def _pairs(ids: list[int], tags: list[int]) -> list[tuple[int, int]] | None:
    """None if tags repeat or do not pair up, as in a part of a long sentence. They then keep their order."""
    pairs, unclosed = [], []
    for tag in tags:
        if ids[tag] < _FIRST_CLOSER:
            unclosed.append(tag)
        elif unclosed and ids[unclosed[-1]] + len(OPENERS) == ids[tag]:
            pairs.append((unclosed.pop(), tag))
    return pairs if 2 * len(pairs) == len(tags) == len({ids[tag] for tag in tags}) else None
