"""The jobs that take a recipe's text from its files to encoded shards."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import filterfalse
from typing import Any

from kinmt.corpus.rows import Shard
from kinmt.decoding.settings import SearchSettings
from kinmt.errors import KinmtError
from kinmt.model.config import ModelConfig
from kinmt.recipe.jobs import Implied, Job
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
    def __init__(self, recipe: Recipe, model_of: Callable[[str], Job]) -> None:
        self._recipe = recipe
        self._model_of = model_of
        self.sources = SourcePlanner(recipe)
        self._tokenizer = self.sources.text_format.tokenizer
        self._shards = [Shard(index, recipe.shards) for index in range(recipe.shards)]
        self._under_way: list[str] = []
        self._encoded: dict[str, Job] = {}
        self.cleaned_so_far: dict[str, Job] = {}
        self.rewriters: dict[str, Job] = {}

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
        if corpus.rewrite:
            return self._rewritten_languages(name, corpus.rewrite)
        return sorted(self._direction(name, corpus.translate)) if corpus.translate else corpus.languages

    def sides(self, names: tuple[str, ...] | None, section: str) -> dict[str, list[str]]:
        """The languages of these corpora, or else of all that are not made from others."""
        corpora = self._recipe.corpora
        chosen = names or [name for name, corpus in corpora.items() if not corpus.is_derived]
        return {name: self.languages(name, f"{section}.corpora") for name in sorted(chosen)}

    def _rewritten_languages(self, name: str, rewrite: Rewrite) -> list[str]:
        key = f"corpora.{name}.rewrite"
        with self.resolving(key):
            sides = self.languages(rewrite.corpus, f"{key}.corpus")
        if rewrite.source not in sides or rewrite.into in sides:
            raise KinmtError(
                f"{key}: {rewrite.corpus} has {' and '.join(sides)}. "
                "Set `from` to the side to rewrite, and `into` to another language."
            )
        return sorted(rewrite.into if side == rewrite.source else side for side in sides)

    def _direction(self, name: str, translate: Translate) -> tuple[str, str]:
        key = f"corpora.{name}.translate"
        with self.resolving(key):
            sides = self.languages(translate.corpus, f"{key}.corpus")
        sources = [side for side in sides if side != translate.into and translate.source in (None, side)]
        if len(sources) != 1:
            raise KinmtError(
                f"{key}: {translate.corpus} has {' and '.join(sides)}. "
                "Set `from` to the side to translate, and `into` to another language."
            )
        return sources[0], translate.into

    def word_list(self, name: str | None, languages: tuple[str, str], key: str) -> dict[str, Any]:
        """The argument for a job that can start from one."""
        if name is None:
            return {}
        if self.languages(name, f"{key}.word_list") != sorted(languages):
            raise KinmtError(f"{key}.word_list: {name} must pair {' with '.join(languages)}.")
        return {"word_list": self.cleaned(name), "languages": languages}

    def _sharded(self, rule: str, label: str, **arguments: Any) -> list[Job]:
        return [Job(rule, label, arguments | {"shard": shard}, shard=shard) for shard in self._shards]

    def _translated(self, name: str, translate: Translate) -> Job:
        look_up(self._recipe.stages, translate.stage, "stage", f"corpora.{name}.translate.with")
        shards = self._sharded(
            "back_translate",
            f"translate {translate.corpus} into {translate.into}",
            languages=self._direction(name, translate),
            corpus=self.cleaned(translate.corpus),
            model=self._model_of(translate.stage),
            settings=narrow(translate, SearchSettings),
            seed=self._recipe.seed,
            **({"lines": math.ceil(translate.lines * self._recipe.budget)} if translate.lines else {}),
        )
        return Job("join_translated", f"join {name}", {"shards": shards})

    def _rewritten(self, name: str, rewrite: Rewrite) -> Job:
        self._rewritten_languages(name, rewrite)
        section = f"corpora.{name}.rewrite"
        sides = self.sides(rewrite.corpora, section)
        texts = {
            language: list(map(self.cleaned, with_language(sides, language, f"{section}.{key}")))
            for key, language in (("from", rewrite.source), ("into", rewrite.into))
        }
        shared = {"corpus": self.cleaned(rewrite.corpus), "languages": (rewrite.source, rewrite.into)}
        self.rewriters[name] = Job(
            "learn_rewriter",
            f"learn to write {rewrite.source} as {rewrite.into}",
            shared
            | {"texts": texts, "settings": narrow(rewrite, RewriteSettings)}
            | self.word_list(rewrite.word_list, (rewrite.source, rewrite.into), section),
        )
        sampling = {"samples": rewrite.samples, "seed": self._recipe.seed} if rewrite.samples else {}
        shards = self._sharded(
            "rewrite", f"rewrite {rewrite.corpus}", rewriter=self.rewriters[name], **shared, **sampling
        )
        return Job("join_translated", f"join {name}", {"shards": shards})

    @cached_property
    def _language_model(self) -> Job:
        corpora = [self.sources.raw("corpora", name) for name in self.sides(None, "clean")]
        return Job("learn_languages", "learn to tell the languages apart", {"corpora": corpora})

    def cleaned(self, name: str) -> Job:
        if name not in self.cleaned_so_far:
            corpus = self._recipe.corpora[name]
            with self.resolving(f"corpora.{name}"):
                if corpus.translate:
                    raw = self._translated(name, corpus.translate)
                elif corpus.rewrite:
                    raw = self._rewritten(name, corpus.rewrite)
                else:
                    raw = self.sources.raw("corpora", name)
            label = f"clean {name}"
            filters: dict[str, Any] = {"held_out": self.sources.held_out, "settings": corpus.clean}
            # A derived corpus may be in a language that the classifier has not seen.
            if corpus.clean.language and not corpus.is_derived:
                filters["languages"] = self._language_model
            if self._tokenizer.is_reversible:
                filters["keep_spaces"] = True
            shards = self._sharded("clean", label, corpus=raw, **filters)
            arguments: dict[str, Any] = {"shards": shards, "enabled": corpus.clean.deduplicate}
            # What a weak model translated is no fault in the user's files.
            if most := corpus.clean.max_removed or (corpus.translate and 1):
                arguments["max_removed"] = most
            self.cleaned_so_far[name] = Job("deduplicate", label, arguments)
        return self.cleaned_so_far[name]

    def _tokenized(self, name: str) -> list[Job]:
        return self._sharded(
            "tokenize", f"tokenise {name}", corpus=self.cleaned(name), settings=self._tokenizer
        )

    def _needs_model(self, name: str) -> bool:
        corpus = self._recipe.corpora[name]
        if not corpus.rewrite:
            return corpus.translate is not None
        self._rewritten_languages(name, corpus.rewrite)
        return self._needs_model(corpus.rewrite.corpus)

    @cached_property
    def _subword_corpora(self) -> list[str]:
        named = self._recipe.text.subwords.corpora
        for name in named or ():
            look_up(self._recipe.corpora, name, "corpus", "text.subwords.corpora")
        return sorted(set(named or filterfalse(self._needs_model, self._recipe.corpora)))

    @cached_property
    def subword_languages(self) -> set[str]:
        return {language for name in self._subword_corpora for language in self.languages(name, "text")}

    @cached_property
    def base_languages(self) -> set[str]:
        base = self.sources.base_model
        return set(ModelConfig.load(base.path).languages) if base else set()

    @cached_property
    def subwords(self) -> Job:
        settings, text = self._recipe.text.subwords, self.sources.text_format
        with self.resolving("text.subwords"):
            shards = [shard for name in self._subword_corpora for shard in self._tokenized(name)]
        known = {language for name in self._recipe.corpora for language in self.languages(name, "text")}
        for key in ("inline_casing", "replace"):
            for language in set(getattr(self._recipe.text, key)) - known:
                raise KinmtError(f"text.{key}: no corpus has {language}. {choices(language, sorted(known))}")
        arguments: dict[str, Any] = {"shards": shards, "seed": self._recipe.seed, "size": settings.size}
        if base := self.sources.base_model:
            new_languages = sorted(self.subword_languages - self.base_languages)
            arguments |= {"model": base, "new_languages": new_languages, "replace": text.replace}
            return Job("extend_subwords", "extend subwords", arguments)
        codes = None if settings.codes is None else self.sources.source(settings.codes, "text.subwords.codes")
        arguments |= {"tokenizer": self._tokenizer, "sample": settings.sample, "codes": codes}
        rarer = {
            "kind": text.subwords,
            "inline_casing": text.inline_casing,
            "replace": text.replace,
            "truecase": text.truecase,
        }
        arguments |= {key: value for key, value in rarer.items() if value and value != "bpe"}
        return Job("learn_subwords", "learn subwords", arguments)

    def _encode(self, name: str, tokenized: Job) -> Job:
        arguments = {"tokenized": tokenized, "subwords": self.subwords}
        return Job("encode", f"encode {name}", arguments, shard=tokenized.shard)

    def encoded(self, name: str) -> Job:
        if name not in self._encoded:
            shards = [self._encode(name, shard) for shard in self._tokenized(name)]
            self._encoded[name] = Job("join_encoded", f"encode {name}", {"shards": shards})
        return self._encoded[name]

    def dev_set(self, name: str) -> dict[str, Job | Implied]:
        raw = self.sources.raw("dev", name)
        arguments = {"corpus": raw, "settings": self._tokenizer, "shard": Shard()}
        tokenized = Job("tokenize", f"tokenise dev.{name}", arguments)
        encoded = self._encode(f"dev.{name}", tokenized)
        if self._tokenizer.is_reversible:
            return {"text": raw, "encoded": encoded}
        return {"text": Implied(raw), "tokenized": tokenized, "encoded": encoded}
