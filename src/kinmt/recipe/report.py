"""The job that writes the report, and all that it is told."""

from collections.abc import Iterator
from typing import Any

from kinmt.corpus.fetch import public_url
from kinmt.recipe.jobs import Inside, Job, Source
from kinmt.recipe.schema import Recipe, Stage
from kinmt.recipe.variant import VariantPlanner
from kinmt.running.notes import notes_name

REPORT_FILE = "report.html"


def report_job(variants: list[VariantPlanner], table: Job, corpora: list[dict[str, Any]]) -> Job:
    main, jobs = variants[0], table.ancestry().values()
    quotes = all(variant.recipe.report.quotes for variant in variants)
    arguments = {
        "table": table,
        "best": main.best,
        "budget": main.recipe.budget,
        "stages": list(stage_graph(variants)),
        "corpora": corpora,
        "quotes": quotes,
        "samples": [
            {
                "name": test,
                "test_set": test_set,
                "stages": [
                    {"name": stage, "translations": jobs[0]}
                    for (stage, name), jobs in main.translations.items()
                    if name == test
                ],
            }
            for test, test_set in sorted(main.test_sets.items())
        ],
        "word_lists": {job.path: job for job in jobs if job.rule in ("publish_dictionary", "publish_folder")},
        "files": {public_url(file.written): file for job in jobs for file in _files_read_by(job)},
        "times": sorted([job.rule, job.label, notes_name(job.path)] for job in jobs),
    }
    return Job("report", "write the report", arguments, REPORT_FILE)


def _files_read_by(job: Job) -> list[Source | Inside]:
    files = job.arguments["files"] if job.rule in ("read", "read_pairs") else []
    sides = files.values() if isinstance(files, dict) else [files]
    return [file["path"] for side in sides for file in side]


def stage_graph(variants: list[VariantPlanner]) -> Iterator[dict[str, Any]]:
    """Each model once, under its first name."""
    names: dict[str, str] = {}
    for variant in variants:
        stages, model = variant.recipe.stages, variant.stages.model
        own = [
            name
            for name in stages
            if names.setdefault(model(name).key, variant.prefix + name) == variant.prefix + name
        ]
        for name in own:
            stage = stages[name]
            yield {
                "name": variant.prefix + name,
                "does": _summary(stage),
                "parents": [
                    names[model(other).key] for other in (stage.parent, *stage.members) if other in stages
                ],
                "teachers": [names[model(other).key] for other in _teachers(stage, variant.recipe)],
                "model": model(name),
            }


def _teachers(stage: Stage, recipe: Recipe) -> list[str]:
    """The stages that translated this one's text."""
    corpora = (recipe.corpora[task.corpus] for task in stage.train)
    return sorted({corpus.translate.stage for corpus in corpora if corpus.translate})


def _summary(stage: Stage) -> str:
    if stage.transfer:
        return f"transfer {stage.transfer.kin} → {stage.transfer.into}"
    if stage.train:
        return ", ".join(dict.fromkeys(task.objective for task in stage.train))
    return "ensemble" if stage.ensemble else "average"
