"""What the settings dataclasses of all packages share.

They stay plain dataclasses, so that training needs no validation library. `recipe` validates into them
with pydantic, which reads the class's config and each field's metadata. In the reference, a class's
docstring gives the heading and the note below it.
"""

from dataclasses import MISSING, field, fields
from typing import Any, ClassVar


class Settings:
    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}


def setting(description: str, default: Any = MISSING, **rules: Any) -> Any:
    """`rules` are bounds (`gt`, `ge`, `lt`, `le`, `min_length`, `pattern`) or another key (`alias`)."""
    metadata = rules | {"description": description}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def narrow[T](settings: Any, base: type[T]) -> T:
    """Only the part of `settings` that its base class defines."""
    return base(**{entry.name: getattr(settings, entry.name) for entry in fields(base)})  # type: ignore[arg-type]
