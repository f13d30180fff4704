"""Cells from files as spreadsheets save them, and from plain ones, where a quotation mark is text."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from kinmt.corpus.lines import MAX_LINE_BYTES
from kinmt.errors import KinmtError

# A row's cells, with the number of its first line.
Cells = tuple[int, list[str]]
LINES_THAT_SHOW_THE_FORM = 500
_QUOTED = r'"(?:[^"]|"")*+"'
_QUOTED_CELL = re.compile(_QUOTED)
_ANY_TAB_SEPARATED_CELL = re.compile(rf"(?:({_QUOTED})(?=[\t\n])|([^\t\n]*))[\t\n]")
_FEWEST_LINES_AS_EVIDENCE = 5

csv.field_size_limit(MAX_LINE_BYTES)


def quoted_cells(lines: Iterable[str], separator: str, name: str) -> Iterator[Cells]:
    """By the rules of CSV. A line break in a cell becomes a space."""
    reader = csv.reader((line.replace("\r", " ") + "\n" for line in lines), delimiter=separator, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, [cell.replace("\n", " ") for cell in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        raise KinmtError(
            f"{name}, line {number}: a quoted cell is not closed as a spreadsheet would ({error}). "
            "Double the quotation marks inside it."
        ) from None


def tab_separated_cells(first: list[str], rest: Iterable[str], name: str) -> Iterator[Cells]:
    """The `first` lines show whether a spreadsheet has quoted the cells."""
    if _are_quoted(first):
        return quoted_cells(chain(first, rest), "\t", name)
    return (
        (number, list(map(unquoted, line.split("\t"))) if '""' in line else line.split("\t"))
        for number, line in enumerate(chain(first, rest), 1)
    )


def _are_quoted(lines: list[str]) -> bool:
    """A spreadsheet quotes all cells, or all with a quotation mark or a line break, and perhaps a comma."""
    cells = _ANY_TAB_SEPARATED_CELL.findall("".join(f"{line}\n" for line in lines))
    inside, bare = [cell[1:-1] for cell, _ in cells if cell], [cell for _, cell in cells if cell]
    if not inside or any('"' in cell for cell in bare):
        return False
    if all(cell.isdecimal() for cell in bare):
        return len(inside) > 2
    reasons = '"\n' + "".join(mark for mark in ",;" if not any(mark in cell for cell in bare))
    # A line that opens a quotation, and a later one that closes it, are not one cell.
    has_other_reason = any(mark in cell and "\n" not in cell for cell in inside for mark in reasons)
    return all(any(mark in cell for mark in reasons) for cell in inside) and (
        has_other_reason or any("\t" in line for line in lines)
    )


def unquoted(cell: str) -> str:
    """Only a spreadsheet doubles the quotation marks inside a pair of them."""
    return cell[1:-1].replace('""', '"') if '""' in cell[1:-1] and _QUOTED_CELL.fullmatch(cell) else cell


def quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def one_column(lines: Iterator[str], name: str) -> Iterator[str]:
    """A file of one language, without the quoting, row numbers and empty cells that it may have."""
    first = list(islice(lines, LINES_THAT_SHOW_THE_FORM))
    filled = [line for line in first if line.strip()]

    def all_have(pattern: str) -> bool:
        return len(filled) >= _FEWEST_LINES_AS_EVIDENCE and all(re.search(pattern, line) for line in filled)

    is_numbered = all_have(r"^\d+\t")
    if all_have(r"^(\d+\t)?+[^\t]*[^\s\t]\s*\t\s*\S"):
        raise KinmtError(
            f"{name} has two columns of text. "
            "Give it as `file`, with its `languages`, or save one column alone."
        )
    if is_numbered or _are_quoted(first):
        rows = tab_separated_cells(first, lines, name)
        return (" ".join(cells[is_numbered and len(cells) > 1 :]) for _, cells in rows)
    return (unquoted(line) if '""' in line else line for line in chain(first, lines))
