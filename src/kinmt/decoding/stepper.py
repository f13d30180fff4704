"""A batch being decoded one token at a time."""

import torch
import torch.nn.functional as F
from torch import Tensor

from kinmt.model.layers import Memory
from kinmt.model.transformer import Transformer
from kinmt.text.vocabulary import RESERVED

END_COLUMN = 0
_BLOCK = 64
_FEW_SCORES = 20_000
# One would do, but matrix kernels want aligned rows.
_BIAS_COLUMNS = 8


class OutputLayer:
    """The model's output layer, for one language's units. It holds copies, so training outdates it."""

    def __init__(self, model: Transformer, language: str) -> None:
        self.language = language
        self.allowed = model.units_of(language)
        self.units = self.allowed.nonzero()[:, 0]
        self.weight = _weight_and_bias(model, self.units).T.contiguous()  # [width and bias, units]


def _weight_and_bias(model: Transformer, units: Tensor) -> Tensor:
    """With the bias as a further column, to be met by a 1, which saves a pass over the logits."""
    weight = F.pad(F.embedding(units, model.embedding.detach()), (0, _BIAS_COLUMNS))
    weight[..., model.shape.width] = model.output_bias.detach()[units]
    return weight


class Stepper:
    """Holds the cache, and scores the units that each sentence may produce.

    Columns of logits are the target language's units and then the positions of the sentence's own source,
    so that names can be copied. Each sentence has `beam` rows.
    """

    def __init__(
        self, model: Transformer, source: Tensor, language: str, output: OutputLayer, steps: int, beam: int
    ) -> None:
        self._model = model
        self._output = output
        self._memories = [
            Memory(keys.contiguous(), values.contiguous(), mask)
            for keys, values, mask in model.encode(source, language)
        ]
        # Steps come first, so memory for steps that are never reached is never touched.
        cache_shape = (steps, model.shape.decoder_layers, 2, len(source) * beam, model.shape.width)
        self._cache, self._spare = (
            model.embedding.new_empty(cache_shape),
            model.embedding.new_empty(cache_shape),
        )
        self._step = 0

        self._source = source
        self._source_weight = _weight_and_bias(model, source)  # [sentences, length, width and bias]
        repeated = (source[:, :, None] == source[:, None]).tril_(-1).any(2)
        barred = output.allowed[source] | (source < RESERVED) | repeated
        self._barred = torch.zeros_like(source, dtype=self._cache.dtype).masked_fill_(barred, -torch.inf)[
            :, None
        ]
        self._own = len(output.units)
        columns = self._own + source.shape[1]
        self._logits = self._cache.new_empty(len(source) * beam, columns + -columns % _BLOCK)
        self._logits[:, columns:] = -torch.inf

    def advance(self, tokens: Tensor) -> Tensor:
        """Feed each row its latest token; return logits [rows, columns] for the next."""
        self._step += 1
        cache = self._cache[: self._step].movedim(0, 2)
        states = self._model.decode(tokens[:, None], self._output.language, self._memories, cache=cache)
        states = F.pad(states[:, 0], (0, _BIAS_COLUMNS), value=1)
        logits = self._logits[: len(tokens)]
        torch.mm(states, self._output.weight, out=logits[:, : self._own])
        sentences, length = self._source.shape
        copying = torch.baddbmm(
            self._barred, states.view(sentences, -1, states.shape[1]), self._source_weight.mT
        )
        logits[:, self._own : self._own + length] = copying.view(-1, length)
        if self._step == 1:
            logits[:, END_COLUMN] = -torch.inf
        return logits

    def units(self, columns: Tensor) -> Tensor:
        """The ids that columns [sentences, any] stand for."""
        copied = self._source.gather(1, (columns - self._own).clamp_(0, self._source.shape[1] - 1))
        return torch.where(
            columns < self._own, self._output.units.take(columns.clamp_max(self._own - 1)), copied
        )

    def select(self, rows: Tensor, sentences: Tensor | None = None) -> None:
        """Go on with these rows. If whole sentences are dropped, `sentences` names those that stay."""
        shape = torch.Size([*self._cache.shape[:3], len(rows), self._cache.shape[4]])
        selected = self._spare.view(-1)[: shape.numel()].view(shape)
        torch.index_select(self._cache[: self._step], 3, rows, out=selected[: self._step])
        self._cache, self._spare = selected, self._cache
        if sentences is not None:
            self._memories = [
                Memory(*(part.index_select(0, sentences) for part in memory)) for memory in self._memories
            ]
            self._source, self._source_weight, self._barred = (
                part.index_select(0, sentences) for part in (self._source, self._source_weight, self._barred)
            )


def top_columns(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` over a stepper's columns. Finding the best blocks first is several times faster on a CPU."""
    if len(scores) * scores.shape[1] < _FEW_SCORES:
        return scores.topk(count)
    blocks = scores.unflatten(1, (-1, _BLOCK))
    best_blocks = blocks.amax(2).topk(min(count, blocks.shape[1])).indices
    rows = torch.arange(len(scores), device=scores.device)[:, None]
    values, places = blocks[rows, best_blocks].flatten(1).topk(count)
    return values, best_blocks.gather(1, places // _BLOCK) * _BLOCK + places % _BLOCK
