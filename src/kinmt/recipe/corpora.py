"""The jobs that take a recipe's text from its files to encoded shards."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any, TypeVar

from kinmt.corpus.fetch import file_name
from kinmt.corpus.rows import Shard
from kinmt.corpus.settings import File
from kinmt.decoding.settings import SearchSettings
from kinmt.errors import KinmtError
from kinmt.recipe.jobs import Inside, Job, Source
from kinmt.recipe.schema import Recipe, Rewrite, Text, Translate
from kinmt.recipe.validation import choices
from kinmt.settings import narrow
from kinmt.text.settings import TokenizerSettings
from kinmt.transfer.settings import RewriteSettings

T = TypeVar("T")


def look_up(section: Mapping[str, T], name: str, kind: str, key: str) -> T:
    if name not in section:
        raise KinmtError(f"{key}: there is no {kind} {name!r}. {choices(name, section)}")
    return section[name]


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
        self._tokenizer = narrow(recipe.text, TokenizerSettings)
        self._shards = [Shard(index, recipe.shards) for index in range(recipe.shards)]
        self._under_way: list[str] = []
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
        chosen = names or [
            name for name, corpus in corpora.items() if not (corpus.translate or corpus.rewrite)
        ]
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

    def raw(self, section: str, name: str) -> Job:
        text: Text = getattr(self._recipe, section)[name]
        key = f"{section}.{name}"
        if text.generate:
            return Job("generate", f"generate {key}", {"settings": text.generate, "sample": key})
        files = {
            language: [self._file(file, f"{key}.files.{language}") for file in side]
            for language, side in (text.files or {}).items()
        }
        return Job("read", f"read {key}", {"files": files})

    def _file(self, file: File, key: str) -> dict[str, Any]:
        path: Source | Inside
        if file.url is None:
            path = self._source(str(file.path), key)
        elif self._recipe.mirror is None:
            name = file_name(file.url)
            path = Inside(
                Job("fetch", f"fetch {name}", {"url": file.url, "sha256": file.sha256}), name, file.url
            )
        else:
            path = Source(Path(self._recipe.mirror).expanduser() / file_name(file.url), file.url)
            if not path.path.is_file():
                raise KinmtError(f"{key}: the mirror has no {path.path}. Put a copy of {file.url} there.")
        return {"path": path, "sha256": file.sha256, "member": file.member, "take": file.take}

    def _source(self, written: str, key: str) -> Source:
        path = Path(self._recipe.data).expanduser() / Path(written).expanduser()
        if not path.is_file():
            raise KinmtError(
                f"{key}: there is no file {path}. Correct the path, or say where relative paths start "
                "with `--config data=FOLDER`."
            )
        return Source(path, written)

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
            shared | {"texts": texts, "settings": narrow(rewrite, RewriteSettings)},
        )
        sampling = {"samples": rewrite.samples, "seed": self._recipe.seed} if rewrite.samples else {}
        shards = self._sharded(
            "rewrite", f"rewrite {rewrite.corpus}", rewriter=self.rewriters[name], **shared, **sampling
        )
        return Job("join_translated", f"join {name}", {"shards": shards})

    @cached_property
    def _held_out(self) -> list[Job]:
        sets = [
            self.raw(section, name) for section in ("dev", "test") for name in getattr(self._recipe, section)
        ]
        return sorted(sets, key=lambda job: job.key)

    def cleaned(self, name: str) -> Job:
        if name not in self.cleaned_so_far:
            corpus = self._recipe.corpora[name]
            with self.resolving(f"corpora.{name}"):
                if corpus.translate:
                    raw = self._translated(name, corpus.translate)
                elif corpus.rewrite:
                    raw = self._rewritten(name, corpus.rewrite)
                else:
                    raw = self.raw("corpora", name)
            label = f"clean {name}"
            shards = self._sharded("clean", label, corpus=raw, held_out=self._held_out, settings=corpus.clean)
            arguments = {"shards": shards, "enabled": corpus.clean.deduplicate}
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
    def subwords(self) -> Job:
        settings = self._recipe.text.subwords
        with self.resolving("text.subwords"):
            shards = [shard for name in self._subword_corpora for shard in self._tokenized(name)]
        arguments = {
            "shards": shards,
            "tokenizer": self._tokenizer,
            "seed": self._recipe.seed,
            "size": settings.size,
            "sample": settings.sample,
            "codes": None if settings.codes is None else self._source(settings.codes, "text.subwords.codes"),
        }
        return Job("learn_subwords", "learn subwords", arguments)

    def _encode(self, name: str, tokenized: Job) -> Job:
        arguments = {"tokenized": tokenized, "subwords": self.subwords}
        return Job("encode", f"encode {name}", arguments, shard=tokenized.shard)

    def encoded(self, name: str) -> Job:
        shards = [self._encode(name, shard) for shard in self._tokenized(name)]
        return Job("join_encoded", f"encode {name}", {"shards": shards})

    def dev_set(self, name: str) -> dict[str, Job]:
        arguments = {"corpus": self.raw("dev", name), "settings": self._tokenizer, "shard": Shard()}
        tokenized = Job("tokenize", f"tokenise dev.{name}", arguments)
        return {"tokenized": tokenized, "encoded": self._encode(f"dev.{name}", tokenized)}
