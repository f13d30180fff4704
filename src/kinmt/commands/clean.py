"""`kinmt clean`"""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from kinmt.commands.plan import plan_of, size_in_words
from kinmt.errors import KinmtError
from kinmt.files import remove
from kinmt.recipe.plan import Plan
from kinmt.recipe.rules import RULES
from kinmt.recipe.session import RUNS_FILE
from kinmt.running.call import STATES_FOLDER
from kinmt.running.locks import claim


def unneeded(plan: Plan) -> Iterator[Path]:
    """Only intermediate files. Models, translations and tables are the user's to remove."""
    for name in RULES:
        needed = {plan.results / path for path, job in plan.jobs.items() if job.rule == name}
        yield from sorted(set((plan.results / "work" / name).glob("*")) - needed)
        # A state is named by its inputs' content, so until a job has finished any state may be its own.
        if all(output.exists() for output in needed):
            linked = {
                file.resolve().parents[1]
                for output in needed
                if RULES[name].costly
                for file in output.iterdir()
            }
            yield from sorted(
                state
                for state in (plan.results / STATES_FOLDER / name).glob("*")
                if state.resolve() not in linked
            )


def _bytes(path: Path) -> int:
    return sum(file.lstat().st_size for file in [path, *path.rglob("*")] if not file.is_dir())


def main(options: Namespace) -> None:
    plan = plan_of(options)
    if not plan.results.is_dir():
        raise KinmtError(f"There is no {plan.results}. Name the folder with `--config results=FOLDER`.")
    if not (alone := claim(plan.results / RUNS_FILE)):
        raise KinmtError(f"A run is using {plan.results}. Clean when it has ended.")
    with alone:
        sizes = {path: _bytes(path) for path in unneeded(plan)}
        if not sizes:
            print("There is nothing to remove.")
            return
        for path, size in sizes.items():
            print(f"{size_in_words(size):>9}  {path}")
        print(f"{size_in_words(sum(sizes.values())):>9}  in all, which this recipe does not need")
        if not options.yes:
            print("Another recipe that shares the folder may. Remove them? [y/N] ", end="", flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                print("Nothing was removed.")
                return
        for path in sizes:
            remove(path)
        print("Removed.")
