"""Scores on dev sets. BLEU is on tokenised text, so that training needs no Moses.

Each set gives counts that add up, over ranks and over sets that are joined.
"""

import logging
import math
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from sacrebleu.metrics.bleu import BLEU

from kinmt.corpus.rows import Rows
from kinmt.decoding.search import search
from kinmt.model.transformer import Transformer
from kinmt.text.encoded import open_sentences
from kinmt.text.sentences import Sentences
from kinmt.text.truecasing import capitalised
from kinmt.text.vocabulary import Vocabulary
from kinmt.training import ranks
from kinmt.training.batches import Batch, cut_batches
from kinmt.training.loss import batch_loss
from kinmt.training.progress import copy_rate
from kinmt.training.settings import Direction, ValidationSettings

log = logging.getLogger(__name__)

MAX_DEV_UNITS = 500
_PERPLEXITY_BATCH_TOKENS = 2000
_ORDERS = 4


@dataclass(frozen=True)
class DevSet:
    """Without `tokenized`, the source text of a round trip through the direction's target."""

    name: str
    direction: Direction
    encoded: Path
    tokenized: Path | None = None


class Validator:
    """One direction of one dev set, on at most `lines` evenly spread lines."""

    def __init__(self, dev: DevSet, vocabulary: Vocabulary, lines: int) -> None:
        source, target = self._direction = dev.direction
        self._round_trip = dev.tokenized is None
        self.name = f"{dev.name} {source}→{target}" + f"→{source}" * self._round_trip
        self._vocabulary = vocabulary
        sources = open_sentences(dev.encoded, source, as_source=True)
        targets = open_sentences(dev.encoded, source if self._round_trip else target)
        rows = np.flatnonzero(
            (sources.lengths > 0) & (np.maximum(sources.lengths, targets.lengths) <= MAX_DEV_UNITS)
        )
        rows = rows[np.linspace(0, len(rows) - 1, min(lines, len(rows))).astype(int)]
        self._true_copy_rate = 0 if self._round_trip else copy_rate(sources.take(rows), targets.take(rows))
        # Perplexity is over the units of the whole set, so that batches and ranks do not change it.
        self._units = Batch(
            dev.direction, np.unique(sources.take(rows).tokens), np.unique(targets.take(rows).tokens)
        )
        rows = rows[ranks.own_rows()]
        self._sources, self._targets = sources.take(rows), targets.take(rows)
        if dev.tokenized:
            # The words as written: references that went through the vocabulary would lose unknown characters.
            references = list(Rows(dev.tokenized).side(target))
            self._references = [capitalised(references[row]) for row in rows]
        else:
            self._references = self._words(self._targets)

    def _words(self, sentences: Sentences) -> list[str]:
        """With the first capital, which a truecased model leaves to the translator."""
        return [capitalised(self._vocabulary.decode(ids)) for ids in sentences.to_lists()]

    def bleu_counts(self, model: Transformer) -> np.ndarray:
        """Matched and total n-grams, the two lengths, and the units copied and written."""
        outputs = search(model, self._sources, self._direction)
        copying = [outputs.count_found_in(self._sources), len(outputs.tokens)]
        if self._round_trip:
            outputs = search(model, outputs, self._direction[::-1])
        counts = [0] * (2 * _ORDERS + 2)
        if len(outputs):
            bleu = BLEU(tokenize="none", force=True).corpus_score(self._words(outputs), [self._references])
            counts = [*bleu.counts, *bleu.totals, bleu.sys_len, bleu.ref_len]
        return ranks.total(counts + copying)

    def bleu(self, counts: np.ndarray) -> float:
        copied = counts[-2] / max(1, counts[-1])
        # Copying would make a perfect round trip.
        bleu = _bleu(counts) * (1 - copied if self._round_trip else 1)
        log.info("dev %s: tokenised BLEU %.2f, copy rate %.0f%%", self.name, bleu, 100 * copied)
        if copied > (1 + self._true_copy_rate) / 2:
            log.warning(
                "dev %s: the model mostly copies its input (copy rate %.0f%%; the references have %.0f%%)",
                self.name,
                100 * copied,
                100 * self._true_copy_rate,
            )
        return float(bleu)

    @torch.no_grad()
    def perplexity_counts(self, model: Transformer) -> np.ndarray:
        """The summed cross-entropy, and its tokens."""
        counts = np.zeros(2)
        sides = (self._sources, self._targets)
        for rows in (
            cut_batches(*sides, _PERPLEXITY_BATCH_TOKENS, np.random.default_rng(0)) if len(sides[0]) else ()
        ):
            source, target = (side.take(rows).padded() for side in sides)
            _, cross_entropy, tokens = batch_loss(
                model, Batch(self._direction, source, target), whole=self._units
            )
            counts += (float(cross_entropy) * tokens, tokens)
        return ranks.total(counts)

    def perplexity(self, counts: np.ndarray) -> float:
        log.info("dev %s: perplexity %.2f", self.name, _perplexity(counts))
        return _perplexity(counts)


def _bleu(counts: np.ndarray) -> float:
    numbers = counts.astype(int).tolist()
    correct, total, (written, wanted) = (
        numbers[:_ORDERS],
        numbers[_ORDERS : 2 * _ORDERS],
        numbers[2 * _ORDERS : -2],
    )
    return BLEU.compute_bleu(correct, total, written, wanted, smooth_method="exp").score


def _perplexity(counts: np.ndarray) -> float:
    return math.exp(counts[0] / max(1, counts[1]))


class Validation:
    """All of a stage's dev sets."""

    def __init__(self, dev: list[DevSet], vocabulary: Vocabulary, settings: ValidationSettings) -> None:
        self.validators = [Validator(dev_set, vocabulary, settings.lines) for dev_set in dev]
        self._settings = settings

    def score(self, model: Transformer) -> dict[str, Any]:
        """The stage's score under its metric's name, and each set's."""
        count, rate, joined = {
            "bleu": (Validator.bleu_counts, Validator.bleu, _bleu),
            "perplexity": (Validator.perplexity_counts, Validator.perplexity, _perplexity),
        }[self._settings.metric]
        counts = {validator: count(validator, model) for validator in self.validators}
        scores = {validator.name: rate(validator, counts[validator]) for validator in self.validators}
        overall = joined(np.sum(list(counts.values()), 0)) if self._settings.join else fmean(scores.values())
        return {self._settings.metric: overall, "scores": scores}
