"""The job that writes the report, and all that it is told."""

from collections.abc import Iterator
from typing import Any

from kinmt.corpus.fetch import public_url
from kinmt.recipe import jobs
from kinmt.recipe.job import Inside, Job, Source, Unkeyed
from kinmt.recipe.schema import Recipe, Stage
from kinmt.recipe.variant import VariantPlanner


def report_job(
    variants: list[VariantPlanner], table: jobs.BleuTable, corpora: list[jobs.Record], text: str
) -> Job:
    main, planned = variants[0], table.ancestry().values()
    samples: dict[str, list[jobs.Record]] = {test: [] for test in sorted(main.test_sets)}
    for (stage, test), translations in main.translations.items():
        samples[test].append({"name": stage, "translations": translations[0]})
    return jobs.WriteReport(
        "write the report",
        published="report.html",
        table=table,
        best=main.best,
        budget=main.recipe.budget,
        stages=list(stage_graph(variants)),
        corpora=corpora,
        quotes=all(variant.recipe.report.quotes for variant in variants),
        samples=[
            {"name": test, "test_set": main.test_sets[test], "stages": made} for test, made in samples.items()
        ],
        word_lists={
            job.path: job for job in planned if isinstance(job, jobs.PublishDictionary | jobs.PublishRewriter)
        },
        files={public_url(file.written): file for job in planned for file in _files_read_by(job)},
        times=sorted([job.rule, job.label, job.path] for job in planned),
        recipe=Unkeyed(text),
    )


def _files_read_by(job: Job) -> list[Source | Inside]:
    if isinstance(job, jobs.Read):
        return [file["path"] for side in job.files.values() for file in side]
    return [file["path"] for file in job.files] if isinstance(job, jobs.ReadPairs) else []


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
    return "ensemble" if stage.ensemble else "average" if stage.average else "as it is"
