"""Calling a rule's function so that its output appears whole, and costly work is never done twice."""

import inspect
import logging
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import validate_call

from kinmt.errors import KinmtError
from kinmt.files import atomic, digest, digest_json, file_state, link, remove, visible_files
from kinmt.recipe.jobs import IMPLIED, INPUT
from kinmt.recipe.rules import RULES
from kinmt.running.locks import exclusively
from kinmt.running.notes import Notes

log = logging.getLogger(__name__)

STATES_FOLDER = "work/state"
USER_PREFIX = "used-by-"
# Takes the rule's name, where to write, the arguments, and the folder for its state if it is costly.
Caller = Callable[[str, Path, dict[str, Any], Path | None], None]


def function_of(rule: str) -> Callable[..., None]:
    module, name = RULES[rule].function.split(":")
    return getattr(import_module(f"kinmt.{module}"), name)


def call_here(rule: str, out: Path, arguments: dict[str, Any], state: Path | None) -> None:
    function = function_of(rule)
    if "state" in inspect.signature(function).parameters:
        arguments = arguments | {"state": state}
    validate_call(function)(out, **arguments)


def run(notes: Notes, call: Caller = call_here) -> None:
    description = notes.read()
    name, output = description["rule"], Path(description["output"])
    rule, arguments = RULES[name], _with_inputs(description["arguments"], str)

    def make(path: Path, state: Path | None) -> None:
        if rule.makes_folder:
            path.mkdir()
        call(name, path, arguments, state)

    with atomic(output) as partial:
        if rule.costly:
            contents = _with_inputs(
                description["arguments"], lambda path: digest(Path(path)), for_digest=True
            )
            key = digest_json([rule.version, contents])[:32]
            result = _made_once(
                Path(description["results"], STATES_FOLDER, name, key), description["recipe"], make
            )
            partial.mkdir()
            for file in visible_files(result):
                link(partial / file.name, file)
        else:
            make(partial, None)
        _stamp(notes, description, partial)


def _made_once(folder: Path, recipe: str, make: Callable[[Path, Path], None]) -> Path:
    result, state = folder / "result", folder / "unfinished"
    # Two variants can differ in their keys and still do the same work.
    with exclusively(folder / "lock"):
        mark_as_used(folder, recipe)
        if result.exists():
            log.info("done before, from inputs with the same content")
        else:
            state.mkdir(exist_ok=True)
            with atomic(result, durable=True) as partial:
                make(partial, state)
        remove(state)
    return result


def mark_as_used(state: Path, recipe: str) -> None:
    """So that cleaning for another recipe leaves it."""
    (state / f"{USER_PREFIX}{recipe}").touch()


def states_behind(output: Path) -> set[Path]:
    """The state folder that a costly job's output links into, unless a copy has replaced the links."""
    return {file.resolve().parents[1] for file in visible_files(output) if file.is_symlink()}


def _stamp(notes: Notes, description: dict[str, Any], made: Path) -> None:
    """Before the output takes its name, so that none is ever without its stamp."""
    changed = [name for name, state in description["files"].items() if file_state(Path(name)) != state]
    if changed and not description["is_published"]:
        raise KinmtError(f"{changed[0]} has changed since the run began. Give the same command again.")
    files = {file.name: file for file in visible_files(made)} if made.is_dir() else {"": made}
    digests = {name: digest(file) for name, file in files.items() if description["is_published"]}
    notes.set_stamp("" if changed else description["fingerprint"], digests)


def _with_inputs(value: Any, convert: Callable[[str], str], for_digest: bool = False) -> Any:
    if isinstance(value, dict):
        if value.keys() == {INPUT}:
            return convert(value[INPUT])
        if value.keys() == {IMPLIED}:
            return convert(value[IMPLIED][INPUT])
        return {
            key: _with_inputs(item, convert, for_digest)
            for key, item in value.items()
            if not (for_digest and isinstance(item, dict) and IMPLIED in item)
        }
    return [_with_inputs(item, convert, for_digest) for item in value] if isinstance(value, list) else value
