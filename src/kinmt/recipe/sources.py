"""The jobs that read a recipe's own text: its plain corpora, and its dev and test sets."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from kinmt.corpus.fetch import file_name, public_url
from kinmt.corpus.settings import File
from kinmt.errors import KinmtError
from kinmt.model.config import ModelConfig, opening
from kinmt.pretrained.repository import HUB_PREFIX, Repository
from kinmt.recipe import jobs
from kinmt.recipe.job import Inside, Source
from kinmt.recipe.schema import UPDATE_TEST_SET, DevSet, Recipe, Text, TextSettings
from kinmt.recipe.validation import choices, look_up
from kinmt.text.settings import SubwordSettings, TextFormat, TokenizerSettings


class SourcePlanner:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._mirrored: dict[str, str] = {}
        # A message for each file that is not there.
        self.missing: list[str] = []
        self.held_out = cache(self._held_out)

    def is_pretrained(self, written: str) -> bool:
        return written.startswith(HUB_PREFIX) or Repository.is_in(self._located(written))

    def _located(self, written: str) -> Path:
        return Path(self._recipe.data).expanduser() / Path(written).expanduser()

    @cached_property
    def base_model(self) -> Source | None:
        """The existing model that stages start from, and whose subwords the recipe then has."""
        folders = {
            stage.base_model: name
            for name, stage in self._recipe.stages.items()
            if stage.base_model and not self.is_pretrained(stage.base_model)
        }
        if not folders:
            return None
        if len(folders) > 1:
            raise KinmtError(
                f"stages: {' and '.join(folders)} are two models. Start from one, or use variants."
            )
        ((written, name),) = folders.items()
        model = self.source(written, f"stages.{name}.from", "folder")
        if not model.path.is_dir():
            hint = f" For a model on Hugging Face, write `{HUB_PREFIX}{written}`."
            raise KinmtError(self.missing[-1] + hint * bool(re.fullmatch(r"\w[\w.-]*/[\w.-]+", written)))
        if model.path.resolve().is_relative_to(Path(self._recipe.results).expanduser().resolve()):
            raise KinmtError(
                f"stages.{name}.from: this run could overwrite {written}. Copy it out of the results first."
            )
        return model

    @cached_property
    def text_format(self) -> TextFormat:
        text = self._recipe.text
        if not self.base_model:
            name = text.tokenizer or ("moses" if text.moses_rules else "reversible")
            tokenizer = TokenizerSettings(name, text.normalize_punctuation, text.moses_rules)
            truecase = tokenizer.is_reversible if text.truecase is None else text.truecase
            return TextFormat(text.subwords.type, tokenizer, text.inline_casing, text.replace, truecase)
        ModelConfig.load(self.base_model.path)
        with opening(self.base_model.path):
            stored = TextFormat.load(self.base_model.path)
        theirs = vars(stored) | vars(stored.tokenizer)
        keys = ("tokenizer", "normalize_punctuation", "moses_rules", "inline_casing", "truecase")
        if (
            any(getattr(text, key) not in (getattr(TextSettings(), key), theirs[key]) for key in keys)
            or text.subwords.type not in (SubwordSettings.type, stored.subwords)
            or text.subwords.codes
        ):
            raise KinmtError(
                f"text: {self.base_model.written} has its own way to write text. "
                "Keep only `replace`, `subwords.size` and `subwords.corpora`."
            )
        return replace(stored, replace=stored.replace | text.replace)

    def languages(self, section: str, name: str) -> list[str]:
        """Of a dev or test set."""
        text: DevSet = getattr(self._recipe, section)[name]
        if not text.sample:
            return text.languages
        key = f"{section}.{name}.sample.corpus"
        corpus = look_up(self._recipe.corpora, text.sample.corpus, "corpus", key)
        if len(corpus.languages) != 2:
            raise KinmtError(
                f"{key}: {text.sample.corpus} is not parallel text from files. Name one that is."
            )
        return corpus.languages

    def directions(self, section: str, name: str) -> list[tuple[str, str]]:
        first, second = self.languages(section, name)
        into = getattr(self._recipe, section)[name].into
        if into not in (None, first, second):
            raise KinmtError(f"{section}.{name}.into: it has no {into}. {choices(into, [first, second])}")
        return [direction for direction in ((first, second), (second, first)) if into in (None, direction[1])]

    def raw(self, section: str, name: str) -> jobs.Text:
        text: Text = getattr(self._recipe, section)[name]
        key = f"{section}.{name}"
        if isinstance(text, DevSet) and text.sample:
            self.languages(section, name)
            corpus, part = self.raw("corpora", text.sample.corpus), text.sample.part or section
            return jobs.HoldOut(f"hold out {key}", corpus=corpus, lines=text.sample.lines, section=part)
        if text.files:
            return self.read(text.files, key, f"{key}.files")
        if text.file and text.columns:
            files = [self._file(file, f"{key}.file") for file in text.file]
            job: jobs.Text = jobs.ReadPairs(f"read {key}", files=files, languages=text.columns)
        else:
            assert text.generate
            job = jobs.Generate(f"generate {key}", settings=text.generate, sample=key)
        return self._replaced(job, text.languages, key)

    def read(self, sides: dict[str, tuple[File, ...]], name: str, key: str) -> jobs.Text:
        files = {
            language: [self._file(file, f"{key}.{language}") for file in side]
            for language, side in sides.items()
        }
        return self._replaced(jobs.Read(f"read {name}", files=files), list(sides), name)

    def _replaced(self, corpus: jobs.Text, languages: Sequence[str], name: str) -> jobs.Text:
        rules = {
            language: rules for language, rules in self.text_format.replace.items() if language in languages
        }
        return jobs.Replace(f"replace in {name}", corpus=corpus, rules=rules) if rules else corpus

    def references(self, name: str) -> dict[str, dict[str, jobs.Text]]:
        """A test set's further references, by language and by their keys in the recipe."""
        key = f"test.{name}.references"
        return {
            language: {
                f"{key}.{language}.{index}": self.read({language: (file,)}, f"{key}.{language}.{index}", key)
                for index, file in enumerate(files)
            }
            for language, files in self._recipe.test[name].references.items()
        }

    def _held_out(self, for_update: bool) -> list[jobs.Text]:
        """An update's test set leaves the earlier corpora as they are, or all would be trained again."""
        names = [(section, name) for section in ("dev", "test") for name in getattr(self._recipe, section)]
        if self._recipe.update and not for_update:
            names = [entry for entry in names if entry != ("test", UPDATE_TEST_SET)]
        sets = [self.raw(*entry) for entry in names]
        for name in self._recipe.test:
            sets += [job for side in self.references(name).values() for job in side.values()]
        return sorted(sets, key=lambda job: job.key)

    def _file(self, file: File, key: str) -> dict[str, Any]:
        path: Source | Inside
        if file.url is None:
            path = self.source(str(file.path), key)
        elif self._recipe.mirror is None:
            name = file_name(file.url)
            path = Inside(jobs.Fetch(f"fetch {name}", url=file.url, sha256=file.sha256), name, file.url)
        else:
            name = file.mirror_name or file_name(file.url)
            if self._mirrored.setdefault(name, file.url) != file.url:
                raise KinmtError(
                    f"{key}: {public_url(self._mirrored[name])} is also {name} in the mirror. "
                    "Give one a `mirror_name`."
                )
            path = Source(Path(self._recipe.mirror).expanduser() / name, file.url)
            if not path.path.is_file():
                raise KinmtError(
                    f"{key}: the mirror has no {path.path}. Put a copy of {public_url(file.url)} there."
                )
        return {"path": path, "sha256": file.sha256, "member": file.member, "take": file.take}

    def source(self, written: str, key: str, kind: str = "file") -> Source:
        path = self._located(written)
        if not (os.path.isfile if kind == "file" else os.path.isdir)(path):
            self.missing.append(
                f"{key}: there is no {kind} {path}. Correct the path, or say where relative paths start "
                "with `--config data=FOLDER`."
            )
        return Source(path, written)
