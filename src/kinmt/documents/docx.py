"""Word documents: the body, headers, footers, notes, comments and text boxes."""

import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from io import BytesIO
from itertools import groupby
from typing import NamedTuple

from kinmt.corpus.elements import Element, name_of, parse_xml, serialized, shell_of
from kinmt.documents.inline import Markup, Part, Translate, translate_parts
from kinmt.errors import KinmtError

MAX_UNPACKED_BYTES, MAX_XML_BYTES = 500_000_000, 100_000_000
_WITH_TEXT = re.compile(r"word/(?:document|header|footer|footnotes|endnotes|comments)\d*\.xml")
_AROUND_RUNS = ("hyperlink", "ins", "moveTo", "dir", "bdo")
# What Word notes while someone types. It would only part words.
_EDITING_TRACES = ("proofErr", "lastRenderedPageBreak")
_PROOFING = ("lang", "noProof")
_HYPHENS = {"softHyphen": "", "noBreakHyphen": "\u2011"}
_KEEP_SPACES = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}


class _Look(NamedTuple):
    """A run's properties. Those with the same `key` look alike."""

    key: str
    properties: Element | None


def translate_docx(content: bytes, translate: Translate) -> bytes:
    written = BytesIO()
    try:
        with zipfile.ZipFile(BytesIO(content)) as old, zipfile.ZipFile(written, "w") as new:
            with_text = [entry for entry in old.infolist() if _WITH_TEXT.fullmatch(entry.filename)]
            if not with_text:
                raise KinmtError("it is not a Word document. Save it as DOCX.")
            for entries, limit in ((old.infolist(), MAX_UNPACKED_BYTES), (with_text, MAX_XML_BYTES)):
                if sum(entry.file_size for entry in entries) > limit:
                    raise KinmtError(f"it unpacks to over {limit // 10**6} MB. Divide it.")
            for entry in old.infolist():
                with old.open(entry) as stream:
                    data = stream.read(entry.file_size)
                new.writestr(entry, _translated(data, translate) if entry in with_text else data)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise KinmtError("it is damaged, has a password, or is no DOCX. Save it again as DOCX.") from None
    return written.getvalue()


def _translated(content: bytes, translate: Translate) -> bytes:
    tree = parse_xml(content)
    own = tree.getroot().tag.removesuffix(name_of(tree.getroot()))
    paragraphs = [paragraph for paragraph in tree.iter(f"{own}p") if paragraph.find(f".//{own}t") is not None]
    usual = list(map(_usual_look, paragraphs))
    segments = [list(_parts(paragraph, look)) for paragraph, look in zip(paragraphs, usual, strict=True)]
    for paragraph, look, parts in zip(paragraphs, usual, translate_parts(segments, translate), strict=True):
        paragraph[:] = paragraph.findall(f"{own}pPr")
        _fill(paragraph, look, parts, own)
    return serialized(tree)


def _look(run: Element) -> _Look:
    properties = run.find("{*}rPr")
    own = [] if properties is None else list(properties.iterdescendants())
    return _Look(
        str([(one.tag, sorted(one.items())) for one in own if name_of(one) not in _PROOFING]), properties
    )


def _usual_look(paragraph: Element) -> _Look:
    lengths: Counter[str] = Counter()
    looks = {"[]": _Look("[]", None)}
    for run in paragraph.iterfind("{*}r"):
        look = _look(run)
        looks[look.key] = look
        lengths[look.key] += sum(len(text.text or "") for text in run.iterfind("{*}t"))
    return looks[max(looks, key=lengths.__getitem__)]


def _items(parent: Element) -> Iterator[tuple[_Look | None, str | list[Element]]]:
    """Text with its look, and all else. A field's code stays together, with its result."""
    field: list[Element] = []
    for child in parent:
        marks = [value for mark in child.iterfind("{*}fldChar") for value in mark.values()]
        if field or "begin" in marks:
            field.append(child)
            if "end" in marks:
                yield None, field
                field = []
        elif name_of(child) == "r":
            yield from _run_items(child)
        elif name_of(child) not in ("pPr", *_EDITING_TRACES):
            yield None, [child]
    # It goes on in other paragraphs, as a table of contents does.
    yield from ((None, [child]) for child in field)


def _run_items(run: Element) -> Iterator[tuple[_Look | None, str | list[Element]]]:
    look = _look(run)
    for child in list(run):
        name = name_of(child)
        if name in ("t", *_HYPHENS):
            yield look, _HYPHENS.get(name, child.text or "")
        elif name not in ("rPr", *_EDITING_TRACES):
            alone = shell_of(run)
            alone.extend([*map(deepcopy, run.findall("{*}rPr")), child])
            yield None, [alone]


def _parts(parent: Element, usual: _Look) -> Iterator[Part]:
    for key, group in groupby(_items(parent), lambda item: item[0] and item[0].key):
        looks, items = zip(*group, strict=True)
        if key is None:
            yield from _markup(items, usual)
        elif key == usual.key:
            yield "".join(items)
        elif text := "".join(items):
            yield from (Markup("opening", looks[0]), text, Markup("closing", looks[0]))


def _markup(items: tuple[list[Element], ...], usual: _Look) -> Iterator[Part]:
    """Neighbours stay together, as the start of a bookmark and its end must."""
    for has_runs, group in groupby(items, lambda item: name_of(item[0]) in _AROUND_RUNS):
        elements = [element for item in group for element in item]
        if not has_runs:
            has_break = any(name_of(one) in ("tab", "br", "cr") for element in elements for one in element)
            yield from ["\t"] * has_break + [Markup("whole", elements)] + ["\t"] * has_break
        for element in elements if has_runs else ():
            yield from (Markup("opening", element), *_parts(element, usual), Markup("closing", element))


def _fill(parent: Element, usual: _Look, parts: list[Part], namespace: str) -> None:
    look = usual
    for part in parts:
        if isinstance(part, str):
            # The tabs only kept sentences from running across a break.
            if text := part.replace("\t", ""):
                run = parent.makeelement(f"{namespace}r")
                run.extend([] if look.properties is None else [deepcopy(look.properties)])
                run.append(parent.makeelement(f"{namespace}t", _KEEP_SPACES))
                run[-1].text = text
                parent.append(run)
        elif part.kind == "whole":
            parent.extend(part.content)
        elif isinstance(part.content, _Look):
            look = part.content if part.kind == "opening" else usual
        elif part.kind == "opening":
            parent.append(shell_of(part.content))
            parent = parent[-1]
        else:
            parent = parent.getparent()
