"""Files that appear whole or not at all, and their digests."""

import csv
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_FORMULA = re.compile(r"'*(?:[=@]|[-+](?![\d.]*$))")


@contextmanager
def atomic(path: Path, durable: bool = False) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which takes the name `path` if the block succeeds.

    What is `durable` reaches the disk first, so that it also outlasts a loss of power.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.partial")
    remove(scratch)
    try:
        yield scratch
        for file in filter(Path.is_file, [scratch, *scratch.rglob("*")] if durable else ()):
            with file.open("r+b") as stream:
                os.fsync(stream.fileno())
        if scratch.is_dir():
            remove(path)
        scratch.replace(path)
    finally:
        remove(scratch)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def visible_files(folder: Path) -> list[Path]:
    """The files of an artefact, without the hidden time stamp that Snakemake adds."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def concatenate(parts: Iterable[Path], whole: Path) -> None:
    with whole.open("wb") as target:
        for part in parts:
            with part.open("rb") as source:
                shutil.copyfileobj(source, target)


def link(name: Path, target: Path) -> None:
    """A relative link, so that the results folder can be moved."""
    name.symlink_to(os.path.relpath(target.resolve(), name.parent.resolve()))


def digest(path: Path) -> str:
    """The SHA-256 of a file, or of the names and contents of a folder's files."""
    if path.is_dir():
        return digest_json({file.name: digest(file) for file in visible_files(path)})
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def file_state(path: Path) -> list[int]:
    """It differs after any change, even one that keeps the size and puts the time back."""
    status = path.stat()
    return [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]


def digest_json(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return [
            {
                column: cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell
                for column, cell in row.items()
            }
            for row in csv.DictReader(stream, delimiter="\t")
        ]


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """Tab-separated, with a header. A cell that holds a quotation mark is quoted, as CSV readers expect.

    Text that a spreadsheet would run as a formula gets an apostrophe before it.
    """
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, columns, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        for row in rows:
            writer.writerow(
                {column: f"'{cell}" if _FORMULA.match(str(cell)) else cell for column, cell in row.items()}
            )
