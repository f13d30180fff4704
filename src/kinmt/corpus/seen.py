"""Hashes of the lines that a model was trained on. They show whether a test set is new to it, but no text."""

import logging
from collections.abc import Iterable
from pathlib import Path
from zlib import crc32

import numpy as np

from kinmt.corpus.clean import fingerprint, normalize
from kinmt.corpus.rows import Rows
from kinmt.errors import KinmtError

log = logging.getLogger(__name__)

SEEN_FILE = "seen-lines.npy"
# Shorter lines, such as "Thank you.", recur in any text.
_FEWEST_BYTES = 20
_TOLERATED_SHARE = 0.02


def _hashes(lines: Iterable[str]) -> np.ndarray:
    """0 for a short line."""
    texts = (fingerprint(line).encode() for line in lines)
    return np.fromiter((crc32(text) * (len(text) >= _FEWEST_BYTES) for text in texts), "<u4")


def _save(out: Path, parts: list[np.ndarray]) -> None:
    hashes = np.unique(np.concatenate(parts))
    np.save(out / SEEN_FILE, hashes[hashes > 0], allow_pickle=False)


def hash_lines(out: Path, corpus: Path) -> None:
    _save(out, [_hashes(side for row in Rows(corpus) for side in row)])


def join_hashes(out: Path, folders: list[Path]) -> None:
    if files := [folder / SEEN_FILE for folder in folders if (folder / SEEN_FILE).exists()]:
        _save(out, [np.load(file) for file in files])


def require_unseen(model: Path, test_sets: dict[str, Path]) -> None:
    """Cleaning keeps a recipe's test sets from its own stages, but not from a model that it starts from."""
    if not (model / SEEN_FILE).exists():
        log.warning("%s does not record its training lines, so it may have seen the test sets", model)
        return
    known = np.load(model / SEEN_FILE)
    for name, folder in test_sets.items():
        rows = Rows(folder)
        sides = [np.isin(_hashes(map(normalize, rows.side(language))), known) for language in rows.languages]
        seen = np.flatnonzero(np.any(sides, 0)) + 1
        by_chance = len(sides) * len(known) / 2**32
        message = f"{model} was trained on {len(seen):,} of the {rows.lines:,} lines of test.{name}"
        if len(seen) > (_TOLERATED_SHARE + 3 * by_chance) * rows.lines:
            raise KinmtError(
                f"{message}, such as line {', '.join(map(str, seen[:5]))}, so its scores would be too high. "
                "Test on other lines."
            )
        if len(seen):
            log.warning("%s", message)
