"""A job: one call of a rule's function, keyed by its settings and its parents' keys."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, dataclass_transform

from kinmt.corpus.rows import Shard
from kinmt.files import digest_json, visible_files
from kinmt.running.call import INPUT, UNKEYED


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
class Unkeyed:
    """An argument that reruns nothing, such as an input that another of the job's inputs is made from."""

    value: Any


class Cost(NamedTuple):
    """Core-seconds and megabytes: for any job of a rule, and for each megabyte of the text that it reads."""

    seconds: float = 0
    seconds_per_mb: float = 0.02
    memory: float = 0
    memory_per_mb: float = 0
    disk_per_mb: float = 0


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
class _Dataclass:
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, kw_only=True)(cls)


class Job(_Dataclass):
    """A subclass is named after its rule, and its fields are the arguments of the rule's function."""

    label: str = field(kw_only=False)
    # Where users look for the output, under the results folder. Else it is named by its key.
    published: str | None = None
    # What users get with this output, though it is not made from them.
    companions: tuple["Job", ...] = ()

    cost: ClassVar[Cost] = Cost()
    # Costly work is kept by the digests of its inputs, outside the outputs that Snakemake may delete.
    is_cached: ClassVar[bool] = False
    makes_folder: ClassVar[bool] = True
    uses_gpu: ClassVar[bool] = False
    # Raise it when the same settings and inputs should now give another result.
    version: ClassVar[int] = 1

    @property
    def rule(self) -> str:
        return re.sub(r"\B(?=[A-Z])", "_", type(self).__name__).lower()

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """Those left at their defaults are left out, so that a new one changes no old key."""
        values = ((entry, getattr(self, entry.name)) for entry in fields(self)[len(fields(Job)) :])
        return {entry.name: value for entry, value in values if value != entry.default}

    @cached_property
    def key(self) -> str:
        settings = _plain(self.arguments, lambda one: one.key if isinstance(one, Job) else one.written, True)
        return digest_json([self.rule, self.version, settings])[:16]

    @cached_property
    def path(self) -> str:
        shard = self.arguments.get("shard")
        part = f".{shard.index + 1}-of-{shard.count}" if shard else ""
        return self.published or f"work/{self.rule}/{self.key}{part}"

    @property
    def output(self) -> str:
        """For Snakemake, which empties an output before its job runs, and so must not own users' folders."""
        return f"work/published/{self.published}.done" if self.published else self.path

    @cached_property
    def inputs_by_name(self) -> dict[str, list["Job | Source"]]:
        values = self.arguments | {"companions": self.companions}
        return {name: found for name, value in values.items() if (found := _inputs_in(value))}

    @cached_property
    def parents(self) -> list["Job"]:
        return [
            parent for named in self.inputs_by_name.values() for parent in named if isinstance(parent, Job)
        ]

    @property
    def source_files(self) -> list[Path]:
        inputs = (parent for named in self.inputs_by_name.values() for parent in named)
        return [file for parent in inputs if isinstance(parent, Source) for file in parent.files()]

    def ancestry(
        self, skipping: "Job | None" = None, found: dict[str, "Job"] | None = None
    ) -> dict[str, "Job"]:
        """This job and all that it needs, by path, but not by way of `skipping`."""
        found = {} if found is None else found
        found[self.path] = self
        for parent in self.parents:
            if parent.path not in found and parent is not skipping:
                parent.ancestry(skipping, found)
        return found

    def located_arguments(self, results: Path) -> dict[str, Any]:
        return _plain(self.arguments, lambda parent: {INPUT: str(locate(parent, results))})


def locate(parent: Job | Source | Inside, results: Path) -> Path:
    if isinstance(parent, Inside):
        return results / parent.job.path / parent.name
    return results / parent.path if isinstance(parent, Job) else parent.path


def _inputs_in(value: Any) -> list[Job | Source]:
    found: dict[Job | Source, None] = {}
    _plain(value, lambda parent: found.setdefault(parent.job if isinstance(parent, Inside) else parent))
    return list(found)


def _plain(value: Any, convert_input: Callable[[Any], Any], for_key: bool = False) -> Any:
    """JSON data. Settings left at their defaults are left out."""
    if isinstance(value, Job | Source | Inside):
        return convert_input(value)
    if isinstance(value, Unkeyed):
        return {UNKEYED: _plain(value.value, convert_input)}
    if is_dataclass(value):
        value = {
            entry.metadata.get("alias", entry.name): getattr(value, entry.name)
            for entry in fields(value)
            if getattr(value, entry.name) not in (entry.default, {})
        }
    if isinstance(value, dict):
        keys = [key for key in sorted(value) if not (for_key and isinstance(value[key], Unkeyed | Shard))]
        return {str(key): _plain(value[key], convert_input, for_key) for key in keys}
    if isinstance(value, list | tuple):
        # The shards of one job share a key, and count once.
        items = [item for item in value if not (for_key and getattr(item, "shard", Shard()).index)]
        return [_plain(item, convert_input, for_key) for item in items]
    return value
