"""`kinmt clean`"""

import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from kinmt.commands.plan import plan_of, size_in_words
from kinmt.errors import KinmtError
from kinmt.files import remove
from kinmt.recipe.freshness import Freshness
from kinmt.recipe.plan import CALLS_FOLDER, Plan
from kinmt.recipe.session import RUNS_FILE
from kinmt.running.call import STATES_FOLDER, USER_PREFIX, states_behind
from kinmt.running.locks import claim

_KEYED_NAME = re.compile(r"\.?[0-9a-f]{16,32}(\.\d+-of-\d+)?(\.partial(\.download|\.version)?)?")


def unneeded(plan: Plan) -> Iterator[Path]:
    """Only intermediate files that kinmt wrote. Models, translations and tables are the user's to remove."""
    is_current = Freshness(plan.results).is_current
    for folder in sorted((plan.results / "work").glob("*/")):
        needed = {plan.results / path: job for path, job in plan.jobs.items() if job.rule == folder.name}
        states = _keyed(plan.results / STATES_FOLDER / folder.name)
        kept = {
            state.resolve() for state in states if folder.name == "train" and _has_another_user(state, plan)
        }
        for output in _keyed(folder):
            if output not in needed and not (kept and output.is_dir() and states_behind(output) & kept):
                yield output
        # A state is named by its inputs' content, so until a job has finished any state may be its own.
        if states and all(map(is_current, needed.values())):
            kept = kept.union(*map(states_behind, needed))
            yield from (state for state in states if state.resolve() not in kept)


def _keyed(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if _KEYED_NAME.fullmatch(path.name))


def _has_another_user(state: Path, plan: Plan) -> bool:
    """A model from a release that did not note its recipe may be any recipe's."""
    return {mark.name for mark in state.glob(f"{USER_PREFIX}*")} != {USER_PREFIX + plan.identity}


def _bytes(path: Path) -> int:
    return sum(file.lstat().st_size for file in [path, *path.rglob("*")] if not file.is_dir())


def main(options: Namespace) -> None:
    plan = plan_of(options)
    if not plan.results.is_dir():
        raise KinmtError(f"There is no {plan.results}. Name the folder with `--config results=FOLDER`.")
    if not (alone := claim(plan.results / RUNS_FILE)):
        raise KinmtError(f"A run is using {plan.results}. Clean when it has ended.")
    with alone:
        remove(plan.results / CALLS_FOLDER)  # They only serve a run that is under way.
        sizes = {path: _bytes(path) for path in unneeded(plan)}
        if not sizes:
            print("There is nothing to remove.")
            return
        for path, size in sizes.items():
            print(f"{size_in_words(size):>9}  {path}")
        print(f"{size_in_words(sum(sizes.values())):>9}  in all, which this recipe does not need")
        if not options.yes:
            print("Other recipes' models stay. Remove the rest? [y/N] ", end="", flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                print("Nothing was removed.")
                return
        for path in sizes:
            remove(path)
        print("Removed.")
