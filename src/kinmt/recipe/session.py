"""What a run does around its jobs. The Snakefile calls it at the start and at the end."""

import atexit
import logging
import os
import re
import secrets
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from kinmt.evaluation.verdict import warnings_about
from kinmt.files import link, read_table
from kinmt.recipe.plan import Plan
from kinmt.recipe.schema import BEST_MODEL, MAIN_VARIANT
from kinmt.running.call import mark_as_used, states_behind
from kinmt.running.launcher import launching
from kinmt.running.locks import announce

RUNS_FILE = "work/runs"
# An input of every job, which is new for those that are outdated.
TRIGGER_FILE = Path(".snakemake", "kinmt-outdated")
_LINKS_FOLDER = "intermediate"
_LONG_RULES = ("train", "back_translate")
_MOST_HEADLINES = 14
_CHATTER = re.compile(r"Select jobs to execute|Execute \d+ jobs|Finished jobid")


class Session:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._helpers = ExitStack()

    def prepare(self, all_are_forced: bool) -> None:
        """Snakemake reruns a job that has a newer input, so outdated ones get one before it looks."""
        plan = self._plan
        plan.freshness.refuse_to_overwrite(
            job for path, job in plan.jobs.items() if all_are_forced or path in plan.outdated
        )
        if plan.outdated or not TRIGGER_FILE.exists():
            # Snakemake would forgive a newer file that has the same content.
            TRIGGER_FILE.write_text(secrets.token_hex())
            outputs = [plan.results / path for path in plan.outdated]
            times = [file.stat().st_mtime for output in outputs for file in (output, *output.glob(".*"))]
            newest = max([time.time(), *(moment + 0.01 for moment in times)])
            os.utime(TRIGGER_FILE, (newest, newest))

    def start(self, snakemake_log: logging.Logger, jobs_share_our_python: bool) -> None:
        plan = self._plan
        atexit.register(self._helpers.close)
        try:
            self._helpers.enter_context(announce(plan.results / RUNS_FILE))
            plan.write_descriptions()
            # It may lie in the future, after outputs from a machine whose clock was ahead.
            TRIGGER_FILE.touch()
            for job in filter(
                plan.freshness.is_current, (job for job in plan.jobs.values() if job.rule == "train")
            ):
                for state in filter(Path.exists, states_behind(plan.results / job.path)):
                    mark_as_used(state, plan.identity)
        except OSError as error:
            sys.exit(f"kinmt: cannot write to {plan.results}: {error.strerror}. Set `results`.")
        for handler in snakemake_log.handlers:
            if isinstance(handler, logging.StreamHandler) and not isinstance(handler, logging.FileHandler):
                handler.addFilter(self._is_for_the_terminal)
        if sys.stderr.isatty():
            from kinmt.running.display import showing

            long_jobs = [
                (job.label, plan.notes(path)) for path, job in plan.jobs.items() if job.rule in _LONG_RULES
            ]
            self._helpers.enter_context(showing(long_jobs))
        # Elsewhere, forking a process that has loaded system libraries is not safe.
        if jobs_share_our_python and sys.platform == "linux":
            self._helpers.enter_context(launching())

    def _is_for_the_terminal(self, record: logging.LogRecord) -> bool:
        """Snakemake's own log file keeps everything."""
        if record.levelno >= logging.ERROR:
            # A job that names its own cause needs no page about the command that failed.
            return not self._plan.errors()
        return not _CHATTER.match(str(record.msg))

    def end(self, succeeded: bool) -> None:
        self._helpers.close()
        if succeeded:
            self._link_intermediates()
        # At exit, so that these are the last lines.
        lines = self._headlines() if succeeded else [f"kinmt: {message}" for message in self._plan.errors()]
        atexit.register(print, "", *lines, sep="\n", file=sys.stderr)

    def _link_intermediates(self) -> None:
        plan, folder = self._plan, self._plan.results / _LINKS_FOLDER
        for name in folder.glob("*/*"):
            if name.is_symlink() and name.resolve().is_relative_to((plan.results / "work").resolve()):
                name.unlink()
        for job in plan.jobs.values():
            if (
                not (job.published or (job.shard and job.shard.count > 1))
                and (plan.results / job.path).exists()
            ):
                name = folder / job.rule / re.sub(r"[^\w.-]+", "-", job.label)
                name.parent.mkdir(parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    link(Path(f"{name}.{job.key[:8]}") if name.exists() else name, plan.results / job.path)

    def _headlines(self) -> list[str]:
        plan, best = self._plan, self._plan.variants[0].best
        table = plan.results / plan.table.path
        # A run towards an earlier target leaves any old table as it was.
        if not plan.freshness.is_current(plan.table):
            return []
        scores = read_table(table)
        rows = [row for row in scores if (row["variant"], row["stage"]) == (MAIN_VARIANT, best)]
        lines = [
            f"{best} on {row['test_set']}, {row['source']}→{row['target']}: "
            f"BLEU {row['bleu']} ± {row['bleu_ci']}, chrF {row['chrf']}"
            for row in rows[:_MOST_HEADLINES]
        ]
        lines += [f"Warning: {warning}" for warning in warnings_about(rows, scores)]
        places = {"Model": plan.jobs[f"models/{BEST_MODEL}"], "Table": plan.table, "Report": plan.report}
        return lines + [
            f"{name + ':':8}{plan.results / job.path}"
            for name, job in places.items()
            if plan.freshness.is_current(job)
        ]
