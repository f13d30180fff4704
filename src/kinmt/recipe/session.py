"""What a run does around its jobs. The Snakefile calls it at the start and at the end."""

import atexit
import logging
import re
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

from kinmt.evaluation.verdict import warnings_about
from kinmt.files import link, read_table
from kinmt.recipe.plan import Plan
from kinmt.recipe.schema import BEST_MODEL, MAIN_VARIANT
from kinmt.running.launcher import launching
from kinmt.running.locks import announce

RUNS_FILE = "work/runs"
_LINKS_FOLDER = "intermediate"
_LONG_RULES = ("train", "back_translate")
_MOST_HEADLINES = 14
_CHATTER = re.compile(r"Select jobs to execute|Execute \d+ jobs|Finished jobid")


class Session:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._helpers = ExitStack()

    def start(self, snakemake_log: logging.Logger, jobs_share_our_python: bool) -> None:
        plan = self._plan
        atexit.register(self._helpers.close)
        try:
            self._helpers.enter_context(announce(plan.results / RUNS_FILE))
            plan.write_descriptions()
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
        shutil.rmtree(folder, ignore_errors=True)
        for job in plan.jobs.values():
            if (
                not (job.published or (job.shard and job.shard.count > 1))
                and (plan.results / job.path).exists()
            ):
                name = folder / job.rule / re.sub(r"[^\w.-]+", "-", job.label)
                name.parent.mkdir(parents=True, exist_ok=True)
                link(Path(f"{name}.{job.key[:8]}") if name.exists() else name, plan.results / job.path)

    def _headlines(self) -> list[str]:
        plan, best = self._plan, self._plan.variants[0].best
        table = plan.results / plan.table.path
        # A run towards an earlier target leaves any old table as it was.
        if not all((plan.results / path).exists() for path in plan.table.ancestry()):
            return []
        scores = read_table(table)
        rows = [row for row in scores if (row["variant"], row["stage"]) == (MAIN_VARIANT, best)]
        lines = [
            f"{best} on {row['test_set']}, {row['source']}→{row['target']}: "
            f"BLEU {row['bleu']} ± {row['bleu_ci']}, chrF {row['chrf']}"
            for row in rows[:_MOST_HEADLINES]
        ]
        lines += [f"Warning: {warning}" for warning in warnings_about(rows, scores)]
        places = {
            "Model": plan.results / "models" / BEST_MODEL,
            "Table": table,
            "Report": plan.results / plan.report.path,
        }
        return lines + [f"{name + ':':8}{path}" for name, path in places.items() if path.exists()]
