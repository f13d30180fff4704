"""Two vector spaces mapped into one, by VecMap's method in identical mode (Artetxe et al., ACL 2018)."""

import logging
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from kinmt.errors import KinmtError
from kinmt.transfer.csls import BLOCK_ROWS, NEIGHBOURS
from kinmt.transfer.settings import MappingSettings
from kinmt.transfer.vectors import KIN_FILE, NEW_FILE, VECTORS_FILE, Vectors
from kinmt.transfer.word_list import listed_pieces

log = logging.getLogger(__name__)

_FIRST_KEEP_SHARE = 0.1
_SMALLEST_GAIN = 1e-6
_EIGENVALUE_FLOOR = 1e-4


def map_vectors(
    out: Path,
    new: Path,
    kin: Path,
    settings: MappingSettings,
    seed: int,
    word_list: Path | None = None,
    languages: tuple[str, str] = ("", ""),
) -> None:
    first, second = Vectors.load(new / VECTORS_FILE), Vectors.load(kin / VECTORS_FILE)
    listed = listed_pieces(word_list, languages, first.pieces, second.pieces)
    x, z = map_spaces(first, second, settings, seed, listed)
    Vectors(first.pieces, x.numpy()).save(out / NEW_FILE)
    Vectors(second.pieces, z.numpy()).save(out / KIN_FILE)


def map_spaces(
    first: Vectors,
    second: Vectors,
    settings: MappingSettings,
    seed: int,
    listed: dict[int, int] | None = None,
) -> tuple[Tensor, Tensor]:
    x, z = _normalize(torch.from_numpy(first.rows)), _normalize(torch.from_numpy(second.rows))
    places = {piece: index for index, piece in enumerate(second.pieces)}
    identical = {index: places[piece] for index, piece in enumerate(first.pieces) if piece in places}
    if not (start := identical | (listed or {})):
        raise KinmtError(
            "The two languages have no unit in common, so there is nothing to start the mapping from. "
            "Write both in one script with `text.replace`, or give a `word_list`."
        )
    x_rows, z_rows = torch.tensor(list(start.items())).T
    generator = torch.Generator().manual_seed(seed)
    keep_share, best, stalled, iterations = _FIRST_KEEP_SHARE, -torch.inf, 0, 0
    while stalled < settings.patience:
        u, _, vt = torch.linalg.svd(x[x_rows].T @ z[z_rows])
        x_rows, z_rows, objective = _induce(
            x[: settings.units] @ u @ vt, z[: settings.units], keep_share, generator
        )
        iterations += 1
        best, stalled = (objective, 0) if objective - best >= _SMALLEST_GAIN else (best, stalled + 1)
        if stalled == settings.patience and keep_share < 1:
            keep_share, stalled = min(1.0, 2 * keep_share), 0
    log.info("%d identical units, %d iterations, mean best similarity %.3f", len(identical), iterations, best)
    return _reweight(x, z, x_rows, z_rows)


def _normalize(rows: Tensor) -> Tensor:
    rows = F.normalize(rows)
    return F.normalize(rows - rows.mean(0))


def _induce(
    x: Tensor, z: Tensor, keep_share: float, generator: torch.Generator
) -> tuple[Tensor, Tensor, float]:
    """A dictionary by CSLS in both directions, as rows of `x` and rows of `z`, and the objective."""
    x_nearest, z_nearest = _nearest_similarities(x, z), _nearest_similarities(z, x)
    forward = _partners(x, z, z_nearest.mean(1), keep_share, generator)
    backward = _partners(z, x, x_nearest.mean(1), keep_share, generator)
    objective = float(x_nearest[:, 0].mean() + z_nearest[:, 0].mean()) / 2
    return torch.cat([torch.arange(len(x)), backward]), torch.cat([forward, torch.arange(len(z))]), objective


def _nearest_similarities(rows: Tensor, others: Tensor) -> Tensor:
    count = min(NEIGHBOURS, len(others))
    return torch.cat([(block @ others.T).topk(count).values for block in rows.split(BLOCK_ROWS)])


def _partners(
    rows: Tensor, others: Tensor, hubness: Tensor, keep_share: float, generator: torch.Generator
) -> Tensor:
    """For each row the best of `others`, after each score is dropped with probability 1 - `keep_share`.

    The best that is left has a geometrically distributed rank, so one draw stands for a row's whole mask.
    """
    ranks = torch.zeros(len(rows), dtype=torch.long)
    if keep_share < 1:
        ranks = (ranks.geometric_(keep_share, generator=generator) - 1).clamp_max(len(others) - 1)
    partners = []
    for block, wanted in zip(rows.split(BLOCK_ROWS), ranks.split(BLOCK_ROWS), strict=True):
        ranked = torch.addmm(hubness, block, others.T, beta=-0.5).topk(int(wanted.max()) + 1).indices
        partners.append(ranked.gather(1, wanted[:, None])[:, 0])
    return torch.cat(partners)


def _reweight(x: Tensor, z: Tensor, x_rows: Tensor, z_rows: Tensor) -> tuple[Tensor, Tensor]:
    """Whiten, rotate, weight each dimension by how well the languages agree on it, and undo the whitening."""
    x, z = x.double(), z.double()
    (x_white, x_colour), (z_white, z_colour) = _whitening(x[x_rows]), _whitening(z[z_rows])
    u, agreement, vt = torch.linalg.svd((x[x_rows] @ x_white).T @ (z[z_rows] @ z_white))
    weights = agreement.sqrt()
    mapped_x = x @ (x_white @ u * weights @ u.T @ x_colour @ u)
    mapped_z = z @ (z_white @ vt.T * weights @ vt @ z_colour @ vt.T)
    return mapped_x.float(), mapped_z.float()


def _whitening(rows: Tensor) -> tuple[Tensor, Tensor]:
    """The whitening matrix and its inverse. The floor keeps them finite with fewer rows than dimensions."""
    values, vectors = torch.linalg.eigh(rows.T @ rows)
    roots = values.clamp_min(_EIGENVALUE_FLOOR * values[-1]).sqrt()
    return vectors / roots @ vectors.T, vectors * roots @ vectors.T
