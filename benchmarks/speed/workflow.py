"""Where the time of a whole run goes."""

import re
import shutil
import time
from collections.abc import Iterator

from benchmarks.speed.bench import ROOT, Bench, Row
from kinmt.recipe.plan import Plan

_TRANSFER_RULES = {"word_vectors", "map_vectors", "build_dictionary", "copy_embeddings"}


def _timed(bench: Bench, name: str, *arguments: object) -> float:
    start = time.perf_counter()
    bench.run(bench.folder / name, *arguments)
    return time.perf_counter() - start


def _covered(spans: list[tuple[float, float]]) -> float:
    """The time in which at least one of these was under way."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total


def overhead(bench: Bench) -> Iterator[Row]:
    shutil.rmtree(bench.folder / "demo", ignore_errors=True)
    arguments = ("demo", "--config", f"budget={bench.scale}")
    whole = _timed(bench, "demo", *arguments)
    plan = Plan(ROOT / "config.yaml", {"results": bench.folder / "demo" / "results", "budget": bench.scale})
    idle = whole - _covered([span for job in plan.jobs.values() for span in plan.files(job).spans()])
    yield Row("Demo: seconds with no job at work", f"{idle:.0f} of {whole:.0f}", "", f"{idle / whole:.0%}")
    yield Row("Demo: seconds to find nothing to do", f"{_timed(bench, 'demo', *arguments):.1f}", "", "")


def example(bench: Bench) -> Iterator[Row]:
    shutil.rmtree(bench.folder / "example", ignore_errors=True)
    recipe, settings = ROOT / "benchmarks" / "example.yaml", {"data": bench.corpora, "budget": bench.scale}
    whole = _timed(
        bench, "example", recipe, "--config", *(f"{key}={value}" for key, value in settings.items())
    )
    plan = Plan(recipe, settings | {"results": bench.folder / "example" / "results"})
    transfer = _covered(
        [
            span
            for job in plan.jobs.values()
            if job.rule in _TRANSFER_RULES
            for span in plan.files(job).spans()
        ]
    )
    yield Row(
        "Example: seconds of transfer", f"{transfer:.0f} of {whole:,.0f}", "", f"{transfer / whole:.0%}"
    )
    share = re.search(
        r"\[train online\] finished .* (\d+%) of", (bench.folder / "example" / "log").read_text()
    )
    yield Row("Example: share of `online` spent generating", "", "", share[1])
