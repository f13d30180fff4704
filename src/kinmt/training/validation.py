"""Dev BLEU, on tokenised text so that training needs no Moses."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from kinmt.corpus.rows import Rows
from kinmt.decoding.search import search
from kinmt.model.transformer import Transformer
from kinmt.text.encoded import open_sentences
from kinmt.text.vocabulary import Vocabulary
from kinmt.training.progress import copy_rate
from kinmt.training.settings import Direction

log = logging.getLogger(__name__)

MAX_DEV_UNITS = 500


@dataclass(frozen=True)
class DevSet:
    name: str
    direction: Direction
    tokenized: Path
    encoded: Path


class Validator:
    """One direction of one dev set, on at most `lines` evenly spread lines."""

    def __init__(self, dev: DevSet, vocabulary: Vocabulary, lines: int) -> None:
        source, target = self._direction = dev.direction
        self.name = f"{dev.name} {source}→{target}"
        self._vocabulary = vocabulary
        sources, targets = open_sentences(dev.encoded, source), open_sentences(dev.encoded, target)
        rows = np.flatnonzero((sources.lengths > 0) & (sources.lengths <= MAX_DEV_UNITS))
        rows = rows[np.linspace(0, len(rows) - 1, min(lines, len(rows))).astype(int)]
        self._sources = sources.take(rows)
        # The words as written: references that went through the vocabulary would lose unknown characters.
        references = list(Rows(dev.tokenized).side(target))
        self._bleu = BLEU(tokenize="none", force=True, references=[[references[row] for row in rows]])
        self._true_copy_rate = copy_rate(self._sources, targets.take(rows))

    def score(self, model: Transformer) -> float:
        outputs = search(model, self._sources, self._direction)
        hypotheses = [self._vocabulary.decode(ids) for ids in outputs.to_lists()]
        bleu = self._bleu.corpus_score(hypotheses, None).score
        copied = copy_rate(self._sources, outputs)
        log.info("dev %s: tokenised BLEU %.2f, copy rate %.0f%%", self.name, bleu, 100 * copied)
        if copied > (1 + self._true_copy_rate) / 2:
            log.warning(
                "dev %s: the model mostly copies its input (copy rate %.0f%%; the references have %.0f%%)",
                self.name,
                100 * copied,
                100 * self._true_copy_rate,
            )
        return bleu
