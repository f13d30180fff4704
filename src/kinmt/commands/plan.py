"""`kinmt plan`"""

from argparse import Namespace
from typing import Any

from rich.console import Console
from rich.table import Table

from kinmt.commands.run import find_recipe
from kinmt.errors import KinmtError
from kinmt.recipe import jobs
from kinmt.recipe.freshness import Freshness
from kinmt.recipe.plan import Plan
from kinmt.recipe.report import stage_graph
from kinmt.status import time_in_words


def overrides_of(options: Namespace) -> dict[str, Any]:
    overrides: dict[str, Any] = {}
    for setting in options.config:
        key, _, value = setting.partition("=")
        try:
            overrides[key] = float(value) if key == "budget" else value
        except ValueError:
            raise KinmtError(f"--config {setting}: expected a number, as in budget=0.1.") from None
    return overrides


def plan_of(options: Namespace) -> Plan:
    return Plan(find_recipe(options.recipe), overrides_of(options))


def size_in_words(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def main(options: Namespace) -> None:
    plan = plan_of(options)
    from kinmt.recipe.local_costs import LocalEstimator  # After the recipe is checked, since it loads torch.

    estimator, console = LocalEstimator(plan.results), Console(markup=False, highlight=False, soft_wrap=True)
    finished = {job.path for job in filter(Freshness(plan.results).is_current, plan.jobs.values())}
    text = Table("Text", "Lines", box=None, pad_edge=False)
    for job in sorted(plan.jobs.values(), key=lambda job: job.label):
        if isinstance(job, jobs.Read | jobs.ReadPairs | jobs.Generate):
            size = estimator.size(job)
            text.add_row(job.label.split()[1], f"{size.lines:,}" if size else "not downloaded yet")
    console.print(text, "")

    costs = {path: estimator.estimate(job) for path, job in plan.jobs.items() if path not in finished}
    stages = Table("Stage", "From", "Does", "Time", box=None, pad_edge=False)
    for stage in stage_graph(plan.variants):
        cost = costs.get(stage["model"].path)
        stages.add_row(
            stage["name"],
            ", ".join(stage["parents"]),
            stage["does"],
            time_in_words(cost.seconds) if cost else "done",
        )
    console.print(stages, "")

    console.print(f"{len(finished)} of {len(plan.jobs)} jobs are done.")
    if costs:
        known = time_in_words(sum(cost.seconds or 0 for cost in costs.values()))
        unknown = sum(cost.seconds is None for cost in costs.values())
        memory = size_in_words(1e6 * max(1000, *(cost.megabytes for cost in costs.values())))
        disk = size_in_words(1e6 * sum(cost.disk_megabytes for cost in costs.values()))
        console.print(
            f"The rest needs about {known} on this machine, {memory} of memory for a job, and {disk} of disk."
        )
        if unknown:
            console.print(f"That leaves out {unknown} jobs that wait for a download or stop by patience.")
