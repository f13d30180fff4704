"""The jobs that take a recipe's text from its files to cleaned corpora."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from kinmt.corpus.rows import Shard
from kinmt.decoding.settings import SearchSettings
from kinmt.errors import KinmtError
from kinmt.recipe import jobs
from kinmt.recipe.schema import Recipe, Rewrite, Translate
from kinmt.recipe.sources import SourcePlanner
from kinmt.recipe.validation import choices, look_up
from kinmt.settings import narrow
from kinmt.transfer.settings import RewriteSettings


def with_language(sides: Mapping[str, list[str]], language: str, key: str) -> list[str]:
    """Which of these corpora have the language that `key` names."""
    if found := [name for name, languages in sides.items() if language in languages]:
        return found
    known = sorted({side for languages in sides.values() for side in languages})
    raise KinmtError(f"{key}: no corpus has {language}. {choices(language, known)}")


class CorpusPlanner:
    def __init__(self, recipe: Recipe, model_of: Callable[[str, tuple[str, str], str], jobs.Model]) -> None:
        """`model_of` gives a stage's model, for translating in a direction that a key names."""
        self._recipe = recipe
        self._model_of = model_of
        self.sources = SourcePlanner(recipe)
        self._tokenizer = self.sources.text_format.tokenizer
        self._under_way: list[str] = []
        self.cleaned_so_far: dict[str, jobs.Clean] = {}
        self.rewriters: dict[str, jobs.LearnRewriter] = {}

    @contextmanager
    def resolving(self, key: str) -> Iterator[None]:
        """Guards against a stage or corpus that needs itself."""
        if key in self._under_way:
            cycle = " → ".join([*self._under_way[self._under_way.index(key) :], key])
            raise KinmtError(f"{key} depends on itself: {cycle}. Break the cycle.")
        self._under_way.append(key)
        yield
        self._under_way.pop()

    def languages(self, name: str, key: str) -> list[str]:
        corpus = look_up(self._recipe.corpora, name, "corpus", key)
        if not (derivation := corpus.derivation):
            return corpus.languages
        key = f"corpora.{name}.{type(derivation).__name__.lower()}"
        with self.resolving(key):
            sides = self.languages(derivation.corpus, f"{key}.corpus")
        try:
            return derivation.languages(sides)
        except ValueError as remedy:
            raise KinmtError(f"{key}: {derivation.corpus} has {' and '.join(sides)}. {remedy}") from None

    def sides(self, names: tuple[str, ...] | None, section: str) -> dict[str, list[str]]:
        """The languages of these corpora, or else of all that are not made from others."""
        corpora, added = self._recipe.corpora, self._recipe.added
        chosen = names or [name for name in corpora.keys() - added if not corpora[name].derivation]
        return {name: self.languages(name, f"{section}.corpora") for name in sorted(chosen)}

    def word_list(self, name: str | None, languages: tuple[str, str], key: str) -> jobs.Clean | None:
        if name and self.languages(name, f"{key}.word_list") != sorted(languages):
            raise KinmtError(f"{key}.word_list: {name} must pair {' with '.join(languages)}.")
        return self.cleaned(name) if name else None

    def _translated(self, name: str, translate: Translate) -> jobs.Text:
        recipe, key = self._recipe, f"corpora.{name}.translate"
        look_up(recipe.stages, translate.stage, "stage", f"{key}.with")
        direction = translate.direction(self.languages(translate.corpus, key))
        shards = [
            jobs.BackTranslate(
                f"translate {translate.corpus} into {translate.into}",
                languages=direction,
                corpus=self.cleaned(translate.corpus),
                model=self._model_of(translate.stage, direction, key),
                settings=narrow(translate, SearchSettings),
                seed=recipe.seed,
                shard=Shard(index, recipe.shards),
                lines=translate.lines and math.ceil(translate.lines * recipe.budget),
            )
            for index in range(recipe.shards)
        ]
        return jobs.JoinTranslated(f"join {name}", shards=shards)

    def _rewritten(self, name: str, rewrite: Rewrite) -> jobs.Text:
        section, languages = f"corpora.{name}.rewrite", (rewrite.source, rewrite.into)
        sides, corpus = self.sides(rewrite.corpora, section), self.cleaned(rewrite.corpus)
        self.rewriters[name] = jobs.LearnRewriter(
            f"learn to write {rewrite.source} as {rewrite.into}",
            corpus=corpus,
            languages=languages,
            texts={
                language: list(map(self.cleaned, with_language(sides, language, f"{section}.{key}")))
                for key, language in zip(("from", "into"), languages, strict=True)
            },
            settings=narrow(rewrite, RewriteSettings),
            word_list=self.word_list(rewrite.word_list, languages, section),
        )
        return jobs.Rewrite(
            f"rewrite {rewrite.corpus}",
            corpus=corpus,
            rewriter=self.rewriters[name],
            languages=languages,
            samples=rewrite.samples,
            seed=self._recipe.seed if rewrite.samples else 0,
        )

    @cached_property
    def _language_model(self) -> jobs.LearnLanguages:
        corpora = [self.sources.raw("corpora", name) for name in self.sides(None, "clean")]
        return jobs.LearnLanguages("learn to tell the languages apart", corpora=corpora)

    def cleaned(self, name: str) -> jobs.Clean:
        if name not in self.cleaned_so_far:
            self.languages(name, "corpora")
            corpus = self._recipe.corpora[name]
            settings = corpus.clean
            with self.resolving(f"corpora.{name}"):
                if corpus.translate:
                    raw = self._translated(name, corpus.translate)
                    # What a weak model translated is no fault in the user's files.
                    settings = replace(settings, max_removed=settings.max_removed or 1)
                elif corpus.rewrite:
                    raw = self._rewritten(name, corpus.rewrite)
                else:
                    raw = self.sources.raw("corpora", name)
            self.cleaned_so_far[name] = jobs.Clean(
                f"clean {name}",
                corpus=raw,
                held_out=self.sources.held_out(name in self._recipe.added),
                settings=settings,
                # A derived corpus may be in a language that the classifier has not seen.
                languages=self._language_model if settings.language and not corpus.derivation else None,
                keep_spaces=self._tokenizer.is_reversible,
            )
        return self.cleaned_so_far[name]

    def needs_model(self, name: str) -> bool:
        self.languages(name, "corpora")
        corpus = self._recipe.corpora[name]
        return bool(corpus.derivation and (corpus.translate or self.needs_model(corpus.derivation.corpus)))

    @cached_property
    def all_languages(self) -> set[str]:
        return {language for name in self._recipe.corpora for language in self.languages(name, "corpora")}
