"""Starting a language from its kin's embeddings."""

import logging
from pathlib import Path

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
    transfer(transformer, partners, kin, into, protect_shared)
    transformer.add_units(into, unit_counts(corpora, into))
    save_model(out, transformer, model)


@torch.no_grad()
def transfer(model: Transformer, partners: dict[int, int], kin: str, into: str, protect_shared: bool) -> None:
    """Give each unit its partner's embedding and output bias, and `into` the language embedding of `kin`."""
    changes = {unit: partner for unit, partner in partners.items() if unit != partner}
    in_kin = model.units_of(kin).tolist()
    shared = {unit for unit in changes if in_kin[unit]}
    units = [unit for unit in changes if not (protect_shared and unit in shared)]
    sources = [changes[unit] for unit in units]
    # Indexing copies the right side first, so no unit reads a row that was just overwritten.
    model.embedding[units] = model.embedding[sources]
    model.output_bias[units] = model.output_bias[sources]
    model.add_languages([into])
    model.language_embedding[model.languages.index(into)] = model.language_embedding[
        model.languages.index(kin)
    ]
    verdict = "are protected" if protect_shared else "are among them"
    log.info("%d units are overwritten; %d that %s also uses %s", len(units), len(shared), kin, verdict)
