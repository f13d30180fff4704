"""Fitting a draft's model, back-translation and stops to the time that it may take on this machine."""

import math
import tempfile
from pathlib import Path
from typing import NamedTuple

from kinmt.commands.estimate import CHARACTERS_PER_UNIT, Estimator
from kinmt.model.device import best_device
from kinmt.model.settings import ModelSettings, Shape
from kinmt.recipe.draft_file import write_draft
from kinmt.recipe.drafting import Draft
from kinmt.recipe.needs import parameters
from kinmt.recipe.plan import Plan
from kinmt.training.pace import Pace, measure_pace
from kinmt.training.settings import TrainingSettings

_WIDTHS = (128, 192, 256, 384, 512)
# For each parameter, the units that a model must see, and that its text must have, to be worth its width.
_SEEN_PER_PARAMETER, _TEXT_PER_PARAMETER = 5, 0.7
# With more units than this, a narrow model spends most of its time on its output layer.
_UNITS_PER_WIDTH = 32
_BATCH_TOKENS = (1_000, 16_000)
_MOST_EPOCHS = 60
_BACK_TRANSLATION_SHARE = 0.07
_LEAST_TRAINING_SHARE = 0.3


class _Model(NamedTuple):
    shape: Shape
    vocabulary: int


def fit(draft: Draft, seconds: float) -> float:
    """Returns the seconds that the run should take."""
    pairs = [corpus for corpus in draft.used if corpus.role == "train"]
    text_units = 2 * sum(corpus.size[1] for corpus in pairs) / CHARACTERS_PER_UNIT
    languages = len({language for corpus in pairs for language in corpus.languages})
    model, pace = _widest_model(text_units, languages, seconds)
    epochs = seconds * pace.training / text_units
    # Small batches start fast, but their noise holds a longer run back.
    batch_tokens = int(round(0.7 * math.sqrt(min(epochs, _MOST_EPOCHS) * text_units), -2))
    corpora = {"corpora": draft.subword_corpora} if draft.subword_corpora else {}
    draft.settings |= {
        "text": {"subwords": {"size": model.vocabulary, **corpora}},
        "model": {key: getattr(model.shape, key) for key in ("width", "encoder_layers", "decoder_layers")},
        "training": {
            "batch_tokens": min(max(_BATCH_TOKENS[0], batch_tokens), _BATCH_TOKENS[1]),
            "dropout": 0.0 if epochs < 6 else 0.1 if epochs < 25 else 0.2,
            "validate": {"lines": 300, "keep": 0},
        },
    }
    _limit_back_translation(draft, _BACK_TRANSLATION_SHARE * seconds * pace.translating)

    rest = _seconds_besides_training(draft)
    training = min(seconds * _MOST_EPOCHS / epochs, max(seconds - rest, _LEAST_TRAINING_SHARE * seconds))
    for name, share in draft.shares.items():
        draft.sections["stages"][name]["stop"] = {"minutes": max(0.1, round(share * training / 60, 1))}
    return rest + training


def _widest_model(text_units: float, languages: int, seconds: float) -> tuple[_Model, Pace]:
    """One width is timed. The others' pace follows from their parameters."""
    most_units = int(
        max(300, round(min(1.2 * languages * math.sqrt(text_units / (languages - 1)), 32_000), -2))
    )
    models = [
        _Model(
            ModelSettings(width=width).shape(int(text_units), best_device().type == "cuda"),
            min(most_units, _UNITS_PER_WIDTH * width * (languages - 1)),
        )
        for width in _WIDTHS
    ]
    timed = measure_pace(*models[1], TrainingSettings(dropout=0), _BATCH_TOKENS[1])

    def pace(model: _Model) -> Pace:
        return Pace(*(speed * parameters(*models[1]) / parameters(*model) for speed in timed))

    def is_worth_it(model: _Model) -> bool:
        affordable = min(
            seconds * pace(model).training / _SEEN_PER_PARAMETER, text_units / _TEXT_PER_PARAMETER
        )
        return parameters(*model) <= affordable

    widest = [models[0], *filter(is_worth_it, models)][-1]
    return widest, pace(widest)


def _limit_back_translation(draft: Draft, units: float) -> None:
    translated = [entry["translate"] for entry in draft.sections["corpora"].values() if "translate" in entry]
    sizes = [corpus.size for corpus in draft.used if corpus.role == "text"]
    for translate in translated:
        lines, characters = map(sum, zip(*sizes, strict=True))
        line_units = characters / lines / CHARACTERS_PER_UNIT + 1
        translate["lines"] = int(max(100, round(units / line_units / len(translated), -2)))


def _seconds_besides_training(draft: Draft) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        write_draft(draft, Path(scratch, "recipe.yaml"))
        plan = Plan(Path(scratch, "recipe.yaml"), {"results": scratch})
        estimator = Estimator(plan)
        return sum(estimator.cost(job).seconds or 0 for job in plan.jobs.values() if job.rule != "train")
