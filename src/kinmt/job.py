"""Runs one job of a plan: `python -m kinmt.job DESCRIPTION THREADS LOG`. Every rule's command is this."""

import gc
import inspect
import logging
import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import validate_call

from kinmt.errors import KinmtError
from kinmt.files import atomic, digest, digest_json, link, read_json, remove, visible_files, write_json
from kinmt.recipe.jobs import ERROR_SUFFIX, INPUT, TIMES_SUFFIX
from kinmt.recipe.rules import RULES, Rule

log = logging.getLogger("kinmt")


def run(description: dict[str, Any]) -> float | None:
    """Return when the rule's own work began, or None if it was done before."""
    name, output = description["rule"], Path(description["output"])
    rule = RULES[name]
    arguments = _with_inputs(description["arguments"], str)
    if not rule.costly:
        return _call(rule, output, arguments)

    from filelock import FileLock

    contents = _with_inputs(description["arguments"], lambda path: digest(Path(path)))
    folder = Path(description["states"]) / name / digest_json([rule.version, contents])[:32]
    result, state = folder / "result", folder / "unfinished"
    # Two variants can differ in their keys and still do the same work.
    with FileLock(folder / "lock"):
        started = None
        if result.exists():
            log.info("done before, from inputs with the same content")
        else:
            started = _call(rule, result, arguments, state)
        remove(state)
    with atomic(output) as partial:
        partial.mkdir()
        for file in visible_files(result):
            link(partial / file.name, file)
    return started


def _call(rule: Rule, output: Path, arguments: dict[str, Any], state: Path | None = None) -> float:
    module, name = rule.function.split(":")
    function = getattr(import_module(f"kinmt.{module}"), name)
    if "state" in inspect.signature(function).parameters:
        arguments = arguments | {"state": state}
    checked = validate_call(function)
    started = time.time()
    with atomic(output) as partial:
        if rule.makes_folder:
            partial.mkdir()
        checked(partial, **arguments)
    return started


def _with_inputs(value: Any, convert: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        if INPUT in value:
            return convert(value[INPUT])
        return {key: _with_inputs(item, convert) for key, item in value.items()}
    return [_with_inputs(item, convert) for item in value] if isinstance(value, list) else value


def main(description_file: str, threads: str, log_file: str) -> int:
    # Libraries read these as they load, which is why a job's module is imported late.
    for library in ("OMP", "MKL", "OPENBLAS", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = threads
    # Batches come in many shapes, and a kernel kept for each would more than double a job's memory.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")

    description = read_json(Path(description_file))
    label = description["label"]
    handlers: list[logging.Handler] = [
        logging.StreamHandler(),
        logging.FileHandler(log_file, encoding="utf-8"),
    ]
    logging.basicConfig(handlers=handlers, format=f"[{label.replace('%', '%%')}] %(message)s")
    log.setLevel(logging.INFO)
    try:
        if started := run(description):
            write_json(Path(description_file).with_suffix(TIMES_SUFFIX), [started, time.time()])
    except (KinmtError, OSError) as error:
        log.error("error: %s", error)
        Path(description_file).with_suffix(ERROR_SUFFIX).write_text(f"{label}: {error}", encoding="utf-8")
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception:
        log.exception("this is a fault in kinmt")
        return 1
    return 0


if __name__ == "__main__":
    # Looking for cycles among torch's objects as they load, and freeing them at exit, take half a second.
    gc.set_threshold(200_000)
    status = main(*sys.argv[1:])
    logging.shutdown()
    os._exit(status)
