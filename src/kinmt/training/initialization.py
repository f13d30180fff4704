"""A new model's weights, set so that it knows as much as can be known before the first update."""

from typing import cast

import numpy as np
import torch
from torch import nn

from kinmt.model.layers import DecoderLayer
from kinmt.model.transformer import Transformer
from kinmt.text.vocabulary import END
from kinmt.training.ngrams import CharNgrams

# Short embeddings are soon outweighed by what is learned. The output's gain makes up for their length.
_EMBEDDING_LENGTH, _OUTPUT_GAIN = 0.6, 1.5
_FREQUENCY_WEIGHT, _ADDED_COUNT, _SUBWORDS_IN_A_SENTENCE = 0.7, 10, 20


@torch.no_grad()
def initialize(model: Transformer, seed: int, counts: np.ndarray, ngrams: CharNgrams | None) -> None:
    """Sublayers' outputs start at zero, which lets training begin at a high rate.

    Cross-attention instead starts by looking for like states and passing them on, which is copying.
    `counts` say how often each token is a target.
    """
    generator = torch.Generator().manual_seed(seed)
    tables = {name: table for name, table in model.named_parameters(recurse=False) if "embedding" in name}
    del tables["language_embedding"]
    for name, matrix in (tables | model.layer_matrices()).items():
        std = 0.0 if name.endswith(".output") else matrix.shape[-1] ** -0.5
        nn.init.normal_(matrix, std=std, generator=generator)
    width = model.shape.width
    if ngrams:
        shared = torch.randn(ngrams.count, width, generator=generator) * width**-0.5
        model.embedding.add_(ngrams.to_subwords.times(shared, torch.arange(len(counts)))).mul_(0.5**0.5)
    model.embedding.mul_(_EMBEDDING_LENGTH)
    # Separate tables start as one, or nothing could be copied.
    for table in model.subword_tables().values():
        table.copy_(model.embedding)

    # With one table, the decoder's input would vote for itself. Half of its numbers now vote against.
    signs = torch.ones(width)
    if model.shape.norm == "pre":
        signs[::2] = -1
        cast(nn.LayerNorm, model.decoder_norm).weight.copy_(_OUTPUT_GAIN * signs)
    for layer in model.decoder:
        weights = dict(cast(DecoderLayer, layer).cross_attention.named_parameters())
        weights["output"].copy_((nn.init.orthogonal_(weights["value"], generator=generator) * signs).T)
        weights["query"].copy_(nn.init.orthogonal_(weights["key"], generator=generator))

    odds = torch.from_numpy(counts + float(_ADDED_COUNT))
    odds[END] = odds.sum() / _SUBWORDS_IN_A_SENTENCE
    model.output_bias.copy_(_FREQUENCY_WEIGHT * (odds / odds.mean()).log())
