"""Reading the new language's text as its kin in cipher: decipherment (Ravi and Knight, 2011).

Each word there must stand for some word of the kin that would fit between its neighbours. This finds the
words that the new language really uses, where spelling suggests one that it does not.
"""

import numpy as np
from scipy.sparse import csr_array

from kinmt.transfer.rewriting.words import Words, class_labels, classes_of, members_of

_READINGS = 5
_ITERATIONS = 3
# The weight of standing for no known word, where a reading that explains all of a word's uses has 1.
_UNEXPLAINED = 0.05
# How many uses the prior is worth.
_PRIOR_USES = 3.0
_BIGRAM_SMOOTHING = 0.1


def decipher(kin: Words, new: Words, priors: csr_array) -> csr_array:
    """How often each word of the kin is written as each of the new language, by expectation-maximisation.

    `priors` [kin words, new words] says how likely each such writing is beforehand.
    """
    expected = kin.expected_counts(new)
    cells = priors.tocoo()
    weights = cells.data * np.minimum(expected[cells.row] / new.counts[cells.col], 3)
    kept = _strongest(cells.col, weights)
    hidden, seen, prior, weights = cells.row[kept], cells.col[kept], cells.data[kept], weights[kept]
    lattice = _Lattice(kin, new, np.r_[hidden, np.full(len(new), len(kin))], np.r_[seen, : len(new)])
    for _ in range(_ITERATIONS):
        uses = lattice.expected_uses(np.r_[weights, np.full(len(new), _UNEXPLAINED)])[: len(kept)]
        # Discounted, or a single use would vouch for itself.
        evidence = (uses - 0.5).clip(0) * (10 * prior).clip(max=1)
        shares = (evidence + _PRIOR_USES * prior) / (np.bincount(hidden, evidence)[hidden] + _PRIOR_USES)
        weights = expected[hidden] * shares / new.counts[seen]
    return csr_array((uses, (hidden, seen)), shape=priors.shape)


def _strongest(groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = np.lexsort((-weights, groups))
    firsts = np.searchsorted(groups[order], groups[order])
    return order[
        (np.arange(len(order)) - firsts < _READINGS) & (weights[order] > 0.01 * weights[order[firsts]])
    ]


def _bigram_lift(language: Words, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """How much likelier than chance it is that `right` follows `left`. One id past the words is any word.

    Rare words fall back on the same ratio for their endings.
    """
    classes, counts = classes_of([*class_labels(language), ""]), np.append(language.counts, 0)
    bigrams = language.following(1)
    bigrams.resize(len(counts), len(counts))
    members = members_of(classes, np.ones(len(classes)))
    sizes, total = members @ counts, len(language.text)
    first, second = classes[left], classes[right]
    class_bigrams = (members @ bigrams @ members.T).tocsr().sorted_indices()
    by_class = (class_bigrams[first, second] + 1) / (sizes[first] * sizes[second] / total + 1)
    by_chance = counts[left] * counts[right] / total
    return (bigrams[left, right] + _BIGRAM_SMOOTHING) / (by_chance + _BIGRAM_SMOOTHING / by_class)


def _spread(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For groups of these sizes laid end to end, each place's group and its number within it."""
    groups = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    return groups, np.arange(len(groups)) - _starts(sizes)[groups]


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.cumsum(sizes) - sizes


class _Lattice:
    """Every reading of every word of a text, and how well it suits the readings of the words beside it."""

    def __init__(self, kin: Words, new: Words, hidden: np.ndarray, seen: np.ndarray) -> None:
        self._seen = seen
        sizes, by_word = np.bincount(seen), np.argsort(seen, kind="stable")

        def reading(words: np.ndarray, numbers: np.ndarray) -> np.ndarray:
            return by_word[_starts(sizes)[words] + numbers]

        # The fit of two readings is worked out once for each distinct bigram.
        bigrams, bigram_at = np.unique(new.text[:-1] * np.int64(len(new)) + new.text[1:], return_inverse=True)
        firsts, seconds = np.divmod(bigrams, len(new))
        bigram, cell = _spread(sizes[firsts] * sizes[seconds])
        first_number, second_number = np.divmod(cell, sizes[seconds][bigram])
        first, second = reading(firsts[bigram], first_number), reading(seconds[bigram], second_number)
        fit = _bigram_lift(kin, hidden[first], hidden[second]).astype(np.float32)
        first_rows, second_rows = _starts(sizes[firsts]), _starts(sizes[seconds])
        self._from_right = csr_array(
            (fit, (first_rows[bigram] + first_number, second)), shape=(sizes[firsts].sum(), len(seen))
        )
        self._from_left = csr_array(
            (fit, (second_rows[bigram] + second_number, first)), shape=(sizes[seconds].sum(), len(seen))
        )

        self._place, number = _spread(sizes[new.text[1:-1]])
        self._reading = reading(new.text[1:-1][self._place], number)
        self._left_row = second_rows[bigram_at[:-1]][self._place] + number
        self._right_row = first_rows[bigram_at[1:]][self._place] + number

    def expected_uses(self, weights: np.ndarray) -> np.ndarray:
        shares = weights / np.bincount(self._seen, weights)[self._seen]
        odds = shares[self._reading] * (self._from_left @ shares)[self._left_row]
        odds *= (self._from_right @ shares)[self._right_row]
        return np.bincount(self._reading, odds / np.bincount(self._place, odds)[self._place], len(weights))
