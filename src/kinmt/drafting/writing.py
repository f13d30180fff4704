"""A draft as a short recipe file with comments."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kinmt.drafting.draft import Draft

_PLAIN = re.compile(r"(?!(?:true|false|null)$)[a-z/][\w./-]*", re.IGNORECASE)


def write_draft(draft: Draft, path: Path) -> None:
    path.write_text("".join(_lines(draft)), encoding="utf-8")


def flow(value: Any) -> str:
    """One line of YAML, with quotation marks only where they may be needed."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(flow, value))}]"
    return (
        value if isinstance(value, str) and _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
    )


def _lines(draft: Draft) -> Iterator[str]:
    yield f"# Method: {draft.method}.\n"
    yield "# `kinmt plan` checks it, `kinmt run` runs it, and `kinmt schema --markdown` lists every key.\n\n"
    yield from (f"{key}: {flow(value)}\n" for key, value in draft.settings.items())
    for section, entries in draft.sections.items():
        yield f"\n{section}:\n" * bool(entries)
        for name, entry in entries.items():
            if comment := draft.comments.get((section, name)):
                yield f"  # {comment}\n"
            if section != "stages":
                yield f"  {name}: {flow(entry)}\n"
                continue
            yield f"  {name}:\n"
            for key, value in entry.items():
                tasks = [f"      - {flow(task)}\n" for task in value] if key == "train" else []
                yield "".join([f"    {key}:\n", *tasks]) if tasks else f"    {key}: {flow(value)}\n"
