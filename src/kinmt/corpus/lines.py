"""The one place where users' bytes become lines of text."""

import lzma
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from io import BufferedReader, RawIOBase
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any

from kinmt.errors import KinmtError

MAX_LINE_BYTES = 1_000_000
MAX_EXPANSION = 200
_ALWAYS_UNPACKED_BYTES = 20_000_000
# The decompressors' own `readline` is Python code, and several times slower than a buffer's.
_BUFFER_BYTES = 1 << 16
_TAR_SUFFIXES = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


class UnequalSides(KinmtError):
    pass


def decode_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    """Composed lines without their ends. Only a line feed ends a line, so that sides stay paired."""
    for number, raw in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES + 1), b""), 1):
        if number == 1 and not raw.endswith(b"\n") and b"\r" in raw.rstrip(b"\r"):
            raise KinmtError(f"{name}: lines end in a carriage return alone. Save it with LF or CRLF ends.")
        if len(raw) > MAX_LINE_BYTES:
            raise KinmtError(
                f"{name}, line {number}: over {MAX_LINE_BYTES:,} bytes long. Put one sentence on each line."
            )
        try:
            line = raw.decode().removeprefix("\ufeff").rstrip("\r\n")
        except UnicodeDecodeError:
            raise KinmtError(f"{name}, line {number}: not UTF-8. Save the file as UTF-8 text.") from None
        if number == 1 and "\0" in line:
            raise KinmtError(f"{name}, line 1: holds NUL bytes, as UTF-16 does. Save the file as UTF-8 text.")
        yield unicodedata.normalize("NFC", line)


def read_lines(path: Path, member: str | None = None) -> Iterator[str]:
    """The lines of a plain or compressed file, or of one member of an archive."""
    with open_bytes(path, member) as stream:
        yield from decode_lines(stream, name_of(path, member))


def name_of(path: Path, member: str | None) -> str:
    return f"{path} ({member})" if member else str(path)


class _Bounded(RawIOBase):
    """A stream that refuses to grow out of all proportion to its file."""

    def __init__(self, stream: IO[bytes], path: Path) -> None:
        self._stream, self._path, self._bytes = stream, path, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        self._bytes += len(data)
        _check_expansion(self._path, self._bytes)
        buffer[: len(data)] = data
        return len(data)


def _check_expansion(path: Path, unpacked: int) -> None:
    if (
        unpacked > _ALWAYS_UNPACKED_BYTES
        and path.is_file()
        and unpacked > MAX_EXPANSION * path.stat().st_size
    ):
        raise KinmtError(
            f"{path} unpacks to over {MAX_EXPANSION} times its size, which text does not. "
            "If it is what you meant, unpack it and give the plain file."
        )


@contextmanager
def open_bytes(path: Path, member: str | None = None) -> Iterator[BufferedReader]:
    name = name_of(path, member)
    try:
        with _open(path, member) as stream:
            yield BufferedReader(_Bounded(stream, path), _BUFFER_BYTES)
    except FileNotFoundError:
        raise KinmtError(f"{path}: no such file.") from None
    except _DAMAGE as error:
        raise KinmtError(f"{name} cannot be read: {error}. Check that it is a whole text file.") from None


def pair_lines(sides: Sequence[Iterable[str]], names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Zip files line by line. Their lengths may differ only by blank lines at the end."""
    rows, missing, unequal = 0, [0] * len(sides), False
    for row in zip_longest(*sides):
        rows += 1
        if None not in row:
            yield row
        else:
            missing = [count + (line is None) for count, line in zip(missing, row, strict=True)]
            unequal = unequal or any(line and line.strip() for line in row)
    counts = [rows - count for count in missing]
    if unequal:
        sizes = " but ".join(f"{name} has {count:,} lines" for name, count in zip(names, counts, strict=True))
        raise UnequalSides(f"{sizes}. Line n of one must belong to line n of the other.")


def is_archive(path: Path) -> bool:
    """Not by its name alone: `train.tar` is text in Rarámuri."""
    name = path.name.lower()
    return name.endswith(".zip") or (name.endswith(_TAR_SUFFIXES) and tarfile.is_tarfile(path))


@contextmanager
def _open(path: Path, member: str | None) -> Iterator[IO[bytes]]:
    # Members are streamed and never extracted, so their names cannot reach the file system.
    if path.name.lower().endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            names = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
            with archive.open(_choose_member(path, names, member)) as stream:
                yield stream
    elif is_archive(path) or (member and path.name.lower().endswith(_TAR_SUFFIXES)):
        with tarfile.open(path) as tar:
            names = []
            for entry in tar:
                _check_expansion(path, entry.offset_data + entry.size)
                names += [entry.name] * entry.isfile()
            extracted = tar.extractfile(_choose_member(path, names, member))
            assert extracted is not None
            yield extracted
    elif member is not None:
        raise KinmtError(f"{path} is not named as a zip or tar archive. Remove `member: {member}`.")
    else:
        from xopen import xopen  # Here, so that training and decoding run without it.

        with xopen(path, "rb", threads=0) as stream:
            yield stream


def _choose_member(path: Path, names: list[str], member: str | None) -> str:
    if member in names:
        return member
    # macOS adds a hidden file for each that it packs.
    names = [name for name in names if not name.rpartition("/")[2].startswith(("._", ".DS_Store"))]
    pattern = member or "*"
    found = [name for name in names if fnmatchcase(name, pattern) or fnmatchcase(name, f"*/{pattern}")]
    if len(found) != 1:
        raise KinmtError(
            f"{path}: {len(found)} members match {pattern!r}. "
            f"Set `member` to one of: {', '.join((found or names)[:20])}."
        )
    return found[0]
