"""The corruptions of MASS, denoising and translation, on whole batches at once."""

from typing import NamedTuple

import numpy as np

from kinmt.model.settings import MAX_POSITIONS
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import MASK, PAD, RESERVED

_SHUFFLE_REACH = 3
_DROP_SHARE = 0.1
_BLANK_SHARE = 0.1
_MOST_JOINED = 4


class MaskedSpans(NamedTuple):
    source: np.ndarray  # [batch, length], with markers
    target: np.ndarray  # [batch, 1 + span]: the token before the span, then the span
    positions: np.ndarray  # where each of `target` stood in the sentence


def mask_spans(sentences: Sentences, vocabulary_size: int, random: np.random.Generator) -> MaskedSpans:
    """MASS: hide half of each sentence, by that sentence's own length. The opening marker stays."""
    clean = sentences.padded()
    lengths = sentences.lengths + 2
    spans = np.rint(lengths / 2).astype(np.int64)
    last_starts = lengths - spans
    placement = random.random(len(clean))
    starts = np.select(
        [placement < 0.2, placement < 0.4], [1, last_starts], random.integers(1, last_starts + 1)
    )

    offsets = np.arange(clean.shape[1]) - starts[:, None]
    in_span = (offsets >= 0) & (offsets < spans[:, None])
    treatment = random.random(clean.shape)
    strangers = random.integers(RESERVED, vocabulary_size, clean.shape)
    corrupted = np.select([treatment < 0.8, treatment < 0.9], [MASK, clean], strangers)

    steps = np.arange(spans.max() + 1)
    positions = np.minimum(starts[:, None] - 1 + steps, clean.shape[1] - 1)
    target = np.where(steps <= spans[:, None], np.take_along_axis(clean, positions, 1), PAD)
    return MaskedSpans(np.where(in_span, corrupted, clean), target, positions)


def add_noise(sentences: Sentences, random: np.random.Generator) -> Sentences:
    """Denoising: shuffle nearby tokens, drop some and blank some. No sentence is left empty."""
    count = len(sentences.tokens)
    owners = sentences.owners()
    order = np.lexsort((np.arange(count) + random.uniform(0, _SHUFFLE_REACH, count), owners))
    kept = random.random(count) >= _DROP_SHARE
    emptied = np.bincount(owners[kept], minlength=len(sentences)) == 0
    kept[sentences.starts[emptied] + random.integers(sentences.lengths[emptied])] = True
    tokens = np.where(random.random(count) < _BLANK_SHARE, MASK, sentences.tokens[order])
    return Sentences(tokens[kept], np.bincount(owners[kept], minlength=len(sentences)))


def split_subwords(
    sentences: Sentences, halves: np.ndarray, share: float, random: np.random.Generator
) -> Sentences:
    """Subword dropout: cut this share of the tokens in two, and of their halves again."""
    tokens, owners = sentences.tokens, sentences.owners()
    exposed = np.ones(len(tokens), bool)
    for _ in range(2):
        cut = exposed & (halves[tokens, 0] != PAD) & (random.random(len(tokens)) < share)
        pieces = halves[tokens[cut]].ravel()
        tokens, owners, exposed = (np.repeat(array, 1 + cut) for array in (tokens, owners, cut))
        tokens[exposed] = pieces
    lengths = np.bincount(owners, minlength=len(sentences))
    return Sentences(tokens, lengths) if lengths.max() + 2 <= MAX_POSITIONS else sentences


def join_pairs(
    sources: Sentences, targets: Sentences, share: float, most: int, random: np.random.Generator
) -> tuple[Sentences, Sentences]:
    """This share of the pairs run on into the next, if both are short (Nguyen et al., 2021).

    A last token that both sides have is their stop, and goes, so that the result reads as one sentence.
    """
    is_short = np.maximum(sources.lengths, targets.lengths) <= most // _MOST_JOINED
    runs_on = (random.random(len(sources)) < share) & is_short & np.roll(is_short, -1)
    runs_on[_MOST_JOINED - 1 :: _MOST_JOINED] = runs_on[-1] = False
    firsts = np.flatnonzero(~np.roll(runs_on, 1))
    lasts = [side.starts + side.lengths - 1 for side in (sources, targets)]
    stops = runs_on & (sources.tokens[lasts[0]] == targets.tokens[lasts[1]])
    first, second = (
        Sentences(np.delete(side.tokens, last[stops]), np.add.reduceat(side.lengths - stops, firsts))
        for side, last in zip((sources, targets), lasts, strict=True)
    )
    return first, second
