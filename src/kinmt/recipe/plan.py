"""Every job that a recipe and its variants need. Planning imports no torch."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from kinmt.corpus.lines import read_lines
from kinmt.evaluation.settings import JOINED_TARGET, RECIPE_COPY
from kinmt.files import digest_json
from kinmt.recipe.freshness import Freshness
from kinmt.recipe.jobs import Job
from kinmt.recipe.load import blaming, load_recipes
from kinmt.recipe.report import report_job
from kinmt.recipe.schema import MAIN_VARIANT
from kinmt.recipe.validation import look_up
from kinmt.recipe.variant import Row, VariantPlanner
from kinmt.running.notes import Notes, notes_name


class Plan:
    """Jobs by the path of their output, relative to the results folder."""

    def __init__(self, recipe_file: Path, overrides: Mapping[str, Any] | None = None) -> None:
        recipes = load_recipes(recipe_file, overrides)
        self._recipe_text = "".join(f"{line}\n" for line in read_lines(recipe_file))
        self.results = Path(recipes[MAIN_VARIANT].results).expanduser()
        self.freshness = Freshness(self.results)
        # Of the recipe among those that share the results folder. It outlasts edits, and moves of both.
        self.identity = digest_json(os.path.relpath(recipe_file.resolve(), self.results.resolve()))[:16]
        self.shards = recipes[MAIN_VARIANT].shards
        self.variants: list[VariantPlanner] = []
        rows: list[Row] = []
        baselines: set[tuple[str, str, str]] = set()
        counts: dict[str, dict[str, Any]] = {}
        published: list[Job] = []
        for name, recipe in recipes.items():
            with blaming(recipe_file, name):
                variant = VariantPlanner(name, recipe, next(iter(self.variants), None))
                self.variants.append(variant)
                for row in variant.baseline_rows():
                    if (identity := (row["stage"], row["test_set"], row["scores"][0].key)) not in baselines:
                        baselines.add(identity)
                        rows.append(row)
                rows += variant.stage_rows()
                published += variant.published_files()
            for corpus, cleaned in variant.cleaned.items():
                counts.setdefault(cleaned.key, {"variant": name, "corpus": corpus, "cleaned": cleaned})
        with blaming(recipe_file, MAIN_VARIANT):
            self._check_published_scores(rows)

        corpora = list(counts.values())
        published.append(Job("corpus_counts", "count the corpora", {"corpora": corpora}, "corpus_counts.tsv"))
        if any(recipe.seeds for recipe in recipes.values()):
            published.append(Job("seed_table", "list each seed's scores", {"rows": rows}, "seed_table.tsv"))
        self.table = Job("bleu_table", "write the table", {"rows": rows}, "bleu_table.tsv", tuple(published))
        self.report = report_job(self.variants, self.table, corpora)
        self.jobs = self.report.ancestry()

    def _check_published_scores(self, rows: list[Row]) -> None:
        scored: dict[str, dict[str, list[str]]] = {}
        for row in rows:
            system = row["stage"] if row["variant"] == MAIN_VARIANT else f"{row['variant']}.{row['stage']}"
            scored.setdefault(system, {})[row["test_set"]] = row["scores"][0].arguments.get(
                "outputs", [JOINED_TARGET]
            )

        for system, test_sets in self.variants[0].recipe.published.items():
            for test, targets in test_sets.items():
                tested = look_up(scored, system, "scored stage", "published")
                known = dict.fromkeys(look_up(tested, test, "test set", f"published.{system}"))
                for target in targets:
                    look_up(known, target, "target language", f"published.{system}.{test}")

    def input_paths(self, path: str) -> list[str]:
        job = self.jobs[path]
        made = [self.results / parent.path for parent in job.inputs if isinstance(parent, Job)]
        # Snakemake would read braces in a file's name as a wildcard. The fingerprint watches such a file.
        return [path for path in dict.fromkeys(map(str, [*made, *job.source_files])) if "{" not in path]

    @cached_property
    def outdated(self) -> set[str]:
        """The outputs that are there, but were not made from what the recipe and its files now say."""
        return {
            path
            for path, job in self.jobs.items()
            if (self.results / path).exists() and not self.freshness.is_current(job)
        }

    def has_written(self, output: str) -> bool:
        """Whether a run in this results folder has, or had, such an output."""
        path = os.path.relpath(output, self.results)
        return not path.startswith("..") and (path in self.jobs or self.notes(path).description.exists())

    def notes(self, path: str) -> Notes:
        return Notes(self.results / notes_name(path))

    def write_descriptions(self) -> None:
        """What `kinmt.job` reads. Users' text reaches a job through these files, never through a shell."""
        for path, job in self.jobs.items():
            description = {
                "rule": job.rule,
                "label": job.label,
                "output": str(self.results / path),
                "results": str(self.results),
                "arguments": job.call(self.results),
                "recipe": self.identity,
                "fingerprint": self.freshness.fingerprint(job),
                "files": {str(file): self.freshness.states[file] for file in job.source_files},
                "is_published": bool(job.published),
            }
            self.notes(path).describe(description)
        self.freshness.save()
        (self.results / RECIPE_COPY).write_text(self._recipe_text, encoding="utf-8")

    def errors(self) -> list[str]:
        """The messages of the jobs that failed in this run. Shards often share one."""
        return list(dict.fromkeys(filter(None, (self.notes(path).error() for path in self.jobs))))
