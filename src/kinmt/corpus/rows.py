"""A corpus between two jobs: one row of tab-separated sides per line, so that sides cannot slip."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from kinmt.files import read_json, write_json

Row = Sequence[str]
T = TypeVar("T")

_TEXT = "text.tsv"
_ABOUT = "about.json"


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1

    def bounds(self, lines: int, block: int = 1) -> tuple[int, int]:
        """This shard's run of lines, in whole blocks. It may be empty."""
        blocks = -(-lines // block)
        return blocks * self.index // self.count * block, blocks * (self.index + 1) // self.count * block


class Rows:
    def __init__(self, folder: Path) -> None:
        about = read_json(folder / _ABOUT)
        self.path = folder / _TEXT
        self.languages: list[str] = about["languages"]
        self.lines: int = about["lines"]
        self.removed: dict[str, int] = about["removed"]

    def __iter__(self) -> Iterator[Row]:
        return self.shard(Shard())

    def shard(self, shard: Shard, block: int = 1) -> Iterator[Row]:
        with self.path.open("rb") as stream:
            for line in islice(stream, *shard.bounds(self.lines, block)):
                yield line[:-1].decode().split("\t")

    def side(self, language: str) -> Iterator[str]:
        column = self.languages.index(language)
        return (row[column] for row in self)


def write_rows(
    folder: Path, languages: Sequence[str], rows: Iterable[Row], removed: Mapping[str, int] | None = None
) -> None:
    """`removed` is read after `rows` is used up, so a filter may count into it as it goes."""
    lines = 0
    with (folder / _TEXT).open("w", encoding="utf-8", newline="\n") as stream:
        for row in rows:
            stream.write("\t".join([side.replace("\t", " ") for side in row]) + "\n")
            lines += 1
    counts = dict(sorted((removed or {}).items()))
    write_json(folder / _ABOUT, {"languages": list(languages), "lines": lines, "removed": counts})


def join_rows(out: Path, shards: list[Path]) -> None:
    parts = [Rows(shard) for shard in shards]
    write_rows(out, parts[0].languages, (row for part in parts for row in part))


def in_blocks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while block := list(islice(iterator, size)):
        yield block
