"""A corpus between two jobs: one row of tab-separated sides per line, so that sides cannot slip."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice, repeat
from operator import itemgetter
from pathlib import Path

from kinmt.files import read_json, write_json

Row = Sequence[str]

_TEXT = "text.tsv"
_ABOUT = "about.json"
_BLOCK_LINES = 500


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
        self.examples: dict[str, list[Row]] = about.get("examples", {})

    def __iter__(self) -> Iterator[Row]:
        return self.shard(Shard())

    def stored_lines(self) -> Iterator[bytes]:
        with self.path.open("rb") as stream:
            yield from stream

    def shard(self, shard: Shard, block: int = 1) -> Iterator[Row]:
        with self.path.open("rb") as stream:
            for lines in in_blocks(islice(stream, *shard.bounds(self.lines, block)), _BLOCK_LINES):
                yield from map(str.split, b"".join(lines)[:-1].decode().split("\n"), repeat("\t"))

    def side(self, language: str, shard: Shard | None = None) -> Iterator[str]:
        return map(itemgetter(self.languages.index(language)), self.shard(shard or Shard()))


def lines_by_language(parts: Iterable[Rows]) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for part in parts:
        sizes.update(dict.fromkeys(part.languages, part.lines))
    return sizes


def write_rows(
    folder: Path,
    languages: Sequence[str],
    rows: Iterable[Row],
    removed: Mapping[str, int] | None = None,
    examples: Mapping[str, list[Row]] | None = None,
) -> None:
    """`removed` and its `examples` are read once `rows` is used up, so a filter may fill them as it goes."""

    def stored(block: list[Row]) -> bytes:
        text = "\n".join(map("\t".join, block))
        if text.count("\t") != len(block) * (len(languages) - 1):
            text = "\n".join(["\t".join([side.replace("\t", " ") for side in row]) for row in block])
        return f"{text}\n".encode()

    _store(folder, languages, map(stored, in_blocks(rows, _BLOCK_LINES)), removed, examples)


def join_rows(
    out: Path,
    shards: list[Path],
    keep: bytes | None = None,
    removed: Mapping[str, int] | None = None,
    examples: Mapping[str, list[Row]] | None = None,
) -> None:
    """`keep` has a flag for each row."""
    parts = [Rows(shard) for shard in shards]
    lines = compress(chain.from_iterable(part.stored_lines() for part in parts), keep or repeat(1))
    _store(out, parts[0].languages, map(b"".join, in_blocks(lines, _BLOCK_LINES)), removed, examples)


def _store(
    folder: Path,
    languages: Sequence[str],
    blocks: Iterable[bytes],
    removed: Mapping[str, int] | None,
    examples: Mapping[str, list[Row]] | None,
) -> None:
    lines = 0
    with (folder / _TEXT).open("wb") as stream:
        for block in blocks:
            stream.write(block)
            lines += block.count(b"\n")
    counts = dict(sorted((removed or {}).items()))
    about = {"languages": list(languages), "lines": lines, "removed": counts}
    write_json(folder / _ABOUT, about | ({"examples": dict(sorted(examples.items()))} if examples else {}))


def in_blocks[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while block := list(islice(iterator, size)):
        yield block
