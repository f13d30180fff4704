"""The jobs that make each stage's model."""

from collections.abc import Iterable
from typing import Any

from kinmt.errors import KinmtError
from kinmt.pretrained.repository import HUB_PREFIX
from kinmt.recipe import jobs
from kinmt.recipe.corpora import CorpusPlanner, with_language
from kinmt.recipe.job import Source, Unkeyed
from kinmt.recipe.pretrained import PretrainedPlanner
from kinmt.recipe.schema import UPDATE_TEST_SET, Recipe, Stage
from kinmt.recipe.validation import choices, look_up
from kinmt.recipe.vocabulary import VocabularyPlanner
from kinmt.settings import narrow
from kinmt.training.settings import Direction, RoundTrip, Route, TaskSettings, TrainingSettings
from kinmt.transfer.settings import TransferSettings

_STAGE_SEED_STEP = 1_009


class StagePlanner:
    def __init__(self, recipe: Recipe, prefix: str = "") -> None:
        """`prefix` starts the names that users see for this variant's stages."""
        self._recipe = recipe
        self._prefix = prefix
        self._models: dict[str, jobs.Model] = {}
        self._trained_languages: dict[str, set[str]] = {}
        self.corpora = CorpusPlanner(recipe, self.translating)
        self._own_vocabulary = VocabularyPlanner(recipe, self.corpora)
        # By what `from` says.
        self.pretrained: dict[str, PretrainedPlanner] = {}
        self.vocabularies: dict[str, VocabularyPlanner] = {}
        self.dictionaries: dict[str, jobs.BuildDictionary] = {}

    def model(self, name: str) -> jobs.Model:
        if name not in self._models:
            stage = self._recipe.stages[name]
            with self.corpora.resolving(f"stages.{name}"):
                parent = self._parent(name, stage)
                if isinstance(parent, jobs.ImportModel) and (stage.train or stage.transfer):
                    parent = self._adopted(name, parent, {})
                if stage.train:
                    self._models[name] = self._train(name, stage, parent)
                elif stage.transfer and parent:
                    self._models[name] = self._transfer(name, stage.transfer, parent)
                elif parent and not stage.average:
                    self._models[name] = parent
                else:
                    self._models[name] = self._combine(name, stage, parent)
        return self._models[name]

    def translating(self, name: str, languages: Iterable[str], key: str) -> jobs.Model:
        model = self.model(name)
        self.vocabularies[name].require(set(languages), key)
        return model

    def _adopted(
        self, name: str, model: Source | jobs.ImportModel, tests: dict[str, jobs.Text]
    ) -> jobs.Model:
        label = f"open the model for {self._prefix}{name}"
        return jobs.AdoptModel(label, model=model, subwords=self.vocabularies[name].subwords, test_sets=tests)

    def _base_model(self, name: str, written: str) -> jobs.Model:
        sources, key = self.corpora.sources, f"stages.{name}.from"
        if not sources.is_pretrained(written) and sources.base_model:
            names = self._recipe.test.keys() - ({UPDATE_TEST_SET} if self._recipe.update else set())
            tests = {test: sources.raw("test", test) for test in sorted(names)}
            return self._adopted(name, sources.base_model, tests)
        if written not in self.pretrained:
            folder = None if written.startswith(HUB_PREFIX) else sources.source(written, key, "folder")
            self.pretrained[written] = PretrainedPlanner(self._recipe, self.corpora, written, folder)
        self.vocabularies[name] = self.pretrained[written]
        return self.pretrained[written].imported

    def _parent(self, name: str, stage: Stage) -> jobs.Model | None:
        self._trained_languages[name], self.vocabularies[name] = set(), self._own_vocabulary
        if stage.base_model:
            model = self._base_model(name, stage.base_model)
            self._trained_languages[name] |= self.vocabularies[name].base_languages
            return model
        if stage.parent is None:
            return None
        if look_up(self._recipe.stages, stage.parent, "stage", f"stages.{name}.from").ensemble:
            raise KinmtError(f"stages.{name}.from: {stage.parent} is an ensemble. Name one of its stages.")
        return self._inherit(name, stage.parent)

    def _inherit(self, name: str, parent: str) -> jobs.Model:
        model = self.model(parent)
        self._trained_languages[name] |= self._trained_languages[parent]
        self.vocabularies[name] = self.vocabularies[parent]
        return model

    def _combine(self, name: str, stage: Stage, parent: jobs.Model | None) -> jobs.Model:
        kind = "ensemble" if stage.ensemble else "average"
        key, label = f"stages.{name}.{kind}", f"{kind} {self._prefix}{name}"
        if stage.members:
            for member in stage.members:
                look_up(self._recipe.stages, member, "stage", key)
            models = [self._inherit(name, member) for member in stage.members]
            if len({model.key for model in models}) < len(models):
                raise KinmtError(f"{key}: two of these stages are the same model. Give each its own `seed`.")
            return (jobs.Ensemble if stage.ensemble else jobs.AverageModels)(label, models=models)
        trained = self._recipe.stages.get(str(stage.parent))
        if not (parent and trained and trained.train):
            raise KinmtError(
                f"{key}: {stage.parent} does not train, so it has no checkpoints. Name a stage that does."
            )
        best = (stage.average and stage.average.best) or max(1, trained.validate.keep)
        if best > trained.validate.keep:
            raise KinmtError(
                f"{key}: {stage.parent} keeps {trained.validate.keep} checkpoints. Raise its `validate.keep`."
            )
        return jobs.AverageCheckpoints(label, model=parent, best=best)

    def _train(self, name: str, stage: Stage, parent: jobs.Model | None) -> jobs.Model:
        routes = [
            route
            for index, task in enumerate(stage.train)
            for route in self._routes(task, f"stages.{name}.train.{index}")
        ]
        directions = {(route.source, route.target) for route in routes}
        self._trained_languages[name] |= {language for route in routes for language in vars(route).values()}
        vocabulary = self.vocabularies[name]
        vocabulary.require(self._trained_languages[name], f"stages.{name}.train")
        dev = self._dev_sets(stage, vocabulary, directions, f"stages.{name}.validate")
        if (stage.stop.patience or stage.optimizer.decay == "plateau") and not dev:
            key = "stop.patience" if stage.stop.patience else "optimizer.decay"
            raise KinmtError(
                f"stages.{name}.{key}: no dev set has a direction that this stage trains. "
                "Add one, name one in `validate.dev`, or stop by `updates`."
            )
        return jobs.Train(
            f"train {self._prefix}{name}",
            settings=vocabulary.with_defaults(narrow(stage, TrainingSettings)),
            corpora={task.corpus: vocabulary.encoded(task.corpus) for task in stage.train},
            dev=dev,
            subwords=vocabulary.subwords,
            languages=sorted(vocabulary.languages | self._trained_languages[name]),
            start=parent or stage.model or self._recipe.model,
            seed=(self._recipe.seed + _STAGE_SEED_STEP * stage.seed) % 2**31,
            budget=self._recipe.budget,
        )

    def _routes(self, task: TaskSettings, key: str) -> list[Route]:
        sides = self.corpora.languages(task.corpus, f"{key}.corpus")
        if task.kind.needs_pairs and len(sides) != 2:
            raise KinmtError(
                f"{key}: {task.objective} needs a parallel corpus, but {task.corpus} has only {sides[0]}. "
                "Use mass, ae or bt."
            )
        if task.into not in (None, *sides):
            raise KinmtError(
                f"{key}.into: {task.corpus} has no {task.into}. {choices(str(task.into), sides)}"
            )
        known = self.corpora.all_languages | self._own_vocabulary.base_languages
        if task.via not in (None, *known):
            raise KinmtError(f"{key}.via: no corpus has {task.via}. {choices(str(task.via), sorted(known))}")
        if not (routes := task.routes(sides)):
            raise KinmtError(f"{key}.via: {task.via} is a side of {task.corpus}. Name another language.")
        self._refuse_inline_casing(task.via, f"{key}.via")
        return routes

    def _refuse_inline_casing(self, via: str | None, key: str) -> None:
        if via in self.corpora.sources.text_format.inline_casing:
            raise KinmtError(
                f"{key}: {via} has inline casing, so the model cannot read its own output in it. "
                "Back-translate with a `translate` corpus, or remove `text.inline_casing`."
            )

    def _round_trips(
        self, trip: RoundTrip, vocabulary: VocabularyPlanner, trained: set[Direction], key: str
    ) -> list[dict[str, Any]]:
        self._refuse_inline_casing(trip.via, f"{key}.via")
        sides = self.corpora.languages(trip.corpus, f"{key}.corpus")
        known = sorted({language for direction in trained for language in direction} - set(sides))
        if trip.via not in known:
            raise KinmtError(
                f"{key}.via: name another language that this stage trains. {choices(trip.via, known)}"
            )
        text = {
            "encoded": vocabulary.encoded(trip.corpus),
            "text": Unkeyed(self.corpora.cleaned(trip.corpus)),
        }
        return [{"name": trip.corpus, "direction": (side, trip.via), **text} for side in sides]

    def _dev_sets(
        self, stage: Stage, vocabulary: VocabularyPlanner, trained: set[Direction], key: str
    ) -> list[dict[str, Any]]:
        """The named dev sets, or else those with a direction that the stage trains."""
        named, into = stage.validate.dev, stage.validate.into
        chosen = []
        if stage.validate.round_trip:
            chosen, named = (
                self._round_trips(stage.validate.round_trip, vocabulary, trained, f"{key}.round_trip"),
                named or (),
            )
        for name in sorted(set(self._recipe.dev if named is None else named)):
            look_up(self._recipe.dev, name, "dev set", f"{key}.dev")
            for direction in self.corpora.sources.directions("dev", name):
                if (named is not None or direction in trained) and into in (None, direction[1]):
                    chosen.append({"name": name, "direction": direction, **vocabulary.dev_set(name)})
        if into is not None and not chosen:
            raise KinmtError(f"{key}.into: no dev set here has {into}. Name one in `validate.dev`.")
        return chosen

    def _transfer(self, name: str, transfer: TransferSettings, parent: jobs.Model) -> jobs.Model:
        key = f"stages.{name}.transfer"
        trained = self._trained_languages[name]
        if transfer.kin not in trained:
            advice = choices(transfer.kin, sorted(trained))
            raise KinmtError(f"{key}.from: no earlier stage trains {transfer.kin}. {advice}")
        sides = self.corpora.sides(transfer.corpora, key)
        vocabulary = self.vocabularies[name]
        subwords = vocabulary.subwords

        def text_in(language: str, setting: str) -> list[jobs.Encode]:
            return list(map(vocabulary.encoded, with_language(sides, language, f"{key}.{setting}")))

        new, kin = (
            jobs.WordVectors(
                f"learn {language} vectors",
                corpora=text_in(language, setting),
                language=language,
                subwords=subwords,
                settings=transfer.vectors,
            )
            for language, setting in ((transfer.into, "into"), (transfer.kin, "from"))
        )
        pair, languages = f"{transfer.into} to {transfer.kin}", (transfer.into, transfer.kin)
        word_list = self.corpora.word_list(transfer.word_list, languages, key)
        listed: dict[str, Any] = {"word_list": word_list, "languages": languages} if word_list else {}
        others = transfer.skip_frequent_in
        if others is None:
            partners = {side for corpus in sides.values() if transfer.kin in corpus for side in corpus}
            others = tuple(partners - set(languages))
        self.dictionaries[name] = jobs.BuildDictionary(
            f"match {pair}",
            vectors=jobs.MapVectors(
                f"map {pair}", new=new, kin=kin, settings=transfer.mapping, seed=self._recipe.seed, **listed
            ),
            method=transfer.dictionary,
            others={language: text_in(language, "skip_frequent_in") for language in others},
            subwords=subwords,
            max_frequency=transfer.max_frequency,
            **listed,
        )
        trained.add(transfer.into)
        return jobs.CopyEmbeddings(
            f"transfer {self._prefix}{name}",
            model=parent,
            dictionary=self.dictionaries[name],
            kin=transfer.kin,
            into=transfer.into,
            corpora={transfer.into: new.corpora, transfer.kin: kin.corpora},
            protect_shared=transfer.protect_shared,
        )
