"""Live bars for long jobs, below the lines that the workflow and its jobs print."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from kinmt.running.job_files import JobFiles

_MOST_BARS = 12


def _bars(jobs: list[tuple[str, JobFiles]]) -> Table:
    table = Table.grid(padding=(0, 2))
    running = [(label, status) for label, files in jobs if (status := files.status())]
    for label, (share, seconds_left, note) in running[:_MOST_BARS]:
        left = "" if seconds_left is None else f"{share:.0%}, {timedelta(seconds=round(seconds_left))} left"
        bar = ProgressBar(1, share, width=30, pulse=seconds_left is None)
        table.add_row(Text(label, "bold"), bar, Text(left), Text(note))
    return table


@contextmanager
def showing(jobs: list[tuple[str, JobFiles]]) -> Iterator[None]:
    """Jobs write to the standard error that they inherit, so it becomes a pipe that is printed from here."""
    sys.stderr.flush()
    with os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="replace") as terminal:
        console, (read_end, write_end) = Console(file=terminal), os.pipe()
        os.dup2(write_end, 2)
        os.close(write_end)

        def relay() -> None:
            with os.fdopen(read_end, encoding="utf-8", errors="replace") as lines:
                for line in lines:
                    console.print(Text.from_ansi(line.rstrip("\n")), soft_wrap=True)

        reader = threading.Thread(target=relay, daemon=True)
        reader.start()
        settings = {"transient": True, "redirect_stdout": False, "redirect_stderr": False}
        with Live(console=console, get_renderable=lambda: _bars(jobs), refresh_per_second=2, **settings):  # type: ignore[arg-type]
            try:
                yield
            finally:
                sys.stderr.flush()
                os.dup2(terminal.fileno(), 2)
                reader.join(timeout=2)
