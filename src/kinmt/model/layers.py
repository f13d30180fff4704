"""Transformer layers.

States are [length * batch, width], position by position. In that order the heads of all sentences lie side
by side, so attention multiplies them where they are, without copies.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kinmt.model.dropout import Dropout, drop
from kinmt.model.settings import Shape

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {"relu": torch.relu_, "gelu": F.gelu, "swish": F.silu}


class AttentionContext(NamedTuple):
    """What all layers of a stack need to know about the states that go through them."""

    length: int
    dropout: Dropout
    rotations: Tensor | None  # [length, head width, head width]
    mask: Tensor | None  # added to self-attention's scores


class Memory(NamedTuple):
    """The source as one decoder layer attends to it."""

    keys: Tensor  # [batch, heads, source length, head width]
    values: Tensor
    mask: Tensor  # [batch, 1, 1, source length], added to the attention scores


def attention_mask(hidden: Tensor, dtype: torch.dtype) -> Tensor:
    """[rows, 1, 1, keys] from [rows, keys]. Its rows are aligned, or a GPU would copy it for each layer."""
    keys = hidden.shape[1]
    aligned = hidden.new_zeros(len(hidden), 1, 1, keys + -keys % 16, dtype=dtype)
    return aligned[..., :keys].masked_fill_(hidden[:, None, None], -torch.inf)


def _attend(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, dropout: float = 0.0
) -> Tensor:
    """Each is [batch, heads, length, head width]."""
    batch, _, length, head_width = keys.shape
    # For one step, `bmm` on a CPU is slow with a single sentence, and with products of under 400 terms.
    tiny_step = queries.shape[2] == 1 and (batch == 1 or length * head_width < 400)
    if queries.is_cuda or (tiny_step and queries.dtype == torch.float32):
        return F.scaled_dot_product_attention(queries, keys, values, attn_mask=mask, dropout_p=dropout)
    if queries.dtype == torch.bfloat16:
        # A CPU's bf16 products need whole heads. Left to them, the copying is repeated, and transposes.
        queries, keys, values = queries.contiguous(), keys.contiguous(), values.contiguous()
    # The CPU's fused kernel is otherwise up to eight times slower than this.
    scores = (queries @ keys.mT).mul_(head_width**-0.5)
    return drop((scores if mask is None else scores.add_(mask)).softmax(3), dropout) @ values


class Sublayer(nn.Module):
    """Reads the states, and adds its output to them. Its norm is before the one or after the other."""

    gain: Tensor | None
    shift: Tensor | None

    def __init__(self, shape: Shape, **matrices: tuple[int, int]) -> None:
        """`matrices` are given as (outputs, inputs). The last is named `output`."""
        super().__init__()
        self._heads, self._head_width = shape.heads, shape.width // shape.heads
        self._width, self._norm_first = (shape.width,), shape.norm == "pre"
        for name, size in matrices.items():
            self.register_parameter(name, nn.Parameter(torch.empty(size)))
            self.register_parameter(
                f"{name}_bias", nn.Parameter(torch.zeros(size[0])) if shape.biases else None
            )
        self.register_parameter("gain", nn.Parameter(torch.ones(shape.width)) if shape.biases else None)
        self.register_parameter("shift", nn.Parameter(torch.zeros(shape.width)) if shape.biases else None)

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x, getattr(self, name), getattr(self, f"{name}_bias"))

    def _norm(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, self._width, self.gain, self.shift)

    def _read(self, x: Tensor) -> Tensor:
        return self._norm(x) if self._norm_first else x

    def _add(self, x: Tensor, hidden: Tensor, dropout: Dropout) -> Tensor:
        x = drop(self._linear("output", hidden), dropout.states).add_(x)
        return x if self._norm_first else self._norm(x)

    def _by_head(self, x: Tensor, length: int) -> Tensor:
        return x.view(length, -1, self._heads, self._head_width).permute(1, 2, 0, 3)


class SelfAttention(Sublayer):
    query_key: Tensor
    query_key_bias: Tensor | None

    def __init__(self, shape: Shape) -> None:
        square = (shape.width, shape.width)
        super().__init__(shape, query_key=(2 * shape.width, shape.width), value=square, output=square)

    def forward(self, x: Tensor, context: AttentionContext, cache: Tensor | None = None) -> Tensor:
        """With a KV `cache` [steps so far, 2, batch, width], `x` is the newest step, and goes to its end."""
        read = self._read(x)
        bias = self.query_key_bias
        halves = zip(self.query_key.chunk(2), (None, None) if bias is None else bias.chunk(2), strict=True)
        queries, keys = (self._rotate(F.linear(read, *half), context) for half in halves)
        values, length = self._linear("value", read), context.length
        if cache is not None:
            torch.stack((keys.view_as(x), values), out=cache[-1])
            (keys, values), length = cache.unbind(1), len(cache)
        attended = _attend(
            self._by_head(queries, context.length),
            self._by_head(keys, length),
            self._by_head(values, length),
            context.mask,
            context.dropout.attention,
        )
        return self._add(x, attended.permute(2, 0, 1, 3).reshape_as(x), context.dropout)

    def _rotate(self, x: Tensor, context: AttentionContext) -> Tensor:
        return (
            x
            if context.rotations is None
            else torch.bmm(x.view(context.length, -1, self._head_width), context.rotations)
        )


class CrossAttention(Sublayer):
    def __init__(self, shape: Shape) -> None:
        square = (shape.width, shape.width)
        super().__init__(shape, query=square, key=square, value=square, output=square)

    def remember(self, encoded: Tensor, mask: Tensor) -> Memory:
        keys, values = (
            self._by_head(self._linear(name, encoded), mask.shape[3]) for name in ("key", "value")
        )
        return Memory(keys, values, mask)

    def forward(self, x: Tensor, context: AttentionContext, memory: Memory) -> Tensor:
        queries = self._linear("query", self._read(x))
        if context.length > 1:
            by_head = self._by_head(queries, context.length)
            attended = _attend(by_head, *memory, context.dropout.attention).permute(2, 0, 1, 3)
        else:
            # A sentence's beams become its query positions, so they share one copy of the source.
            beams = queries.view(memory.keys.shape[0], -1, self._heads, self._head_width).transpose(1, 2)
            attended = _attend(beams, *memory).transpose(1, 2)
        return self._add(x, attended.reshape_as(x), context.dropout)


class FeedForward(Sublayer):
    def __init__(self, shape: Shape) -> None:
        super().__init__(
            shape, expand=(shape.feed_forward, shape.width), output=(shape.width, shape.feed_forward)
        )
        self._activate = _ACTIVATIONS[shape.activation]

    def forward(self, x: Tensor, context: AttentionContext) -> Tensor:
        return self._add(x, self._activate(self._linear("expand", self._read(x))), context.dropout)


class EncoderLayer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.attention = SelfAttention(shape)
        self.feed_forward = FeedForward(shape)

    def forward(self, x: Tensor, context: AttentionContext) -> Tensor:
        return self.feed_forward(self.attention(x, context), context)


class DecoderLayer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.attention = SelfAttention(shape)
        self.cross_attention = CrossAttention(shape)
        self.feed_forward = FeedForward(shape)

    def forward(self, x: Tensor, context: AttentionContext, memory: Memory, cache: Tensor | None) -> Tensor:
        x = self.cross_attention(self.attention(x, context, cache), context, memory)
        return self.feed_forward(x, context)
