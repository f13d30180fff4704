"""Both sides of a corpus in one file: tab-separated, or TMX."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from kinmt.corpus.lines import MAX_LINE_BYTES, name_of, open_bytes, read_lines
from kinmt.errors import KinmtError

log = logging.getLogger(__name__)

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_ROWS_THAT_SHOW_QUOTING = 50
_XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the markup of the original document, not its words.
_NATIVE_CODES = {"bpt", "ept", "it", "ph", "ut"}


def read_pairs(path: Path, member: str | None, languages: Sequence[str]) -> Iterator[Sequence[str]]:
    is_tmx = ".tmx" in Path((member or path.name).lower()).suffixes or (member or "").lower().endswith("tmx")
    return (_read_tmx if is_tmx else _read_tsv)(path, member, languages)


def _read_tsv(path: Path, member: str | None, languages: Sequence[str]) -> Iterator[Sequence[str]]:
    """A header that names both languages says which columns they are. Without one there are just the two."""
    rows = (
        (number, line.split("\t")) for number, line in enumerate(read_lines(path, member), 1) if line.strip()
    )
    first = list(islice(rows, _ROWS_THAT_SHOW_QUOTING))
    all_quoted = len(first) > 1 and all(_QUOTED.fullmatch(cell) for _, cells in first for cell in cells)
    header = [cell.strip('" ').lower() for cell in first[0][1]] if first else []
    has_header = all(language.lower() in header for language in languages)
    columns = [header.index(language.lower()) for language in languages] if has_header else [0, 1]
    width = len(header) if has_header else 2
    for number, cells in chain(first[has_header:], rows):
        if len(cells) <= max(columns) or any(map(str.strip, cells[width:])):
            raise KinmtError(
                f"{name_of(path, member)}, line {number}: {len(cells)} columns. Write {languages[0]}, a tab "
                f"and {languages[1]} on each line, or name the columns by these codes in a first line."
            )
        yield [_unquoted(cells[column], all_quoted) for column in columns]


def _unquoted(cell: str, always: bool) -> str:
    """A spreadsheet quotes a cell that holds quotation marks, and doubles those. Other quotes are text."""
    return cell[1:-1].replace('""', '"') if (always or '""' in cell) and _QUOTED.fullmatch(cell) else cell


def _read_tmx(path: Path, member: str | None, languages: Sequence[str]) -> Iterator[Sequence[str]]:
    name, skipped, pairs = name_of(path, member), 0, 0
    codes: set[str] = set()
    with open_bytes(path, member) as stream:
        try:
            body = Element("body")
            for event, element in iterparse(stream, ("start", "end")):
                if event == "start" and _tag(element) == "body":
                    body = element
                elif event == "end" and _tag(element) == "tu":
                    segments = _segments(element)
                    body.clear()
                    codes.update(segments)
                    pair = [_segment_in(language, segments) for language in languages]
                    if max(map(len, pair)) > MAX_LINE_BYTES:
                        raise KinmtError(
                            f"{name}: a segment is over {MAX_LINE_BYTES:,} characters long. Remove it."
                        )
                    if all(pair):
                        pairs += 1
                        yield pair
                    else:
                        skipped += 1
        except (ParseError, LookupError, RecursionError) as error:
            raise KinmtError(f"{name} is not valid TMX: {error}. Export it again.") from None
    if not pairs:
        raise KinmtError(
            f"{name} has no unit in both {' and '.join(languages)}. "
            f"Set `languages` to two of: {', '.join(sorted(codes)[:20]) or 'none'}."
        )
    if skipped:
        log.info("%s units of %s lack one of the languages", f"{skipped:,}", name)


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _segments(unit: Element) -> dict[str, str]:
    return {
        variant.get(_XML_LANGUAGE, variant.get("lang", "")).lower().replace("_", "-"): _text(segment)
        for variant in unit
        for segment in variant
        if _tag(segment) == "seg"
    }


def _text(element: Element) -> str:
    inner = [("" if _tag(child) in _NATIVE_CODES else _text(child)) + (child.tail or "") for child in element]
    return (element.text or "") + "".join(inner)


def _segment_in(language: str, segments: dict[str, str]) -> str:
    """`de` also takes `de-DE`."""
    code = language.lower().replace("_", "-")
    regional = (text for other, text in segments.items() if other.startswith(f"{code}-"))
    return " ".join(unicodedata.normalize("NFC", segments.get(code) or next(regional, "")).split())
