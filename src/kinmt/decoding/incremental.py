"""A batch being decoded one token at a time."""

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from kinmt.decoding.constraints import MarkerConstraints, is_constrained
from kinmt.model.device import to_device
from kinmt.model.layers import Memory
from kinmt.model.transformer import TARGET, Transformer
from kinmt.text.vocabulary import END, RESERVED

END_COLUMN = 0
_BLOCK = 64
_FEW_SCORES = 20_000
# One would do, but matrix kernels want aligned rows.
_BIAS_COLUMNS = 8
_SPARE_STEPS = 16


class OutputLayers:
    """Each model's output layer for one language's tokens. They are copies, so training outdates them."""

    def __init__(self, models: Sequence[Transformer], language: str) -> None:
        self.models = models
        device = models[0].embedding.device
        allowed = np.stack([model.subwords_of(language) for model in models]).any(0)
        self.allowed = to_device(np.asarray(allowed), device)
        self.subwords = to_device(np.flatnonzero(allowed), device)
        # Each [width and bias, tokens]
        self.weights = [_weight_and_bias(model, language, self.subwords).T.contiguous() for model in models]


def _weight_and_bias(model: Transformer, language: str, subwords: Tensor) -> Tensor:
    """With the bias as a further column, to be met by a 1, which saves a pass over the logits."""
    weight = F.pad(F.embedding(subwords, model.output_table.detach()), (0, _BIAS_COLUMNS))
    weight[..., model.shape.width] = model.output_bias_in(language).detach()[subwords]
    return weight


class IncrementalDecoder:
    """Scores the tokens that each sentence may produce, by one model or by the mean of several.

    Columns of logits are the target language's tokens and then the positions of the sentence's own source,
    so that names can be copied. Each sentence has `beam` rows.
    """

    def __init__(
        self,
        output: OutputLayers,
        padded: np.ndarray,
        languages: tuple[str, str],
        lengths: tuple[np.ndarray, np.ndarray],
        beam: int,
    ) -> None:
        """`lengths` has the fewest and the most tokens that each sentence's output may have."""
        source, (floors, caps) = to_device(padded, output.subwords.device), lengths
        self._floors = to_device(floors.repeat(beam), source.device)
        self._step, self._highest_floor = 0, int(floors.max())
        repeated = (source[:, :, None] == source[:, None]).tril_(-1).any(2)
        self._constraints = None
        if output.models[0].has_markers and (marked := is_constrained(padded)).any():
            self._constraints = MarkerConstraints(padded, caps, beam, source.device)
            repeated &= ~to_device(marked, source.device)
        banned = output.allowed[source] | (source < RESERVED) | repeated
        self._members = [
            _Member(model, weight, source, banned, languages, (int(caps.max()) + 1, beam))
            for model, weight in zip(output.models, output.weights, strict=True)
        ]
        self._own = len(output.subwords)
        self._copies = slice(self._own, self._own + source.shape[1])
        self._subwords = torch.cat([output.subwords, source.flatten()])
        self._source_starts = torch.arange(0, source.numel(), source.shape[1], device=source.device)[:, None]

    def advance(self, tokens: Tensor) -> Tensor:
        """Feed each row its latest token; return logits [rows, columns] for the next."""
        if self._constraints:
            self._constraints.advance(tokens)
        logits = [member.advance(tokens) for member in self._members]
        for own in logits if self._step < self._highest_floor else ():
            own[:, END_COLUMN].masked_fill_(self._floors > self._step, -torch.inf)
        self._step += 1
        if len(logits) == 1:
            return logits[0]
        scores = [own.log_softmax(1, dtype=torch.float32) for own in logits]
        return torch.stack(scores).logsumexp(0).sub_(math.log(len(scores)))

    def constrain(self, scores: Tensor, penalty: float = 0.0) -> Tensor:
        """In place, on the logits or the log-probabilities of the latest step."""
        if self._constraints:
            self._constraints.apply(scores, END_COLUMN, self._copies, penalty)
        return scores

    def subwords(self, columns: Tensor) -> Tensor:
        """The ids that columns [sentences, any] stand for. Padding columns stand for any id."""
        places = torch.addcmul(columns, columns >= self._own, self._source_starts)
        return self._subwords.take(places.clamp_max_(len(self._subwords) - 1))

    def select(self, rows: Tensor, sentences: Tensor | None = None) -> None:
        """Go on with these rows. If whole sentences are dropped, `sentences` names those that stay."""
        for member in self._members:
            member.select(rows, sentences)
        if self._constraints:
            self._constraints.select(rows, sentences)
        if sentences is not None:
            self._source_starts, self._floors = self._source_starts[sentences], self._floors[rows]


class _Member:
    """One model's cache and buffers."""

    def __init__(
        self,
        model: Transformer,
        weight: Tensor,
        source: Tensor,
        banned: Tensor,
        languages: tuple[str, str],
        steps_and_beam: tuple[int, int],
    ) -> None:
        steps, rows = steps_and_beam[0], len(source) * steps_and_beam[1]
        self._model, self._weight, self._is_beam = model, weight, steps_and_beam[1] > 1
        self._contexts = model.input_context(languages, TARGET, slice(steps + model.shape.target_prefix))
        self._memories = [
            Memory(keys.contiguous(), values.contiguous(), mask)
            for keys, values, mask in model.encode(source, languages)
        ]
        # For each layer, [steps, keys or values, rows, width]. They grow as they fill.
        self._caches = [weight.new_empty(0, 2, rows, model.shape.width) for _ in model.decoder]
        self._step = 0

        # [sentences, width and bias, length]
        self._source_weight = _weight_and_bias(model, languages[1], source).mT
        self._banned = torch.zeros_like(source, dtype=weight.dtype).masked_fill_(banned, -torch.inf)[:, None]
        columns = weight.shape[1] + source.shape[1]
        self._logits = weight.new_empty(rows, columns + -columns % _BLOCK)
        self._logits[:, columns:] = -torch.inf
        self._states = weight.new_ones(rows, len(weight))
        self._make_views(rows)
        for _ in range(model.shape.target_prefix):
            self._read(source.new_full((rows,), END))

    def _make_views(self, rows: int) -> None:
        """Made once, since for few rows a view costs as much as the work on it."""
        sentences, width, length = self._source_weight.shape
        own = self._weight.shape[1]
        self._logits, self._states = self._logits[:rows], self._states[:rows]
        self._bare_states = self._states[:, :-_BIAS_COLUMNS]
        self._states_by_sentence = self._states.view(sentences, -1, width)
        self._own_logits = self._logits[:, :own]
        self._copy_logits = self._logits[:, own : own + length].unflatten(0, (sentences, -1))

    def _read(self, tokens: Tensor) -> Tensor:
        if self._step == len(self._caches[0]):
            self._copy_caches(None)
        context = self._contexts[self._step]
        self._step += 1
        caches = [cache[: self._step] for cache in self._caches]
        return self._model.decode_step(tokens, context, self._memories, caches)

    def advance(self, tokens: Tensor) -> Tensor:
        self._bare_states.copy_(self._read(tokens))
        torch.mm(self._states, self._weight, out=self._own_logits)
        self._copy_logits.copy_(torch.baddbmm(self._banned, self._states_by_sentence, self._source_weight))
        return self._logits

    def _copy_caches(self, rows: Tensor | None) -> None:
        """With room for more steps. One layer at a time, so that only one is held twice."""
        for layer, cache in enumerate(self._caches):
            kept, width = cache.shape[2] if rows is None else len(rows), cache.shape[3]
            # Beam search selects rows after every step, and so needs room for just one.
            spare = 1 if rows is not None and self._is_beam else _SPARE_STEPS
            self._caches[layer] = cache.new_empty(self._step + spare, 2, kept, width)
            if rows is None:
                self._caches[layer][: self._step] = cache[: self._step]
            else:
                torch.index_select(cache[: self._step], 2, rows, out=self._caches[layer][: self._step])

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
        self._copy_caches(rows)
        if sentences is not None:
            self._memories = [
                Memory(*(part.index_select(0, sentences) for part in memory)) for memory in self._memories
            ]
            self._source_weight = self._source_weight.mT.index_select(0, sentences).mT
            self._banned = self._banned.index_select(0, sentences)
            self._make_views(len(rows))


def top_columns(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` over a decoder's columns. Finding the best blocks first is several times faster on a CPU."""
    if scores.numel() < _FEW_SCORES // count:
        return scores.max(1, keepdim=True) if count == 1 else scores.topk(count)
    blocks = scores.unflatten(1, (-1, _BLOCK))
    best_blocks = blocks.amax(2).topk(min(count, blocks.shape[1])).indices
    rows = torch.arange(len(scores), device=scores.device)[:, None]
    values, places = blocks[rows, best_blocks].flatten(1).topk(count)
    return values, best_blocks.gather(1, places // _BLOCK) * _BLOCK + places % _BLOCK
