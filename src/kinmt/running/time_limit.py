"""Saving before a job is stopped, and going on in another."""

import logging
import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kinmt.errors import PAUSE_FILE, KinmtError, Paused

log = logging.getLogger(__name__)

_LONGEST_MARGIN_SECONDS, _MARGIN_SHARE = 300, 1 / 3


@contextmanager
def pausing(state: Path, submitted: bool) -> Iterator[None]:
    """Asks the work to pause on SIGUSR1 or SIGTERM, or near SLURM's limit."""
    pause, received = state / PAUSE_FILE, []
    pause.unlink(missing_ok=True)

    def ask(number: int, _: object) -> None:
        received.append(number)
        pause.touch()

    handlers = {number: signal.signal(number, ask) for number in (signal.SIGUSR1, signal.SIGTERM)}
    timer = None
    if submitted and (left := _seconds_left()) is not None:
        timer = threading.Timer(left - min(_LONGEST_MARGIN_SECONDS, _MARGIN_SHARE * left), pause.touch)
        timer.daemon = True
        timer.start()
    try:
        try:
            yield
        finally:
            if timer:
                timer.cancel()
            for number, handler in handlers.items():
                signal.signal(number, handler)
    except Paused as paused:
        _go_on_elsewhere(paused.args[0], submitted and signal.SIGTERM not in received)


def _seconds_left() -> int | None:
    if "SLURM_JOB_ID" not in os.environ:
        return None
    command = ["squeue", "--noheader", "--format=%L", f"--job={os.environ['SLURM_JOB_ID']}"]
    return parse_duration(subprocess.run(command, capture_output=True, text=True).stdout.strip())


def parse_duration(text: str) -> int | None:
    """squeue writes [[days-]hours:]minutes:seconds, or a word such as UNLIMITED."""
    parts = text.replace("-", ":").split(":")
    if not all(map(str.isdecimal, parts)):
        return None
    return sum(int(part) * unit for part, unit in zip(reversed(parts), (1, 60, 3600, 86_400), strict=False))


def _go_on_elsewhere(progressed: bool, may_requeue: bool) -> None:
    """After a pause. A requeued job keeps its id, so Snakemake goes on waiting for it."""
    if not (may_requeue and "SLURM_JOB_ID" in os.environ):
        raise KinmtError("a signal stopped it, and it has saved its state. Give the same command to go on.")
    if not progressed:
        raise KinmtError(
            "its time was up before the first update. Raise `runtime` for the rule train in the profile."
        )
    log.info("its time is nearly up, so it goes back in the queue")
    done = subprocess.run(["scontrol", "requeue", os.environ["SLURM_JOB_ID"]], capture_output=True, text=True)
    if done.returncode:
        raise KinmtError(
            f"SLURM will not requeue it ({done.stderr.strip()}). It has saved, so run again to go on."
        )
    signal.pause()  # Until SLURM ends this attempt. To exit first would count as a failure.
