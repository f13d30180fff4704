"""Starting a language from its kin's embeddings."""

import logging
from pathlib import Path

import numpy as np
import torch

from kinmt.model.folder import load_model, save_model
from kinmt.model.transformer import Transformer
from kinmt.text.encoded import unit_counts
from kinmt.text.vocabulary import Vocabulary
from kinmt.transfer.dictionary import read_partners

log = logging.getLogger(__name__)


def copy_embeddings(
    out: Path, model: Path, dictionary: Path, kin: str, into: str, corpora: list[Path], protect_shared: bool
) -> None:
    transformer = load_model(model)
    ids = Vocabulary.load(model).piece_ids()
    partners = {ids[unit]: ids[partner] for unit, partner in read_partners(dictionary).items()}
    transfer(transformer, partners, unit_counts(corpora, into), (kin, into), protect_shared)
    save_model(out, transformer, model)


@torch.no_grad()
def transfer(
    model: Transformer,
    partners: dict[int, int],
    counts: np.ndarray,
    languages: tuple[str, str],
    protect_shared: bool = False,
) -> None:
    """Give each unit its partner's embedding and output bias, and the new language its kin's embedding.

    `languages` are the kin and the new language, and `counts` are the units' counts in the new one.
    """
    kin, into = languages
    changes = {unit: partner for unit, partner in partners.items() if unit != partner}
    in_kin = model.units_of(kin).tolist()
    shared = {unit for unit in changes if in_kin[unit]}
    units = [unit for unit in changes if not (protect_shared and unit in shared)]
    sources = [changes[unit] for unit in units]
    # Indexing copies the right side first, so no unit reads a row that was just overwritten.
    for table in model.unit_tables().values():
        table[units] = table[sources]
    model.output_bias[units] = model.output_bias[sources] + _handicaps(partners, counts)[units]
    model.add_languages([into])
    model.add_units(into, counts)
    model.directions = model.directions.lending(kin, into)
    model.language_embedding[model.languages.index(into)] = model.language_embedding[
        model.languages.index(kin)
    ]
    verdict = "are protected" if protect_shared else "are among them"
    log.info("%d units are overwritten; %d that %s also uses %s", len(units), len(shared), kin, verdict)


def _handicaps(partners: dict[int, int], counts: np.ndarray) -> torch.Tensor:
    """Units with one partner would tie in the output, so each yields to the most frequent of them."""
    units, theirs = list(partners), list(partners.values())
    most = np.zeros_like(counts)
    np.maximum.at(most, theirs, counts[units])
    handicaps = np.zeros(len(counts), np.float32)
    handicaps[units] = np.log(counts[units] / most[theirs])
    return torch.from_numpy(handicaps)
