"""Dev and test sets drawn from a corpus. Cleaning then removes them from it."""

import heapq
from hashlib import blake2b
from pathlib import Path
from typing import Literal

from kinmt.corpus.clean import fingerprint, normalize
from kinmt.corpus.rows import Row, Rows, in_blocks, write_rows
from kinmt.errors import KinmtError

_MAX_CHARACTERS = 500
_MAX_SHARE = 0.25


def hold_out(out: Path, corpus: Path, lines: int, section: Literal["dev", "test"]) -> None:
    """By a hash of the text, so that added lines change little, and dev and test sets never meet."""
    rows = Rows(corpus)
    if lines > _MAX_SHARE * rows.lines:
        raise KinmtError(
            f"{lines:,} lines are over a quarter of the corpus's {rows.lines:,}. Lower `sample.lines`."
        )
    chosen: dict[bytes, Row] = {}
    for block in in_blocks(rows, 100_000):
        for raw in block:
            row = list(map(normalize, raw))
            digest = blake2b(fingerprint(row[0]).encode(), digest_size=8).digest()
            usable = all(0 < len(side) <= _MAX_CHARACTERS for side in row) and row[0] != row[1]
            if usable and digest[-1] % 2 == (section == "test"):
                chosen.setdefault(digest, row)
        chosen = dict(heapq.nsmallest(lines, chosen.items()))
    if not chosen:
        raise KinmtError("No line of the corpus is fit to be held out. Give `files` for this set.")
    write_rows(out, rows.languages, chosen.values())
