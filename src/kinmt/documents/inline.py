"""Text with inline markup, as a line that a translator takes: each piece of markup is one short tag."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from kinmt.corpus.words import LETTERS

Translate = Callable[[list[str]], list[str]]


@dataclass(frozen=True, eq=False)
class Markup:
    """A `closing` belongs to the nearest `opening` before it. `content` is the format's own."""

    kind: Literal["opening", "closing", "whole"]
    content: Any


Part = str | Markup


def translate_parts(segments: Sequence[Sequence[Part]], translate: Translate) -> list[list[Part]]:
    """Each keeps all its markup, nested as before, and the spacing at its ends."""
    lines = list(map(_Line, segments))
    texts = list(dict.fromkeys(line.text for line in lines if line.has_words))
    translations = dict(zip(texts, translate(texts) if texts else [], strict=True))
    return [line.with_text(translations.get(line.text, line.text)) for line in lines]


def translate_texts(texts: Sequence[str], translate: Translate) -> list[str]:
    return ["".join(map(str, parts)) for parts in translate_parts([[text] for text in texts], translate)]


class _Line:
    def __init__(self, parts: Sequence[Part]) -> None:
        words = "".join([part for part in parts if isinstance(part, str)])
        self.has_words, name = bool(LETTERS.search(words)), "k"
        while re.search(rf"</?{name}\d", words):
            name += "k"
        self._tag = re.compile(rf"(</?{name}\d+/?>)")
        self._markup: dict[str, Markup] = {}
        written: list[str] = []
        unclosed: list[int] = []
        for part in parts:
            if isinstance(part, str):
                written.append(part)
                continue
            number = unclosed.pop() if part.kind == "closing" else len(self._markup)
            unclosed += [number] * (part.kind == "opening")
            written.append(f"<{'/' * (part.kind == 'closing')}{name}{number}{'/' * (part.kind == 'whole')}>")
            self._markup[written[-1]] = part
        whole = "".join(written)
        self.text = whole.strip()
        self._before, _, self._after = whole.partition(self.text) if self.text else (whole, "", "")

    def with_text(self, translation: str) -> list[Part]:
        pieces = self._tag.split(self._before + translation.strip() + self._after)
        if _nesting(pieces[1::2]) != _nesting(list(self._markup)):
            pieces = ["".join(pieces[::2]), *(piece for tag in self._markup for piece in (tag, ""))]
        return [self._markup[piece] if index % 2 else piece for index, piece in enumerate(pieces) if piece]


def _nesting(tags: list[str]) -> list[tuple[str, str]]:
    """Each tag with the one that is open around it."""
    nesting, unclosed = [], [""]
    for tag in tags:
        nesting.append((tag, unclosed[-1]))
        if tag[1] == "/":
            unclosed = unclosed[:-1] or [""]
        elif tag[-2] != "/":
            unclosed.append(tag)
    return sorted(nesting)


def paired(tags: Sequence[tuple[str, str, Any] | str]) -> list[Part]:
    """From text and (kind, name, content). A tag without a partner stands whole."""
    parts: list[Part] = []
    unclosed: list[tuple[str, int, Any]] = []
    for tag in tags:
        if isinstance(tag, str):
            parts.append(tag)
            continue
        kind, name, content = tag
        if kind == "closing" and unclosed and unclosed[-1][0] == name:
            _, place, opening = unclosed.pop()
            parts[place] = Markup("opening", opening)
            parts.append(Markup("closing", content))
        else:
            unclosed += [(name, len(parts), content)] * (kind == "opening")
            parts.append(Markup("whole", content))
    return parts


def joined(parts: Sequence[Part], escape: Callable[[str], str] = str) -> str:
    """For formats whose markup is text."""
    return "".join([escape(part) if isinstance(part, str) else part.content for part in parts])
