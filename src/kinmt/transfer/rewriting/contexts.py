"""Vectors that say in what company a word is found, in one space for two languages."""

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from kinmt.transfer.nearness import unit_length
from kinmt.transfer.rewriting.words import Words, classes_of

_ANCHORS = 4000
_DIMENSION = 300
_REACH = 6
_VIEW_WEIGHTS = (1.0, 1.0, 1.0, 1.0, 1.5)


def neighbour_counts(language: Words, frequent: int) -> list[csr_array]:
    """Views [frequent, words]: before, after, two away, within reach, and within reach of the word's stem.

    The near views tell a word's form, the wide ones its topic. A rare form learns its topic from its stem.
    """
    one, two = language.following(1), language.following(2)
    ahead = sum((language.following(distance) for distance in range(3, _REACH + 1)), one + two)
    wide = (ahead + ahead.T).tocsr()
    stems = classes_of([word[: max(4, min(7, len(word) - 2))] for word in language.words])
    members = csr_array((np.ones(len(stems), np.float32), (stems, np.arange(len(stems)))))
    views = [one.T.tocsr(), one, (two + two.T).tocsr(), wide, (members @ wide)[stems[:frequent]]]
    return [view[:frequent] for view in views]


def context_vectors(
    views: tuple[list[csr_array], list[csr_array]], pairs: dict[int, int], frequent: int
) -> tuple[np.ndarray, np.ndarray]:
    """For the most `frequent` words of each language, by their neighbours among the words already paired."""
    anchors = np.array(sorted(pairs.items(), key=max)[:_ANCHORS])
    ours, theirs = (
        _profiles([view[:frequent][:, anchors[:, side]] for view in views[side]]) for side in (0, 1)
    )
    reduced = np.split(_main_directions(sparse.vstack([ours, theirs], "csr")), [ours.shape[0]])
    first, second = (unit_length(rows - rows.mean(0)) for rows in reduced)
    return first, second


def _profiles(views: list[csr_array]) -> csr_array:
    parts = [
        weight * _unit_rows(_attraction(view)) for weight, view in zip(_VIEW_WEIGHTS, views, strict=True)
    ]
    return _unit_rows(sparse.hstack(parts, "csr"))


def _attraction(counts: csr_array) -> csr_array:
    """Positive pointwise mutual information, damped for small counts."""
    cells = counts.tocoo()
    expected = counts.sum(1)[cells.row] * counts.sum(0)[cells.col] / max(1, counts.sum())
    cells.data = np.log((cells.data + 0.5) / (expected + 0.5)).clip(0)
    cells.eliminate_zeros()
    return cells.tocsr()


def _unit_rows(matrix: csr_array) -> csr_array:
    return sparse.diags_array((matrix * matrix).sum(1).clip(1e-12) ** -0.5) @ matrix


def _main_directions(profiles: csr_array) -> np.ndarray:
    """A randomised SVD, which removes noise. Each direction counts by the root of its singular value."""
    shape = (profiles.shape[1], min(_DIMENSION, max(1, min(profiles.shape) // 4)))
    basis = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(2):
        basis = _whitened(profiles.T @ (profiles @ basis), 1)
    return unit_length(_whitened(profiles @ basis, 0.5))


def _whitened(rows: np.ndarray, power: float) -> np.ndarray:
    values, vectors = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    return rows @ (vectors * values.clip(1e-8 * values[-1] + 1e-30) ** (-power / 2)).astype(np.float32)
