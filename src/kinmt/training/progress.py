"""Progress lines: loss, speed, time left, and the health of generated text."""

import logging
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from kinmt.text.sentences import Sentences
from kinmt.training.schedule import Schedule

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 20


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
    """The share of output units that also occur in their own source."""
    return outputs.count_found_in(sources) / max(1, len(outputs.tokens))


class Progress:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._generation: dict[str, GenerationCounts] = {}
        self._losses: defaultdict[str, float] = defaultdict(float)
        self._tokens: Counter[str] = Counter()
        self._since = time.monotonic()

    def add(self, task: str, loss: float, tokens: int, generation: GenerationCounts | None) -> None:
        self._losses[task] += loss * tokens
        self._tokens[task] += tokens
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
        self._losses.clear()
        self._tokens.clear()
        self._since = time.monotonic()
