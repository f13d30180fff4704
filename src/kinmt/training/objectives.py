"""The objectives. A new one is one entry here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import MASK
from kinmt.training.batches import Batch
from kinmt.training.noise import add_noise, mask_spans


class Examples(NamedTuple):
    languages: tuple[str, str]
    sources: Sentences
    targets: Sentences
    vocabulary_size: int


def _translation(examples: Examples, random: np.random.Generator) -> Batch:
    return Batch(examples.languages, examples.sources.padded(), examples.targets.padded())


def _masked_span(examples: Examples, random: np.random.Generator) -> Batch:
    source, target, positions = mask_spans(examples.targets, examples.vocabulary_size, random)
    return Batch(examples.languages, source, target, positions, hidden=source == MASK)


def _denoising(examples: Examples, random: np.random.Generator) -> Batch:
    return _translation(examples._replace(sources=add_noise(examples.sources, random)), random)


class Objective(NamedTuple):
    batch: Callable[[Examples, np.random.Generator], Batch]
    needs_pairs: bool = False
    # Whether the model first translates what is read into the language `via`, and that is the source.
    generates: bool = False
    teaches_markers: bool = False
    fewest_tokens: int = 1


OBJECTIVES = {
    "mt": Objective(_translation, needs_pairs=True, teaches_markers=True),
    # Song et al. (2019)
    "mass": Objective(_masked_span, fewest_tokens=5),
    # Denoising and online back-translation, as in Lample et al. (2018)
    "ae": Objective(_denoising),
    "bt": Objective(_translation, generates=True),
    # Cross-lingual back-translation, Li et al. (2020)
    "xbt": Objective(_translation, needs_pairs=True, generates=True),
}
