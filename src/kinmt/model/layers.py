"""Pre-norm transformer layers, without biases or norm gains, which cost time and add little."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kinmt.model.settings import Shape


class Rotation(NamedTuple):
    """Rotary position factors for queries and keys side by side, each [length, 2 * width]."""

    cos: Tensor
    sin: Tensor


class Memory(NamedTuple):
    """The source as one decoder layer attends to it."""

    keys: Tensor  # [batch, heads, source length, head width]
    values: Tensor
    mask: Tensor  # [batch, 1, 1, source length], added to the attention scores


def _norm(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def _linear(inputs: int, outputs: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(outputs, inputs))


def _split_heads(x: Tensor, heads: int) -> Tensor:
    return x.unflatten(2, (heads, -1)).transpose(1, 2)  # [batch, heads, length, head width]


def _join_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)  # [batch, length, width]


def _attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    # For one step, `bmm` on a CPU is slow with a single sentence, and with products of under 400 terms.
    tiny_step = queries.shape[2] == 1 and (len(keys) == 1 or keys.shape[2] * keys.shape[3] < 400)
    if queries.is_cuda or (tiny_step and queries.dtype == torch.float32):
        return F.scaled_dot_product_attention(queries, keys, values, attn_mask=mask)
    # Otherwise, the CPU's fused kernel is up to eight times slower than this.
    scores = (queries @ keys.mT).mul_(queries.shape[3] ** -0.5)
    return (scores if mask is None else scores.add_(mask)).softmax(3) @ values


class SelfAttention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.query_key = _linear(shape.width, 2 * shape.width)
        self.value = _linear(shape.width, shape.width)
        self.output = _linear(shape.width, shape.width)

    def forward(
        self, x: Tensor, rotation: Rotation, mask: Tensor | None = None, cache: Tensor | None = None
    ) -> Tensor:
        """Causal unless a mask is given.

        With `cache` [2, steps so far, batch, width], `x` is the newest step, which is written to its end.
        """
        x = _norm(x)
        both = F.linear(x, self.query_key)
        swapped = both.unflatten(2, (2 * self.heads, 2, -1)).flip(3).flatten(2)
        queries, keys = torch.addcmul(both * rotation.cos, swapped, rotation.sin).chunk(2, dim=2)
        values = F.linear(x, self.value)
        if cache is not None:
            cache[0, -1], cache[1, -1] = keys[:, 0], values[:, 0]
            keys, values = cache.transpose(1, 2)
        elif mask is None:
            mask = x.new_full((x.shape[1],) * 2, -torch.inf).triu_(1)
        attended = _attend(
            _split_heads(queries, self.heads),
            _split_heads(keys, self.heads),
            _split_heads(values, self.heads),
            mask,
        )
        return F.linear(_join_heads(attended), self.output)


class CrossAttention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.query = _linear(shape.width, shape.width)
        self.key = _linear(shape.width, shape.width)
        self.value = _linear(shape.width, shape.width)
        self.output = _linear(shape.width, shape.width)

    def remember(self, encoded: Tensor, mask: Tensor) -> Memory:
        keys, values = F.linear(encoded, self.key), F.linear(encoded, self.value)
        return Memory(_split_heads(keys, self.heads), _split_heads(values, self.heads), mask)

    def forward(self, x: Tensor, memory: Memory) -> Tensor:
        # A sentence's beams become its query positions, so they share one copy of the source.
        queries = F.linear(_norm(x), self.query).view(len(memory.keys), -1, x.shape[2])
        attended = _attend(_split_heads(queries, self.heads), *memory)
        return F.linear(_join_heads(attended), self.output).view_as(x)


class FeedForward(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.expand = _linear(shape.width, shape.feed_forward)
        self.output = _linear(shape.feed_forward, shape.width)

    def forward(self, x: Tensor) -> Tensor:
        # Flat, because autograd copies a view that is changed in place.
        hidden = F.linear(_norm(x).flatten(0, 1), self.expand).relu_()
        return F.linear(hidden, self.output).view_as(x)


class EncoderLayer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.attention = SelfAttention(shape)
        self.feed_forward = FeedForward(shape)

    def forward(self, x: Tensor, rotation: Rotation, mask: Tensor, dropout: float) -> Tensor:
        x = x + F.dropout(self.attention(x, rotation, mask), dropout)
        return x + F.dropout(self.feed_forward(x), dropout)


class DecoderLayer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.attention = SelfAttention(shape)
        self.cross_attention = CrossAttention(shape)
        self.feed_forward = FeedForward(shape)

    def forward(
        self, x: Tensor, rotation: Rotation, memory: Memory, dropout: float, cache: Tensor | None
    ) -> Tensor:
        x = x + F.dropout(self.attention(x, rotation, cache=cache), dropout)
        x = x + F.dropout(self.cross_attention(x, memory), dropout)
        return x + F.dropout(self.feed_forward(x), dropout)
