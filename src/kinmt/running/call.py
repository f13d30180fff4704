"""Calling a rule's function so that its output appears whole, and costly work is never done twice."""

import inspect
import logging
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import validate_call

from kinmt.files import atomic, digest, digest_json, link, remove, visible_files
from kinmt.recipe.jobs import IMPLIED, INPUT
from kinmt.recipe.rules import RULES
from kinmt.running.locks import exclusively

log = logging.getLogger(__name__)

STATES_FOLDER = "work/state"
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


def run(description: dict[str, Any], call: Caller = call_here) -> None:
    name, output = description["rule"], Path(description["output"])
    rule, arguments = RULES[name], _with_inputs(description["arguments"], str)

    def make(path: Path, state: Path | None) -> None:
        with atomic(path, durable=rule.costly) as partial:
            if rule.makes_folder:
                partial.mkdir()
            call(name, partial, arguments, state)

    if not rule.costly:
        make(output, None)
        return
    contents = _with_inputs(description["arguments"], lambda path: digest(Path(path)), for_digest=True)
    folder = Path(description["results"], STATES_FOLDER, name, digest_json([rule.version, contents])[:32])
    result, state = folder / "result", folder / "unfinished"
    # Two variants can differ in their keys and still do the same work.
    with exclusively(folder / "lock"):
        if result.exists():
            log.info("done before, from inputs with the same content")
        else:
            state.mkdir(exist_ok=True)
            make(result, state)
        remove(state)
    with atomic(output) as partial:
        partial.mkdir()
        for file in visible_files(result):
            link(partial / file.name, file)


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
