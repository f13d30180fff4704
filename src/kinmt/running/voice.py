"""Where a job's lines, its status and its curves go."""

import logging
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TextIO

from kinmt.running.notes import Notes
from kinmt.status import Status, scalar_listeners, status_listeners

_SECONDS_BETWEEN_STATUSES = 0.5


def speak(notes: Notes, log_file: str, terminal: TextIO | None = None) -> None:
    description = notes.read()
    label = description["label"]
    stream = logging.StreamHandler(terminal or sys.stderr)
    # The workflow prints a job's error once, as its last words.
    stream.addFilter(lambda record: record.levelno != logging.ERROR)
    handlers: list[logging.Handler] = [stream, logging.FileHandler(log_file, encoding="utf-8")]
    logging.basicConfig(handlers=handlers, format=f"[{label.replace('%', '%%')}] %(message)s", force=True)
    logging.raiseExceptions = False  # A full disk is reported by the work that it stops.
    logging.getLogger("kinmt").setLevel(logging.INFO)
    last_status = 0.0

    def write_status(status: Status) -> None:
        nonlocal last_status
        if time.monotonic() - last_status >= _SECONDS_BETWEEN_STATUSES:
            last_status = time.monotonic()
            with suppress(OSError):
                notes.set_status(status)

    @cache
    def board() -> Any:
        from tensorboardX.event_file_writer import EventsWriter

        folder = Path(
            description["results"],
            "tensorboard",
            f"{label.split()[-1]}.{Path(description['output']).name[:6]}",
        )
        folder.mkdir(parents=True, exist_ok=True)
        return EventsWriter(str(folder / "events"))

    def write_scalars(update: int, scalars: dict[str, float]) -> None:
        from tensorboardX.proto.event_pb2 import Event

        event = Event(wall_time=time.time(), step=update)
        for name, value in scalars.items():
            event.summary.value.add(tag=name, simple_value=value)
        board().write_event(event)
        board().flush()

    status_listeners.append(write_status)
    scalar_listeners.append(write_scalars)
