"""Scores on dev sets, whose lines are read and written as a user's are, and searched greedily.

Each set gives counts that add up, over ranks and over sets that are joined.
"""

import logging
import math
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from kinmt.corpus.rows import Rows
from kinmt.corpus.words import bleu_tokenizer_for
from kinmt.decoding.reading import Reader, Sentence, sources_of
from kinmt.decoding.search import Searcher, search
from kinmt.decoding.writing import Writer
from kinmt.model.directions import Calibration, Directions
from kinmt.model.transformer import Transformer
from kinmt.text.encoded import open_sentences
from kinmt.text.pipeline import TextPipeline
from kinmt.text.sentences import Sentences
from kinmt.text.tokenizer import Tokenizer
from kinmt.training import ranks
from kinmt.training.batches import Batch, cut_batches
from kinmt.training.calibration import Trial, calibrate
from kinmt.training.loss import batch_loss
from kinmt.training.progress import copy_rate
from kinmt.training.settings import METRIC_NAMES, Direction, ValidationSettings

log = logging.getLogger(__name__)

MAX_DEV_SUBWORDS = 500
_PERPLEXITY_BATCH_TOKENS = 2000
# The counts of a line that is empty on both sides.
_NO_COUNTS = {"bleu": 10, "chrf": 18}


@dataclass(frozen=True)
class DevSet:
    """If `text` lacks the direction's target, it is the source of a round trip through that language."""

    name: str
    direction: Direction
    encoded: Path
    text: Path
    # With these references, BLEU is on the model's own tokens, as in the papers.
    tokenized: Path | None = None


class Validator:
    """One direction of one dev set, on at most `lines` evenly spread lines."""

    def __init__(self, dev: DevSet, text: TextPipeline, directions: Directions, lines: int) -> None:
        source, target = self.direction = dev.direction
        self._dev, self._text, self._directions = dev, text, directions
        self.is_round_trip = target not in Rows(dev.text).languages
        self.name = f"{dev.name} {source}→{target}" + f"→{source}" * self.is_round_trip
        self._last_language = source if self.is_round_trip else target
        sources = open_sentences(dev.encoded, source, as_source=True)
        targets = open_sentences(dev.encoded, self._last_language)
        rows = np.flatnonzero(
            (sources.lengths > 0) & (np.maximum(sources.lengths, targets.lengths) <= MAX_DEV_SUBWORDS)
        )
        rows = rows[np.linspace(0, len(rows) - 1, min(lines, len(rows))).astype(int)]
        self._true_copy_rate = 0 if self.is_round_trip else copy_rate(sources.take(rows), targets.take(rows))
        # Perplexity is over the tokens of the whole set, so that batches and ranks do not change it.
        self._subwords = Batch(
            dev.direction, np.unique(sources.take(rows).tokens), np.unique(targets.take(rows).tokens)
        )
        rows = rows[ranks.own_rows()]
        self._sources, self._targets = sources.take(rows), targets.take(rows)
        self._is_chosen = np.bincount(rows, minlength=len(sources))
        self._metrics: dict[str, Metric] = {}

    def _lines(self, corpus: Path, language: str) -> list[str]:
        return list(compress(Rows(corpus).side(language), self._is_chosen.data))

    @cached_property
    def _ways(self) -> list[tuple[Reader, Writer]]:
        ways = [self.direction, *[self.direction[::-1]] * self.is_round_trip]
        return [
            (
                Reader(self._text, way[0], self._directions.length(way), replaced=True),
                Writer(self._text, way[1]),
            )
            for way in ways
        ]

    @cached_property
    def _read(self) -> list[list[Sentence]]:
        return list(map(self._ways[0][0].read, self._lines(self._dev.text, self.direction[0])))

    def text_counts(self, model: Transformer, metric: str) -> np.ndarray:
        """The metric's counts, and then the tokens that were copied and written."""
        sources = sources_of(self._read)
        outputs = search(model, sources, self.direction)
        copying = [outputs.count_found_in(sources), len(outputs.tokens)]
        lines = self._ways[0][1].write_all(self._read, outputs)
        for reader, writer in self._ways[1:]:
            read = list(map(reader.read, lines))
            lines = writer.write_all(read, search(model, sources_of(read), self.direction[::-1]))
        if metric == "bleu" and self._dev.tokenized:
            lines = list(map(Tokenizer(self._text.format.tokenizer, self._last_language).tokenize, lines))
        return ranks.total([*self._counts(lines, metric), *copying])

    def calibration(self, model: Transformer) -> Calibration:
        source, target = self.direction
        lines, longest = self._lines(self._dev.text, source), self._directions.length(self.direction)
        sizes = [
            sum(map(len, self._lines(self._dev.text, target))),
            len(self._sources.tokens),
            len(self._targets.tokens),
        ]
        characters, source_tokens, target_tokens = ranks.total(sizes).tolist()
        searched: dict[tuple[bytes, float], Sentences] = {}

        def attempt(calibration: Calibration) -> Trial:
            read = list(map(Reader(self._text, source, longest, True, calibration.copies).read, lines))
            sources = sources_of(read)
            if (key := (sources.tokens.tobytes(), calibration.min_length)) not in searched:
                searched[key] = Searcher([model], self.direction, calibration.min_length).best(sources)
            written = self._ways[0][1].write_all(read, searched[key])
            counts = ranks.total([*self._counts(written, "chrf"), sum(map(len, written))])
            return Trial(_text_score(counts[:-1], "chrf"), counts[-1] / max(1, characters))

        return calibrate(self.name, attempt, target_tokens / max(1, source_tokens))

    def _counts(self, lines: list[str], metric: str) -> np.ndarray:
        if not lines:
            return np.zeros(_NO_COUNTS[metric], int)
        return np.sum(self._metric(metric)._extract_corpus_statistics(lines, None), 0)

    def _metric(self, name: str) -> Metric:
        """With its references prepared once."""
        if name not in self._metrics:
            tokenized = self._dev.tokenized if name == "bleu" else None
            references = [self._lines(tokenized or self._dev.text, self._last_language)]
            tokenizer = "none" if tokenized else bleu_tokenizer_for(self._last_language, references[0])
            self._metrics[name] = (
                CHRF(references=references)
                if name == "chrf"
                else BLEU(force=True, tokenize=tokenizer, references=references)
            )
        return self._metrics[name]

    def text_score(self, counts: np.ndarray, metric: str) -> float:
        copied = counts[-2] / max(1, counts[-1])
        # Copying would make a perfect round trip.
        score = _text_score(counts[:-2], metric) * (1 - copied if self.is_round_trip else 1)
        log.info("dev %s: %s %.2f, copy rate %.0f%%", self.name, METRIC_NAMES[metric], score, 100 * copied)
        if copied > (1 + self._true_copy_rate) / 2:
            log.warning(
                "dev %s: the model mostly copies its input (copy rate %.0f%%; the references have %.0f%%)",
                self.name,
                100 * copied,
                100 * self._true_copy_rate,
            )
        return float(score)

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
                model, Batch(self.direction, source, target), whole=self._subwords
            )
            counts += (float(cross_entropy) * tokens, tokens)
        return ranks.total(counts)

    def perplexity(self, counts: np.ndarray) -> float:
        log.info("dev %s: perplexity %.2f", self.name, _perplexity(counts))
        return _perplexity(counts)


def _text_score(counts: np.ndarray, metric: str) -> float:
    scorer = CHRF() if metric == "chrf" else BLEU()
    return scorer._compute_score_from_stats(counts.astype(int).tolist()).score


def _perplexity(counts: np.ndarray) -> float:
    return math.exp(counts[0] / max(1, counts[1]))


class Validation:
    """All of a stage's dev sets."""

    def __init__(
        self, dev: list[DevSet], subwords: Path, directions: Directions, settings: ValidationSettings
    ) -> None:
        text = TextPipeline(subwords) if dev else None
        self.validators = [Validator(one, text, directions, settings.lines) for one in dev] if text else []
        self.metric: str = settings.metric
        self._join = settings.join

    def calibrations(self, model: Transformer) -> dict[Direction, Calibration]:
        """Each by its direction's first dev set."""
        firsts = {one.direction: one for one in reversed(self.validators) if not one.is_round_trip}
        return {direction: one.calibration(model) for direction, one in firsts.items()}

    def score(self, model: Transformer) -> dict[str, Any]:
        """The stage's score under its metric's name, and each set's."""
        metric = self.metric
        if metric == "perplexity":
            counts = {one: one.perplexity_counts(model) for one in self.validators}
            scores = {one.name: one.perplexity(own) for one, own in counts.items()}
            joined = _perplexity(np.sum(list(counts.values()), 0))
        else:
            counts = {one: one.text_counts(model, metric) for one in self.validators}
            scores = {one.name: one.text_score(own, metric) for one, own in counts.items()}
            joined = _text_score(np.sum(list(counts.values()), 0)[:-2], metric)
        return {metric: joined if self._join else fmean(scores.values()), "scores": scores}
