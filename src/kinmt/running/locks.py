"""Locks that the system releases when their holder dies, however it dies."""

import fcntl
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_SNAKEMAKE = Path(".snakemake")
_OUR_OUTPUT = re.compile(r"\bwork/([a-z_]+/[0-9a-f]{16}|published/.+\.done)$", re.MULTILINE)


def _open(path: Path) -> IO[str]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("a+")


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    with _open(path) as file:
        with suppress(OSError):  # Some cluster file systems have no locks.
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def claim(path: Path) -> IO[str] | None:
    """The open file if nobody else holds it, as far as can be known. Closing it lets go."""
    file = _open(path)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        file.close()
        return None
    return file


def announce(path: Path) -> IO[str]:
    """Keeps others from claiming `path` while the file is open."""
    file = _open(path)
    with suppress(OSError):
        fcntl.flock(file, fcntl.LOCK_SH)
    return file


def join_working_directory(clear_locks: bool) -> IO[str]:
    """Every run here announces itself. If none has, Snakemake's locks on our outputs are a killed run's."""
    if clear_locks and (alone := claim(_SNAKEMAKE / "kinmt-runs")):
        with alone:
            for lock in (_SNAKEMAKE / "locks").glob("*.output.lock"):
                if _OUR_OUTPUT.search(lock.read_text(errors="replace")):
                    lock.unlink()
                    lock.with_name(lock.name.replace("output", "input")).unlink(missing_ok=True)
    return announce(_SNAKEMAKE / "kinmt-runs")
