"""Tokens that are spelt alike learn from each other.

As in fastText (Bojanowski et al., 2017), a token's embedding is its own vector plus one for each of its
character n-grams. Only the sum is stored: a change to an n-gram's vector is added to all tokens that have it,
so the model stays a plain one.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from kinmt.text.accents import fold

_NGRAM_LENGTHS = (3, 4, 5)
_EDGE_LENGTHS = (2, 3)


def _char_ngrams(subword: str) -> set[tuple[str, str]]:
    """Without case and accents."""
    text = fold(subword.lower())
    ngrams = {("in", text[at : at + n]) for n in _NGRAM_LENGTHS for at in range(len(text) - n + 1)}
    edges = {edge for n in _EDGE_LENGTHS for edge in (("start", text[:n]), ("end", text[-n:]))}
    return {("all", text.strip()), *ngrams, *edges} if text else set()


class _Sparse(NamedTuple):
    """A matrix's cells, row by row."""

    rows: Tensor
    columns: Tensor
    values: Tensor

    @classmethod
    def of(cls, rows: Tensor, columns: Tensor, values: Tensor) -> "_Sparse":
        rows, order = rows.sort(stable=True)
        return cls(rows, columns[order], values[order])

    def times(self, matrix: Tensor, rows: Tensor) -> Tensor:
        """These `rows` of the product. They must rise, and include all that have a cell."""
        starts = torch.searchsorted(self.rows, rows)
        return F.embedding_bag(self.columns, matrix, starts, mode="sum", per_sample_weights=self.values)

    def within(self, columns: Tensor) -> "_Sparse":
        """The cells whose column is marked."""
        cells = columns[self.columns].nonzero()[:, 0]
        return _Sparse(*(part[cells] for part in self))

    def to(self, device: torch.device) -> "_Sparse":
        return _Sparse(*(part.to(device) for part in self))


class CharNgrams:
    """Which tokens have which of the ngrams that more than one has."""

    def __init__(self, subwords: Sequence[str]) -> None:
        ngrams = [sorted(_char_ngrams(subword)) for subword in subwords]
        counts = Counter(ngram for own in ngrams for ngram in own)
        numbers = {
            ngram: number for number, ngram in enumerate(ngram for ngram, n in counts.items() if n > 1)
        }
        cells = [
            (subword, numbers[ngram])
            for subword, own in enumerate(ngrams)
            for ngram in own
            if ngram in numbers
        ]
        owners, shared = torch.tensor(cells, dtype=torch.int64).view(-1, 2).T.contiguous()
        # Together, a token's ngrams weigh as much as its own vector.
        values = torch.bincount(owners)[owners].rsqrt()
        self.count = len(numbers)
        self.to_subwords = _Sparse.of(owners, shared, values)
        self.from_subwords = _Sparse.of(shared, owners, values)


class NgramOptimizer:
    """Adam for the ngrams' vectors of one table, with one variance for each ngram."""

    def __init__(
        self, ngrams: CharNgrams, table: Tensor, gradient: Tensor, betas: tuple[float, float]
    ) -> None:
        self._table, self._gradient, self._betas = table, gradient, betas
        self._to_subwords, self._from_subwords = (
            ngrams.to_subwords.to(table.device),
            ngrams.from_subwords.to(table.device),
        )
        self._subwords = torch.arange(len(table), device=table.device)
        self._ngrams = torch.arange(ngrams.count, device=table.device)
        self.momentum = table.new_zeros(ngrams.count, table.shape[1])
        self.variance = table.new_zeros(ngrams.count, 1)

    def step(self, rate: float, number: int) -> None:
        first, second = self._betas
        cells, ngrams = self._from_subwords, self._ngrams
        # Only some n-grams have a gradient. To find them is worth it on a CPU, but would wait for a GPU.
        if not ngrams.is_cuda:
            cells = cells.within(self._gradient.norm(dim=1) > 0)
            ngrams = cells.rows.unique_consecutive()
        gradient = cells.times(self._gradient, ngrams)
        squares = gradient.norm(dim=1, keepdim=True).square_() / gradient.shape[1]
        self.momentum.mul_(first).index_add_(0, ngrams, gradient, alpha=1 - first)
        self.variance.mul_(second).index_add_(0, ngrams, squares, alpha=1 - second)
        scales = (self.variance[:, 0] / (1 - second**number) + 1e-16).rsqrt_()
        scaled = self._to_subwords._replace(
            values=self._to_subwords.values * scales[self._to_subwords.columns]
        )
        self._table.sub_(scaled.times(self.momentum, self._subwords), alpha=rate / (1 - first**number))
