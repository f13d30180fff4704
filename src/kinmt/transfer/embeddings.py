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

# As if each token had been seen this often, so that a language can still write those that it never used.
_ADDED_COUNT = 0.1
# A token that the kin uses less than this, for each use in the new language, may be a false friend.
_COGNATE_SHARE = 0.05


def copy_embeddings(
    out: Path,
    model: Path,
    dictionary: Path,
    kin: str,
    into: str,
    corpora: dict[str, list[Path]],
    protect_shared: bool | None,
) -> None:
    transformer = load_model(model)
    ids = Vocabulary.load(model).piece_ids()
    partners = {ids[subword]: ids[partner] for subword, partner in read_partners(dictionary).items()}
    counts = {language: subword_counts(text, language) for language, text in corpora.items()}
    transfer(transformer, partners, counts, (kin, into), protect_shared)
    save_model(out, transformer, model)


@torch.no_grad()
def transfer(
    model: Transformer,
    partners: dict[int, int],
    counts: dict[str, np.ndarray],
    languages: tuple[str, str],
    protect_shared: bool | None = False,
) -> None:
    """Give each token its partner's embedding and output bias, and the new language its kin's embedding.

    `languages` are the kin and the new language, and `counts` are the tokens' counts in each.
    """
    kin, into = languages
    changes = {subword: partner for subword, partner in partners.items() if subword != partner}
    in_kin = model.subwords_of(kin).tolist()
    shared = {subword for subword in changes if in_kin[subword]}
    # What the new text would have of each token, if it used it as the kin does.
    expected = counts[kin] * counts[into].sum() / counts[kin].sum()
    protected = shared if protect_shared else set()
    if protect_shared is None:
        protected = {
            subword for subword in shared if expected[subword] >= _COGNATE_SHARE * counts[into][subword]
        }
    subwords = [subword for subword in changes if subword not in protected]
    origins = np.arange(len(in_kin))
    origins[subwords] = [changes[subword] for subword in subwords]
    model.add_languages([into])
    model.add_subwords(into, counts[into])
    model.directions = model.directions.lending(kin, into)
    for table in (*model.subword_tables().values(), model.output_bias):
        table.copy_(table[origins.tolist()])
    bias = model.add_language_bias()
    rows = {language: model.languages.index(language) for language in languages}
    model.language_embedding[rows[into]] = model.language_embedding[rows[kin]]
    inherited = bias[rows[kin], origins.tolist()]
    for language, row in rows.items():
        bias[row] = inherited + _handicaps(origins, counts[language])
    # A word of the kin's that has no counterpart would else be copied, and its real one never be tried.
    used = np.bincount(origins, counts[into], len(origins))[origins]
    bias[rows[into]] += torch.from_numpy(np.log((used + 1) / (expected[origins] + 1)).clip(max=0))
    log.info(
        "%d units are overwritten, %d of them used by %s too", len(subwords), len(shared - protected), kin
    )


def _handicaps(origins: np.ndarray, counts: np.ndarray) -> torch.Tensor:
    """Tokens with one embedding would tie in the output, so each yields to the one that a language uses most.

    Without this, a translation from the kin would keep the kin's tokens, since search may copy them.
    """
    most = np.zeros_like(counts)
    np.maximum.at(most, origins, counts)
    return torch.from_numpy(np.log((counts + _ADDED_COUNT) / (most[origins] + _ADDED_COUNT)))
