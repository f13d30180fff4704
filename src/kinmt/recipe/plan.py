"""Every job that a recipe and its variants need. Planning imports no torch."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kinmt.corpus.lines import read_lines
from kinmt.errors import KinmtError
from kinmt.evaluation.settings import JOINED_TARGET
from kinmt.files import atomic, digest_json, write_json
from kinmt.recipe import jobs
from kinmt.recipe.job import Job
from kinmt.recipe.load import blaming, load_recipes
from kinmt.recipe.report import report_job
from kinmt.recipe.schema import MAIN_VARIANT
from kinmt.recipe.validation import look_up
from kinmt.recipe.variant import VariantPlanner
from kinmt.running.call import Call
from kinmt.running.job_files import JobFiles
from kinmt.running.resources import Resources

CALLS_FOLDER = "work/calls"


class Plan:
    """Jobs by the path of their output, relative to the results folder."""

    def __init__(
        self,
        file: Path,
        overrides: Mapping[str, Any] | None = None,
        inline: Mapping[str, Any] | None = None,
        needs_files: bool = True,
    ) -> None:
        """The recipe is `file`, or stands `inline` in it. Another workflow may have yet to make files."""
        recipes = load_recipes(file, overrides, inline)
        self.results = Path(recipes[MAIN_VARIANT].results).expanduser()
        # Of the recipe among those that share the results folder. It outlasts edits, and moves of both.
        self.identity = digest_json(os.path.relpath(file.resolve(), self.results.resolve()))[:16]
        self.shards = recipes[MAIN_VARIANT].shards
        self.variants: list[VariantPlanner] = []
        rows: dict[tuple[str, ...], jobs.Record] = {}
        counts: dict[str, jobs.Record] = {}
        published: list[Job] = []
        for name, recipe in recipes.items():
            with blaming(file, name):
                variant = VariantPlanner(name, recipe, next(iter(self.variants), None))
                self.variants.append(variant)
                for row in variant.baseline_rows():
                    rows.setdefault((row["stage"], row["test_set"], row["scores"][0].key), row)
                rows |= {(name, row["stage"], row["test_set"]): row for row in variant.stage_rows()}
                published += variant.published_files()
                if needs_files and variant.sources.missing:
                    raise KinmtError(variant.sources.missing[0])
            for corpus, cleaned in variant.cleaned.items():
                counts.setdefault(cleaned.key, {"variant": name, "corpus": corpus, "cleaned": cleaned})
        scored, corpora = list(rows.values()), list(counts.values())
        with blaming(file, MAIN_VARIANT):
            self._check_published_scores(scored)

        published.append(
            jobs.CorpusCounts("count the corpora", corpora=corpora, published="corpus_counts.tsv")
        )
        if any(recipe.seeds for recipe in recipes.values()):
            published.append(
                jobs.SeedTable("list each seed's scores", rows=scored, published="seed_table.tsv")
            )
        self.table = jobs.BleuTable(
            "write the table", rows=scored, published="bleu_table.tsv", companions=tuple(published)
        )
        text = (
            json.dumps(inline, indent=1, ensure_ascii=False, default=str)
            if inline
            else "\n".join(read_lines(file))
        )
        self.report = report_job(self.variants, self.table, corpora, text)
        self.jobs = self.report.ancestry()

    def _check_published_scores(self, rows: list[jobs.Record]) -> None:
        scored: dict[str, dict[str, list[str]]] = {}
        for row in rows:
            system = row["stage"] if row["variant"] == MAIN_VARIANT else f"{row['variant']}.{row['stage']}"
            targets = getattr(row["scores"][0], "outputs", [JOINED_TARGET])
            scored.setdefault(system, {})[row["test_set"]] = targets

        for system, test_sets in self.variants[0].recipe.published.items():
            for test, targets in test_sets.items():
                tested = look_up(scored, system, "scored stage", "published")
                known = dict.fromkeys(look_up(tested, test, "test set", f"published.{system}"))
                for target in targets:
                    look_up(known, target, "target language", f"published.{system}.{test}")

    def files(self, job: Job) -> JobFiles:
        return JobFiles(self.results, job.path)

    def call_file(self, job: Job, resources: Resources, write: bool = True) -> Path:
        """Named by its content, so that another run in this folder cannot change it under a waiting job."""
        call = Call(
            **{name: getattr(job, name) for name in ("label", "rule", "key", "path", "output", "version")},
            **{name: getattr(job, name) for name in ("is_cached", "makes_folder", "uses_gpu")},
            arguments=job.located_arguments(self.results),
            recipe=self.identity,
            results=str(self.results),
            parents=[parent.path for parent in job.parents],
            sources=list(map(str, job.source_files)),
            resources=resources,
        )
        file = self.results / CALLS_FOLDER / f"{digest_json(vars(call))[:16]}.json"
        if write and not file.exists():
            with atomic(file, durable=True) as partial:
                write_json(partial, vars(call))
        return file
