"""The recipe's schema as JSON Schema and as Markdown. `keys.yaml` says what each key means."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from ruamel.yaml import YAML

from kinmt.recipe.schema import Recipe

_FILE = {"$ref": "#/$defs/File"}
_KINDS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}


def _meanings() -> dict[str, dict[str, str]]:
    """By class: its `heading` in the reference, and its keys in the order in which they are listed."""
    return YAML(typ="safe", pure=True).load(Path(__file__).with_name("keys.yaml"))


def _classes(schema: dict[str, Any]) -> dict[str, Any]:
    return {"Recipe": schema, **schema["$defs"]}


def json_schema() -> dict[str, Any]:
    schema = TypeAdapter(Recipe).json_schema()
    schema["properties"]["variants"] = {"type": "object", "additionalProperties": {"type": "object"}}
    meanings = _meanings()
    for name, definition in _classes(schema).items():
        definition.pop("description", None)
        for key, entry in definition["properties"].items():
            entry["description"] = meanings[name][key]
            if isinstance(entry.get("default"), dict):
                del entry["default"]
    _allow_shorthand(schema)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _allow_shorthand(node: Any) -> None:
    """A list of files can be one file, and a file can be its path or URL."""
    for child in list(node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()):
        _allow_shorthand(child)
    if isinstance(node, dict) and node.get("items") == _FILE:
        one = [{"type": "string"}, _FILE]
        node.clear()
        node["anyOf"] = [*one, {"type": "array", "items": {"anyOf": one}}]


def markdown() -> str:
    return "\n".join(_markdown_lines(_classes(json_schema()), _meanings()))


def _markdown_lines(classes: dict[str, Any], meanings: dict[str, dict[str, str]]) -> Iterator[str]:
    def kind(entry: dict[str, Any]) -> str:
        if "$ref" in entry:
            heading = meanings[entry["$ref"].rpartition("/")[2]]["heading"]
            return f"[{heading.lower()}](#{heading.lower().replace(' ', '-')})"
        if "anyOf" in entry:
            options = [option for option in entry["anyOf"] if option.get("type") != "null"]
            return f"one or more of {kind(_FILE)}" if _FILE in options else " or ".join(map(kind, options))
        if "enum" in entry:
            return ", ".join(f"`{value}`" for value in entry["enum"])
        if entry["type"] == "array":
            return f"list of {kind(entry.get('items') or entry['prefixItems'][0])}"
        if "additionalProperties" in entry:
            return f"{kind(entry['additionalProperties']).removesuffix(', by name')}, by name"
        return _KINDS.get(entry["type"], "settings")

    yield "# Recipe reference"
    yield ""
    yield "`kinmt schema --markdown` writes this page. [Recipes](recipes.md) shows the keys at work."
    listed: set[tuple[str, str]] = set()
    for name, keys in meanings.items():
        yield from ("", f"## {keys['heading']}", "")
        if "note" in keys:
            yield from (keys["note"], "")
        yield from ("| Key | Takes | Default | Meaning |", "|---|---|---|---|")
        for key, meaning in keys.items():
            # A key that several classes share is listed under the first.
            if (entry := classes[name]["properties"].get(key)) and (key, meaning) not in listed:
                listed.add((key, meaning))
                default = (
                    ""
                    if entry.get("default") in (None, [])
                    else f"`{json.dumps(entry['default']).strip(chr(34))}`"
                )
                required = key in classes[name].get("required", ())
                yield f"| `{key}` | {kind(entry)} | {'required' if required else default} | {meaning} |"
