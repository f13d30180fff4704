"""One language's words: how often each occurs, and beside which others."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import regex

from kinmt.corpus.rows import Rows, in_blocks

WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_TOKEN = regex.compile(rf"{WORD.pattern}|[0-9]+|[^ ]")
# Enough to rank the frequent words, and a bound on time and memory.
_MOST_LINES = 500_000


class Words:
    """In lower case. `frequent` is ranked, and holds marks too, since they are telling neighbours."""

    def __init__(self, corpora: list[Path], language: str, frequent: int) -> None:
        self._corpora, self._language = corpora, language
        self.counts: Counter[str] = Counter()
        for tokens in self._blocks():
            self.counts.update(tokens)
        self.frequent = [word for word, _ in self.counts.most_common(frequent)]
        self.shares = np.array([self.counts[word] for word in self.frequent]) / self.counts.total()

        ranks = {word: rank for rank, word in enumerate(self.frequent)}
        text = np.concatenate([[ranks.get(token, -1) for token in tokens] for tokens in self._blocks()])
        known = (text[:-1] >= 0) & (text[1:] >= 0)
        bigrams, self._bigram_counts = np.unique((text[:-1] * frequent + text[1:])[known], return_counts=True)
        self._left, self._right = np.divmod(bigrams, frequent)

    def _blocks(self) -> Iterator[list[str]]:
        parts = [Rows(corpus) for corpus in self._corpora]
        step = -(-sum(part.lines for part in parts) // _MOST_LINES)
        for part in parts:
            for block in in_blocks(part.side(self._language), 10_000):
                yield _TOKEN.findall(("\n".join(block[::step]) + "\n").lower())

    def profiles(self, anchors: np.ndarray) -> np.ndarray:
        """[frequent, 2 * anchors]: how strongly each word is drawn to follow, and to precede, each anchor."""
        columns = np.full(len(self.frequent), -1)
        columns[anchors] = np.arange(len(anchors))
        profiles = np.zeros((len(self.frequent), 2 * len(anchors)), np.float32)
        expected = self.shares[self._left] * self.shares[self._right] * self.counts.total()
        strength = np.log((self._bigram_counts + 0.5) / (expected + 0.5)).clip(0)
        for side, (words, beside) in enumerate([(self._right, self._left), (self._left, self._right)]):
            used = columns[beside] >= 0
            profiles[words[used], 2 * columns[beside[used]] + side] = strength[used]
        return profiles / np.linalg.norm(profiles, axis=1, keepdims=True).clip(1e-9)
