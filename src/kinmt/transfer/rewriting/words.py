"""One language's text as an array of words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count, islice
from pathlib import Path

import numpy as np
import regex
from scipy.sparse import csr_array

from kinmt.corpus.rows import Rows, in_blocks
from kinmt.corpus.words import LETTERS
from kinmt.transfer.rewriting.elision import Elider, find_elisions

# The parts of `l'home` or `Nord-Süd` are rewritten one by one.
_TOKEN = regex.compile(rf"{LETTERS.pattern}|[0-9]+|\P{{Zs}}")
_CAPITAL_WITHIN_SENTENCE = regex.compile(rf"(?<=[\p{{L}}\p{{M}},] )(?=\p{{Lu}}){LETTERS.pattern}")
_CAPITALS_WITH_NOUNS = 0.2
# Enough to know the frequent words, and a bound on time and memory.
_MOST_BYTES = 60_000_000
_OWN_CLASSES = 250
_LINES_THAT_SHOW_ELISIONS = 30_000


class Words:
    """In lower case, and numbered from the most frequent. Marks count too: they are telling neighbours."""

    def __init__(self, corpora: list[Path], language: str) -> None:
        parts = [Rows(corpus) for corpus in corpora]
        step = -(-sum(part.path.stat().st_size // len(part.languages) for part in parts) // _MOST_BYTES)
        first_lines = (
            line for part in parts for line in islice(part.side(language), _LINES_THAT_SHOW_ELISIONS)
        )
        self.elider = Elider(find_elisions(first_lines))
        ids: defaultdict[str, int] = defaultdict(count().__next__)
        capitals: Counter[str] = Counter()

        def numbered(lines: list[str]) -> np.ndarray:
            text = self.elider.parted("\n".join(lines[::step]) + "\n")
            capitals.update(map(str.lower, _CAPITAL_WITHIN_SENTENCE.findall(text)))
            return np.fromiter(map(ids.__getitem__, _TOKEN.findall(text.lower())), np.int32)

        text = np.concatenate(
            [numbered(block) for part in parts for block in in_blocks(part.side(language), 10_000)]
        )
        order = np.argsort(-np.bincount(text), kind="stable")
        self.words: list[str] = np.array(list(ids), object)[order].tolist()
        self.ranks = {word: rank for rank, word in enumerate(self.words)}
        self.text = np.argsort(order).astype(np.int32)[text]
        self.counts = np.bincount(self.text)
        # How far each word looks like a name. Capitals say nothing where every noun has one.
        telling = max(0, 1 - capitals.total() / len(text) / _CAPITALS_WITH_NOUNS)
        self.namelike = telling * np.array([capitals[word] for word in self.words]) / self.counts

    def __len__(self) -> int:
        return len(self.words)

    def count(self, word: str) -> int:
        return int(self.counts[self.ranks[word]]) if word in self.ranks else 0

    def expected_counts(self, other: "Words") -> np.ndarray:
        """Of these words in the other text, if it used them as often as this one does."""
        return self.counts * len(other.text) / len(self.text)

    def following(self, distance: int) -> csr_array:
        """[words, words]: how often the column's word comes `distance` places after the row's."""
        lines = np.cumsum(self.text == self.ranks["\n"])
        # A line's end is the neighbour of the words on either side of it, but no further word is.
        kept = (lines[:-distance] == lines[distance:]) | (distance == 1)
        places = (self.text[:-distance][kept], self.text[distance:][kept])
        return csr_array((np.ones(len(places[0]), np.float32), places), shape=(len(self), len(self)))


def class_labels(language: Words) -> list[str]:
    """A frequent word is a class of its own. The others are classed by their endings."""
    return [f"{word} " if rank < _OWN_CLASSES else word[-2:] for rank, word in enumerate(language.words)]


def classes_of(labels: Sequence[str]) -> np.ndarray:
    """Equal labels get equal numbers."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels])


def members_of(classes: np.ndarray, weights: np.ndarray) -> csr_array:
    """[classes, words]: each word's weight, in the row of its class."""
    return csr_array((weights, (classes, np.arange(len(classes)))))
