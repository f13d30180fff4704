"""Reading a recipe file into one Recipe for each variant."""

import json
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from copy import deepcopy
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from kinmt.corpus.lines import read_lines
from kinmt.errors import KinmtError, naming
from kinmt.recipe.schema import MAIN_VARIANT, Recipe, check_name
from kinmt.recipe.update import add_update
from kinmt.recipe.validation import choices, validate

COMMAND_LINE_KEYS = ("results", "data", "mirror", "budget")
_MAX_RECIPE_CHARACTERS = 2_000_000


def load_recipes(
    path: Path, overrides: Mapping[str, Any] | None = None, inline: Mapping[str, Any] | None = None
) -> dict[str, Recipe]:
    """The recipe itself under the name `main`, then its variants. `overrides` come from `--config`."""
    data = json.loads(json.dumps(inline, default=str)) if inline else read_yaml(path)
    for key, value in (overrides or {}).items():
        if key not in COMMAND_LINE_KEYS:
            raise KinmtError(f"--config {key}: unknown key. {choices(key, COMMAND_LINE_KEYS)}")
        # Snakemake turns a folder named 2024 into a number.
        data[key] = value if key == "budget" or value is None else str(value)

    variants = data.pop("variants", None) or {}
    with blaming(path, MAIN_VARIANT):
        recipes = {MAIN_VARIANT: _build(data)}
        if not isinstance(variants, dict):
            raise KinmtError("variants: expected a name for each, as in `small: {model.width: 128}`.")
    for name, changes in variants.items():
        with blaming(path, name):
            recipes[name] = _build(_vary(data, name, changes))
    return recipes


def blaming(path: Path, variant: str) -> AbstractContextManager[None]:
    return naming(path if variant == MAIN_VARIANT else f"{path}, variant {variant}")


def read_yaml(path: Path) -> dict[str, Any]:
    """As YAML 1.2, where `no` is a language and `1e-4` a number. Aliases become separate copies."""
    try:
        data = YAML(typ="safe", pure=True).load(
            _within_limit((f"{line}\n" for line in read_lines(path)), path)
        )
    except RecursionError:
        raise KinmtError(f"{path} is nested too deeply to be a recipe.") from None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise KinmtError(f"{place}: not valid YAML: {getattr(error, 'problem', error)}.") from None
    if not isinstance(data, dict):
        raise KinmtError(f"{path}: a recipe needs the keys `corpora` and `stages`.")
    try:
        return json.loads(_within_limit(json.JSONEncoder(default=str).iterencode(data), path))
    except (TypeError, RecursionError, ValueError) as error:
        if isinstance(error, KinmtError):
            raise
        raise KinmtError(f"{path}: a key is not plain text, or an alias holds itself ({error}).") from None


def _within_limit(chunks: Iterable[str], path: Path) -> str:
    text = ""
    for chunk in chunks:
        text += chunk
        if len(text) > _MAX_RECIPE_CHARACTERS:
            raise KinmtError(
                f"{path}: over {_MAX_RECIPE_CHARACTERS:,} characters with its aliases written out."
            )
    return text


def _vary(data: dict[str, Any], name: str, changes: Any) -> dict[str, Any]:
    try:
        check_name(name, "variant", (MAIN_VARIANT,))
    except ValueError as error:
        raise KinmtError(f"{error}.") from None
    if not isinstance(changes, dict):
        raise KinmtError("expected dotted paths and their values, as in `{model.width: 128}`.")
    varied = deepcopy(data)
    for dotted, value in changes.items():
        *parents, last = keys = dotted.split(".")
        if keys[0] in ("results", "variants"):
            raise KinmtError(f"{dotted}: all variants share `{keys[0]}`.")
        holder: Any = varied
        for key in parents:
            place = _place(holder, key, dotted)
            holder = holder.setdefault(place, {}) if isinstance(holder, dict) else holder[place]
        place = _place(holder, last, dotted)
        if value is not None:
            holder[place] = deepcopy(value)
        elif isinstance(holder, list) or place in holder:
            del holder[place]
        else:
            raise KinmtError(f"{dotted}: there is no such key to remove. {choices(last, holder)}")
    return varied


def _place(holder: Any, key: str, dotted: str) -> Any:
    if isinstance(holder, dict):
        return key
    if not isinstance(holder, list):
        raise KinmtError(f"{dotted}: `{key}` is inside a single value. Set that value whole.")
    if not (key.isdecimal() and int(key) < len(holder)):
        raise KinmtError(f"{dotted}: `{key}` is in a list, so give a position from 0 to {len(holder) - 1}.")
    return int(key)


def _build(written: dict[str, Any]) -> Recipe:
    data = json.loads(json.dumps(written))  # A copy in which no two keys share a value.
    added = [update.get("corpora") for update in _mappings({"update": data.get("update")})]
    for section in (*map(data.get, ("corpora", "dev", "test")), *added):
        for entry in _mappings(section):
            if entry.get("file") is not None:
                entry["file"] = _spell_out(entry["file"])
            for sides in [
                *_mappings({key: entry.get(key) for key in ("files", "references")}),
                *_mappings(entry.get("systems")),
            ]:
                sides |= {language: _spell_out(side) for language, side in sides.items()}
    # Once before the shared settings are merged, so that a fault in them is reported where it is written.
    add_update(data, validate(data))
    for corpus in data["corpora"].values():
        corpus["clean"] = data.get("clean", {}) | corpus.get("clean", {})
    for stage in data["stages"].values():
        if stage.get("train"):
            for key, shared in data.get("training", {}).items():
                own = stage.get(key, shared)
                stage[key] = shared | own if key in ("optimizer", "validate") else own
    return validate(data)


def _mappings(section: Any) -> list[dict[str, Any]]:
    return (
        [entry for entry in section.values() if isinstance(entry, dict)] if isinstance(section, dict) else []
    )


def _spell_out(side: Any) -> list[Any]:
    """A path, a URL, a mapping or a list of those, as a list of mappings."""
    return [
        {"url" if "://" in file else "path": file} if isinstance(file, str) else file
        for file in (side if isinstance(side, list) else [side])
    ]
