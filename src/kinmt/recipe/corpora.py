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
from kinmt.recipe.schema import Recipe, Rewrite, Select, Translate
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

    def _translated(self, key: str, translate: Translate, corpus: jobs.Text, sides: list[str]) -> jobs.Text:
        recipe = self._recipe
        look_up(recipe.stages, translate.stage, "stage", f"{key}.with")
        direction = translate.direction(sides)
        shards = [
            jobs.BackTranslate(
                f"translate {translate.corpus} into {translate.into}",
                languages=direction,
                corpus=corpus,
                model=self._model_of(translate.stage, direction, key),
                settings=narrow(translate, SearchSettings),
                seed=recipe.seed,
                shard=Shard(index, recipe.shards),
                lines=translate.lines and math.ceil(translate.lines * recipe.budget),
            )
            for index in range(recipe.shards)
        ]
        return jobs.JoinTranslated(f"join {key.split('.')[1]}", shards=shards)

    def _selected(self, name: str, select: Select) -> jobs.Text:
        key, recipe = f"corpora.{name}.select", self._recipe
        (language,) = self.languages(select.corpus, key)
        look_up(recipe.dev | recipe.corpora, select.like, "corpus or dev set", f"{key}.like")
        sample: jobs.Text
        if select.like in recipe.corpora:
            sample, sides = self.cleaned(select.like), self.languages(select.like, key)
        else:
            sample, sides = self.sources.raw("dev", select.like), self.sources.languages("dev", select.like)
        if select.stage and len(set(sides) - {language}) == 1:
            translate = Translate(corpus=select.like, into=language, stage=select.stage)
            sample = self._translated(key, translate, sample, sides)
        elif select.stage or language not in sides or select.like not in recipe.corpora:
            # A dev set's own side in the language is the answer that it is to check.
            raise KinmtError(
                f"{key}: {select.like} has {' and '.join(sides)}. Give a corpus in {language}, or a sample "
                "in one other language and, in `with`, a stage that translates it."
            )
        return jobs.Select(
            f"select {name}",
            corpus=self.cleaned(select.corpus),
            sample=sample,
            language=language,
            lines=math.ceil(select.lines * recipe.budget),
        )

    def _rewritten(self, name: str, rewrite: Rewrite) -> jobs.Text:
        section, languages = f"corpora.{name}.rewrite", (rewrite.source, rewrite.into)
        sides, corpus = self.sides(rewrite.corpora, section), self.cleaned(rewrite.corpus)
        # One rewriter serves all that differ only in what it is applied to.
        alike = {
            other.corpus
            for other in (one.rewrite for one in self._recipe.corpora.values())
            if other
            and replace(other, corpus=rewrite.corpus, samples=rewrite.samples, paired=rewrite.paired)
            == rewrite
            and other.corpus in sides
        }
        self.rewriters[name] = jobs.LearnRewriter(
            f"learn to write {rewrite.source} as {rewrite.into}",
            corpora=list(map(self.cleaned, sorted(alike))) if rewrite.corpus in alike else [corpus],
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
            paired=rewrite.paired,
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
                if translate := corpus.translate:
                    key, whole = f"corpora.{name}.translate", self.cleaned(translate.corpus)
                    raw = self._translated(key, translate, whole, self.languages(translate.corpus, key))
                    # What a weak model translated is no fault in the user's files.
                    settings = replace(settings, max_removed=settings.max_removed or 1)
                elif corpus.rewrite:
                    raw = self._rewritten(name, corpus.rewrite)
                elif corpus.select:
                    raw = self._selected(name, corpus.select)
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
        if not (derivation := corpus.derivation):
            return False
        sources = {derivation.corpus, getattr(derivation, "like", "")} & self._recipe.corpora.keys()
        with self.resolving(f"corpora.{name}.like"):
            return bool(getattr(derivation, "stage", None)) or any(map(self.needs_model, sources))

    @cached_property
    def all_languages(self) -> set[str]:
        return {language for name in self._recipe.corpora for language in self.languages(name, "corpora")}
