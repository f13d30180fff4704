"""How output is searched for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from kinmt.errors import KinmtError
from kinmt.model.settings import MAX_POSITIONS
from kinmt.settings import Settings, setting

if TYPE_CHECKING:
    import numpy as np

MAX_BEAM = 50
_FREE_TOKENS = 2


@dataclass(frozen=True)
class SearchSettings(Settings):
    """Search"""

    beam: int | None = setting("1 is greedy. By default 5 for test sets", None, ge=1, le=MAX_BEAM)
    length_penalty: float = setting(
        "Scores are divided by length to this power, so higher favours longer output. Its effect is small, "
        "since search ends once no open path is ahead",
        1.0,
        ge=0,
    )
    temperature: float | None = setting("Sample at this temperature instead of searching", None, gt=0)

    def __post_init__(self) -> None:
        if self.beam is not None and not 1 <= self.beam <= MAX_BEAM:
            raise KinmtError(f"`beam` must be from 1 to {MAX_BEAM}")
        if self.temperature is not None and not self.temperature > 0:
            raise KinmtError("`temperature` must be above 0")
        if self.temperature is not None and self.beam not in (None, 1):
            raise KinmtError("sampling uses no beam, so give `temperature` or `beam`")


@dataclass(frozen=True)
class LengthCap:
    """Output has at most `ratio` units for each of its own source's, plus `extra`."""

    ratio: float
    extra: int

    def of(self, lengths: "np.ndarray") -> "np.ndarray":
        return (lengths * self.ratio + self.extra).clip(max=MAX_POSITIONS - 2).astype("int64")


def least_lengths(lengths: "np.ndarray", min_length: float) -> "np.ndarray":
    """The fewest tokens of each output. Very short sources, whose lengths vary most, are hardly bound."""
    return ((lengths - _FREE_TOKENS) * min_length).clip(1, MAX_POSITIONS - 2).astype("int64")


class Hypothesis(NamedTuple):
    subwords: list[int]
    # The log-probability, divided by the length to the power of the length penalty.
    score: float


DEFAULT_BEAM = 5
GREEDY = SearchSettings(beam=1)
GENEROUS_CAP = LengthCap(2.0, 10)
# For text that is trained on, where a looping output wastes time twice.
TIGHT_CAP = LengthCap(1.3, 5)
