"""Cross-domain similarity local scaling, CSLS (Conneau et al., 2018)."""

from collections.abc import Iterator

import numpy as np

NEIGHBOURS = 10
BLOCK_ROWS = 512


def unit_length(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def cosine_blocks(rows: np.ndarray, others: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(rows), BLOCK_ROWS):
        yield rows[start : start + BLOCK_ROWS] @ others.T


def hubness(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How near each row is to its nearest others. CSLS takes half of this off, so that no row draws all."""
    count = min(NEIGHBOURS, len(others))
    blocks = cosine_blocks(rows, others)
    return np.concatenate([np.partition(block, -count)[:, -count:].mean(1) for block in blocks])
