"""The lines of a corpus that are most like a sample, by feature decay (Biçici and Yuret, 2011)."""

from array import array
from itertools import compress, pairwise
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from kinmt.corpus.rows import Rows, write_rows
from kinmt.corpus.words import UNSPACED_LETTER, WORD

# Each line that is taken leaves its features this much of their worth, so that the whole sample gets covered.
_DECAY = 0.97
_ROUNDS, _STEM = 200, 6
# Added to a line's length, or the shortest would win.
_ADDED_WORDS = 8


def _features(line: str) -> tuple[set[str | tuple[str, str]], int]:
    """Words, the starts of long ones and pairs of neighbours; and the number of words."""
    words = WORD.findall(line.lower() if line.isascii() else UNSPACED_LETTER.sub(r" \g<0> ", line.lower()))
    return {*words, *(f"{word[:_STEM]}-" for word in words if word[_STEM:]), *pairwise(words)}, len(words)


def select(out: Path, corpus: Path, sample: Path, language: str, lines: int) -> None:
    """They keep their order."""
    rows, columns = Rows(corpus), dict[str | tuple[str, str], int]()
    for line in Rows(sample).side(language):
        for feature in sorted(_features(line)[0], key=str):
            columns.setdefault(feature, len(columns))
    found, ends, sizes = array("i"), array("q", [0]), array("i")
    for features, words in map(_features, rows.side(language)):
        found.extend(sorted([columns[feature] for feature in features & columns.keys()]))
        ends.append(len(found))
        sizes.append(words + _ADDED_WORDS)
    having = csr_array((np.ones(len(found), np.float32), found, ends), (rows.lines, len(columns)))
    worths = np.log(rows.lines / having.sum(0).clip(1))
    is_taken = np.zeros(rows.lines, bool)
    for count in filter(None, map(len, np.array_split(range(min(lines, rows.lines)), _ROUNDS))):
        scores = np.where(is_taken, -1, having @ worths / sizes)
        best = np.argpartition(-scores, count - 1)[:count]
        is_taken[best] = True
        worths *= _DECAY ** having[best].sum(0)
    write_rows(out, rows.languages, compress(rows, is_taken.data))
