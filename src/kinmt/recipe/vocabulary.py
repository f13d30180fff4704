"""The jobs that take cleaned text to the ids of one vocabulary: the recipe's own, or a pretrained model's."""

from dataclasses import replace
from functools import cache, cached_property
from itertools import filterfalse
from typing import Any

from kinmt.errors import KinmtError
from kinmt.model.config import ModelConfig
from kinmt.recipe import jobs
from kinmt.recipe.corpora import CorpusPlanner
from kinmt.recipe.job import Unkeyed
from kinmt.recipe.schema import Recipe
from kinmt.recipe.validation import choices, look_up
from kinmt.text.settings import TextFormat
from kinmt.training.settings import TrainingSettings


class VocabularyPlanner:
    def __init__(self, recipe: Recipe, corpora: CorpusPlanner) -> None:
        self._recipe, self._corpora = recipe, corpora
        self.encoded = cache(self._encoded)

    @property
    def text_format(self) -> TextFormat:
        return self._corpora.sources.text_format

    def with_defaults(self, settings: TrainingSettings) -> TrainingSettings:
        """Muon goes without saying, and so is in no key."""
        optimizer = settings.optimizer
        return replace(settings, optimizer=replace(optimizer, type=None)) if optimizer.is_muon else settings

    def require(self, languages: set[str], key: str) -> None:
        """A model of ours takes any language."""

    def _tokenized(self, name: str, corpus: jobs.Text | None = None) -> jobs.Tokenize:
        corpus = corpus or self._corpora.cleaned(name)
        return jobs.Tokenize(f"tokenise {name}", corpus=corpus, settings=self.text_format.tokenizer)

    @cached_property
    def _corpora_without_models(self) -> list[str]:
        return sorted(
            filterfalse(self._corpora.needs_model, self._recipe.corpora.keys() - self._recipe.added)
        )

    @cached_property
    def _subword_corpora(self) -> list[str]:
        named = self._recipe.text.subwords.corpora
        for name in named or ():
            look_up(self._recipe.corpora, name, "corpus", "text.subwords.corpora")
        return sorted(set(named or self._corpora_without_models))

    @cached_property
    def languages(self) -> set[str]:
        return {side for name in self._subword_corpora for side in self._corpora.languages(name, "text")}

    @cached_property
    def base_languages(self) -> set[str]:
        base = self._corpora.sources.base_model
        return set(ModelConfig.load(base.path).languages) if base else set()

    @cached_property
    def subwords(self) -> jobs.LearnSubwords | jobs.ExtendSubwords:
        settings, text, sources = self._recipe.text.subwords, self.text_format, self._corpora.sources
        with self._corpora.resolving("text.subwords"):
            corpora = [self._tokenized(name) for name in self._subword_corpora]
        known = self._corpora.all_languages
        for key in ("inline_casing", "replace"):
            for language in set(getattr(self._recipe.text, key)) - known:
                raise KinmtError(f"text.{key}: no corpus has {language}. {choices(language, sorted(known))}")
        shared: dict[str, Any] = {"corpora": corpora, "seed": self._recipe.seed, "size": settings.size}
        if base := sources.base_model:
            new = sorted(self.languages - self.base_languages)
            return jobs.ExtendSubwords(
                "extend subwords", model=base, new_languages=new, replace=text.replace, **shared
            )
        return jobs.LearnSubwords(
            "learn subwords",
            tokenizer=text.tokenizer,
            sample=settings.sample,
            codes=sources.source(settings.codes, "text.subwords.codes") if settings.codes else None,
            kind=text.subwords,
            inline_casing=text.inline_casing,
            replace=text.replace,
            truecase=text.truecase,
            **shared,
        )

    def _encoded(self, name: str, corpus: jobs.Text | None = None) -> jobs.Encode:
        return jobs.Encode(f"encode {name}", tokenized=self._tokenized(name, corpus), subwords=self.subwords)

    def dev_set(self, name: str) -> jobs.Record:
        raw = self._corpora.sources.raw("dev", name)
        encoded = self._encoded(f"dev.{name}", raw)
        if self.text_format.has_conventions:
            return {"text": raw, "encoded": encoded}
        return {"text": Unkeyed(raw), "tokenized": encoded.tokenized, "encoded": encoded}
