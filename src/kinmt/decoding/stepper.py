"""A batch being decoded one token at a time."""

import torch
import torch.nn.functional as F
from torch import Tensor

from kinmt.model.layers import Memory
from kinmt.model.transformer import Transformer
from kinmt.text.vocabulary import END, RESERVED

END_COLUMN = 0
_BLOCK = 64


class Stepper:
    """Holds the cache, and an output layer cut down to the units that this batch may produce.

    Those are the target language's units and then, for each sentence alone, the units of its source.
    Logits are over these columns; `units` gives each column's id. Each sentence has `beam` rows.
    """

    def __init__(
        self, model: Transformer, source: Tensor, languages: tuple[str, str], steps: int, beam: int
    ) -> None:
        self._model = model
        self._language = languages[1]
        self._memories = model.encode(source, languages[0])
        shape = model.shape
        # Steps come before rows, so memory for steps that are never reached is never touched.
        self._cache = model.embedding.new_empty(
            shape.decoder_layers, 2, steps, len(source) * beam, shape.width
        )
        self._step = 0

        allowed = model.units_of(self._language)
        own = allowed.nonzero()[:, 0]
        foreign = source[~allowed[source] & (source >= RESERVED)].unique()
        self._own_columns = len(own)
        filler = -(len(own) + len(foreign)) % _BLOCK
        self.units = F.pad(torch.cat([own, foreign]), (0, filler), value=END)
        self._weight, self._bias = model.embedding[self.units], model.output_bias[self.units]
        in_source = (source[:, :, None] == foreign).any(1)
        self._barred = F.pad(~in_source, (0, filler), value=True)[:, None]  # [sentences, 1, later columns]

    def advance(self, tokens: Tensor) -> Tensor:
        """Feed each row its latest token; return logits [rows, columns] for the next."""
        self._step += 1
        cache = self._cache[:, :, : self._step]
        states = self._model.decode(tokens[:, None], self._language, self._memories, cache=cache)
        logits = F.linear(states[:, 0], self._weight, self._bias)
        by_sentence = logits.view(len(self._barred), -1, len(self.units))
        by_sentence[:, :, self._own_columns :].masked_fill_(self._barred, -torch.inf)
        if self._step == 1:
            logits[:, END_COLUMN] = -torch.inf
        return logits

    def select(self, rows: Tensor, sentences: Tensor | None = None) -> None:
        """Go on with these rows. If whole sentences are dropped, `sentences` names those that stay."""
        past = self._cache[:, :, : self._step].index_select(3, rows)
        self._cache = self._cache[:, :, :, : len(rows)]
        self._cache[:, :, : self._step] = past
        if sentences is not None:
            self._memories = [
                Memory(*(part.index_select(0, sentences) for part in memory)) for memory in self._memories
            ]
            self._barred = self._barred[sentences]


def top_columns(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` over a stepper's columns. Finding the best blocks first is several times faster on a CPU."""
    blocks = scores.unflatten(1, (-1, _BLOCK))
    best_blocks = blocks.amax(2).topk(min(count, blocks.shape[1])).indices
    rows = torch.arange(len(scores), device=scores.device)[:, None]
    values, places = blocks[rows, best_blocks].flatten(1).topk(count)
    return values, best_blocks.gather(1, places // _BLOCK) * _BLOCK + places % _BLOCK
