"""Progress lines: loss, speed, time left, and the health of generated text."""

import logging
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from kinmt.status import Status, tell_scalars, tell_status
from kinmt.text.sentences import Sentences
from kinmt.training.schedule import Schedule
from kinmt.training.settings import METRIC_NAMES, metric_of

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 20
_CURVE_POINTS = 50
_OPEN_ENDED_CURVE_UPDATES = 100


@dataclass(frozen=True)
class GenerationCounts:
    """The signs of back-translation going wrong: copying, shrinking and looping."""

    copy_rate: float = 0.0
    length_ratio: float = 0.0
    share_at_cap: float = 0.0

    @classmethod
    def of(cls, sources: Sentences, outputs: Sentences, caps: np.ndarray) -> "GenerationCounts":
        return cls(
            copy_rate=copy_rate(sources, outputs),
            length_ratio=len(outputs.tokens) / len(sources.tokens),
            share_at_cap=float(np.mean(outputs.lengths >= caps)),
        )

    def __str__(self) -> str:
        return (
            f"copy rate {self.copy_rate:.0%}, length ×{self.length_ratio:.2f}, {self.share_at_cap:.0%} at cap"
        )


def copy_rate(sources: Sentences, outputs: Sentences) -> float:
    """The share of output tokens that also occur in their own source."""
    return outputs.count_found_in(sources) / max(1, len(outputs.tokens))


class Progress:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._generation: dict[str, GenerationCounts] = {}
        self._losses: defaultdict[str, float] = defaultdict(float)
        self._tokens: Counter[str] = Counter()
        self._since = time.monotonic()
        self._note = ""
        # For each task, [update, summed loss, tokens] of each stretch of updates.
        self.sums: dict[str, list[list[float]]] = {}

    def curves(self) -> dict[str, list[list[float]]]:
        return {
            task: [[update, round(loss / tokens, 3)] for update, loss, tokens in sums]
            for task, sums in self.sums.items()
        }

    def add_dev_scores(self, entry: dict[str, Any]) -> None:
        metric = metric_of(entry)
        self._note = f"dev {METRIC_NAMES[metric]} {entry[metric]:.1f}"
        tell_scalars(
            entry["update"], {f"dev {metric}/{name}": score for name, score in entry["scores"].items()}
        )

    def add(self, task: str, loss: float, tokens: int, generation: GenerationCounts | None) -> None:
        self._losses[task] += loss * tokens
        self._tokens[task] += tokens
        schedule = self._schedule
        stretch = (
            -(-schedule.total_updates // _CURVE_POINTS)
            if schedule.total_updates
            else _OPEN_ENDED_CURVE_UPDATES
        )
        update, sums = -(-schedule.updates // stretch) * stretch, self.sums.setdefault(task, [])
        _, summed, counted = sums.pop() if sums and sums[-1][0] == update else (update, 0, 0)
        sums.append([update, summed + loss * tokens, counted + tokens])
        tell_status(Status(schedule.progress, schedule.seconds_left(), self._note))
        if generation:
            self._generation[task] = generation
        if time.monotonic() - self._since >= _SECONDS_BETWEEN_LINES:
            self.report()

    def report(self) -> None:
        """Log the means since the last line."""
        if not self._tokens:
            return
        speed = self._tokens.total() / (time.monotonic() - self._since)
        left = self._schedule.seconds_left()
        tasks = [
            f"{task} {self._losses[task] / tokens:.2f}"
            + (f" ({self._generation[task]})" if task in self._generation else "")
            for task, tokens in sorted(self._tokens.items())
        ]
        log.info(
            "update %d, %s tokens/s, %s; loss: %s",
            self._schedule.updates,
            f"{speed:,.0f}",
            "ends by patience" if left is None else f"{timedelta(seconds=round(left))} left",
            ", ".join(tasks),
        )
        losses = {f"loss/{task}": self._losses[task] / tokens for task, tokens in self._tokens.items()}
        tell_scalars(self._schedule.updates, losses | {"tokens a second": speed})
        self._losses.clear()
        self._tokens.clear()
        self._since = time.monotonic()
