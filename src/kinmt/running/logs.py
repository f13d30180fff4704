"""Where a job's lines, its status and its curves go."""

import logging
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TextIO

from kinmt.running.call import Call
from kinmt.status import Status, scalar_listeners, status_listeners

_SECONDS_BETWEEN_STATUSES = 0.5


def set_up_logging(call: Call, terminal: TextIO = sys.stderr) -> None:
    stream = logging.StreamHandler(terminal)
    # A job's error is printed once, by the workflow as its last words, or else by the worker.
    stream.addFilter(lambda record: record.levelno != logging.ERROR)
    call.files.log.parent.mkdir(parents=True, exist_ok=True)
    handlers: list[logging.Handler] = [stream, logging.FileHandler(call.files.log, encoding="utf-8")]
    logging.basicConfig(handlers=handlers, format=f"[{call.label.replace('%', '%%')}] %(message)s")
    logging.raiseExceptions = False  # A full disk is reported by the work that it stops.
    logging.getLogger("kinmt").setLevel(logging.INFO)
    last_status = 0.0

    def write_status(status: Status) -> None:
        nonlocal last_status
        if time.monotonic() - last_status >= _SECONDS_BETWEEN_STATUSES:
            last_status = time.monotonic()
            with suppress(OSError):
                call.files.set_status(status)

    @cache
    def board() -> Any:
        from tensorboardX.event_file_writer import EventsWriter

        folder = Path(call.results, "tensorboard", f"{call.label.split()[-1]}.{call.key[:6]}")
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
