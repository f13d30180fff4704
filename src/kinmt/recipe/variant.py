"""The jobs that score one variant's stages, and put its files where users look for them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from kinmt.corpus.fetch import public_url
from kinmt.errors import KinmtError
from kinmt.evaluation.verdict import COPY_STAGE
from kinmt.recipe import jobs
from kinmt.recipe.job import Job, Source
from kinmt.recipe.schema import BEST_MODEL, MAIN_VARIANT, Corpus, Recipe
from kinmt.recipe.stages import StagePlanner
from kinmt.recipe.validation import choices, look_up


class VariantPlanner:
    def __init__(self, name: str, recipe: Recipe, main: "VariantPlanner | None") -> None:
        """`main` is the recipe itself, if this is one of its variants."""
        self.name, self.recipe, self._main = name, recipe, main
        self.prefix = "" if name == MAIN_VARIANT else f"{name}."
        self._seeds = list(recipe.seeds or [recipe.seed])
        self._runs = [
            StagePlanner(replace(recipe, seed=seed, seeds=None), self.prefix) for seed in self._seeds
        ]
        self.stages = self._runs[0]
        self.sources = self.stages.corpora.sources
        self.test_sets = {test: self.sources.raw("test", test) for test in recipe.test}
        self.best = recipe.best or list(recipe.stages)[-1]

        # By stage and test set, with a job for each seed.
        self.translations: dict[tuple[str, str], list[jobs.Translate]] = {}
        self._scores: dict[tuple[str, str], list[Job]] = {}
        for stage in recipe.stages:
            self._score_stage(stage)
        # Corpora that nothing uses are not made, but their faults are reported all the same.
        self.cleaned = dict(sorted(self.stages.corpora.cleaned_so_far.items()))
        self._rewriters = dict(sorted(self.stages.corpora.rewriters.items()))
        for corpus in recipe.corpora:
            self.stages.corpora.cleaned(corpus)

    def _score_stage(self, stage: str) -> None:
        recipe, models = self.recipe, [run.model(stage) for run in self._runs]
        named = recipe.stages[stage].test
        for test in dict.fromkeys(recipe.test if named is None else named):
            test_set = look_up(self.test_sets, test, "test set", f"stages.{stage}.test")
            self.stages.translating(stage, self.sources.languages("test", test), f"test.{test}")
            self.translations[stage, test] = [
                jobs.Translate(
                    f"translate {test} with {self.prefix}{stage}",
                    test_set=test_set,
                    model=model,
                    settings=recipe.decoding,
                    seed=seed,
                    into=recipe.test[test].into,
                )
                for model, seed in zip(models, self._seeds, strict=True)
            ]
            self._scores[stage, test] = [
                self._score(stage, test, dict.fromkeys(self._targets(test), output))
                for output in self.translations[stage, test]
            ]
        for name, joined in recipe.scoring.joined.items():
            key = f"scoring.joined.{name}"
            for test in joined.test:
                look_up(self.test_sets, test, "test set", f"{key}.test")
                if joined.source not in dict(self.sources.directions("test", test)):
                    raise KinmtError(f"{key}.from: {test} is not translated from {joined.source}.")
            if all((stage, test) in self._scores for test in joined.test):
                self._scores[stage, name] = [
                    jobs.ScoreJoined(
                        f"score {self.prefix}{stage} on {name}", scores=[*parts], source=joined.source
                    )
                    for parts in zip(*(self._scores[stage, test] for test in joined.test), strict=True)
                ]

    def _targets(self, test: str) -> list[str]:
        return [target for _, target in self.sources.directions("test", test)]

    def _score(self, system: str, test: str, outputs: dict[str, Any]) -> Job:
        scoring, references, targets = self.recipe.scoring, self.sources.references(test), self._targets(test)
        for language in {*references, *outputs} - {*targets}:
            raise KinmtError(
                f"test.{test}: it is not translated into {language}. {choices(language, targets)}"
            )
        return jobs.Score(
            f"score {self.prefix}{system} on {test}",
            test_set=self.test_sets[test],
            outputs=outputs,
            references=references,
            bleu_tokenizers=scoring.bleu_tokenizers,
            beer=self.sources.source(scoring.beer, "scoring.beer") if scoring.beer else None,
        )

    def _row(self, stage: str, test: str, scores: list[Job], seeds: list[int]) -> jobs.Record:
        joined = self.recipe.scoring.joined.get(test)
        sets = [self.recipe.test[name] for name in (joined.test if joined else [test])]
        generated = any(
            (self.recipe.corpora[text.sample.corpus] if text.sample else text).generate for text in sets
        )
        published = self.recipe.published.get(self.prefix + stage, {}).get(test, {})
        names = {
            "variant": self.name,
            "stage": stage,
            "test_set": test,
            "data": "generated" if generated else "files",
        }
        return names | {"scores": scores, "seeds": seeds, "published": published}

    def baseline_rows(self) -> Iterator[jobs.Record]:
        """The untranslated source, and other systems' output."""
        for test, settings in self.recipe.test.items():
            yield self._row(
                COPY_STAGE, test, [self._score(COPY_STAGE, test, dict.fromkeys(self._targets(test)))], []
            )
            for system, sides in settings.systems.items():
                key = f"test.{test}.systems.{system}"
                outputs = {side: self.sources.read({side: files}, key, key) for side, files in sides.items()}
                yield self._row(system, test, [self._score(system, test, outputs)], [])

    def stage_rows(self, only: str | None = None) -> Iterator[jobs.Record]:
        for (stage, test), scores in self._scores.items():
            if only not in (None, stage) or (only is None and self._is_as_in_main(stage, test)):
                continue
            row = self._row(stage, test, scores, self._seeds)
            if only is None:
                own = self.recipe.stages[stage]
                row["parent"] = self._scores.get((own.parent or next(iter(own.members), ""), test), [])
                row["main"] = self._in_main(stage, test)
                if row["main"]:
                    ours, theirs = (_trainings(side) for side in (scores, row["main"]))
                    row["trained"] = [
                        [a[path] for path in sorted(a.keys() - b)]
                        for a, b in ((ours, theirs), (theirs, ours))
                    ]
            yield row

    def _is_as_in_main(self, stage: str, test: str) -> bool:
        """A variant lists only what it changes, or what has a published score of its own."""
        theirs = self._main._scores.get((stage, test), []) if self._main else []
        is_same = [job.key for job in theirs] == [job.key for job in self._scores[stage, test]]
        return is_same and self.prefix + stage not in self.recipe.published

    def _in_main(self, stage: str, test: str) -> list[Job]:
        """The scores to compare a variant's with: of another system, on the same sentences."""
        if not self._main or not (theirs := self._main._scores.get((stage, test))):
            return []
        joined = self.recipe.scoring.joined.get(test)
        same_text = joined == self._main.recipe.scoring.joined.get(test) and all(
            self.test_sets[name].key == self._main.test_sets[name].key
            for name in (joined.test if joined else [test])
        )
        return theirs if same_text and theirs[0].key != self._scores[stage, test][0].key else []

    def published_files(self) -> Iterator[Job]:
        for stage in self.recipe.stages:
            for run, seed in enumerate(self._seeds):
                system = self.prefix + stage + (f"@{seed}" if run else "")
                yield self._publish_model(stage, run, system)
                outputs = {
                    test: made[run] for (name, test), made in self.translations.items() if name == stage
                }
                if outputs:
                    path = f"translations/{system}"
                    yield jobs.PublishTranslations(f"publish {path}", translations=outputs, published=path)
            if dictionary := self.stages.dictionaries.get(stage):
                path = f"dictionaries/{self.prefix}{stage}.tsv"
                yield jobs.PublishDictionary(f"publish {path}", dictionary=dictionary, published=path)
        if not self._main:
            look_up(self.recipe.stages, self.best, "stage", "best")
            yield self._publish_model(self.best, 0, BEST_MODEL)
        for name, rewriter in self._rewriters.items():
            path = f"rewriters/{self.prefix}{name}"
            yield jobs.PublishRewriter(f"publish {path}", folder=rewriter, published=path)

    def _publish_model(self, stage: str, run: int, system: str) -> Job:
        model, corpora, planner = self._runs[run].model(stage), self.recipe.corpora, self._runs[run].corpora
        needed = model.ancestry()
        is_imported = isinstance(model, jobs.ImportModel)
        learned_from = needed if is_imported else model.ancestry(self._runs[run].vocabularies[stage].subwords)
        used = {name: job for name, job in sorted(planner.cleaned_so_far.items()) if job.path in needed}
        adopted = (job.model for job in learned_from.values() if isinstance(job, jobs.AdoptModel))
        base = next((folder for folder in adopted if isinstance(folder, Source)), None)
        pretrained = [
            f"{one.about.repository}, licence {one.about.license}"
            for one in self._runs[run].pretrained.values()
            if one.imported.path in needed
        ]
        # A derived corpus's real side is in the corpus that it is made from.
        real = [
            name for name, job in used.items() if job.path in learned_from and not corpora[name].derivation
        ]
        hashes: list[jobs.HashLines | Source] = [
            jobs.HashLines(f"hash {name}", corpus=used[name]) for name in real
        ]
        return jobs.PublishModel(
            f"publish models/{system}",
            published=f"models/{system}",
            model=model,
            name=self.prefix + stage,
            data=[
                {
                    "corpus": name,
                    "cleaned": job,
                    "origin": _origin(corpora[name])
                    + "; for the subwords only" * (job.path not in learned_from),
                    "license": corpora[name].license,
                }
                for name, job in used.items()
            ],
            hashes=[*hashes, base] if base else hashes,
            scores=[row | {"scores": [row["scores"][run]]} for row in self.stage_rows(only=stage)],
            baselines=[row for row in self.baseline_rows() if row["stage"] == COPY_STAGE],
            base=base.path.resolve().name if base else None,
            pretrained=pretrained or None,
        )


def _trainings(scores: list[Job]) -> dict[str, Job]:
    return {
        path: job for score in scores for path, job in score.ancestry().items() if isinstance(job, jobs.Train)
    }


def _origin(corpus: Corpus) -> str:
    """Without paths, which are the user's own affair."""
    files = [file for side in (corpus.files or {"": corpus.file or ()}).values() for file in side]
    places = ", ".join(sorted({public_url(file.url) if file.url else "local files" for file in files}))
    return str(corpus.derivation or places or "generated")
