"""Normalising lines, and removing those that should not be trained on."""

import html
import logging
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import chain, compress, islice
from operator import not_
from pathlib import Path

from kinmt.corpus.languages import LanguageFilter
from kinmt.corpus.rows import Row, Rows, Shard, in_blocks, join_rows, write_rows
from kinmt.corpus.settings import CleanSettings
from kinmt.errors import KinmtError

log = logging.getLogger(__name__)

REASONS = ("empty", "too_short", "too_long", "ratio", "in_dev_or_test", "duplicate", "language")
_EXAMPLES, _EXAMPLE_CHARACTERS = 3, 200

# Control characters that are not white space, soft hyphens, zero-width spaces and stray byte order marks.
# Joiners stay, since Persian, Indic scripts and emoji need them.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff]")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]+")
_NOT_ASCII_LETTER_OR_DIGIT = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())
# Bounds a line that has few spaces, such as a data URL.
_MAX_CHARACTERS_PER_WORD = 40


def normalize(line: str) -> str:
    """Composed accents, single spaces and nothing invisible. Doing it twice changes nothing more."""
    if line.isprintable() and "  " not in line:
        return unicodedata.normalize("NFC", line.strip())
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", line)).split())


def decode_entities(line: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), line) if "&" in line else line


def fingerprint(line: str) -> str:
    return _NOT_LETTER_OR_DIGIT.sub("", decode_entities(line).lower()) or line


class HeldOut:
    """The sentences of the dev and test sets, ignoring case, spacing and punctuation."""

    def __init__(self, folders: list[Path]) -> None:
        lines = [normalize(side) for folder in folders for row in Rows(folder) for side in row]
        self._fingerprints = {fingerprint(line) for line in lines}
        self._outlines = {self._outline(line) for line in lines}

    def __contains__(self, line: str) -> bool:
        return self._outline(line) in self._outlines and fingerprint(line) in self._fingerprints

    @staticmethod
    def _outline(line: str) -> bytes:
        """The ASCII part of the fingerprint, which is far quicker to find."""
        return decode_entities(line).lower().encode().translate(None, _NOT_ASCII_LETTER_OR_DIGIT)


def clean(
    out: Path,
    corpus: Path,
    held_out: list[Path],
    settings: CleanSettings,
    shard: Shard,
    languages: Path | None = None,
) -> None:
    """Filter one shard. A row goes if any side is in a dev or test set, whatever its language."""
    forbidden = HeldOut(held_out)
    rows = Rows(corpus)
    removed: Counter[str] = Counter()
    examples: dict[str, list[Row]] = {}
    is_foreign = LanguageFilter(languages).is_foreign if languages else None

    def kept() -> Iterator[Row]:
        for raw in rows.shard(shard):
            row = list(map(normalize, raw))
            reason = _reason_to_remove(row, settings, forbidden)
            if not reason and is_foreign and any(map(is_foreign, row, rows.languages)):
                reason = "language"
            if reason:
                removed[reason] += 1
                _add_examples(examples, reason, [row])
            else:
                yield row

    write_rows(out, rows.languages, kept(), removed, examples)


def _add_examples(examples: dict[str, list[Row]], reason: str, rows: Iterable[Row]) -> None:
    known = examples.setdefault(reason, [])
    known += [[side[:_EXAMPLE_CHARACTERS] for side in row] for row in islice(rows, _EXAMPLES - len(known))]


def _reason_to_remove(row: Row, settings: CleanSettings, forbidden: HeldOut) -> str | None:
    first, last = row[0], row[-1]
    if not (first and last):
        return "empty"
    fewest, most = first.count(" ") + 1, last.count(" ") + 1
    if fewest > most:
        fewest, most = most, fewest
    if (
        most > settings.max_words
        or max(len(first), len(last)) > settings.max_words * _MAX_CHARACTERS_PER_WORD
    ):
        return "too_long"
    if first in forbidden or (last is not first and last in forbidden):
        return "in_dev_or_test"
    if fewest < settings.min_words:
        return "too_short"
    if settings.max_ratio is not None and most > settings.max_ratio * fewest:
        return "ratio"
    return None


def deduplicate(out: Path, shards: list[Path], enabled: bool) -> None:
    """Join cleaned shards, keeping the first of equal rows, and report what cleaning removed."""
    parts = [Rows(shard) for shard in shards]
    removed = sum((Counter(part.removed) for part in parts), Counter[str]())
    is_first = _first_occurrences(parts) if enabled else None
    removed += Counter(duplicate=is_first.count(0) if is_first else 0)
    examples: dict[str, list[Row]] = {}
    for part in parts:
        for reason, rows in part.examples.items():
            _add_examples(examples, reason, rows)
    if is_first and removed["duplicate"]:
        _add_examples(examples, "duplicate", compress(chain.from_iterable(parts), map(not_, is_first)))
    join_rows(out, shards, is_first, removed, examples)

    kept = Rows(out).lines
    counts = ", ".join(f"{reason} {removed[reason]:,}" for reason in REASONS if removed[reason])
    if not kept:
        raise KinmtError(
            f"Cleaning removed every line ({counts}). Check the files and the `clean` settings. "
            "If a stage translated the lines, train it for longer."
        )
    level = logging.WARNING if removed.total() - removed["empty"] > kept else logging.INFO
    log.log(level, "kept %s lines; removed: %s", f"{kept:,}", counts or "none")


def _first_occurrences(parts: list[Rows]) -> bytes:
    """A flag for each row. It holds eight bytes of hash per row, and no text."""
    import numpy as np  # Here, so that the many cleaning shards start without it.

    hashes = array("Q")
    for part in parts:
        for block in in_blocks(part.stored_lines(), 10_000):
            hashes.frombytes(b"".join([blake2b(line, digest_size=8).digest() for line in block]))
    is_first = np.zeros(len(hashes), np.uint8)
    is_first[np.unique(np.asarray(hashes), return_index=True)[1]] = 1
    return is_first.tobytes()
