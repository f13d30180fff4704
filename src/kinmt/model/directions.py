"""The directions that a model was trained in, how long their sources were, and how each is translated."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from kinmt.errors import KinmtError

Direction = tuple[str, str]
Copied = Literal["nothing", "names", "words"]


@dataclass(frozen=True)
class Calibration:
    """What a dev set showed to help."""

    # Which of the source's unknown words stay as they are.
    copies: Copied = "nothing"
    # In tokens, for each of the source's.
    min_length: float = 0.0

    def __str__(self) -> str:
        parts = [f"copies unknown {self.copies}"] * (self.copies != "nothing")
        parts += [f"writes at least {self.min_length} units for each that it reads"] * bool(self.min_length)
        return " and ".join(parts)


@dataclass(frozen=True)
class Directions:
    # In tokens, by source and target. None for a model from before format 4, and its descendants.
    longest: dict[str, dict[str, int]] | None
    calibrations: Mapping[Direction, Calibration] = field(default_factory=dict)

    def __iter__(self) -> Iterator[tuple[Direction, int]]:
        for source, targets in (self.longest or {}).items():
            yield from (((source, target), length) for target, length in targets.items())

    def length(self, direction: Direction) -> int | None:
        return dict(self).get(direction)

    def calibration(self, direction: Direction) -> Calibration:
        return self.calibrations.get(direction, Calibration())

    def calibrated(self, found: Mapping[Direction, Calibration]) -> "Directions":
        merged = {**self.calibrations, **found}
        return replace(
            self, calibrations={way: merged[way] for way in sorted(merged) if merged[way] != Calibration()}
        )

    def translates(self, direction: Direction) -> bool:
        """An older model does not say, and so is taken to."""
        return direction[0] != direction[1] and (self.longest is None or bool(self.length(direction)))

    def adding(self, others: Sequence[tuple[Direction, int]]) -> "Directions":
        if self.longest is None:
            return self
        longest: dict[str, dict[str, int]] = {}
        for (source, target), length in sorted([*self, *others]):
            longest.setdefault(source, {})[target] = length
        return replace(self, longest=longest)

    def lending(self, kin: str, new: str) -> "Directions":
        """After a transfer, the new language can stand in for its kin."""
        swap = {kin: new}
        return self.adding([((swap.get(a, a), swap.get(b, b)), length) for (a, b), length in self])

    @classmethod
    def shared_by(cls, models: Sequence["Directions"]) -> "Directions":
        """An ensemble is only as good as its least trained member. It has its first one's calibrations."""
        if not (known := [dict(model) for model in models if model.longest is not None]):
            return cls(None, models[0].calibrations)
        shared = set(known[0]).intersection(*known)
        return cls({}, models[0].calibrations).adding(
            [(direction, min(model[direction] for model in known)) for direction in shared]
        )

    def require(self, direction: Direction) -> None:
        if self.longest is not None and self.length(direction) is None:
            trained = ", ".join(f"{source}→{target}" for (source, target), _ in self if source != target)
            raise KinmtError(
                f"The model was never trained from {direction[0]} into {direction[1]}. "
                + (f"It translates {trained}." if trained else "Add a stage that trains translation.")
            )
