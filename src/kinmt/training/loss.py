"""Cross-entropy that never holds all the logits, over only the tokens that matter to a batch."""

from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from kinmt.model.device import to_device
from kinmt.model.dropout import NO_DROPOUT, Dropout
from kinmt.model.transformer import Transformer
from kinmt.text.vocabulary import PAD
from kinmt.training.batches import Batch
from kinmt.training.sampled_softmax import all_candidates

# Logits computed at a time: on a CPU, few enough to stay in its cache.
_CHUNK_LOGITS = {"cpu": 1 << 21, "cuda": 1 << 28}
# Tokens of padding that cost as much as another pass through the layers.
_WORTH_A_PASS = {"cpu": 400, "cuda": 16_000}
# Rounding the number of tokens up keeps matrix shapes few, so their compiled kernels are reused.
_SUBWORD_MULTIPLE = 128
# Keeps a sum over all tokens of a batch within the range of fp16.
_SUM_SCALE = 1 / 64


class FusedCrossEntropy(torch.autograd.Function):
    """Mean cross-entropy of `states @ weight.T + bias`, with each chunk's softmax reused as its gradient."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, bias: Tensor, labels: Tensor) -> Tensor:
        states_gradient = torch.empty_like(states)
        weight_gradient = torch.zeros_like(weight)
        bias_gradient = torch.zeros_like(bias, dtype=torch.float32)
        likelihoods = []
        chunk = max(256, _CHUNK_LOGITS[states.device.type] // len(weight) // 64 * 64)
        for start in range(0, len(states), chunk):
            rows = slice(start, start + chunk)
            gradient = F.linear(states[rows], weight, bias).softmax(1)  # [chunk, tokens]
            right = (torch.arange(len(gradient), device=labels.device), labels[rows])
            likelihood = gradient[right]
            gradient[right] = likelihood - 1  # Not `scatter_`, which takes all of a bf16 matrix through fp32.
            torch.mm(gradient, weight, out=states_gradient[rows])
            weight_gradient.addmm_(gradient.T, states[rows], alpha=_SUM_SCALE)
            bias_gradient += gradient.sum(0)
            likelihoods.append(likelihood)
        ctx.save_for_backward(states_gradient, weight_gradient, (bias_gradient * _SUM_SCALE).to(bias.dtype))
        least = 6e-8 if states.dtype == torch.float16 else 1e-37
        return -torch.cat(likelihoods).float().clamp_min(least).log().mean()

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        states, weight, bias = ctx.saved_tensors
        scale = outer / len(states)
        return states * scale, weight * (scale / _SUM_SCALE), bias * (scale / _SUM_SCALE), None


def _target_states(model: Transformer, batch: Batch, dropout: Dropout) -> tuple[Tensor, np.ndarray]:
    """[target tokens, width], and the tokens that they are to predict."""
    on_device = partial(to_device, device=model.embedding.device)
    hidden = None if batch.hidden is None else on_device(batch.hidden)
    positions = None if batch.positions is None else on_device(batch.positions[:, :-1])
    memories = model.encode(on_device(batch.source), batch.languages, dropout, hidden)
    states = model.decode(on_device(batch.target[:, :-1]), batch.languages, memories, dropout, positions)
    labels = batch.target[:, 1:].T.ravel()
    real = np.flatnonzero(labels != PAD)
    return states.flatten(0, 1).index_select(0, on_device(real)), labels[real]


def batch_loss(
    model: Transformer,
    batch: Batch,
    dropout: Dropout = NO_DROPOUT,
    label_smoothing: float = 0.0,
    whole: Batch | None = None,
) -> tuple[Tensor, Tensor, int]:
    """The loss to minimise, the plain cross-entropy, and the number of target tokens.

    If `batch` is a part of a `whole`, it is scored over the same tokens, so that the parts add up.
    """

    on_device = partial(to_device, device=model.embedding.device)
    parts = batch.by_length(_WORTH_A_PASS[model.embedding.device.type])
    part_states, part_labels = zip(*(_target_states(model, part, dropout) for part in parts), strict=True)
    states, labels = torch.cat(part_states), np.concatenate(part_labels)

    whole = whole or batch
    scored, weights = whole.candidates or all_candidates(model.subwords_of(batch.languages[1]), whole)
    columns = on_device(np.searchsorted(scored, labels))
    # The filler stands for no token, so its logits are minus infinity.
    subwords, stands_for = (
        on_device(np.pad(part, (0, -len(part) % _SUBWORD_MULTIPLE))) for part in (scored, weights)
    )
    weight = F.embedding(subwords, model.output_table)
    bias = model.output_bias_in(batch.languages[1]).index_select(0, subwords)
    cross_entropy = FusedCrossEntropy.apply(states, weight, (bias + stands_for.log()).to(bias.dtype), columns)
    loss = cross_entropy
    if label_smoothing:
        # Smoothing adds the gap between the right logit and the mean logit, which needs no softmax.
        shares = (stands_for / stands_for.sum()).to(bias.dtype)
        right = (states * F.embedding(columns, weight)).sum(1) + F.embedding(columns, bias[:, None])[:, 0]
        mean = states.mean(0) @ (shares @ weight) + shares @ bias
        loss = loss + label_smoothing * (right.float().mean() - mean)
    return loss, cross_entropy.detach(), len(labels)
