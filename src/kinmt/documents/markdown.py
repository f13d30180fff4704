"""CommonMark, with GitHub's tables and strikethrough. A translated paragraph is written on one line."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType

from kinmt.documents.html import translate_html
from kinmt.documents.inline import Markup, Part, Translate, joined, paired, translate_parts

_FRONT_MATTER = re.compile(r"(---|\+\+\+)\n\S.*?\n\1\n", re.DOTALL)
# Footnotes, task boxes and alerts, which are text to CommonMark.
_EXTENSION = re.compile(r"(\[\^[^\]\s]+\]:?|^\[[ xX]\]|^\[![A-Z]+\])")
_SYNTAX = re.compile(r"[\\`*\[\]<~|]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(?=[#>]|[-+=](?:[ \n=-]|$))|^\d+(?=[.)](?: |$))", re.MULTILINE)
_HTML_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)")
_AS_HTML = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "s"}
_Rule = Callable[[StateInline, bool], bool]


class _Stretch(NamedTuple):
    """Of the document. `margin` is what stands before each line after its first."""

    start: int
    end: int
    margin: str


def _recording(rule: _Rule) -> _Rule:
    """The parser keeps no places within a paragraph, so each token is told how it was written."""

    def recorded(state: StateInline, silent: bool) -> bool:
        start = state.pos
        if not (is_found := rule(state, silent)) or silent or state.pending:
            return is_found
        token = state.tokens[-1]
        if token.type == "link_close" and token.markup != "autolink":
            bracket = state.md.helpers.parseLinkLabel(state, start)
            ending = state.src[bracket : state.pos]
            # A bare [label] is its own address, which must outlast its translation.
            token.meta["raw"] = f"]{state.src[start : bracket + 1]}" if ending in ("]", "][]") else ending
        else:
            token.meta["raw"] = state.src[start : state.pos]
        token.meta["raw"] = token.meta["raw"].replace("\n", " ")
        return True

    return recorded


def _parser() -> MarkdownIt:
    parser = MarkdownIt().enable(["table", "strikethrough"]).disable("text_join")
    rules = dict(zip(parser.inline.ruler.get_active_rules(), parser.inline.ruler.getRules(""), strict=True))
    for name in ("link", "image", "backticks", "autolink"):
        parser.inline.ruler.at(name, _recording(rules[name]))
    return parser


def translate_markdown(text: str, translate: Translate) -> str:
    start = found.end() if (found := _FRONT_MATTER.match(text)) else 0
    head, text, parser = text[:start], text[start:], _parser()
    references: EnvType = {}
    blocks = list(_located(parser.parse(text, references), text))
    inline = [token for token, _ in blocks if token.type == "inline"]
    segments = [paired(list(_parts(token.children or []))) for token in inline]
    translations = dict(zip(map(id, inline), translate_parts(segments, translate), strict=True))
    written, done = [head], 0
    for token, stretch in blocks:
        if token.type == "inline":
            new = _written(
                translations[id(token)], token, lambda line: parser.parseInline(line, references)[0]
            )
        else:
            new = translate_html(token.content.removesuffix("\n"), translate)
        if token.meta.get("is_cell"):
            new = re.sub(r"(?<!\\)\|", r"\\|", new)
        written += [text[done : stretch.start], new.replace("\n", f"\n{stretch.margin}")]
        done = stretch.end
    return "".join(written) + text[done:]


def _located(tokens: list[Token], text: str) -> Iterator[tuple[Token, _Stretch]]:
    """Each line of a block's content is the end of a line of the document, or a cell in one."""
    starts = [0, *(found.end() for found in re.finditer("\n", text)), len(text) + 1]
    done = 0
    for before, token in zip([*tokens[:1], *tokens], tokens, strict=False):
        if token.type not in ("inline", "html_block") or not token.map or not token.content.strip():
            continue
        is_cell = token.meta["is_cell"] = before.type in ("td_open", "th_open")
        lines = token.content.removesuffix("\n").replace("|", "\\|" if is_cell else "|").split("\n")
        first, last = token.map[0], token.map[0] + len(lines) - 1
        if is_cell:
            start = text.find(lines[0], max(done, starts[first]), starts[first + 1])
        else:
            start = text.rfind(lines[0], starts[first], starts[first + 1])
        final = text.rfind(lines[-1].lstrip(), starts[last], starts[last + 1]) if lines[1:] else start
        if min(start, final) >= 0:
            done = final + len(lines[-1].lstrip() if lines[1:] else lines[0])
            yield token, _Stretch(start, done, re.sub(r"[^>\s]", " ", text[starts[first] : start]))


def _parts(tokens: list[Token]) -> Iterator[tuple[str, str, str] | str]:
    remaining = iter(tokens)
    for token in remaining:
        kind = {1: "opening", -1: "closing", 0: "whole"}[token.nesting]
        if token.type == "text":
            for index, piece in enumerate(_EXTENSION.split(token.content)):
                yield ("whole", "", piece) if index % 2 else piece
        elif token.type in ("text_special", "softbreak"):
            yield token.content.replace("\n", " ") or " "
        elif token.markup == "autolink":
            yield "whole", "", [next(remaining), next(remaining)][1].meta["raw"]
        elif token.type == "html_inline" and (tag := _HTML_TAG.match(token.content)):
            yield "closing" if tag[1] else "opening", tag[2], token.content.replace("\n", " ")
        elif token.type == "image" and token.content and token.meta["raw"].endswith(")"):
            yield "opening", "image", "!["
            yield from _parts(token.children or [])
            yield "closing", "image", token.meta["raw"][2 + len(token.content) :]
        else:
            raw = {"link_open": "[", "hardbreak": "\\\n", "html_inline": token.content}.get(token.type)
            yield kind, token.tag, raw or token.meta.get("raw", token.markup)


def _written(parts: list[Part], source: Token, parse: Callable[[str], Token]) -> str:
    """In the plainest way that reads back with the source's structure and the translation's text."""

    def escape(text: str) -> str:
        return _SYNTAX.sub(r"\\\g<0>", text)

    def as_html(part: Part) -> Part:
        if isinstance(part, str) or part.kind == "whole" or part.content not in _AS_HTML:
            return part
        return Markup("whole", f"<{'/' * (part.kind == 'closing')}{_AS_HTML[part.content]}>")

    def structure(token: Token) -> list[str]:
        return sorted(one.type for one in token.children or [] if not one.type.startswith(("text", "soft")))

    def words(parts: list[Part]) -> str:
        return "".join([piece for part in parts if isinstance(part, str) for piece in part.split()])

    for plainest in (joined(parts), joined(parts, escape)):
        line = _BLOCK_START.sub(r"\g<0>\\", plainest.strip())
        read = parse(line)
        if structure(read) == structure(source) and words(paired(list(_parts(read.children or [])))) == words(
            parts
        ):
            return line
    # Emphasis that now leans on punctuation is none to Markdown.
    return _BLOCK_START.sub(r"\g<0>\\", joined(list(map(as_html, parts)), escape).strip())
