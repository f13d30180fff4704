"""From counts of neighbours to short vectors."""

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from kinmt.transfer.csls import unit_length

# One for each language, in the same space.
Vectors = tuple[np.ndarray, np.ndarray]


def profiles_of(views: list[csr_array], weights: tuple[float, ...]) -> csr_array:
    """Each view has counts [words, neighbours]."""
    parts = [weight * _unit_rows(_ppmi(view)) for weight, view in zip(weights, views, strict=True)]
    return _unit_rows(sparse.hstack(parts, "csr"))


def shortened(ours: csr_array, theirs: csr_array, dimension: int) -> Vectors:
    reduced = np.split(_main_directions(sparse.vstack([ours, theirs], "csr"), dimension), [ours.shape[0]])
    first, second = (unit_length(rows - rows.mean(0)) for rows in reduced)
    return first, second


def _ppmi(counts: csr_array) -> csr_array:
    """Positive pointwise mutual information, damped for small counts."""
    cells = counts.tocoo()
    expected = counts.sum(1)[cells.row] * counts.sum(0)[cells.col] / max(1, counts.sum())
    cells.data = np.log((cells.data + 0.5) / (expected + 0.5)).clip(0)
    cells.eliminate_zeros()
    return cells.tocsr()


def _unit_rows(matrix: csr_array) -> csr_array:
    return sparse.diags_array((matrix * matrix).sum(1).clip(1e-12) ** -0.5) @ matrix


def _main_directions(profiles: csr_array, dimension: int) -> np.ndarray:
    """A randomised SVD, which removes noise. Each direction counts by the root of its singular value."""
    shape = (profiles.shape[1], min(dimension, max(1, min(profiles.shape) // 4)))
    basis = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(2):
        basis = _whitened(profiles.T @ (profiles @ basis), 1)
    return unit_length(_whitened(profiles @ basis, 0.5))


def _whitened(rows: np.ndarray, power: float) -> np.ndarray:
    values, vectors = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    return rows @ (vectors * values.clip(1e-8 * values[-1] + 1e-30) ** (-power / 2)).astype(np.float32)
