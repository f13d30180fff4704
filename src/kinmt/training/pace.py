"""How fast this machine trains and translates with a shape, from a few updates on random text."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from kinmt.decoding.search import search
from kinmt.decoding.settings import GREEDY, LengthCap
from kinmt.model.device import best_device
from kinmt.model.settings import ModelSettings, Shape
from kinmt.text.encoded import write_side
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import END, RESERVED, Vocabulary
from kinmt.training.settings import Pace, TaskSettings, TrainingSettings
from kinmt.training.stage import build_trainer
from kinmt.training.trainer import Trainer

_SECONDS = 2.0
_MOST_WEIGHTS = 40_000_000
# Larger batches only take longer to measure.
_MOST_CPU_TOKENS = 1_500


def random_text(subwords: int, lines: int, seed: int) -> Sentences:
    """All seeds give the same lengths, and each uses three fifths of the tokens, by Zipf's law."""
    lengths = np.random.default_rng(0).gamma(4, 6, lines).clip(3, 100).astype(np.int32)
    random = np.random.default_rng(seed)
    used = RESERVED + random.permutation(subwords)[: subwords * 3 // 5]
    shares = 1 / np.arange(1, len(used) + 1)
    return Sentences(random.choice(used, lengths.sum(), p=shares / shares.sum()), lengths)


def trainer_on_random_text(
    shape: Shape, subwords: int, settings: TrainingSettings, lines: int, folder: Path
) -> Trainer:
    """Each corpus is named after its languages, as in `de-hsb`."""
    Vocabulary([str(subword) for subword in range(subwords)]).save(folder)
    corpora = {task.corpus: folder / task.corpus for task in settings.train}
    languages = sorted({language for name in corpora for language in name.split("-")})
    for name, corpus in corpora.items():
        corpus.mkdir(exist_ok=True)
        for language in name.split("-"):
            write_side(
                corpus,
                language,
                [random_text(subwords, lines, languages.index(language))],
                RESERVED + subwords,
            )
    return build_trainer(settings, corpora, [], folder, languages, ModelSettings(**vars(shape)), 1)


def per_second(work: Callable[[], int], seconds: float) -> float:
    """What `work` counts, after one call to warm up."""
    work()
    torch.get_device_module(best_device()).synchronize()
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        count += work()
        torch.get_device_module(best_device()).synchronize()
    return count / (time.perf_counter() - start)


def measure_pace(shape: Shape, subwords: int, settings: TrainingSettings, batch_tokens: int) -> Pace:
    on_gpu = best_device().type == "cuda"
    # A pretrained model would take minutes and gigabytes to set up, so one layer of each kind stands for all.
    if shape.parameters(0) > _MOST_WEIGHTS and shape.encoder_layers + shape.decoder_layers > 2:
        thin = replace(shape, encoder_layers=1, decoder_layers=1)
        few = max(100, subwords * thin.parameters(0) // shape.parameters(0))
        share = thin.parameters(few) / shape.parameters(subwords)
        return Pace(*(share * speed for speed in measure_pace(thin, few, settings, batch_tokens)))
    settings = replace(
        settings,
        train=(TaskSettings("mt", "a-b", into="b"),),
        batch_tokens=batch_tokens if on_gpu else min(batch_tokens, _MOST_CPU_TOKENS),
        accumulate=1,
        subword_dropout=0,
    )
    with tempfile.TemporaryDirectory() as folder:
        trainer = trainer_on_random_text(shape, subwords, settings, 20_000, Path(folder))
        training = per_second(trainer.step, _SECONDS)
    trainer.model.output_bias.data[END] = -1000
    lines = int(np.clip(training / 24, 10, 4000))
    sources = Sentences(random_text(subwords, lines * 4, 0).tokens[: lines * 24], np.full(lines, 24))
    translating = per_second(
        lambda: len(search(trainer.model, sources, ("a", "b"), GREEDY, LengthCap(1, 0)).tokens), _SECONDS / 4
    )
    return Pace(training, translating)
