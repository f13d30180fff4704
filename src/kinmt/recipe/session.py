"""What the rules ask of a plan: inputs that make Snakemake rerun just what is outdated.

Nothing here needs a hook, so the rules also work in another workflow and with `--no-hooks`.
"""

import os
import secrets
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from kinmt.errors import KinmtError
from kinmt.recipe import jobs
from kinmt.recipe.freshness import Freshness
from kinmt.recipe.job import Job
from kinmt.recipe.plan import Plan
from kinmt.running.call import mark_as_used, states_behind
from kinmt.running.locks import announce, join_working_directory
from kinmt.running.publishing import refuse_to_overwrite, stamp_of

RUNS_FILE = "work/runs"
# An input of every job, which is new for those that are outdated.
TRIGGER_FILE = Path(".snakemake", "kinmt-outdated")
_SMALL_TEXT_BYTES = 200e6


class Session:
    def __init__(self, plan: Plan, is_made_by_a_rule: Callable[[str], bool]) -> None:
        self._plan, self._is_made_by_a_rule = plan, is_made_by_a_rule
        self._freshness = Freshness(plan.results)
        self._by_key = {Path(path).name: job for path, job in plan.jobs.items() if not job.published}
        self.is_settled = cache(self._is_settled)

    def job(self, wildcards: Iterable[str]) -> Job:
        """A rule's one wildcard is its job's key, or the name that it is published under."""
        (name,) = wildcards
        return self._by_key.get(name) or self._plan.jobs[name]

    def is_outdated(self, job: Job) -> bool:
        """Whether its output is there, but was not made from what the recipe and its files now say."""
        return (self._plan.results / job.output).exists() and not self._freshness.is_current(job)

    def _is_settled(self, job: Job) -> bool:
        """Whether it is current, and nothing that it comes from can be made again in this run."""
        is_made = any(self._is_made_by_a_rule(str(file)) for file in job.source_files)
        return self._freshness.is_current(job) and not is_made and all(map(self.is_settled, job.parents))

    def input_paths(self, job: Job) -> dict[str, list[str]]:
        named = {
            name: [
                str(file)
                for parent in parents
                for file in (
                    [self._plan.results / parent.output] if isinstance(parent, Job) else parent.files()
                )
            ]
            for name, parents in job.inputs_by_name.items()
        }
        # Snakemake would read braces in a file's name as a wildcard. The fingerprint watches such a file.
        return {
            name: [path for path in dict.fromkeys(paths) if "{" not in path] for name, paths in named.items()
        }

    def check(self) -> None:
        """A file that is in the way should stop a run before it trains, and not after."""
        for job in self._plan.jobs.values():
            if job.published and not self._freshness.is_current(job):
                refuse_to_overwrite(self._plan.results / job.path, stamp_of(self._plan.files(job)))

    def start(self, is_dry: bool) -> None:
        self._locks = [join_working_directory(clear_locks=not is_dry)]
        self._trigger_outdated_jobs()
        if is_dry:
            return
        plan = self._plan
        try:
            self._locks.append(announce(plan.results / RUNS_FILE))
        except OSError as error:
            raise KinmtError(f"cannot write to {plan.results}: {error.strerror}. Set `results`.") from None
        self._freshness.save()
        for job in plan.jobs.values():
            files = plan.files(job)
            if job.published and not files.stamp():
                files.set_stamp(stamp_of(files))  # Now, since Snakemake removes the log that it goes by.
            if isinstance(job, jobs.Train) and self._freshness.is_current(job):
                for state in filter(Path.exists, states_behind(plan.results / job.path)):
                    mark_as_used(state, plan.identity)

    def _trigger_outdated_jobs(self) -> None:
        """Snakemake reruns a job that has a newer input, so outdated ones get one before it looks."""
        plan = self._plan
        outputs = [plan.results / job.output for job in plan.jobs.values() if self.is_outdated(job)]
        if outputs or not TRIGGER_FILE.exists():
            # Snakemake would forgive a newer file that has the same content.
            TRIGGER_FILE.write_text(secrets.token_hex())
            times = [file.stat().st_mtime for output in outputs for file in (output, *output.glob(".*"))]
            newest = max([time.time(), *(moment + 0.01 for moment in times)])
            os.utime(TRIGGER_FILE, (newest, newest))

    @property
    def text_is_small(self) -> bool:
        """Then preparing it takes less time than waiting in a queue. A download's size is not known."""
        planned = self._plan.jobs.values()
        files = {file for job in planned if isinstance(job, jobs.Text) for file in job.source_files}
        is_known = all(map(Path.exists, files)) and not any(isinstance(job, jobs.Fetch) for job in planned)
        return is_known and sum(file.stat().st_size for file in files) < _SMALL_TEXT_BYTES
