"""Cross-entropy that never holds all the logits, over only the units that matter to a batch."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from kinmt.model.transformer import Transformer
from kinmt.text.vocabulary import PAD, RESERVED
from kinmt.training.batches import Batch

# Logits computed at a time: on a CPU, few enough to stay in its cache.
_CHUNK_LOGITS = {"cpu": 1 << 21, "cuda": 1 << 28}
# Rounding the number of units up keeps matrix shapes few, so their compiled kernels are reused.
_UNIT_MULTIPLE = 128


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
            gradient = F.linear(states[rows], weight, bias).softmax(1)  # [chunk, units]
            right = (torch.arange(len(gradient), device=labels.device), labels[rows])
            likelihood = gradient[right]
            gradient[right] = likelihood - 1  # Not `scatter_`, which takes all of a bf16 matrix through fp32.
            torch.mm(gradient, weight, out=states_gradient[rows])
            weight_gradient.addmm_(gradient.T, states[rows])
            bias_gradient += gradient.sum(0)
            likelihoods.append(likelihood)
        ctx.save_for_backward(states_gradient, weight_gradient, bias_gradient.to(bias.dtype))
        return -torch.cat(likelihoods).float().clamp_min(1e-37).log().mean()

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        scale = outer / len(ctx.saved_tensors[0])
        return *(gradient * scale for gradient in ctx.saved_tensors), None


def batch_loss(
    model: Transformer,
    batch: Batch,
    dropout: float = 0.0,
    label_smoothing: float = 0.0,
    whole: Batch | None = None,
) -> tuple[Tensor, Tensor, int]:
    """The loss to minimise, the plain cross-entropy, and the number of target tokens.

    If `batch` is a part of a `whole`, it is scored over the same units, so that the parts add up.
    """

    def on_device(array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(model.embedding.device)

    source, target = on_device(batch.source), on_device(batch.target)
    hidden = None if batch.hidden is None else on_device(batch.hidden)
    positions = None if batch.positions is None else on_device(batch.positions)[:, :-1]
    memories = model.encode(source, batch.languages, dropout, hidden)
    states = model.decode(target[:, :-1], batch.languages, memories, dropout, positions)

    real = on_device(np.flatnonzero(batch.target[:, 1:].T != PAD))
    states = states.flatten(0, 1).index_select(0, real)  # [target tokens, width]
    labels = target[:, 1:].T.flatten()[real]

    whole = whole or batch
    if whole.rivals:
        units, stands_for = map(on_device, whole.rivals)
    else:
        scored = model.units_of(batch.languages[1])
        present = np.append(whole.source[whole.source >= RESERVED], whole.target[whole.target != PAD])
        scored[on_device(present.astype(np.int64))] = True
        units = scored.nonzero()[:, 0]
        stands_for = torch.ones_like(units, dtype=torch.float32)
    filler = -len(units) % _UNIT_MULTIPLE
    weight, bias = F.embedding(units, model.output_table), model.output_bias[units]
    columns = torch.searchsorted(units, labels)
    cross_entropy = FusedCrossEntropy.apply(
        states,
        F.pad(weight, (0, 0, 0, filler)),
        F.pad((bias + stands_for.log()).to(bias.dtype), (0, filler), value=-torch.inf),
        columns,
    )
    loss = cross_entropy
    if label_smoothing:
        # Smoothing adds the gap between the right logit and the mean logit, which needs no softmax.
        shares = (stands_for / stands_for.sum()).to(bias.dtype)
        right = (states * F.embedding(columns, weight)).sum(1) + bias[columns]
        mean = states.mean(0) @ (shares @ weight) + shares @ bias
        loss = loss + label_smoothing * (right.float().mean() - mean)
    return loss, cross_entropy.detach(), len(labels)
