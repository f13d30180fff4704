"""One language's text as an array of words."""

from collections import defaultdict
from itertools import count
from pathlib import Path

import numpy as np
import regex
from scipy.sparse import csr_array

from kinmt.corpus.rows import Rows, in_blocks

WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_TOKEN = regex.compile(rf"{WORD.pattern}|[0-9]+|[^ ]")
# Enough to know the frequent words, and a bound on time and memory.
_MOST_BYTES = 60_000_000


class Words:
    """In lower case, and numbered from the most frequent. Marks count too: they are telling neighbours."""

    def __init__(self, corpora: list[Path], language: str) -> None:
        parts = [Rows(corpus) for corpus in corpora]
        step = -(-sum(part.path.stat().st_size // len(part.languages) for part in parts) // _MOST_BYTES)
        ids: defaultdict[str, int] = defaultdict(count().__next__)
        blocks = (
            _TOKEN.findall(("\n".join(block[::step]) + "\n").lower())
            for part in parts
            for block in in_blocks(part.side(language), 10_000)
        )
        text = np.concatenate([np.fromiter(map(ids.__getitem__, tokens), np.int32) for tokens in blocks])
        order = np.argsort(-np.bincount(text), kind="stable")
        self.words: list[str] = np.array(list(ids), object)[order].tolist()
        self.ranks = {word: rank for rank, word in enumerate(self.words)}
        self.text = np.argsort(order).astype(np.int32)[text]
        self.counts = np.bincount(self.text)

    def __len__(self) -> int:
        return len(self.words)

    def count(self, word: str) -> int:
        return int(self.counts[self.ranks[word]]) if word in self.ranks else 0

    def following(self, distance: int) -> csr_array:
        """[words, words]: how often the column's word comes `distance` places after the row's."""
        places = (self.text[:-distance], self.text[distance:])
        return csr_array((np.ones(len(places[0]), np.float32), places), shape=(len(self), len(self)))


def classes_of(labels: list[str]) -> np.ndarray:
    """Equal labels get equal numbers."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels])
