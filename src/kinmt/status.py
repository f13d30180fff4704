"""What long work says about itself as it goes. Whoever runs the work decides who hears it."""

from collections.abc import Callable
from typing import NamedTuple


class Status(NamedTuple):
    share_done: float
    seconds_left: float | None
    note: str = ""


status_listeners: list[Callable[[Status], None]] = []
scalar_listeners: list[Callable[[int, dict[str, float]], None]] = []


def tell_status(status: Status) -> None:
    for listener in status_listeners:
        listener(status)


def tell_scalars(update: int, scalars: dict[str, float]) -> None:
    for listener in scalar_listeners:
        listener(update, scalars)


def time_in_words(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
