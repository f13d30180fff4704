"""Both sides of a corpus as the columns of a TSV or CSV file."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from kinmt.corpus.spreadsheets import LINES_THAT_SHOW_THE_FORM, Cells, quoted_cells, tab_separated_cells
from kinmt.corpus.tags import Tag, is_known, language_names, parse_tag
from kinmt.corpus.words import count_words
from kinmt.errors import KinmtError

_SEPARATORS = ",;|"
_MOST_TITLE_ROWS, _LONGEST_LABEL, _ROWS_OF_SENTENCES = 10, 50, 20
_ROLE = r"source|target|src|tgt|trg|original|translation|text|sentence|segment|word|term|language|lang|column"
_ROLE_WORD = re.compile(rf"(?<![^\W\d_])(?:{_ROLE})s?(?![^\W\d_])", re.IGNORECASE)
_PUNCTUATION = " _-.:/[]()0123456789"


def read_table(lines: Iterator[str], name: str, languages: Sequence[str]) -> Iterator[Sequence[str]]:
    """A header says which columns the languages are. Without one there are just the two, in their order."""
    first, rest = _rows(lines, name)
    header, columns = _header(first, name, languages)
    width = len(first[header][1]) if header >= 0 else 2
    body = first[header + 1 :]
    for column in columns:
        cells = [cells[column].strip() for _, cells in body if len(cells) > column]
        if len(cells) > 2 and all(map(str.isdecimal, cells)):
            raise KinmtError(f"{name}: column {column + 1} holds numbers. {_name_the_columns(languages)}")
    for number, cells in chain(body, rest):
        if len(cells) <= max(columns) or any(map(str.strip, cells[width:])):
            raise KinmtError(
                f"{name}, line {number}: {len(cells)} columns. Write {languages[0]}, a tab "
                f"and {languages[1]} on each line, or name the columns by these codes in a first line."
            )
        if header < 0 or cells != first[header][1]:
            yield [cells[column] for column in columns]


def table_languages(lines: Iterator[str], name: str) -> list[Tag]:
    """Those that a header names, if there is one."""
    for _, cells in _rows(lines, name)[0][:_MOST_TITLE_ROWS]:
        if _filled(cells) > 1:
            tags = [next(filter(is_known, _tags(cell, ())), None) for cell in cells if cell.lower() != "id"]
            return [tag for tag in tags if tag]
    return []


def header_names(lines: Iterator[str], name: str, languages: Sequence[str]) -> bool:
    first = _rows(lines, name)[0]
    with suppress(KinmtError):
        return _header(first, name, languages)[0] >= 0
    return False


def _name_the_columns(languages: Sequence[str]) -> str:
    return f"Name the columns {languages[0]} and {languages[1]} in a first line."


def _filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _rows(lines: Iterator[str], name: str) -> tuple[list[Cells], Iterator[Cells]]:
    """The first rows that have text, and the others."""
    first = list(islice(lines, LINES_THAT_SHOW_THE_FORM))
    separator = _separator(first, name)
    rows = (
        tab_separated_cells(first, lines, name)
        if separator == "\t"
        else quoted_cells(chain(first, lines), separator, name)
    )
    filled = (row for row in rows if any(map(str.strip, row[1])))
    return list(islice(filled, LINES_THAT_SHOW_THE_FORM)), filled


def _separator(lines: list[str], name: str) -> str:
    """A tab, if many lines have one. Otherwise the mark that gives the most rows one number of columns."""
    filled = [line for line in lines if line.strip()]
    if 2 * sum("\t" in line for line in filled) >= len(filled):
        return "\t"
    fits = {}
    for separator in _SEPARATORS:
        widths: Counter[int] = Counter()
        with suppress(KinmtError):
            for _, cells in quoted_cells(lines, separator, name):
                widths[len(cells)] += len(cells) > 1
        fits[separator] = max(widths.values(), default=0)
    best, second = sorted(fits, key=fits.__getitem__, reverse=True)[:2]
    if fits[best] == fits[second] > 0:
        raise KinmtError(
            f"{name}: both `{best}` and `{second}` could part its columns. Add a header, or use tabs."
        )
    return best if fits[best] else "\t"


def _tags(cell: str, languages: Sequence[Tag]) -> list[Tag]:
    """What a cell could name as a label: `de-DE`, `German`, `Deutsch (Quelle)`, `text_de`."""
    if len(cell) > _LONGEST_LABEL or cell.strip().endswith((".", "!", "?")):
        return []
    names = language_names(*(language.language for language in languages))
    label = _ROLE_WORD.sub(" ", cell).strip(' _-.:/[]"')
    parts = [part.strip(_PUNCTUATION) for part in re.split(r"[(\[]", label)]
    named = [parse_tag(names.get(part.lower(), part)) for part in (label, *parts[::-1]) if part]
    return [
        tag for tag in named if is_known(tag) or any(tag.language == other.language for other in languages)
    ]


def _fit(cell: str, language: str, languages: Sequence[Tag]) -> float:
    """How exactly the cell names the language."""
    if cell.strip('" ').lower() == language.lower():
        return math.inf
    return max([0, *(tag.fit(parse_tag(language)) for tag in _tags(cell, languages))])


def _header(rows: list[Cells], name: str, languages: Sequence[str]) -> tuple[int, list[int]]:
    """Its place among the rows, or -1, and each language's column. Rows above it are titles."""
    wanted = list(map(parse_tag, languages))
    top = [(place, cells) for place, (_, cells) in enumerate(rows[:_MOST_TITLE_ROWS]) if _filled(cells) > 1]
    for place, cells in top:
        fits = [[_fit(cell, language, wanted) for cell in cells] for language in languages]
        columns = [fit.index(max(fit)) for fit in fits]
        if all(fit.count(max(fit)) == 1 and max(fit) for fit in fits) and columns[0] != columns[1]:
            return place, columns
        if place == top[0][0] and _looks_like_a_header(cells, rows[place + 1 :], wanted):
            raise KinmtError(
                f"{name}, line {rows[place][0]}: {' | '.join(cells)[:80]!r} looks like a header, but does "
                f"not say which column is which language. {_name_the_columns(languages)}"
            )
    return -1, [0, 1]


def _looks_like_a_header(cells: list[str], below: list[Cells], languages: Sequence[Tag]) -> bool:
    labels = [cell.strip() for cell in cells if cell.strip()]
    if any(count_words(label) > 3 for label in labels):
        return False
    tags = [_tags(label, languages) for label in labels]
    roles = [not _ROLE_WORD.sub("", label).strip(_PUNCTUATION) for label in labels]
    names_ours = any(
        tag.language == language.language for own in tags for tag in own for language in languages
    )
    if names_ours or all(own or role for own, role in zip(tags, roles, strict=True)):
        return True
    # Single words above nothing but sentences.
    words = [max(map(count_words, cells)) for _, cells in below]
    is_short = all(count_words(label) == 1 and label[-1].isalpha() for label in labels)
    return is_short and len(words) >= _ROWS_OF_SENTENCES and min(words) > 1
