"""The recipe's schema as JSON Schema and as Markdown."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter

from kinmt.recipe.schema import Recipe

_FILE = {"$ref": "#/$defs/File"}
_KINDS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}


def json_schema() -> dict[str, Any]:
    schema = TypeAdapter(Recipe).json_schema()
    schema["properties"]["variants"] = {
        "type": "object",
        "additionalProperties": {"type": "object"},
        "description": "Named changes to the recipe, by dotted path",
    }
    for definition in (schema, *schema["$defs"].values()):
        for entry in definition["properties"].values():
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
    schema = json_schema()
    return "\n".join(_markdown_lines({"Recipe": schema, **schema.pop("$defs")}))


def _markdown_lines(classes: dict[str, Any]) -> Iterator[str]:
    def kind(entry: dict[str, Any]) -> str:
        if "$ref" in entry:
            heading = classes[entry["$ref"].rpartition("/")[2]]["description"].partition("\n")[0].lower()
            return f"[{heading}](#{heading.replace(' ', '-')})"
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

    def with_parts(name: str) -> Iterator[str]:
        yield name
        for part in re.findall(r"#/\$defs/(\w+)", json.dumps(classes[name])):
            yield from with_parts(part)

    yield "# Recipe reference\n"
    yield "`kinmt schema --markdown` writes this page. [Recipes](recipes.md) shows the keys at work."
    listed: set[tuple[str, str]] = set()
    for definition in map(classes.__getitem__, dict.fromkeys(with_parts("Recipe"))):
        heading, _, note = definition["description"].partition("\n")
        yield f"\n## {heading}\n" + f"\n{' '.join(note.split())}\n" * bool(note)
        yield from ("| Key | Takes | Default | Meaning |", "|---|---|---|---|")
        for key, entry in definition["properties"].items():
            # A key that several classes share is listed under the first.
            if (key, entry["description"]) not in listed:
                listed.add((key, entry["description"]))
                default = "required" * (key in definition.get("required", ()))
                if entry.get("default") not in (None, []):
                    default = f"`{json.dumps(entry['default']).strip(chr(34))}`"
                yield f"| `{key}` | {kind(entry)} | {default} | {entry['description']} |"
