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

import regex

from kinmt.corpus.languages import LanguageFilter
from kinmt.corpus.parallel import in_shards
from kinmt.corpus.rows import Row, Rows, Shard, in_blocks, join_rows, write_rows
from kinmt.corpus.settings import CleanSettings
from kinmt.corpus.words import UNSPACED, count_words, is_unspaced
from kinmt.errors import KinmtError

log = logging.getLogger(__name__)

REASONS = ("empty", "too_short", "too_long", "ratio", "in_dev_or_test", "duplicate", "language")
_EXAMPLES, _EXAMPLE_CHARACTERS = 3, 200

# Control characters that are not white space, soft hyphens, word joiners and stray byte order marks.
# Joiners stay, since Persian, Indic scripts and emoji need them.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u2060\ufeff]")
_STRAY_ZERO_WIDTH_SPACE = regex.compile(rf"(?<![{UNSPACED}])\u200b++|\u200b++(?![{UNSPACED}])")
_LOOSE_SPACING = re.compile(r"\s{2,}|[^\S \xa0\u2009\u202f\u3000]")
# Between ordinary words, a no-break space has only come with pasted text.
_PASTED_SPACE = regex.compile(r"(?<=[\p{L}\p{M}]{2}|[,;:!?])\xa0(?=\p{L})")
ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_NOT_LETTER_OR_DIGIT = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_NOT_ASCII_LETTER_OR_DIGIT = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())
# Bounds a line that has few spaces, such as a data URL.
_MAX_CHARACTERS_PER_WORD = 40
_LINES_THAT_SHOW_WORD_LENGTH, _UNLIKE_WORD_LENGTHS = 2_000, 1.5
# Fewer lines than this show nothing about a corpus.
_FEWEST_LINES = 10
_MOST_REMOVED = 0.5
_REMEDIES = {
    "too_short": "lower `clean.min_words`",
    "too_long": "put one sentence on each line, or raise `clean.max_words`",
    "ratio": "check that the sides translate each other line by line, or raise `clean.max_ratio`",
    "in_dev_or_test": "give dev and test sets that are not the training text",
    "language": "check the files' language codes, or remove `clean.language`",
}


def normalize(line: str, keep_spaces: bool = False) -> str:
    """Composed accents, single spaces and nothing invisible. Doing it twice changes nothing more.

    `keep_spaces` spares those that are part of a spelling, such as the no-break space before a French colon.
    """
    if line.isprintable() and "  " not in line:
        return unicodedata.normalize("NFC", line.strip())
    if not keep_spaces:
        return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", line).replace("\u200b", "")).split())
    line = _STRAY_ZERO_WIDTH_SPACE.sub("", _INVISIBLE.sub("", line))
    return _PASTED_SPACE.sub(" ", unicodedata.normalize("NFC", _LOOSE_SPACING.sub(" ", line).strip()))


def decode_entities(line: str) -> str:
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), line) if "&" in line else line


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
    languages: Path | None = None,
    keep_spaces: bool = False,
) -> None:
    """A row goes if any side is in a dev or test set, whatever its language."""
    forbidden = HeldOut(held_out)
    rows = Rows(corpus)
    removed: Counter[str] = Counter()
    examples: dict[str, list[Row]] = {}
    scale = _word_length_ratio(rows)
    is_foreign = LanguageFilter(languages).is_foreign if languages else None

    def kept(shard: Shard) -> Iterator[Row]:
        for raw in rows.shard(shard):
            row = [normalize(side, keep_spaces) for side in raw]
            reason = _reason_to_remove(row, settings, forbidden, scale)
            if not reason and is_foreign and any(map(is_foreign, row, rows.languages)):
                reason = "language"
            if reason:
                removed[reason] += 1
                _add_examples(examples, reason, [row])
            else:
                yield row

    def filter_shard(folder: Path, shard: Shard) -> None:
        removed.clear()
        examples.clear()
        write_rows(folder, rows.languages, kept(shard), removed, examples)

    with in_shards(out, filter_shard) as shards:
        _deduplicate(out, shards, settings.deduplicate, settings.max_removed or _MOST_REMOVED)


def _add_examples(examples: dict[str, list[Row]], reason: str, rows: Iterable[Row]) -> None:
    known = examples.setdefault(reason, [])
    known += [[side[:_EXAMPLE_CHARACTERS] for side in row] for row in islice(rows, _EXAMPLES - len(known))]


def _word_length_ratio(rows: Rows) -> float:
    """How many words of the last side one of the first is worth: several, if it is Inuktitut. Mostly 1."""
    sample = list(islice(rows, _LINES_THAT_SHOW_WORD_LENGTH))
    sides = [" ".join([row[side] for row in sample]) for side in (0, -1)]
    if len(sample) < _FEWEST_LINES or not all(map(str.strip, sides)) or any(map(is_unspaced, sides)):
        return 1
    first, last = (len(side) / count_words(side) for side in sides)
    return first / last if max(first / last, last / first) > _UNLIKE_WORD_LENGTHS else 1


def _reason_to_remove(row: Row, settings: CleanSettings, forbidden: HeldOut, scale: float) -> str | None:
    first, last = row[0], row[-1]
    if not (first and last):
        return "empty"
    ours, theirs = count_words(first), count_words(last)
    fewest, most = (ours, theirs) if ours < theirs else (theirs, ours)
    if (
        most > settings.max_words
        or max(len(first), len(last)) > settings.max_words * _MAX_CHARACTERS_PER_WORD
    ):
        return "too_long"
    if first in forbidden or (last is not first and last in forbidden):
        return "in_dev_or_test"
    if fewest < settings.min_words:
        return "too_short"
    ratio = settings.max_ratio
    if ratio and most > ratio * fewest and max(scale * ours, theirs) > ratio * min(scale * ours, theirs):
        return "ratio"
    return None


def _deduplicate(out: Path, shards: list[Path], enabled: bool, max_removed: float) -> None:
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
    faulty = sum(removed[reason] for reason in _REMEDIES)
    lines = faulty + kept + removed["duplicate"]
    if faulty >= _FEWEST_LINES and faulty > max_removed * lines:
        remedy = _REMEDIES[max(_REMEDIES, key=removed.__getitem__)]
        raise KinmtError(
            f"Cleaning removed {faulty:,} of {lines:,} lines ({counts}). To keep them, {remedy}. "
            "If they are meant to go, set `clean.max_removed: 1`."
        )
    level = logging.WARNING if removed.total() - removed["empty"] > kept else logging.INFO
    log.log(level, "kept %s lines; removed: %s", f"{kept:,}", counts or "none")


def _first_occurrences(parts: list[Rows]) -> bytes:
    """A flag for each row. It holds eight bytes of hash per row, and no text."""
    import numpy as np  # Here, so that jobs which only normalise start without it.

    hashes = array("Q")
    for part in parts:
        for block in in_blocks(part.stored_lines(), 10_000):
            hashes.frombytes(b"".join([blake2b(line, digest_size=8).digest() for line in block]))
    is_first = np.zeros(len(hashes), np.uint8)
    is_first[np.unique(np.asarray(hashes), return_index=True)[1]] = 1
    return is_first.tobytes()
