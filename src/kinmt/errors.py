"""The ways in which work ends early."""

from collections.abc import Iterator
from contextlib import contextmanager

# Work that finds this file in its state folder saves, and raises `Paused`.
PAUSE_FILE = "pause"


class KinmtError(ValueError):
    """A fault in the user's input. Its message names the cause and the remedy, so it needs no traceback."""


class Paused(Exception):
    """Work was asked to stop, and has saved its state. The argument says whether it got any further."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Starts an error's message with where it was found."""
    try:
        yield
    except KinmtError as error:
        raise KinmtError(f"{place}: {error}") from None


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise KinmtError(
            f"this needs {error.name}, which is in kinmt's extra `{extra}`. "
            f"In kinmt's folder, run: pip install '.[{extra}]'"
        ) from None
