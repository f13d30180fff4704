"""Every job that a recipe and its variants need. Planning imports no torch and reads no corpus."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from kinmt.files import atomic, digest_json, read_json, write_json
from kinmt.recipe.corpora import look_up
from kinmt.recipe.jobs import ERROR_SUFFIX, TIMES_SUFFIX, Job, Source
from kinmt.recipe.load import blaming, load_recipes
from kinmt.recipe.schema import BEST_MODEL, COPY_STAGE, MAIN_VARIANT, Recipe
from kinmt.recipe.stages import StagePlanner


class Plan:
    """Jobs by the path of their output, relative to the results folder."""

    def __init__(self, recipe_file: Path, overrides: Mapping[str, Any] | None = None) -> None:
        recipes = load_recipes(recipe_file, overrides)
        self.results = Path(recipes[MAIN_VARIANT].results).expanduser()
        self.shards = recipes[MAIN_VARIANT].shards
        self._rows: list[dict[str, Any]] = []
        self._counts: dict[str, dict[str, Any]] = {}
        self._copied_test_sets: set[str] = set()
        published: list[Job] = []
        for variant, recipe in recipes.items():
            with blaming(recipe_file, variant):
                published += self._plan_variant(variant, recipe)
        counts = {"corpora": list(self._counts.values())}
        published.append(Job("corpus_counts", "count the corpora", counts, "corpus_counts.tsv"))
        self.table = Job(
            "bleu_table", "write the table", {"rows": self._rows}, "bleu_table.tsv", tuple(published)
        )
        self.jobs: dict[str, Job] = {}
        self._collect(self.table)

    def _collect(self, job: Job) -> None:
        self.jobs[job.path] = job
        for parent in job.inputs:
            if isinstance(parent, Job) and parent.path not in self.jobs:
                self._collect(parent)

    def _plan_variant(self, variant: str, recipe: Recipe) -> Iterator[Job]:
        """Adds the variant's rows, and yields the jobs that publish its files."""
        prefix = "" if variant == MAIN_VARIANT else f"{variant}."
        planner = StagePlanner(recipe, prefix)
        test_sets = {name: planner.corpora.raw("test", name) for name in recipe.test}

        def add_row(stage: str, test_set: str, translations: Job | None) -> None:
            arguments = {"test_set": test_sets[test_set], "translations": translations}
            scores = Job("score", f"score {prefix}{stage} on {test_set}", arguments)
            data = "generated" if recipe.test[test_set].generate else "files"
            self._rows.append(
                {"variant": variant, "stage": stage, "test_set": test_set, "data": data, "scores": scores}
            )

        for name, test_set in test_sets.items():
            if test_set.key not in self._copied_test_sets:
                self._copied_test_sets.add(test_set.key)
                add_row(COPY_STAGE, name, None)

        for name, stage in recipe.stages.items():
            model, system = planner.model(name), prefix + name
            yield Job("publish_folder", f"publish {system}", {"folder": model}, f"models/{system}")
            translations = {}
            for test in dict.fromkeys(recipe.test if stage.test is None else stage.test):
                arguments = {
                    "test_set": look_up(test_sets, test, "test set", f"stages.{name}.test"),
                    "model": model,
                    "settings": recipe.decoding,
                    "seed": recipe.seed,
                }
                translations[test] = Job("translate", f"translate {test} with {system}", arguments)
                add_row(name, test, translations[test])
            if translations:
                arguments = {"translations": translations}
                yield Job("publish_translations", f"publish {system}", arguments, f"translations/{system}")
            if name in planner.dictionaries:
                arguments = {"dictionary": planner.dictionaries[name]}
                yield Job("publish_dictionary", f"publish {system}", arguments, f"dictionaries/{system}.tsv")

        if variant == MAIN_VARIANT:
            best = recipe.best or list(recipe.stages)[-1]
            look_up(recipe.stages, best, "stage", "best")
            yield Job(
                "publish_folder", f"publish {best}", {"folder": planner.model(best)}, f"models/{BEST_MODEL}"
            )
        for name, rewriter in sorted(planner.corpora.rewriters.items()):
            yield Job(
                "publish_folder", f"publish {prefix}{name}", {"folder": rewriter}, f"rewriters/{prefix}{name}"
            )
        for name, cleaned in sorted(planner.corpora.cleaned_so_far.items()):
            self._counts.setdefault(cleaned.key, {"variant": variant, "corpus": name, "cleaned": cleaned})
        # Corpora that nothing uses are not made, but their faults are reported all the same.
        for name in recipe.corpora:
            planner.corpora.cleaned(name)

    def input_paths(self, path: str) -> list[str]:
        paths = [
            str(self.results / parent.path if isinstance(parent, Job) else parent.path)
            for parent in self.jobs[path].inputs
        ]
        # Snakemake would read braces in a file's name as a wildcard. The fingerprint watches such a file.
        return [path for path in dict.fromkeys(paths) if "{" not in path]

    def fingerprint(self, path: str) -> str:
        """Changes when the job must run again. Snakemake alone would miss a file swapped for an older one."""
        job = self.jobs[path]
        sources = [parent.path.stat() for parent in job.inputs if isinstance(parent, Source)]
        return digest_json([job.key, [(source.st_size, source.st_mtime_ns) for source in sources]])

    def description_file(self, path: str) -> Path:
        return self.results / "work" / "jobs" / f"{path.removeprefix('work/')}.json"

    def write_descriptions(self) -> None:
        """What `kinmt.job` reads. Users' text reaches a job through these files, never through a shell."""
        for path, job in self.jobs.items():
            description = {
                "rule": job.rule,
                "label": job.label,
                "output": str(self.results / path),
                "states": str(self.results / "work" / "state"),
                "arguments": job.call(self.results),
            }
            file = self.description_file(path)
            file.with_suffix(ERROR_SUFFIX).unlink(missing_ok=True)
            with atomic(file) as partial:
                write_json(partial, description)

    def errors(self) -> list[str]:
        """The messages of the jobs that failed in this run."""
        files = [self.description_file(path).with_suffix(ERROR_SUFFIX) for path in self.jobs]
        return list(dict.fromkeys(file.read_text(encoding="utf-8") for file in files if file.exists()))

    def times(self) -> dict[Job, tuple[float, float]]:
        """When the work of each finished job began and ended, without starting Python and loading torch."""
        files = {
            job: self.description_file(path).with_suffix(TIMES_SUFFIX) for path, job in self.jobs.items()
        }
        return {job: tuple(read_json(file)) for job, file in files.items() if file.exists()}
