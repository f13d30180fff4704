"""One encoder-decoder for all languages.

- One table embeds source and target units and scores the output.
- A language enters only through its two embeddings and its list of units.
- Positions are sinusoidal at the input and rotary in self-attention.
- Dropout is an argument and not a mode, so generation cannot leave it on or off by mistake.
"""

from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kinmt.model.layers import DecoderLayer, EncoderLayer, Memory, Rotation
from kinmt.model.settings import MAX_POSITIONS, Shape
from kinmt.text.vocabulary import END, PAD, RESERVED


class Transformer(nn.Module):
    language_units: Tensor
    sinusoids: Tensor
    rotations: Tensor

    def __init__(self, shape: Shape, vocabulary_size: int, languages: Sequence[str]) -> None:
        """Matrices are left unset: call `initialize` or load weights."""
        super().__init__()
        self.shape = shape
        self.languages = list(languages)
        self.embedding = nn.Parameter(torch.empty(vocabulary_size, shape.width))
        self.output_bias = nn.Parameter(torch.zeros(vocabulary_size))
        # [language, source or target side, width]
        self.language_embedding = nn.Parameter(torch.zeros(len(languages), 2, shape.width))
        self.encoder = nn.ModuleList(EncoderLayer(shape) for _ in range(shape.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(shape) for _ in range(shape.decoder_layers))
        self.encoder_norm = nn.LayerNorm(shape.width)
        self.decoder_norm = nn.LayerNorm(shape.width)
        self.register_buffer("language_units", torch.zeros(len(languages), vocabulary_size, dtype=torch.bool))

        angles = _angles(shape.width)
        self.register_buffer("sinusoids", torch.cat([angles.sin(), angles.cos()], 1), persistent=False)
        angles = _angles(shape.width // shape.heads)
        cos, sin = angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], 1)
        rotations = torch.stack([cos, sin]).repeat(1, 1, 2 * shape.heads)
        self.register_buffer("rotations", rotations, persistent=False)

    def initialize(self, seed: int) -> None:
        """Each sublayer's output starts at zero, which lets training begin at a high rate."""
        generator = torch.Generator().manual_seed(seed)
        for name, matrix in {"embedding": self.embedding, **self.layer_matrices()}.items():
            std = 0.0 if name.endswith(".output") else matrix.shape[1] ** -0.5
            nn.init.normal_(matrix, std=std, generator=generator)

    def layer_matrices(self) -> dict[str, nn.Parameter]:
        return {
            name: matrix
            for name, matrix in self.named_parameters()
            if name.startswith(("encoder.", "decoder."))
        }

    def add_languages(self, languages: Iterable[str]) -> None:
        """Known languages keep their rows; new ones are appended, untrained."""
        new = sorted(set(languages) - set(self.languages))
        self.languages += new
        self.language_embedding = nn.Parameter(F.pad(self.language_embedding.data, (0, 0, 0, 0, 0, len(new))))
        self.language_units = F.pad(self.language_units, (0, 0, 0, len(new)))

    def add_units(self, language: str, counts: np.ndarray) -> None:
        """Record which units the language is written with."""
        seen = torch.from_numpy(counts > 0).to(self.language_units.device)
        self.language_units[self.languages.index(language)] |= seen

    def units_of(self, language: str) -> Tensor:
        """[vocabulary]: what output in this language may hold. Every real unit, if none was recorded."""
        recorded = self.language_units[self.languages.index(language)]
        units = recorded | ~recorded.any()
        units[:RESERVED] = False
        units[END] = True
        return units

    def encode(
        self, source: Tensor, language: str, dropout: float = 0.0, hidden: Tensor | None = None
    ) -> list[Memory]:
        """Encode `source` [batch, length]. The decoder will not see the positions marked in `hidden`."""
        length = source.shape[1]
        x = F.dropout(self._embed(source, language, 0, self.sinusoids[:length]), dropout)
        mask = torch.zeros_like(source, dtype=x.dtype).masked_fill_(source == PAD, -torch.inf)[:, None, None]
        rotation = Rotation(*self.rotations[:, :length])
        for layer in self.encoder:
            x = layer(x, rotation, mask, dropout)
        x = self.encoder_norm(x)
        if hidden is not None:
            mask = mask.masked_fill(hidden[:, None, None], -torch.inf)
        return [cast(DecoderLayer, layer).cross_attention.remember(x, mask) for layer in self.decoder]

    def decode(
        self,
        tokens: Tensor,
        language: str,
        memories: list[Memory],
        dropout: float = 0.0,
        positions: Tensor | None = None,
        cache: Tensor | None = None,
    ) -> Tensor:
        """States [batch, length, width] that predict the token after each of `tokens`.

        With `cache` [layers, 2, steps so far, batch, width], `tokens` holds the newest step alone.
        """
        end = tokens.shape[1] if cache is None else cache.shape[2]
        steps = slice(end - tokens.shape[1], end)
        sinusoids = self.sinusoids[steps if positions is None else positions]
        x = F.dropout(self._embed(tokens, language, 1, sinusoids), dropout)
        rotation = Rotation(*self.rotations[:, steps])
        for index, layer in enumerate(self.decoder):
            x = layer(x, rotation, memories[index], dropout, None if cache is None else cache[index])
        return self.decoder_norm(x)

    def _embed(self, tokens: Tensor, language: str, side: int, sinusoids: Tensor) -> Tensor:
        context = sinusoids + self.language_embedding[self.languages.index(language), side]
        return torch.add(context, F.embedding(tokens, self.embedding), alpha=self.shape.width**0.5)


def _angles(width: int) -> Tensor:
    """[positions, width / 2]"""
    return torch.outer(torch.arange(MAX_POSITIONS), 10_000 ** -(torch.arange(0, width, 2) / width))
