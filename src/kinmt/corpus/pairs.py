"""Both sides of a corpus in one file: a table, TMX, or the reviewed entries of PO or XLIFF."""

from collections.abc import Iterator, Sequence
from io import BufferedReader
from pathlib import Path

from kinmt.corpus import catalogues
from kinmt.corpus.lines import decode_lines, name_of, open_bytes
from kinmt.corpus.tables import header_names, read_table, table_languages
from kinmt.corpus.tags import Tag, parse_tag
from kinmt.corpus.tmx import read_tmx, tmx_languages
from kinmt.errors import naming

_XML_STARTS = (b"<?xml", b"<tmx", b"<!DOCTYPE")


def _is_tmx(stream: BufferedReader, name: str) -> bool:
    """By its name or, since an archive hides that, by its start in UTF-8 or UTF-16."""
    start = stream.peek(100).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \r\n")
    return start.startswith(_XML_STARTS) or ".tmx" in Path(name.lower()).suffixes[-2:]


def read_pairs(path: Path, member: str | None, languages: Sequence[str]) -> Iterator[Sequence[str]]:
    name = name_of(path, member)
    with open_bytes(path, member) as stream:
        if kind := catalogues.ENDINGS.get(Path(member or path.name).suffix.lower()):
            with naming(name):
                yield from catalogues.reviewed_pairs(stream.read(), kind, languages)
        elif _is_tmx(stream, member or path.name):
            yield from read_tmx(stream, name, languages)
        else:
            yield from read_table(decode_lines(stream, name), name, languages)


def languages_named_in(path: Path) -> list[Tag]:
    """By a table's header, or by a TMX file's units."""
    with open_bytes(path) as stream:
        if _is_tmx(stream, path.name):
            return tmx_languages(stream, str(path))
        return table_languages(decode_lines(stream, str(path)), str(path))


def names_both(path: Path, languages: Sequence[str]) -> bool:
    """Also by codes that no standard has, unlike `languages_named_in`."""
    with open_bytes(path) as stream:
        if not _is_tmx(stream, path.name):
            return header_names(decode_lines(stream, str(path)), str(path), languages)
        named = tmx_languages(stream, str(path))
    return all(any(map(parse_tag(language).fit, named)) for language in languages)
