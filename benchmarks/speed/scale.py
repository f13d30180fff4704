"""How the time and memory of preparing text grow with its size."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import psutil

from benchmarks.speed.bench import Bench, Row
from kinmt.corpus.lines import read_lines
from kinmt.recipe.plan import Plan

_LINES = (1_000_000, 10_000_000)
_BLOCK_LINES, _WORDS = 100_000, 10


def _plan(bench: Bench, lines: int) -> Plan:
    """Distinct lines: each is a random run of German words, and its own number."""
    folder = bench.folder / "scale"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    words = " ".join(read_lines(bench.corpora / "train.hsb-de.de.gz")).split()
    random = np.random.default_rng(0)
    with (folder / "text").open("w", encoding="utf-8") as stream:
        for first in range(0, lines, _BLOCK_LINES):
            starts = enumerate(random.integers(len(words) - _WORDS, size=_BLOCK_LINES).tolist(), first)
            stream.writelines(
                f"{' '.join(words[at : at + _WORDS])} {n // 5000} {n % 5000}\n" for n, at in starts
            )
    recipe = {
        "corpora": {"text": {"files": {"de": str(folder / "text")}}},
        "model": {"width": 128},
        "stages": {"one": {"train": [{"objective": "ae", "corpus": "text"}], "stop": {"updates": 1}}},
    }
    return bench.plan("scale", recipe)


def _watch(bench: Bench, plan: Plan, rule: str) -> tuple[float, float]:
    """The seconds of a run up to this rule's job, and the most megabytes that any of its processes held."""
    (target,) = [plan.results / path for path, job in plan.jobs.items() if job.rule == rule]
    command = [sys.executable, "-m", "kinmt", "run", "recipe.yaml", target]
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, cwd=bench.folder / "scale", stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, *(process.memory_info().rss for process in [run, *run.children(recursive=True)])
                )
            time.sleep(0.2)
    if run.returncode:
        sys.exit(f"kinmt failed. See the logs in {plan.results}.")
    return time.perf_counter() - start, peak / 1e6


def growth(bench: Bench) -> Iterator[Row]:
    seconds = []
    for lines in (round(lines * bench.scale) for lines in _LINES):
        plan = _plan(bench, lines)
        spent, megabytes = _watch(bench, plan, "encode")
        seconds.append(spent)
        yield Row(
            f"Raw text to shards, {lines:,} lines: seconds, peak MB",
            f"{spent:.0f}, {megabytes:,.0f}",
            "",
            f"{spent / seconds[0]:.1f}× the first",
        )
    spent, megabytes = _watch(bench, plan, "train")
    yield Row(
        f"A run of one update on {lines:,} lines: seconds, peak MB", f"{spent:.1f}, {megabytes:,.0f}", "", ""
    )
    shutil.rmtree(bench.folder / "scale")
