"""Starting a language from its kin's embeddings."""

import logging
from pathlib import Path

import numpy as np
import torch

from kinmt.model.folder import load_model, save_model
from kinmt.model.transformer import Transformer
from kinmt.text.encoded import subword_counts
from kinmt.text.vocabulary import Vocabulary
from kinmt.transfer.dictionary import read_partners

log = logging.getLogger(__name__)


def copy_embeddings(
    out: Path, model: Path, dictionary: Path, kin: str, into: str, corpora: list[Path], protect_shared: bool
) -> None:
    transformer = load_model(model)
    ids = Vocabulary.load(model).piece_ids()
    partners = {ids[subword]: ids[partner] for subword, partner in read_partners(dictionary).items()}
    transfer(transformer, partners, subword_counts(corpora, into), (kin, into), protect_shared)
    save_model(out, transformer, model)


@torch.no_grad()
def transfer(
    model: Transformer,
    partners: dict[int, int],
    counts: np.ndarray,
    languages: tuple[str, str],
    protect_shared: bool = False,
) -> None:
    """Give each token its partner's embedding and output bias, and the new language its kin's embedding.

    `languages` are the kin and the new language, and `counts` are the tokens' counts in the new one.
    """
    kin, into = languages
    changes = {subword: partner for subword, partner in partners.items() if subword != partner}
    in_kin = model.subwords_of(kin).tolist()
    shared = {subword for subword in changes if in_kin[subword]}
    subwords = [subword for subword in changes if not (protect_shared and subword in shared)]
    sources = [changes[subword] for subword in subwords]
    # Indexing copies the right side first, so no token reads a row that was just overwritten.
    for table in model.subword_tables().values():
        table[subwords] = table[sources]
    model.output_bias[subwords] = model.output_bias[sources] + _handicaps(partners, counts)[subwords]
    model.add_languages([into])
    model.add_subwords(into, counts)
    model.directions = model.directions.lending(kin, into)
    model.language_embedding[model.languages.index(into)] = model.language_embedding[
        model.languages.index(kin)
    ]
    verdict = "are protected" if protect_shared else "are among them"
    log.info("%d units are overwritten; %d that %s also uses %s", len(subwords), len(shared), kin, verdict)


def _handicaps(partners: dict[int, int], counts: np.ndarray) -> torch.Tensor:
    """Tokens with one partner would tie in the output, so each yields to the most frequent of them."""
    subwords, theirs = list(partners), list(partners.values())
    most = np.zeros_like(counts)
    np.maximum.at(most, theirs, counts[subwords])
    handicaps = np.zeros(len(counts), np.float32)
    handicaps[subwords] = np.log(counts[subwords] / most[theirs])
    return torch.from_numpy(handicaps)
