"""Dropout that draws eight choices from each random number.

On a CPU, torch's own draws one at a time on one thread, which adds a quarter to an update in bf16.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

_LEVELS = 256


class Dropout(NamedTuple):
    """The shares that are dropped: of the input and of sublayers' outputs, and of attention's weights."""

    states: float = 0.0
    attention: float = 0.0


NO_DROPOUT = Dropout()


def drop(x: Tensor, share: float) -> Tensor:
    """On a CPU, `share` is rounded to a multiple of 1/256 that is neither 0 nor 1."""
    if not share:
        return x
    if x.is_cuda:
        return F.dropout(x, share)
    dropped = min(max(1, round(share * _LEVELS)), _LEVELS - 1)
    numbers = torch.empty(-(-x.numel() // 8), dtype=torch.int64).random_(torch.iinfo(torch.int64).min, None)
    draws = numbers.view(torch.uint8)[: x.numel()].view(x.shape)
    # Arithmetic is several times faster here than a comparison and a mask of booleans.
    kept = draws.clamp(dropped - 1, dropped).sub_(dropped - 1).to(x.dtype)
    return x * kept.mul_(_LEVELS / (_LEVELS - dropped))
