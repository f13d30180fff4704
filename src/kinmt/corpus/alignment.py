"""Noticing that the two sides of a corpus have slipped against each other.

A sentence's length follows its translation's (Gale and Church, 1993). After a slip it follows a neighbour's.
"""

import logging
import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kinmt.corpus.lines import UnequalSides
from kinmt.corpus.rows import Row
from kinmt.errors import KinmtError

log = logging.getLogger(__name__)

_SHIFTS = [sign * lines for lines in range(1, 9) for sign in (1, -1)]
_BLOCK_LINES = 1_000
# What a line must gain from a shift to count for it, and how many standard errors make a slip certain.
_LEAST_GAIN, _CERTAINTY = 0.2, 6
# Published corpora have short slips, which do little harm.
_TOLERATED_SHARE = 0.05


class Slip(NamedTuple):
    """From `start` to `end`, the second side's lines stand `shift` further down than the first's."""

    start: int
    end: int
    shift: int


def checking_alignment(rows: Iterable[Row], names: Sequence[str], unit: str = "line") -> Iterator[Row]:
    """Passes the rows on, and keeps only their lengths."""
    lengths = array("I"), array("I")
    try:
        for row in rows:
            lengths[0].append(len(row[0]))
            lengths[1].append(len(row[1]))
            yield row
    except UnequalSides as error:
        slips = find_slips(*lengths)
        raise KinmtError(f"{error} {_in_words(slips[0], names, unit)}" if slips else str(error)) from None
    if slips := find_slips(*lengths):
        slipped = sum(slip.end - slip.start for slip in slips)
        message = f"{_in_words(slips[0], names, unit)} About {slipped:,} {unit}s are paired wrongly."
        if slipped > _TOLERATED_SHARE * len(lengths[0]):
            raise KinmtError(f"{message} Look for a missing or a broken {unit} there.")
        log.warning("%s", message)


def _in_words(slip: Slip, names: Sequence[str], unit: str) -> str:
    return (
        f"The sides slip apart near {unit} {slip.start + 1}: from there, {unit} n of {names[0]} "
        f"belongs to {unit} n {'+' if slip.shift > 0 else '-'} {abs(slip.shift)} of {names[1]}."
    )


def find_slips(first: Sequence[int], second: Sequence[int]) -> list[Slip]:
    """For each shift, the stretch that gains most from it, if that cannot be chance. The earliest first."""
    if len(first) < 2 * max(_SHIFTS):
        return []
    ours, theirs = _standardised(first), _standardised(second)
    slips = []
    for shift in _SHIFTS:
        shifted = np.roll(theirs, -shift)
        sums = np.append(0, np.cumsum(ours * (shifted - theirs) - _LEAST_GAIN, dtype=np.float64))
        end = int((sums - np.minimum.accumulate(sums)).argmax())
        start = int(sums[: end + 1].argmin())
        now, then = (_correlation(ours[start:end], side[start:end]) for side in (theirs, shifted))
        if then > 0.5 and (math.atanh(then) - math.atanh(max(0, now))) * math.sqrt(end - start) > _CERTAINTY:
            slips.append(Slip(start, end, shift))
    return sorted(slips)


def _standardised(lengths: Sequence[int]) -> np.ndarray:
    """Within blocks, since a corpus may join kinds of text. Empty lines say nothing."""
    logs = np.log1p(np.asarray(lengths, np.float32))
    for block in np.array_split(logs, -(-len(logs) // _BLOCK_LINES)):
        filled = block > 0
        if filled.any():
            block[filled] = ((block[filled] - block[filled].mean()) / (block[filled].std() + 0.01)).clip(
                -2, 2
            )
    return logs


def _correlation(ours: np.ndarray, theirs: np.ndarray) -> float:
    if len(ours) < 10:
        return 0
    ours, theirs = ours - ours.mean(), theirs - theirs.mean()
    return min(0.99, float(ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-9)))
