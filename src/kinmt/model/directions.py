"""The directions that a model was trained in, and how long their sources were."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kinmt.errors import KinmtError

Direction = tuple[str, str]


@dataclass(frozen=True)
class Directions:
    # In tokens, by source and target. None for a model from before format 4, and its descendants.
    longest: dict[str, dict[str, int]] | None

    def __iter__(self) -> Iterator[tuple[Direction, int]]:
        for source, targets in (self.longest or {}).items():
            yield from (((source, target), length) for target, length in targets.items())

    def length(self, direction: Direction) -> int | None:
        return dict(self).get(direction)

    def translates(self, direction: Direction) -> bool:
        """An older model does not say, and so is taken to."""
        return direction[0] != direction[1] and (self.longest is None or bool(self.length(direction)))

    def adding(self, others: Sequence[tuple[Direction, int]]) -> "Directions":
        if self.longest is None:
            return self
        longest: dict[str, dict[str, int]] = {}
        for (source, target), length in sorted([*self, *others]):
            longest.setdefault(source, {})[target] = length
        return Directions(longest)

    def lending(self, kin: str, new: str) -> "Directions":
        """After a transfer, the new language can stand in for its kin."""
        swap = {kin: new}
        return self.adding([((swap.get(a, a), swap.get(b, b)), length) for (a, b), length in self])

    @classmethod
    def shared_by(cls, models: Sequence["Directions"]) -> "Directions":
        """An ensemble is only as good as its least trained member."""
        if not (known := [dict(model) for model in models if model.longest is not None]):
            return cls(None)
        shared = set(known[0]).intersection(*known)
        return cls({}).adding([(direction, min(model[direction] for model in known)) for direction in shared])

    def require(self, direction: Direction) -> None:
        if self.longest is not None and self.length(direction) is None:
            trained = ", ".join(f"{source}→{target}" for (source, target), _ in self if source != target)
            raise KinmtError(
                f"The model was never trained from {direction[0]} into {direction[1]}. "
                + (f"It translates {trained}." if trained else "Add a stage that trains translation.")
            )
