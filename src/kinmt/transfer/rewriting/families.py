"""Telling which words of a language are forms of one stem."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from kinmt.corpus.words import LETTERS
from kinmt.text.accents import fold
from kinmt.transfer.rewriting.words import classes_of

_SHORTEST_STEM, _LONGEST_ENDING = 3, 4
_ENDINGS, _ALTERNATIONS = 1000, 600
# Two endings alternate if they share this many stems, and this part of what the commonest two share.
_FEWEST_STEMS, _LEAST_SHARE = 3, 0.03


class Families:
    """Two words are relatives if they differ in endings that many other stems also have."""

    def __init__(self, words: Sequence[str]) -> None:
        """`words` are the most frequent first."""
        cuts: dict[tuple[str, str], int] = {}
        for rank, word in enumerate(words):
            for cut in cuts_of(word):
                cuts.setdefault(cut, rank)
        # Pairs of endings, each with its number of stems.
        self.alternations, related = _alternating(cuts)
        pairs = np.hstack([np.tile(np.arange(len(words)), (2, 1)), related])
        one_way = csr_array((np.ones(pairs.shape[1], np.float32), pairs), shape=(len(words),) * 2)
        # [words, words]. A word is its own relative.
        self.relatives: csr_array = (one_way + one_way.T).tocsr().minimum(1).sorted_indices()
        # Each word's most frequent relative, which stands for its family.
        self.heads: np.ndarray = self.relatives.indices[self.relatives.indptr[:-1]]


def cuts_of(word: str) -> Iterator[tuple[str, str]]:
    """Into stem and ending. The stem is without accents, which an ending may add to it or take from it."""
    plain = fold(word) if LETTERS.fullmatch(word) else ""
    shorter_than_stem = (len(plain) - 1) // 2
    for length in range(min(_LONGEST_ENDING, len(plain) - _SHORTEST_STEM, shorter_than_stem) + 1):
        yield plain[: len(plain) - length], word[len(word) - length :]


def _alternating(cuts: dict[tuple[str, str], int]) -> tuple[dict[tuple[str, str], int], np.ndarray]:
    """The endings that alternate, and the ranks [2, pairs] of words with one stem and two such."""
    if not cuts:
        return {}, np.empty((2, 0), int)
    stems, endings = zip(*cuts, strict=True)
    stem_numbers, ending_numbers = classes_of(stems), classes_of(endings)
    common = np.argsort(-np.bincount(ending_numbers), kind="stable")[:_ENDINGS]
    words = sparse.csc_array((np.array(list(cuts.values())) + 1, (stem_numbers, ending_numbers)))[:, common]
    attested = words.minimum(1)
    shared = sparse.triu(attested.T @ attested, 1).tocoo()
    # With the same first letter, they would repeat the alternation of two shorter endings.
    first_letters = np.array([fold(ending[:1]) for ending in dict.fromkeys(endings)])[common]
    counts = shared.data * (first_letters[shared.row] != first_letters[shared.col])
    chosen = np.argsort(-counts, kind="stable")[:_ALTERNATIONS]
    chosen = chosen[counts[chosen] >= max(_FEWEST_STEMS, _LEAST_SHARE * counts.max(initial=0))]
    first, second = words[:, shared.row[chosen]], words[:, shared.col[chosen]]
    names = np.array(list(dict.fromkeys(endings)), object)[common]
    alternations = {(names[shared.row[n]], names[shared.col[n]]): int(counts[n]) for n in chosen}
    return alternations, np.stack(
        [
            (one * other.minimum(1)).sorted_indices().data - 1
            for one, other in ((first, second), (second, first))
        ]
    )
