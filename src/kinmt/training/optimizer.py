"""Muon (Jordan et al., 2024) for the layers' matrices and Adam for the rest, on fp32 master weights.

All parameters lie in one flat array. `torch.optim.Muon` is not used because it takes one matrix at a
time, always in bf16, which many CPUs only emulate.
"""

import math
from itertools import groupby

import torch
from torch import Tensor
from torch.optim.adam import adam

from kinmt.model.transformer import Transformer
from kinmt.training import ranks
from kinmt.training.ngrams import CharNgrams, NgramOptimizer
from kinmt.training.settings import OptimizerSettings

_MOMENTUM = 0.85
# Dynamic loss scaling for fp16 (Micikevicius et al., 2018): halved on overflow, and doubled now and then.
_FIRST_LOSS_SCALE, _STEPS_BETWEEN_DOUBLINGS = 2.0**13, 1000
_ADAM_BETAS = (0.9, 0.98)
# Each quintic is the minimax fit to 1 on the range that the one before leaves, starting from [0.008, 1].
# Three do the work of Muon's usual five, which take two fifths of an update on a CPU.
_NEWTON_SCHULZ = ((7.5738, -20.8914, 14.7576), (3.8673, -3.0527, 0.6267), (2.8312, -2.0437, 0.4327))


def orthogonalize(matrices: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """Bring the singular values of each of [count, rows, columns] near 1, computing in `dtype`."""
    if dtype == torch.float16:  # It cannot hold numbers as small as a gradient's.
        matrices = matrices / _norms(matrices)
    matrices = matrices.to(dtype)
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = (x / _norms(x)).contiguous()
    for step, (a, b, c) in enumerate(_NEWTON_SCHULZ):
        gram = x @ x.mT
        if step == 0:
            # A much tighter bound on the largest singular value than the norm of `x` itself.
            bound = _norms(gram)
            gram /= bound
            x *= bound.rsqrt()
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        polynomial.diagonal(dim1=1, dim2=2).add_(a)
        x = polynomial @ x
    return x.mT if tall else x


def _norms(matrices: Tensor) -> Tensor:
    least = max(1e-12, torch.finfo(matrices.dtype).tiny)
    return torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True).clamp_min(least)


class Optimizer:
    def __init__(
        self,
        model: Transformer,
        dtype: torch.dtype,
        settings: OptimizerSettings,
        ngrams: CharNgrams | None = None,
    ) -> None:
        """Takes the masters from `model`, and converts the model to `dtype`."""
        matrices = dict(sorted(model.layer_matrices().items(), key=lambda item: item[1].shape))
        self._parameters = matrices | dict(model.named_parameters())
        self._masters = torch.cat([parameter.detach().flatten() for parameter in self._parameters.values()])
        self._working = self._masters.to(dtype)
        model.to(dtype)
        for name, view in self.by_name(self._working).items():
            self._parameters[name].data = view

        self._use_muon = settings.is_muon
        self._clip_norm = settings.clip_norm
        self._weight_decay = settings.decay_of_weights
        self._matrix_size = sum(matrix.numel() for matrix in matrices.values())
        self._stacks = [
            (len(list(group)), *shape)
            for shape, group in groupby(matrix.shape for matrix in matrices.values())
        ]
        self._gradient = torch.zeros_like(self._masters)
        self._gradients = list(self.by_name(self._gradient).values())
        self._cleared = True
        self._momentum = torch.zeros_like(self._masters)
        self._adam_start = self._matrix_size if self._use_muon else 0
        self._variance = torch.zeros_like(self._masters[self._adam_start :])
        self._steps = 0
        self.loss_scale = _FIRST_LOSS_SCALE if dtype == torch.float16 else 1.0
        masters, gradients = self.by_name(self._masters), self.by_name(self._gradient)
        self._embedding_decay = settings.embedding_decay
        self._decayed_tables = [masters[name] for name in model.subword_tables() if settings.embedding_decay]
        self._ngram_optimizers = {
            name: NgramOptimizer(ngrams, masters[name], gradients[name], _ADAM_BETAS)
            for name in model.subword_tables()
            if ngrams
        }

    @property
    def masters(self) -> Tensor:
        return self._masters

    def set_masters(self, masters: Tensor) -> None:
        self._working.copy_(self._masters.copy_(masters))

    def by_name(self, flat: Tensor) -> dict[str, Tensor]:
        """Views of an array that is laid out like `masters`."""
        parts = flat.split([parameter.numel() for parameter in self._parameters.values()])
        return {
            name: part.view(parameter.shape)
            for (name, parameter), part in zip(self._parameters.items(), parts, strict=True)
        }

    def clear_gradient(self) -> None:
        """Only noted, since writing the next gradient over the last is faster than adding it to zeros."""
        self._cleared = True

    def add_gradient(self, loss: Tensor) -> None:
        parts = torch.autograd.grad(
            loss * self.loss_scale, list(self._parameters.values()), materialize_grads=True
        )
        if self._gradient.is_cuda:
            # Lists of mixed types would take a kernel for each parameter.
            flat = torch.cat([part.flatten() for part in parts])
            (self._gradient.copy_ if self._cleared else self._gradient.add_)(flat)
        else:
            (torch._foreach_copy_ if self._cleared else torch._foreach_add_)(self._gradients, parts)
        self._cleared = False

    def step(self, rate: float, embedding_rate: float) -> bool:
        """Update by all ranks' gradients. If they are not finite, change nothing and return False.

        Reading the gradient's norm is an update's one wait for a GPU.
        """
        if self._cleared:  # This rank had no rows.
            self._gradient.zero_()
        ranks.all_reduce(self._gradient)
        norm = float(self._gradient.dot(self._gradient)) ** 0.5 / self.loss_scale
        if not math.isfinite(norm):
            self.loss_scale = max(1.0, self.loss_scale / 2)
            return False
        if (factor := self._clip_norm / max(norm, self._clip_norm) / self.loss_scale) != 1:
            self._gradient *= factor
        self._masters[: self._matrix_size] *= 1 - rate * self._weight_decay
        for table in self._decayed_tables:
            table *= 1 - embedding_rate * self._embedding_decay
        if self._use_muon:
            self._muon(rate)
        else:
            self._adam(0, self._matrix_size, rate)
        self._adam(self._matrix_size, len(self._masters), embedding_rate)
        self._steps += 1
        for optimizer in self._ngram_optimizers.values():
            optimizer.step(embedding_rate, self._steps)
        if self._working.dtype == torch.float16 and self._steps % _STEPS_BETWEEN_DOUBLINGS == 0:
            self.loss_scale = min(2 * self.loss_scale, _FIRST_LOSS_SCALE)
        self._working.copy_(self._masters)
        return True

    def _muon(self, rate: float) -> None:
        start = 0
        for stack in self._stacks:
            part = slice(start, start + math.prod(stack))
            start = part.stop
            momentum = self._momentum[part].lerp_(self._gradient[part], 1 - _MOMENTUM)
            nesterov = self._gradient[part].lerp_(momentum, _MOMENTUM)
            update = orthogonalize(nesterov.view(stack), self._working.dtype)
            # Scaled so that, as with Adam, `rate` is about the size of the change to each weight.
            nesterov.view(stack).copy_(update)
            self._masters[part].sub_(nesterov, alpha=rate * max(stack[1:]) ** 0.5)

    def _adam(self, start: int, stop: int, rate: float) -> None:
        adam(
            params=[self._masters[start:stop]],
            grads=[self._gradient[start:stop]],
            exp_avgs=[self._momentum[start:stop]],
            exp_avg_sqs=[self._variance[start - self._adam_start : stop - self._adam_start]],
            max_exp_avg_sqs=[],
            state_steps=[self._masters.new_full((), self._steps)],
            fused=True,
            amsgrad=False,
            beta1=_ADAM_BETAS[0],
            beta2=_ADAM_BETAS[1],
            lr=rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )

    def state_dict(self) -> dict[str, Tensor]:
        of_ngrams = {
            f"{name}.runs.{part}": getattr(optimizer, part)
            for name, optimizer in self._ngram_optimizers.items()
            for part in ("momentum", "variance")
        }
        return of_ngrams | {
            "masters": self._masters,
            "momentum": self._momentum,
            "variance": self._variance,
            "steps": torch.tensor(self._steps),
            "loss_scale": torch.tensor(self.loss_scale),
        }

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        """A checkpoint before format 3 has nothing for the n-grams, which then start from rest."""
        for name, tensor in self.state_dict().items():
            if name in state or not (".runs." in name or name == "loss_scale"):
                tensor.copy_(state[name])
        self._steps = int(state["steps"])
        if self._working.dtype == torch.float16:
            self.loss_scale = float(state.get("loss_scale", self.loss_scale))
        self._working.copy_(self._masters)
