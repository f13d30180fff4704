"""One encoder-decoder for all languages.

- By default one table embeds source and target tokens and scores the output.
- A language enters only through its two embeddings, its list of tokens and, after a transfer, their bias.
- Rotary positions come on top of sinusoids at the input, which cross-attention needs.
- Dropout is an argument and not a mode, so generation cannot leave it on or off by mistake.
"""

from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kinmt.model.config import TABLES
from kinmt.model.directions import Directions
from kinmt.model.dropout import NO_DROPOUT, Dropout, drop
from kinmt.model.layers import AttentionContext, DecoderLayer, EncoderLayer, Memory, attention_mask
from kinmt.model.settings import MAX_POSITIONS, Shape
from kinmt.text.vocabulary import END, PAD, allowed_subwords

SOURCE, TARGET = 0, 1


class Transformer(nn.Module):
    language_units: Tensor
    language_bias: nn.Parameter | None
    embedding: Tensor
    position_embedding: Tensor
    sinusoids: Tensor
    rotations: Tensor | None

    def __init__(self, shape: Shape, vocabulary_size: int, languages: Sequence[str]) -> None:
        """Matrices are left unset: call `initialize` or load weights."""
        super().__init__()
        self.shape = shape
        self.languages = list(languages)
        self.directions = Directions({})
        # Whether the vocabulary starts with markers.
        self.has_markers = False
        for name in sorted(set(TABLES[shape.tie])):
            self.register_parameter(name, nn.Parameter(torch.empty(vocabulary_size, shape.width)))
        self.output_bias = nn.Parameter(torch.zeros(vocabulary_size))
        # [language, source or target side, width]
        self.language_embedding = nn.Parameter(torch.zeros(len(languages), 2, shape.width))
        if shape.positions == "learned":
            self.position_embedding = nn.Parameter(torch.empty(2, MAX_POSITIONS, shape.width))
        self.encoder = nn.ModuleList(EncoderLayer(shape) for _ in range(shape.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(shape) for _ in range(shape.decoder_layers))
        # At the end of a pre-norm stack, and at the start of a post-norm one.
        norm = nn.LayerNorm if shape.has_stack_norms else nn.Identity
        self.encoder_norm, self.decoder_norm = norm(shape.width), norm(shape.width)
        self.register_buffer("language_units", torch.zeros(len(languages), vocabulary_size, dtype=torch.bool))
        # [language, vocabulary]: tells apart tokens to which a transfer has given one embedding.
        self.register_parameter("language_bias", None)

        angles = _angles(shape.width)
        self.register_buffer("sinusoids", torch.cat([angles.sin(), angles.cos()], 1), persistent=False)
        rotations = _rotations(shape.width // shape.heads) if shape.positions == "rotary" else None
        self.register_buffer("rotations", rotations, persistent=False)

    def layer_matrices(self) -> dict[str, nn.Parameter]:
        return {
            name: matrix
            for name, matrix in self.named_parameters()
            if name.startswith(("encoder.", "decoder.")) and matrix.ndim == 2
        }

    def input_table(self, side: int) -> Tensor:
        return getattr(self, TABLES[self.shape.tie][side])

    @property
    def output_table(self) -> Tensor:
        return getattr(self, TABLES[self.shape.tie][-1])

    def add_language_bias(self) -> Tensor:
        if self.language_bias is None:
            self.language_bias = nn.Parameter(torch.zeros(self.language_units.shape))
        return self.language_bias

    def output_bias_in(self, language: str) -> Tensor:
        if self.language_bias is None:
            return self.output_bias
        return self.output_bias + self.language_bias[self.languages.index(language)]

    def subword_tables(self) -> dict[str, Tensor]:
        """Each distinct table that has a row for every token."""
        return {name: getattr(self, name) for name in TABLES[self.shape.tie]}

    def add_languages(self, languages: Iterable[str]) -> None:
        """Known languages keep their rows; new ones are appended, untrained."""
        new = sorted(set(languages) - set(self.languages))
        self.languages += new
        self.language_embedding = nn.Parameter(F.pad(self.language_embedding.data, (0, 0, 0, 0, 0, len(new))))
        self._pad_language_tables(len(new), 0)

    def trim_vocabulary(self, kept: list[int]) -> None:
        for name, old in (self.subword_tables() | {"output_bias": self.output_bias}).items():
            self.register_parameter(name, nn.Parameter(old.data[kept]))
        self.language_units = self.language_units[:, kept]
        if self.language_bias is not None:
            self.language_bias = nn.Parameter(self.language_bias.data[:, kept])

    @torch.no_grad()
    def grow_vocabulary(self, halves: list[tuple[int, int]]) -> None:
        """To as many tokens as `halves` has. A new token starts between its halves, or else near the mean."""
        known = len(self.output_bias)
        generator = torch.Generator().manual_seed(0)
        for name, old in (self.subword_tables() | {"output_bias": self.output_bias}).items():
            noise = torch.randn(len(halves) - known, *old.shape[1:], generator=generator)
            table = torch.cat([old, old.mean(0) + noise * old.std() / 10])
            for subword in range(known, len(halves)):
                if halves[subword][0] != PAD:
                    table[subword] = table[list(halves[subword])].mean(0)
            self.register_parameter(name, nn.Parameter(table))
        self._pad_language_tables(0, len(halves) - known)

    def _pad_language_tables(self, languages: int, subwords: int) -> None:
        self.language_units = F.pad(self.language_units, (0, subwords, 0, languages))
        if self.language_bias is not None:
            self.language_bias = nn.Parameter(F.pad(self.language_bias.data, (0, subwords, 0, languages)))

    def add_subwords(self, language: str, counts: np.ndarray) -> None:
        """Record which tokens the language is written with."""
        seen = torch.from_numpy(counts > 0).to(self.language_units.device)
        self.language_units[self.languages.index(language)] |= seen

    def subwords_of(self, language: str) -> np.ndarray:
        """[vocabulary]: what output in this language may hold."""
        return allowed_subwords(
            self.language_units[self.languages.index(language)].cpu().numpy(), self.has_markers
        )

    def encode(
        self,
        source: Tensor,
        languages: tuple[str, str],
        dropout: Dropout = NO_DROPOUT,
        hidden: Tensor | None = None,
    ) -> list[Memory]:
        """Encode `source` [batch, length]. The decoder will not see the positions marked in `hidden`."""
        if not self.shape.opening_marker:
            source, hidden = source[:, 1:], None if hidden is None else hidden[:, 1:]
        steps = slice(source.shape[1])
        x = self._embed(source, SOURCE, self.input_context(languages, SOURCE, steps), dropout)
        mask = attention_mask(source == PAD, x.dtype)
        attention = self._attention_context(steps, source.shape[1], dropout, mask)
        for layer in self.encoder:
            x = layer(x, attention)
        if self.shape.norm == "pre":
            x = self.encoder_norm(x)
        if hidden is not None:
            mask = attention_mask((source == PAD) | hidden, x.dtype)
        return [cast(DecoderLayer, layer).cross_attention.remember(x, mask) for layer in self.decoder]

    def decode(
        self,
        tokens: Tensor,
        languages: tuple[str, str],
        memories: list[Memory],
        dropout: Dropout = NO_DROPOUT,
        positions: Tensor | None = None,
    ) -> Tensor:
        """States [length, batch, width] that predict the token after each of `tokens` [batch, length]."""
        if prefix := self.shape.target_prefix:
            tokens = F.pad(tokens, (prefix, 0), value=END)
            positions = None if positions is None else F.pad(positions + prefix, (prefix, 0))
        length = tokens.shape[1]
        context = self.input_context(languages, TARGET, slice(length) if positions is None else positions.T)
        x = self._embed(tokens, TARGET, context, dropout)
        future = torch.ones(length, length, dtype=torch.bool, device=x.device).triu_(1)
        attention = self._attention_context(
            slice(length), length, dropout, attention_mask(future, x.dtype)[:, 0, 0]
        )
        states = self._decode(x, attention, memories, [None] * len(memories)).view(length, len(tokens), -1)
        return states[prefix:]

    def decode_step(
        self, tokens: Tensor, context: Tensor, memories: list[Memory], caches: list[Tensor]
    ) -> Tensor:
        """States [rows, width] after one more of `tokens` [rows], whose `input_context` is `context`.

        Each layer has a KV cache [steps so far, 2, rows, width], whose last step is written.
        """
        step = len(caches[0]) - 1
        attention = self._attention_context(slice(step, step + 1), 1, NO_DROPOUT, None)
        return self._decode(
            self._embed(tokens[:, None], TARGET, context, NO_DROPOUT), attention, memories, caches
        )

    def _decode(
        self, x: Tensor, attention: AttentionContext, memories: list[Memory], caches: Sequence[Tensor | None]
    ) -> Tensor:
        for layer, memory, cache in zip(self.decoder, memories, caches, strict=True):
            x = layer(x, attention, memory, cache)
        return self.decoder_norm(x) if self.shape.norm == "pre" else x

    def input_context(self, languages: tuple[str, str], side: int, positions: slice | Tensor) -> Tensor:
        """[length, 1 or batch, width]: added to the tokens' embeddings, to say where and whose they are."""
        scale = self.shape.width**0.5
        if self.shape.positions == "learned":
            context = scale * self.position_embedding[side, positions]
        else:
            context = self.sinusoids[positions]
        context = context.view(len(context), -1, self.shape.width)
        if self.shape.language == "embedding":
            return context + self.language_embedding[self.languages.index(languages[side]), side]
        if self.shape.language == "token" and side == TARGET:
            return context
        # A language's token is added to an opening marker, and so stands in its place.
        language = languages[TARGET if self.shape.language == "token" else side]
        token, at = scale * self.language_embedding[self.languages.index(language), side], int(side == TARGET)
        return torch.cat([context[:at], context[at : at + 1] + token, context[at + 1 :]])

    def _embed(self, tokens: Tensor, side: int, context: Tensor, dropout: Dropout) -> Tensor:
        subwords = F.embedding(tokens.T, self.input_table(side))
        x = torch.add(context, subwords, alpha=self.shape.width**0.5).flatten(0, 1)
        if self.shape.norm == "post":
            x = (self.encoder_norm, self.decoder_norm)[side](x)
        return drop(x, dropout.states)

    def _attention_context(
        self, steps: slice, length: int, dropout: Dropout, mask: Tensor | None
    ) -> AttentionContext:
        rotations = self.rotations
        return AttentionContext(length, dropout, None if rotations is None else rotations[steps], mask)


def _angles(width: int) -> Tensor:
    """[positions, width / 2]"""
    return torch.outer(torch.arange(MAX_POSITIONS), 10_000 ** -(torch.arange(0, width, 2) / width))


def _rotations(head_width: int) -> Tensor:
    """[positions, head width, head width]: each turns number n of a head together with n + half."""
    angles, half = _angles(head_width), head_width // 2
    rotations = torch.diag_embed(angles.cos().repeat(1, 2))
    rotations.diagonal(half, 1, 2).copy_(angles.sin())
    rotations.diagonal(-half, 1, 2).copy_(-angles.sin())
    return rotations
