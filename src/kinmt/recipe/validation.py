"""Turning plain data into a Recipe, or into one message that names the key and what would be right."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from kinmt.errors import KinmtError
from kinmt.recipe.schema import Recipe

_RECIPE = TypeAdapter(Recipe)
_UNKNOWN_KEY = ("unexpected_keyword_argument", "extra_forbidden")
_EXPECTED = {
    "dataclass_type": "keys and values",
    "dict_type": "keys and values",
    "tuple_type": "a list",
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
}


def validate(data: dict[str, Any]) -> Recipe:
    # By way of JSON, where strict mode takes a list for a tuple but still no "5" for a 5.
    try:
        return _RECIPE.validate_json(json.dumps(data), strict=True)
    except ValidationError as error:
        raise KinmtError(_explain(error.errors())) from None


def choices(wrong: str, right: Iterable[str]) -> str:
    """The end of a message about a name that does not exist."""
    names = list(right)
    if not names:
        return "There are none."
    guess = "".join(f"Did you mean `{name}`? " for name in get_close_matches(wrong, names, 1))
    return f"{guess}Choose from: {', '.join(names)}."


def look_up[T](section: Mapping[str, T], name: str, kind: str, key: str) -> T:
    if name not in section:
        raise KinmtError(f"{key}: there is no {kind} {name!r}. {choices(name, section)}")
    return section[name]


def _explain(errors: list[ErrorDetails]) -> str:
    # A misspelt key also makes its right spelling go missing; and of a union's tries, the deepest was meant.
    first = _follow(errors[0]["loc"])[0][:-1]
    related = [error for error in errors if _follow(error["loc"])[0][: len(first)] == first]
    error = max(related, key=lambda error: (error["type"] in _UNKNOWN_KEY, error["type"] == "value_error"))
    path, owner = _follow(error["loc"])
    if error["type"] in _UNKNOWN_KEY:
        keys = [entry.metadata.get("alias", entry.name) for entry in fields(owner)]
        problem = f"unknown key. {choices(path[-1], keys + ['variants'] * (owner is Recipe))}"
    elif error["type"] == "missing":
        problem = "this key is required."
    elif error["type"] == "value_error":
        problem = f"{error['ctx']['error']}."
    else:
        expected = _EXPECTED.get(error["type"])
        demand = f"expected {expected}" if expected else error["msg"].replace("Input should", "it should")
        problem = f"{demand}; found {json.dumps(error['input'], ensure_ascii=False)[:80]}."
    return f"{'.'.join(path)}: {problem}" if path else problem


def _follow(location: Sequence[str | int]) -> tuple[list[str], Any]:
    """An error's keys without pydantic's tags for union members, and the dataclass that holds the last."""
    path: list[str] = []
    annotation: Any = Recipe
    owner: Any = Recipe
    for part in location:
        if get_origin(annotation) in (Union, UnionType):
            members = [member for member in get_args(annotation) if member is not NoneType]
            annotation = members[-1]
            if len(members) > 1:
                continue
        if part != "[key]":
            path.append(str(part))
        if is_dataclass(annotation):
            owner = annotation
            types = {entry.metadata.get("alias", entry.name): entry.type for entry in fields(annotation)}
            annotation = types.get(part)
        elif arguments := get_args(annotation):
            annotation = arguments[1 if get_origin(annotation) is dict else 0]
    return path, owner
