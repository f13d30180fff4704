"""The jobs that import a pretrained model, and fit its vocabulary to a recipe's text."""

from functools import cached_property

from kinmt.errors import KinmtError
from kinmt.pretrained.description import Description
from kinmt.pretrained.repository import Repository
from kinmt.recipe import jobs
from kinmt.recipe.corpora import CorpusPlanner
from kinmt.recipe.job import Source
from kinmt.recipe.schema import Recipe
from kinmt.recipe.validation import choices
from kinmt.recipe.vocabulary import VocabularyPlanner
from kinmt.text.settings import TextFormat, TokenizerSettings
from kinmt.training.settings import TrainingSettings, for_fine_tuning

_LISTED_LANGUAGES = 12


class PretrainedPlanner(VocabularyPlanner):
    def __init__(self, recipe: Recipe, corpora: CorpusPlanner, written: str, folder: Source | None) -> None:
        super().__init__(recipe, corpora)
        repository = Repository(folder.path.resolve().name, folder=folder.path) if folder else None
        self.about = about = Description(repository or Repository.on_hub(written))
        for language, kin in recipe.kin.items():
            if not about.knows(kin):
                raise KinmtError(f"kin.{language}: {self._unknown(kin)}")
        held_out = (
            corpora.sources.languages(part, name)
            for part in ("dev", "test")
            for name in getattr(recipe, part)
        )
        like = {side: recipe.kin.get(side, side) for side in sorted(corpora.all_languages.union(*held_out))}
        self.imported = jobs.ImportModel(
            f"import {about.repository.name}",
            repository={"name": written if folder else about.repository.name}
            | {"commit": about.repository.commit, "folder": folder},
            shape=about.shape,
            languages={language: kin for language, kin in like.items() if about.knows(kin)},
            replace=recipe.text.replace,
        )

    def _unknown(self, language: str) -> str:
        known = sorted({*self.about.sources, *self.about.targets})
        listed = (
            choices(language, known)
            if len(known) <= _LISTED_LANGUAGES
            else "Its card lists those that it has."
        )
        return f"{self.about.repository.name} has no language {language}. {listed}"

    def require(self, languages: set[str], key: str) -> None:
        for language in sorted(languages - self.languages):
            raise KinmtError(
                f"{key}: {self._unknown(language)} Name the nearest, as in `kin: {{{language}: CODE}}`."
            )

    def with_defaults(self, settings: TrainingSettings) -> TrainingSettings:
        return for_fine_tuning(settings, self.imported.shape.width)

    @property
    def text_format(self) -> TextFormat:
        return TextFormat("pieces", TokenizerSettings("none"))

    @cached_property
    def languages(self) -> set[str]:
        return set(self.imported.languages)

    @cached_property
    def base_languages(self) -> set[str]:
        return self.languages

    @cached_property
    def subwords(self) -> jobs.ExtendSubwords:
        return jobs.ExtendSubwords(
            f"fit the vocabulary of {self.about.repository.name}",
            corpora=[self._tokenized(name) for name in self._corpora_without_models],
            model=self.imported,
            new_languages=sorted(language for language in self.languages if not self.about.knows(language)),
            replace=self.imported.replace,
            seed=self._recipe.seed,
            size=None,
        )
