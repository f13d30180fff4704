"""A job: one call of a rule's function, keyed by its settings and its parents' keys."""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kinmt.corpus.rows import Shard
from kinmt.files import digest_json, visible_files
from kinmt.recipe.rules import RULES

INPUT, IMPLIED = "$input", "$implied"
_KEY_LENGTH = 16


@dataclass(frozen=True)
class Source:
    """A user's file or folder. Only how the recipe writes it enters a key, not where it lies."""

    path: Path
    written: str

    def files(self) -> list[Path]:
        return visible_files(self.path) if self.path.is_dir() else [self.path]


@dataclass(frozen=True)
class Inside:
    """A file in a job's output that stands for what the recipe writes."""

    job: "Job"
    name: str
    written: str


@dataclass(frozen=True)
class Implied:
    """An input that another of the job's inputs is made from, and that so need not enter its keys again."""

    job: "Job"


@dataclass(frozen=True, eq=False)
class Job:
    rule: str
    label: str
    arguments: dict[str, Any]
    # Where users look for the output, relative to the results folder. Else it is named by its key.
    published: str | None = None
    # What users get with this output, though it is not made from them.
    companions: tuple["Job", ...] = ()
    # Which part of the work this is, if the work is sharded.
    shard: Shard | None = None

    @cached_property
    def key(self) -> str:
        def identify(parent: Job | Source | Inside) -> str:
            return parent.key if isinstance(parent, Job) else parent.written

        settings = _plain(self.arguments, identify, for_key=True)
        return digest_json([self.rule, RULES[self.rule].version, settings])[:_KEY_LENGTH]

    @cached_property
    def path(self) -> str:
        part = f".{self.shard.index + 1}-of-{self.shard.count}" if self.shard else ""
        return self.published or f"work/{self.rule}/{self.key}{part}"

    @cached_property
    def inputs(self) -> list["Job | Source"]:
        found: list[Job | Source] = []
        _plain(
            self.arguments, lambda parent: found.append(parent.job if isinstance(parent, Inside) else parent)
        )
        return list(dict.fromkeys([*found, *self.companions]))

    @property
    def source_files(self) -> list[Path]:
        return [file for parent in self.inputs if isinstance(parent, Source) for file in parent.files()]

    def ancestry(
        self, skipping: "Job | None" = None, found: dict[str, "Job"] | None = None
    ) -> dict[str, "Job"]:
        """This job and all that it needs, by path, but not by way of `skipping`."""
        found = {} if found is None else found
        found[self.path] = self
        for parent in self.inputs:
            if isinstance(parent, Job) and parent.path not in found and parent is not skipping:
                parent.ancestry(skipping, found)
        return found

    def call(self, results: Path) -> dict[str, Any]:
        """The arguments as JSON, with each input as {INPUT: its path}."""

        def locate(parent: Job | Source | Inside) -> dict[str, str]:
            if isinstance(parent, Inside):
                return {INPUT: str(results / parent.job.path / parent.name)}
            return {INPUT: str(results / parent.path if isinstance(parent, Job) else parent.path)}

        return _plain(self.arguments, locate)


def _plain(value: Any, convert_input: Callable[[Any], Any], for_key: bool = False) -> Any:
    """JSON data. Settings left at their defaults are left out, so a new setting changes no old key."""
    if isinstance(value, Job | Source | Inside):
        return convert_input(value)
    if isinstance(value, Implied):
        return {IMPLIED: convert_input(value.job)}
    if isinstance(value, Shard) and for_key:
        return None
    if is_dataclass(value):
        value = {
            entry.metadata.get("alias", entry.name): getattr(value, entry.name)
            for entry in fields(value)
            if getattr(value, entry.name) not in (entry.default, {})
        }
    if isinstance(value, dict):
        keys = [key for key in sorted(value) if not (for_key and isinstance(value[key], Implied))]
        return {str(key): _plain(value[key], convert_input, for_key) for key in keys}
    if isinstance(value, list | tuple):
        # The shards of one piece of work share a key, and count once.
        items = [item for item in value if not (for_key and _is_later_shard(item))]
        return [_plain(item, convert_input, for_key) for item in items]
    return value


def _is_later_shard(item: Any) -> bool:
    return isinstance(item, Job) and item.shard is not None and item.shard.index > 0
