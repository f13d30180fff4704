"""A partner in the kin language for each token of the new language, as a table that people can read."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from kinmt.files import read_table, write_table
from kinmt.text.accents import fold
from kinmt.text.encoded import subword_counts
from kinmt.text.vocabulary import Vocabulary
from kinmt.transfer.csls import cosine_blocks, hubness, unit_length
from kinmt.transfer.settings import Method
from kinmt.transfer.vectors import KIN_FILE, NEW_FILE, Vectors
from kinmt.transfer.word_list import listed_pieces

log = logging.getLogger(__name__)

DICTIONARY_FILE = "dictionary.tsv"
_CANDIDATES = {"combined": 50, "levenshtein": 10, "simple": 1}
# What the combined score takes off a cosine.
_HUB_WEIGHT, _SPELLING_WEIGHT, _RANK_WEIGHT = 0.5, 0.4, 0.03


class Entry(NamedTuple):
    unit: str  # A column of the table that users read.
    partner: str
    cosine: float
    edit_distance: int


def _frequent_subwords(corpora: dict[str, list[Path]], subwords: Path, max_frequency: float) -> set[str]:
    """The tokens that make up more than `max_frequency` of the text of any of these languages."""
    pieces = Vocabulary.load(subwords).pieces()
    frequent = np.zeros(len(pieces), bool)
    for language, folders in corpora.items():
        counts = subword_counts(folders, language)
        frequent |= counts > max_frequency * counts.sum()
    return {pieces[index] for index in np.flatnonzero(frequent)}


def build_dictionary(
    out: Path,
    vectors: Path,
    method: Method,
    others: dict[str, list[Path]],
    subwords: Path,
    max_frequency: float,
    word_list: Path | None = None,
    languages: tuple[str, str] = ("", ""),
) -> None:
    new, kin = Vectors.load(vectors / NEW_FILE), Vectors.load(vectors / KIN_FILE)
    frequent = _frequent_subwords(others, subwords, max_frequency)
    listed = listed_pieces(word_list, languages, new.pieces, kin.pieces)
    entries = [entry for entry in match(new, kin, method, listed) if entry.unit not in frequent]
    write_table(out / DICTIONARY_FILE, Entry._fields, [entry._asdict() for entry in entries])
    log.info(
        "%d units have a partner, %d of them themselves; %d are skipped as frequent in another language",
        len(entries),
        sum(entry.unit == entry.partner for entry in entries),
        len(new.pieces) - len(entries),
    )


def match(
    new: Vectors, kin: Vectors, method: Method, listed: dict[int, int] | None = None
) -> Iterator[Entry]:
    """Choose each token's partner among its nearest tokens, unless it has a `listed` one.

    `levenshtein` takes the one that is spelt most alike, and on a tie the nearer. That often fails for short
    words, so `combined` weighs CSLS, spelling and frequency.
    """
    count = min(_CANDIDATES[method], len(kin.pieces))
    folded = np.array([fold(piece) for piece in kin.pieces], object)
    rows, others = unit_length(new.rows), unit_length(kin.rows)
    handicaps = _HUB_WEIGHT * hubness(others, rows) if method == "combined" else 0
    all_cosines = chain.from_iterable(cosine_blocks(rows, others))
    for rank, (piece, cosines) in enumerate(zip(new.pieces, all_cosines, strict=True)):
        csls = cosines - handicaps
        near = np.argpartition(-csls, count - 1)[:count]
        near = near[np.argsort(-csls[near], kind="stable")]
        if listed and rank in listed:
            near = np.array([listed[rank]])
        spelling = fold(piece)
        costs = distances = np.array([Levenshtein.distance(spelling, other) for other in folded[near]])
        if method == "combined":
            lengths = np.array([max(_length(spelling), _length(other)) for other in folded[near]])
            unlike_rank = np.abs(np.log((near + 1) / (rank + 1)))
            costs = _SPELLING_WEIGHT * distances / lengths + _RANK_WEIGHT * unlike_rank - csls[near]
        best = costs.argmin()
        yield Entry(piece, kin.pieces[near[best]], round(float(cosines[near[best]]), 3), int(distances[best]))


def _length(piece: str) -> int:
    return max(1, len(piece) - piece.endswith("@@"))


def read_partners(folder: Path) -> dict[str, str]:
    return {row["unit"]: row["partner"] for row in read_table(folder / DICTIONARY_FILE)}
