"""The geometry of the report's drawings. The template turns it into SVG."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

_WIDTH, _HEIGHT = 420, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 38, 20, 10, 24
_NODE_WIDTH, _NODE_HEIGHT, _GAP_X, _GAP_Y = 150, 44, 14, 26


class Axis(NamedTuple):
    ticks: list[float]
    start: float
    end: float

    @classmethod
    def over(cls, values: Sequence[float], start: float, end: float) -> "Axis":
        """From zero, with round ticks."""
        top = max([*values, 1e-9])
        subword = 10 ** math.floor(math.log10(top / 4))
        step = next(subword * factor for factor in (1, 2, 5, 10) if top / (subword * factor) <= 5)
        return cls([index * step for index in range(math.ceil(top / step) + 1)], start, end)

    def place(self, value: float) -> float:
        return round(self.start + (self.end - self.start) * value / self.ticks[-1], 1)


def line_chart(title: str, series: dict[str, list[list[float]]]) -> dict[str, Any]:
    points = [point for line in series.values() for point in line]
    x = Axis.over([update for update, _ in points], _LEFT, _WIDTH - _RIGHT)
    y = Axis.over([value for _, value in points], _HEIGHT - _BOTTOM, _TOP)
    lines = {
        name: [(x.place(update), y.place(value)) for update, value in line]
        for name, line in sorted(series.items())
    }
    return {"title": title, "size": (_WIDTH, _HEIGHT), "x": x, "y": y, "lines": lines}


def graph(stages: Sequence[Any]) -> dict[str, Any]:
    """Top down: each stage lies one row below the lowest that it needs."""
    needs = {stage.name: [*stage.parents, *stage.teachers] for stage in stages}
    depths: dict[str, int] = {}

    def depth(name: str) -> int:
        if name not in depths:
            depths[name] = max((depth(other) + 1 for other in needs[name]), default=0)
        return depths[name]

    columns: dict[str, int] = {}
    taken: set[tuple[int, int]] = set()
    for stage in sorted(stages, key=lambda stage: depth(stage.name)):
        column = min((columns[parent] for parent in stage.parents), default=0)
        while (depth(stage.name), column) in taken:
            column += 1
        taken.add((depth(stage.name), column))
        columns[stage.name] = column
    corners = {
        name: (1 + columns[name] * (_NODE_WIDTH + _GAP_X), 1 + depths[name] * (_NODE_HEIGHT + _GAP_Y))
        for name in needs
    }

    def edge(start: str, end: str, shift: int) -> str:
        (x1, y1), (x2, y2) = corners[start], corners[end]
        x1, y1, x2 = x1 + _NODE_WIDTH // 2 + shift, y1 + _NODE_HEIGHT, x2 + _NODE_WIDTH // 2 + shift
        return f"M{x1} {y1}C{x1} {y1 + _GAP_Y // 2} {x2} {y2 - _GAP_Y // 2} {x2} {y2}"

    return {
        "size": tuple(
            max(corner[axis] for corner in corners.values()) + extent + 1
            for axis, extent in enumerate((_NODE_WIDTH, _NODE_HEIGHT))
        ),
        "node": (_NODE_WIDTH, _NODE_HEIGHT),
        "nodes": [(stage, *corners[stage.name]) for stage in stages],
        "weights": [edge(parent, stage.name, 0) for stage in stages for parent in stage.parents],
        "text": [edge(teacher, stage.name, 30) for stage in stages for teacher in stage.teachers],
    }
