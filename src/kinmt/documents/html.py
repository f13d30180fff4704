"""HTML. All that is not prose stays as it is written, character for character."""

import html
import re
from dataclasses import dataclass, field
from functools import partial
from html.parser import HTMLParser
from itertools import accumulate, groupby

from kinmt.documents.inline import Translate, joined, paired, translate_parts, translate_texts

_CODE = {"code", "kbd", "samp", "tt", "var", "math", "svg"}
_VERBATIM = _CODE | {"script", "style", "pre", "textarea", "xmp", "iframe", "noembed", "noframes"}
_INLINE = _CODE | {
    *(
        "a",
        "abbr",
        "acronym",
        "b",
        "bdi",
        "bdo",
        "big",
        "cite",
        "data",
        "del",
        "dfn",
        "em",
        "font",
        "i",
        "img",
    ),
    *("ins", "mark", "q", "s", "small", "span", "strike", "strong", "sub", "sup", "time", "u", "wbr"),
}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_PROSE_ATTRIBUTES = {"alt", "title", "placeholder", "aria-label", "aria-description", "label"}
_ATTRIBUTE = re.compile(r"""([^\s/>="']++)(\s*+=\s*+)("[^"]*+"|'[^']*+'|[^\s>]++)""")
_SPACING = re.compile(r"[ \t\n\r\f]+")


@dataclass
class _Token:
    """`kind` is text, opening, closing or whole."""

    start: int
    kind: str
    name: str = ""
    attributes: dict[str, str | None] = field(default_factory=dict)
    raw: str = ""


class _Tokenizer(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self._line_starts = [0, *accumulate(len(line) + 1 for line in page.split("\n"))]
        self.tokens = [_Token(0, "whole")]
        self.feed(page)
        self.close()
        for token, end in zip(self.tokens, [*(token.start for token in self.tokens[1:]), None], strict=True):
            token.raw = page[token.start : end]

    def _add(self, kind: str, name: str = "", attributes: dict[str, str | None] | None = None) -> None:
        line, column = self.getpos()
        if not kind == self.tokens[-1].kind == "text":
            self.tokens.append(_Token(self._line_starts[line - 1] + column, kind, name, attributes or {}))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("whole" if tag in _VOID else "opening", tag, dict(attrs))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("whole", tag, dict(attrs))

    def handle_endtag(self, tag: str) -> None:
        self._add("closing", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("whole", "wbr")  # Like it, a comment can stand inside a sentence.

    def handle_decl(self, decl: str) -> None:
        self._add("whole")

    handle_pi = unknown_decl = handle_decl  # type: ignore[assignment]


def translate_html(page: str, translate: Translate) -> str:
    tokens = _with_verbatim_whole(_Tokenizer(page).tokens)
    _translate_attributes(tokens, translate)
    runs = [
        list(run) for _, run in groupby(tokens, lambda token: token.kind == "text" or token.name in _INLINE)
    ]
    prose = {id(run): run for run in runs if any(one.kind == "text" and one.raw.strip() for one in run)}
    segments = [
        paired([_text(one.raw) if one.kind == "text" else (one.kind, one.name, one.raw) for one in run])
        for run in prose.values()
    ]
    translations = dict(zip(prose, translate_parts(segments, translate), strict=True))

    def written(run: list[_Token]) -> str:
        raw = "".join([token.raw for token in run])
        if id(run) not in translations:
            return raw
        before, _, after = raw.partition(raw.strip(" \t\n"))
        return before + joined(translations[id(run)], partial(html.escape, quote=False)).strip(" ") + after

    return "".join(map(written, runs))


def _text(raw: str) -> str:
    return _SPACING.sub(" ", html.unescape(raw))


def _stays(token: _Token) -> bool:
    classes = (token.attributes.get("class") or "").split()
    return token.name in _VERBATIM or token.attributes.get("translate") == "no" or "notranslate" in classes


def _with_verbatim_whole(tokens: list[_Token]) -> list[_Token]:
    """Code, and what asks not to be translated, become one token each."""
    groups: list[list[_Token]] = []
    depth = 0
    for token in tokens:
        if depth:
            depth += (token.name == groups[-1][0].name) * {"opening": 1, "closing": -1}.get(token.kind, 0)
            groups[-1].append(token)
        else:
            depth = int(token.kind == "opening" and _stays(token))
            groups.append([token])
    return [
        _Token(group[0].start, "whole", group[0].name, raw="".join([token.raw for token in group]))
        if _stays(group[0]) and group[0].kind != "closing"
        else group[0]
        for group in groups
    ]


def _prose_attributes(token: _Token) -> set[str]:
    own = token.attributes
    is_summary = (own.get("name") or own.get("property")) in ("description", "og:description", "og:title")
    is_button = own.get("type") in ("submit", "button", "reset")
    names = _PROSE_ATTRIBUTES | ({"content"} if is_summary else {"value"} if is_button else set())
    return {name for name in names if own.get(name)}


def _translate_attributes(tokens: list[_Token], translate: Translate) -> None:
    wanted = [(token, names) for token in tokens if token.attributes and (names := _prose_attributes(token))]
    texts = [str(token.attributes[name]) for token, names in wanted for name in sorted(names)]
    translations = iter(translate_texts([_SPACING.sub(" ", text) for text in texts], translate))
    for token, names in wanted:
        values = {name: html.escape(next(translations)) for name in sorted(names)}

        def replaced(found: re.Match[str], values: dict[str, str] = values) -> str:
            value = values.get(found[1].lower())
            return found[0] if value is None else f'{found[1]}{found[2]}"{value}"'

        token.raw = _ATTRIBUTE.sub(replaced, token.raw)
