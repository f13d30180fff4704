"""The one decoder behind back-translation, validation and users' translations."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from kinmt.decoding.settings import GENEROUS_CAP, LengthCap, SearchSettings
from kinmt.decoding.stepper import END_COLUMN, OutputLayer, Stepper, top_columns
from kinmt.model.settings import MAX_POSITIONS
from kinmt.model.transformer import Transformer
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import END, PAD, RESERVED

GREEDY = SearchSettings(beam=1)
# Source tokens in a batch, times the beam.
_BATCH_TOKENS = {"cpu": 5_000, "cuda": 100_000}
# Dropping finished sentences copies the cache, so it waits until this share has finished.
_DROP_SHARE = 0.2
_STEPS_BETWEEN_GPU_WAITS = 8


@torch.inference_mode()
def search(
    model: Transformer,
    sources: Sentences,
    languages: tuple[str, str],
    settings: SearchSettings = GREEDY,
    cap: LengthCap = GENEROUS_CAP,
    seed: int = 0,
    layer: OutputLayer | None = None,
) -> Sentences:
    """Translate from and into `languages`, keeping the order. Only an empty source gives empty output.

    A caller that searches often with one model can keep the target's output `layer`.
    """
    layer = layer or OutputLayer(model, languages[1])
    device = model.embedding.device
    beam = settings.beam or 1
    generator = torch.Generator(device).manual_seed(seed)
    caps = length_caps(sources, cap)
    outputs: list[list[int]] = [[] for _ in range(len(sources))]
    for rows in _batches(sources.lengths, _BATCH_TOKENS[device.type] // beam):
        source = torch.from_numpy(sources.take(rows).padded()).to(device)
        steps = int(caps[rows].max()) + 1
        stepper = Stepper(model, source, languages[0], layer, steps, beam)
        batch_caps = torch.from_numpy(caps[rows]).to(device)
        output = source.new_full((len(rows), steps), PAD)
        if beam == 1:
            _follow_one_path(stepper, batch_caps, output, settings.temperature, generator)
        else:
            _follow_beams(stepper, batch_caps, output, beam, settings.length_penalty)
        lengths = (output >= RESERVED).sum(1).tolist()
        for row, tokens, length in zip(rows, output.tolist(), lengths, strict=True):
            outputs[row] = tokens[:length]
    return Sentences.from_lists(outputs)


def length_caps(sources: Sentences, cap: LengthCap) -> np.ndarray:
    return np.minimum(sources.lengths * cap.ratio + cap.extra, MAX_POSITIONS - 2).astype(np.int64)


def _batches(lengths: np.ndarray, tokens: int) -> Iterator[np.ndarray]:
    """Rows of like length, longest first, each batch within `tokens` once padded."""
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    while len(order):
        size = max(1, tokens // (int(lengths[order[0]]) + 2))
        yield order[:size]
        order = order[size:]


def _unfinished(done: Tensor, step: int) -> Tensor | None:
    """The sentences to go on with, if it is time to drop the others."""
    if done.is_cuda and (step + 1) % _STEPS_BETWEEN_GPU_WAITS:
        return None
    return (~done).nonzero()[:, 0] if int(done.sum()) >= _DROP_SHARE * len(done) else None


def _follow_one_path(
    stepper: Stepper, caps: Tensor, output: Tensor, temperature: float | None, generator: torch.Generator
) -> None:
    """Greedy search or sampling, into `output` [sentences, steps]."""
    sentences = torch.arange(len(caps), device=caps.device)
    tokens = torch.full_like(caps, END)
    done = torch.zeros_like(caps, dtype=torch.bool)
    for step in range(output.shape[1] - 1):
        logits = stepper.advance(tokens)
        columns = (
            top_columns(logits, 1)[1] if temperature is None else _sample(logits, temperature, generator)
        )
        tokens = stepper.units(columns)[:, 0].masked_fill_(done, END)
        output[sentences, step] = tokens
        done = (tokens == END) | (caps <= step + 1)
        if (kept := _unfinished(done, step)) is not None:
            if not len(kept):
                return
            stepper.select(kept, kept)
            sentences, tokens, done, caps = sentences[kept], tokens[kept], done[kept], caps[kept]


def _sample(logits: Tensor, temperature: float, generator: torch.Generator) -> Tensor:
    # One random number a row, where `multinomial` draws one for every column.
    cumulative = (logits.float() / temperature).softmax(1).cumsum(1)
    draws = 1 - torch.rand(len(logits), 1, generator=generator, device=logits.device)
    return torch.searchsorted(cumulative, draws * cumulative[:, -1:])


def _follow_beams(stepper: Stepper, caps: Tensor, output: Tensor, beam: int, length_penalty: float) -> None:
    """Beam search into `output`. A sentence is done when its best ended path beats all that go on."""
    device = caps.device
    sentences = torch.arange(len(caps), device=device)
    paths = caps.new_full((len(caps) * beam, 1), END)  # [rows, 1 + steps so far]
    scores = torch.full((len(caps), beam), -torch.inf, device=device)
    scores[:, 0] = 0
    best = torch.full((len(caps),), -torch.inf, device=device)
    done = torch.zeros_like(caps, dtype=torch.bool)
    for step in range(output.shape[1]):
        log_probabilities = stepper.advance(paths[:, -1]).log_softmax(1, dtype=torch.float32)
        first_rows = torch.arange(len(scores), device=device) * beam
        ended, ended_beams = (scores + log_probabilities[:, END_COLUMN].view_as(scores)).max(1)
        log_probabilities[:, END_COLUMN] = -torch.inf
        gains, columns = top_columns(log_probabilities, beam)  # [rows, beam]
        scores, choices = (scores.view(-1, 1) + gains).view(len(scores), -1).topk(beam)

        # A path may end only if that would have earned it a place in the beam, or at the cap.
        at_cap = caps <= step
        divisor = (step + 1) ** length_penalty
        better = ((ended >= scores[:, -1]) | at_cap) & (ended / divisor > best) & ~done
        best = torch.where(better, ended / divisor, best)
        output[sentences, :step] = torch.where(
            better[:, None], paths[first_rows + ended_beams, 1:], output[sentences, :step]
        )
        done |= at_cap | (best >= scores[:, 0] / divisor)

        rows = first_rows[:, None] + choices // beam
        tokens = stepper.units(columns.view(len(scores), -1).gather(1, choices))
        if (kept := _unfinished(done, step)) is not None:
            if not len(kept):
                return
            sentences, caps, done, best = sentences[kept], caps[kept], done[kept], best[kept]
            scores, rows, tokens = scores[kept], rows[kept], tokens[kept]
        stepper.select(rows.flatten(), kept)
        paths = torch.cat([paths[rows.flatten()], tokens.view(-1, 1)], 1)
