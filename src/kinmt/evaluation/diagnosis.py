"""Why a score is what it is, and what to collect next."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from kinmt.corpus.rows import Rows, in_blocks
from kinmt.corpus.words import LETTERS, is_unspaced
from kinmt.files import read_table

_MOST_LINES = 200_000
_MANY_UNKNOWN, _FEW_KNOWN_PAIRS, _DISTANT, _SHORT = 0.1, 0.4, 0.7, 0.9


class Diagnosis(NamedTuple):
    """Shares of a test set's source."""

    unknown_in_pairs: float
    unknown_anywhere: float
    # Of its pairs of neighbouring words, those that the training text has too.
    known_neighbours: float


def diagnose(test_set: Path, language: str, corpora: Sequence[Path]) -> Diagnosis | None:
    """None for a script without spaces, where a word cannot be told."""
    lines = list(Rows(test_set).side(language))
    words = [word for line in lines for word in LETTERS.findall(line.lower())]
    neighbours = [pair for line in lines for pair in pairwise(LETTERS.findall(line.lower()))]
    if not neighbours or is_unspaced("".join(lines[:100])):
        return None
    unpaired, unseen, new_neighbours = set(words), set(words), set(neighbours)
    for rows in (rows for rows in map(Rows, corpora) if language in rows.languages):
        for block in in_blocks(
            islice(rows.side(language), None, None, -(-rows.lines // _MOST_LINES) or 1), 10_000
        ):
            text = LETTERS.findall(" ".join(block).lower())
            unseen.difference_update(text)
            unpaired.difference_update(text if rows.languages[1:] else ())
            new_neighbours.difference_update(pairwise(text))
    return Diagnosis(
        sum(map(unpaired.__contains__, words)) / len(words),
        sum(map(unseen.__contains__, words)) / len(words),
        1 - sum(map(new_neighbours.__contains__, neighbours)) / len(neighbours),
    )


def nearness(words: Path) -> float:
    """The share of its letters that a running word keeps, by a rewriter's list."""
    rows = read_table(words)
    kept = sum(
        int(row["count"]) * Levenshtein.normalized_similarity(row["word"], row["rewrite"]) for row in rows
    )
    return kept / max(1, sum(int(row["count"]) for row in rows))


def advice(
    found: Diagnosis, languages: tuple[str, str], length_ratio: float, near: float | None
) -> Iterator[str]:
    source, target = languages
    if near is not None and near < _DISTANT:
        yield f"The relative is distant, so a few thousand real {source}–{target} pairs would help most."
    if found.unknown_anywhere > _MANY_UNKNOWN:
        yield f"Many words are in no training text. Collect {source} text on the test set's subjects."
    if found.unknown_in_pairs - found.unknown_anywhere > _MANY_UNKNOWN / 2:
        yield f"Many words are only in monolingual text. Back-translate more {source}, or add a word list."
    if found.known_neighbours < _FEW_KNOWN_PAIRS:
        yield "The training text is unlike the test set. Have a few hundred sentences of its kind translated."
    if length_ratio < _SHORT:
        yield "The output is short, so it leaves things out. Train longer, and add pairs of long sentences."
