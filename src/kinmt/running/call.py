"""Calling a rule's function so that its output appears whole, and costly work is never done twice."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kinmt.errors import KinmtError
from kinmt.files import atomic, digest, digest_json, file_state, link, read_json, remove, visible_files
from kinmt.running.job_files import JobFiles, Stamp, fingerprint
from kinmt.running.locks import exclusively
from kinmt.running.publishing import publish
from kinmt.running.resources import Resources

log = logging.getLogger(__name__)

# In a call's arguments, these mark the path of an input, and a value that no key or digest covers.
INPUT, UNKEYED = "$input", "$unkeyed"
STATES_FOLDER = "work/state"
USER_PREFIX = "used-by-"
# Takes where to write, and the folder for its state if it is cached.
Maker = Callable[[Path, Path | None], None]


@dataclass(frozen=True)
class Call:
    """All that a job is told. Users' text reaches it in this file, never through a shell."""

    label: str
    rule: str
    version: int
    is_cached: bool
    makes_folder: bool
    uses_gpu: bool
    key: str
    arguments: dict[str, Any]
    # Which recipe it is for, among those that share the results folder.
    recipe: str
    results: str
    # These three are under the results. Only a published job's output for Snakemake is not its `path`.
    path: str
    output: str
    parents: list[str]
    sources: list[str]
    resources: Resources

    @classmethod
    def load(cls, file: Path) -> "Call":
        stored = read_json(file)
        return cls(**stored | {"resources": Resources(*stored["resources"])})

    @property
    def files(self) -> JobFiles:
        return JobFiles(Path(self.results), self.path)

    def plain_arguments(self) -> dict[str, Any]:
        return _with_inputs(self.arguments, str, False)

    def state(self) -> Path:
        contents = _with_inputs(self.arguments, lambda path: digest(Path(path)), True)
        return Path(self.results, STATES_FOLDER, self.rule, digest_json([self.version, contents])[:32])


def run(call: Call, make: Maker) -> None:
    results, sources = Path(call.results), list(map(Path, call.sources))
    states = list(map(file_state, sources))
    parents = [JobFiles(results, parent).fingerprint() for parent in call.parents]
    made_from = fingerprint(call.key, parents, list(map(digest, sources)))
    with atomic(results / call.output) as partial:
        if call.makes_folder:
            partial.mkdir()
        if call.is_cached:
            for file in visible_files(_made_once(call, make)):
                link(partial / file.name, file)
        else:
            make(partial, None)
        _require_unchanged(sources, states)
        # Before the output takes its name, so that none is ever without its stamp.
        if call.output == call.path:
            call.files.set_stamp(Stamp(made_from, {}))
        else:
            publish(call.files, partial, made_from)
            remove(partial)
            partial.touch()


def _require_unchanged(sources: list[Path], states: list[list[int]]) -> None:
    for file, state in zip(sources, states, strict=True):
        if file_state(file) != state:
            raise KinmtError(f"{file} changed while it was read. Give the same command again.")


def _made_once(call: Call, make: Maker) -> Path:
    folder = call.state()
    result, state = folder / "result", folder / "unfinished"
    # Two variants can differ in their keys and still do the same work.
    with exclusively(folder / "lock"):
        mark_as_used(folder, call.recipe)
        if result.exists():
            log.info("done before, from inputs with the same content")
        else:
            state.mkdir(exist_ok=True)
            with atomic(result, durable=True) as partial:
                partial.mkdir()
                make(partial, state)
        remove(state)
    return result


def mark_as_used(state: Path, recipe: str) -> None:
    """So that cleaning for another recipe leaves it."""
    (state / f"{USER_PREFIX}{recipe}").touch()


def states_behind(output: Path) -> set[Path]:
    """The state folder that a cached job's output links into, unless a copy has replaced the links."""
    return {file.resolve().parents[1] for file in visible_files(output) if file.is_symlink()}


def _with_inputs(value: Any, convert: Callable[[str], str], only_keyed: bool) -> Any:
    if isinstance(value, list):
        return [_with_inputs(item, convert, only_keyed) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {INPUT}:
        return convert(value[INPUT])
    if value.keys() == {UNKEYED}:
        return _with_inputs(value[UNKEYED], convert, only_keyed)
    return {
        key: _with_inputs(item, convert, only_keyed)
        for key, item in value.items()
        if not (only_keyed and isinstance(item, dict) and UNKEYED in item)
    }
