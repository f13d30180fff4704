"""Search in torch: for training, validation, ensembles, sampling and GPUs."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from kinmt.decoding.incremental import END_COLUMN, IncrementalDecoder, OutputLayers, top_columns
from kinmt.decoding.settings import GENEROUS_CAP, GREEDY, Hypothesis, LengthCap, SearchSettings, least_lengths
from kinmt.model.device import to_device
from kinmt.model.transformer import Transformer
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import END, PAD, RESERVED

# Source tokens in a batch, times the beam.
_BATCH_TOKENS = {"cpu": 5_000, "cuda": 100_000}
# Dropping finished sentences copies the cache, so it waits until this share has finished.
_DROP_SHARE = 0.2
_STEPS_BETWEEN_GPU_WAITS = 8
# A marker that is only added at the end costs this much, so that paths which placed it win.
_LATE_MARKER_PENALTY = 4.0


class Searcher:
    """Translates in one direction, with one model or an ensemble. Training the models outdates it."""

    def __init__(
        self, models: Sequence[Transformer], languages: tuple[str, str], min_length: float = 0.0
    ) -> None:
        self._languages, self._min_length = languages, min_length
        self._output = OutputLayers(models, languages[1])
        self._device = self._output.subwords.device
        self._batch_tokens = _BATCH_TOKENS[self._device.type]

    def best(
        self,
        sources: Sentences,
        settings: SearchSettings = GREEDY,
        cap: LengthCap = GENEROUS_CAP,
        seed: int = 0,
    ) -> Sentences:
        """In the order of `sources`. Only an empty source gives empty output."""
        if (settings.beam or 1) > 1:
            found = self.n_best(sources, settings, 1, cap)
        else:
            generator = torch.Generator(self._device).manual_seed(seed)
            follow = partial(_follow_one_path, temperature=settings.temperature, generator=generator)
            found = self._search(sources, cap, 1, follow)
        return Sentences.from_lists([hypotheses[0].subwords for hypotheses in found])

    def n_best(
        self, sources: Sentences, settings: SearchSettings, count: int, cap: LengthCap = GENEROUS_CAP
    ) -> list[list[Hypothesis]]:
        """Up to `count` for each source, the best first."""
        beam = max(settings.beam or 1, count)
        follow = partial(_follow_beams, beam=beam, count=count, length_penalty=settings.length_penalty)
        return self._search(sources, cap, beam, follow)

    @torch.inference_mode()
    def _search(
        self,
        sources: Sentences,
        cap: LengthCap,
        beam: int,
        follow: Callable[[IncrementalDecoder, Tensor], tuple[Tensor, Tensor]],
    ) -> list[list[Hypothesis]]:
        caps = cap.of(sources.lengths)
        floors = np.minimum(least_lengths(sources.lengths, self._min_length), caps)
        found = [[Hypothesis([], 0.0)] for _ in range(len(sources))]
        # Rows of like length, longest first, each batch within its tokens once padded.
        order = np.argsort(-sources.lengths, kind="stable")[: np.count_nonzero(sources.lengths)]
        while len(order):
            rows = order[: max(1, self._batch_tokens // beam // (int(sources.lengths[order[0]]) + 2))]
            source = sources.take(rows).padded()
            try:
                output, scores = follow(
                    IncrementalDecoder(
                        self._output, source, self._languages, (floors[rows], caps[rows]), beam
                    ),
                    to_device(caps[rows], self._device),
                )
            except torch.OutOfMemoryError:
                if len(rows) == 1:
                    raise
                self._batch_tokens //= 2
                continue
            for row, hypotheses in zip(rows, _hypotheses(output, scores), strict=True):
                found[row] = hypotheses
            order = order[len(rows) :]
        return found


def search(
    model: Transformer,
    sources: Sentences,
    languages: tuple[str, str],
    settings: SearchSettings = GREEDY,
    cap: LengthCap = GENEROUS_CAP,
    seed: int = 0,
) -> Sentences:
    """One search, with the model as it is now."""
    return Searcher([model], languages).best(sources, settings, cap, seed)


def _hypotheses(output: Tensor, scores: Tensor) -> Iterator[list[Hypothesis]]:
    """`output` is [sentences, hypotheses, steps]. The first is kept even if it never ended."""
    for paths, lengths, path_scores in zip(
        output.tolist(), (output >= RESERVED).sum(2).tolist(), scores.tolist(), strict=True
    ):
        ranked = enumerate(zip(paths, lengths, path_scores, strict=True))
        yield [
            Hypothesis(path[:n], score) for rank, (path, n, score) in ranked if score > -torch.inf or not rank
        ]


def _unfinished(done: Tensor, step: int) -> Tensor | None:
    """The sentences to go on with, if it is time to drop the others."""
    if done.is_cuda and (step + 1) % _STEPS_BETWEEN_GPU_WAITS:
        return None
    return (~done).nonzero()[:, 0] if int(done.sum()) >= _DROP_SHARE * len(done) else None


def _follow_one_path(
    decoder: IncrementalDecoder, caps: Tensor, temperature: float | None, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Greedy search or sampling. It keeps no scores."""
    output = caps.new_full((int(caps.max()), len(caps)), PAD)
    sentences = torch.arange(len(caps), device=caps.device)
    tokens = torch.full_like(caps, END)
    done = torch.zeros_like(caps, dtype=torch.bool)
    first_cap = int(caps.min())
    for step, written in enumerate(output):
        logits = decoder.constrain(decoder.advance(tokens))
        columns = (
            top_columns(logits, 1)[1] if temperature is None else _sample(logits, temperature, generator)
        )
        tokens = decoder.subwords(columns).view(-1).masked_fill_(done, END)
        written.index_copy_(0, sentences, tokens)
        done = tokens == END
        if step + 1 >= first_cap:
            done |= caps <= step + 1
        if (kept := _unfinished(done, step)) is not None:
            if not len(kept):
                break
            decoder.select(kept, kept)
            sentences, tokens, done, caps = sentences[kept], tokens[kept], done[kept], caps[kept]
    return output.T[:, None], torch.zeros(output.shape[1], 1)


def _sample(logits: Tensor, temperature: float, generator: torch.Generator) -> Tensor:
    # One random number a row, where `multinomial` draws one for every column.
    cumulative = (logits.float() / temperature).softmax(1).cumsum(1)
    draws = 1 - torch.rand(len(logits), 1, generator=generator, device=logits.device)
    return torch.searchsorted(cumulative, draws * cumulative[:, -1:])


def _follow_beams(
    decoder: IncrementalDecoder, caps: Tensor, beam: int, count: int, length_penalty: float
) -> tuple[Tensor, Tensor]:
    """Beam search. A sentence is done when its `count` best ended paths beat all that go on."""
    device = caps.device
    output = caps.new_full((len(caps), count, int(caps.max()) + 1), PAD)
    best = torch.full((len(caps), count), -torch.inf, device=device)
    sentences = torch.arange(len(caps), device=device)
    first_rows = sentences[:, None] * beam
    paths = caps.new_full((len(caps) * beam, 1), END)  # [rows, 1 + steps so far]
    scores = torch.full((len(caps), beam), -torch.inf, device=device)
    scores[:, 0] = 0
    done = torch.zeros_like(caps, dtype=torch.bool)
    # Searching on to fill a list must not change its first entry, which becomes a ceiling once it is found.
    ceilings = torch.full((len(caps), 1), torch.inf, device=device)
    any_ended = False
    for step in range(output.shape[2]):
        log_probabilities = decoder.advance(paths[:, -1]).log_softmax(1, dtype=torch.float32)
        decoder.constrain(log_probabilities, _LATE_MARKER_PENALTY)
        endings = log_probabilities[:, END_COLUMN]
        ended = scores + endings.view_as(scores)
        endings.fill_(-torch.inf)
        gains, columns = top_columns(log_probabilities, beam)  # [rows, beam]
        scores, choices = (scores.view(-1, 1) + gains).view(len(scores), -1).topk(beam)

        # A path may end only if that would have earned it a place in the beam, or at the cap.
        at_cap = caps <= step
        may_end = (ended >= scores[:, -1:]) | at_cap[:, None]
        divisor = (step + 1) ** length_penalty
        if may_end.is_cuda or may_end.any():
            any_ended = True
            ended = ended / divisor
            ended = torch.where(may_end & ~done[:, None] & (ended <= ceilings[sentences]), ended, -torch.inf)
            best[sentences], places = torch.cat([best[sentences], ended], 1).topk(count)
            candidates = torch.cat(
                [output[sentences, :, :step], paths[:, 1:].view(len(scores), beam, step)], 1
            )
            output[sentences, :, :step] = candidates.take_along_dim(places[:, :, None], 1)

        rows = first_rows + choices // beam
        tokens = decoder.subwords(columns.view(len(scores), -1).gather(1, choices))
        kept = None
        if any_ended:
            unbeaten = best[sentences] >= scores[:, :1] / divisor
            done |= at_cap | unbeaten[:, -1]
            if count > 1:
                ceilings[sentences] = torch.where(unbeaten[:, :1], best[sentences, :1], ceilings[sentences])
            kept = _unfinished(done, step)
        if kept is not None:
            if not len(kept):
                break
            sentences, caps, done, first_rows = (
                sentences[kept],
                caps[kept],
                done[kept],
                first_rows[: len(kept)],
            )
            scores, rows, tokens = scores[kept], rows[kept], tokens[kept]
        rows = rows.view(-1)
        decoder.select(rows, kept)
        paths = torch.cat([paths.index_select(0, rows), tokens.view(-1, 1)], 1)
    return output, best
