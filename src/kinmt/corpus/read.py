"""Reading a corpus's files into paired rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from kinmt.corpus.alignment import checking_alignment
from kinmt.corpus.fetch import check_sha256
from kinmt.corpus.lines import name_of, pair_lines, read_lines
from kinmt.corpus.pairs import read_pairs
from kinmt.corpus.rows import Row, Rows, write_rows
from kinmt.corpus.spreadsheets import one_column
from kinmt.errors import KinmtError


@dataclass(frozen=True)
class LocalFile:
    path: Path
    sha256: str | None = None
    member: str | None = None
    take: int | None = None


def read_corpus(out: Path, files: dict[str, list[LocalFile]]) -> None:
    sides = [files[language] for language in sorted(files)]
    write_rows(out, sorted(files), rows_of_sides(sides))
    _require_text(out, sides)


def read_paired_corpus(out: Path, files: list[LocalFile], languages: tuple[str, str]) -> None:
    step = 1 if list(languages) == sorted(languages) else -1
    write_rows(out, sorted(languages), (row[::step] for row in rows_of_pairs(files, languages)))
    _require_text(out, [files])


def rows_of_pairs(files: list[LocalFile], languages: Sequence[str]) -> Iterator[Row]:
    _check_sums([files])
    for file in files:
        rows = islice(read_pairs(file.path, file.member, languages), file.take)
        yield from checking_alignment(rows, [f"{side} in {_name([file])}" for side in languages], "pair")


def _check_sums(sides: list[list[LocalFile]]) -> None:
    for path, sha256 in dict.fromkeys((file.path, file.sha256) for side in sides for file in side):
        check_sha256(path, sha256, str(path))


def _require_text(corpus: Path, sides: list[list[LocalFile]]) -> None:
    if not any(all(side.strip() for side in row) for row in Rows(corpus)):
        raise KinmtError(f"{' and '.join(map(_name, sides))}: no line has text. Check the files.")


def rows_of_sides(sides: list[list[LocalFile]]) -> Iterator[Row]:
    _check_sums(sides)
    # File by file where that is possible, since two miscounts could cancel out in the total.
    if len({len(side) for side in sides}) == 1:
        groups = [[[file] for file in files] for files in zip(*sides, strict=True)]
    else:
        groups = [sides]
    for group in groups:
        names = list(map(_name, group))
        rows = pair_lines(list(map(_lines, group)), names)
        yield from checking_alignment(rows, names) if len(group) == 2 else rows


def _lines(files: list[LocalFile]) -> Iterator[str]:
    for file in files:
        yield from islice(one_column(read_lines(file.path, file.member), _name([file])), file.take)


def _name(files: list[LocalFile]) -> str:
    return " + ".join(name_of(file.path, file.member) for file in files)
