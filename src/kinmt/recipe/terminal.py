"""What a run shows: its stages and their progress, and at its end the scores or the errors."""

import atexit
import logging
import os
import re
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from kinmt.evaluation.verdict import warnings_about
from kinmt.files import link, read_table
from kinmt.recipe import jobs
from kinmt.recipe.freshness import Freshness
from kinmt.recipe.plan import Plan
from kinmt.recipe.schema import BEST_MODEL, MAIN_VARIANT
from kinmt.recipe.session import TRIGGER_FILE
from kinmt.running.worker import SESSION_VARIABLE

_LINKS_FOLDER = "intermediate"
_MOST_HEADLINES = 14
_CHATTER = re.compile(r"Job stats|Using shell|Rules claiming|Conda env|Warning.* rule published_")
_KILLED = "it was killed, most likely for lack of memory. Give the same command to go on."


class Terminal:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._display = ExitStack()
        self._has_started = False

    def quieten(self, snakemake_log: logging.Logger) -> None:
        """Snakemake's own log file keeps everything."""
        for handler in snakemake_log.handlers:
            if isinstance(handler, logging.StreamHandler) and not isinstance(handler, logging.FileHandler):
                handler.addFilter(self._is_for_the_terminal)

    def _is_for_the_terminal(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            # A job that names its own cause needs no page about the command that failed.
            return not (self._has_started and self._errors())
        is_a_warning = record.levelno == logging.WARNING
        return (is_a_warning or not self._has_started) and not _CHATTER.match(str(record.msg))

    def start(self) -> None:
        plan, self._has_started = self._plan, True
        os.environ[SESSION_VARIABLE] = "1"
        # It may lie in the future, after outputs from a machine whose clock was ahead.
        TRIGGER_FILE.touch()
        for job in plan.jobs.values():
            plan.files(job).clear()
        if sys.stderr.isatty():
            from kinmt.running.display import showing

            long_jobs = (
                job for job in plan.jobs.values() if isinstance(job, jobs.Train | jobs.BackTranslate)
            )
            atexit.register(self._display.close)
            self._display.enter_context(showing([(job.label, plan.files(job)) for job in long_jobs]))

    def _errors(self) -> list[str]:
        """The messages of the jobs that failed in this run. Shards often share one."""
        return list(
            dict.fromkeys(filter(None, (self._plan.files(job).error() for job in self._plan.jobs.values())))
        )

    def end(self, succeeded: bool) -> None:
        self._display.close()
        plan = self._plan
        if succeeded:
            self._link_intermediates()
        # A job that ends by itself removes its status.
        killed = [
            f"{job.label}: {_KILLED}" for job in plan.jobs.values() if plan.files(job).file("status").exists()
        ]
        lines = (
            self._headlines() if succeeded else [f"kinmt: {message}" for message in self._errors() or killed]
        )
        # At exit, so that these are the last lines.
        atexit.register(print, "", *lines, sep="\n", file=sys.stderr)

    def _link_intermediates(self) -> None:
        plan, folder = self._plan, self._plan.results / _LINKS_FOLDER
        for name in folder.glob("*/*"):
            if name.is_symlink() and name.resolve().is_relative_to((plan.results / "work").resolve()):
                name.unlink()
        for job in plan.jobs.values():
            if (
                not (job.published or isinstance(job, jobs.BackTranslate))
                and (plan.results / job.path).exists()
            ):
                name = folder / job.rule / re.sub(r"[^\w.-]+", "-", job.label)
                name.parent.mkdir(parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    link(Path(f"{name}.{job.key[:8]}") if name.exists() else name, plan.results / job.path)

    def _headlines(self) -> list[str]:
        plan, best, is_current = (
            self._plan,
            self._plan.variants[0].best,
            Freshness(self._plan.results).is_current,
        )
        # A run towards an earlier target leaves any old table as it was.
        scores = read_table(plan.results / plan.table.path) if is_current(plan.table) else []
        rows = [row for row in scores if (row["variant"], row["stage"]) == (MAIN_VARIANT, best)]
        lines = [
            f"{best} on {row['test_set']}, {row['source']}→{row['target']}: "
            f"BLEU {row['bleu']} ± {row['bleu_ci']}, chrF {row['chrf']}"
            for row in rows[:_MOST_HEADLINES]
        ]
        lines += [f"Warning: {warning}" for warning in warnings_about(rows, scores)]
        places = {"Model:": plan.jobs[f"models/{BEST_MODEL}"], "Table:": plan.table, "Report:": plan.report}
        return lines + [
            f"{name:8}{plan.results / job.path}" for name, job in places.items() if is_current(job)
        ]
