"""Fitting a draft's model, back-translation and stops to the time that it may take on this machine."""

import math
import tempfile
from pathlib import Path

from kinmt.drafting.draft import Draft
from kinmt.drafting.pretrained import DISTILLED
from kinmt.drafting.writing import write_draft
from kinmt.model.device import best_device
from kinmt.model.settings import ModelSettings, Shape
from kinmt.recipe.local_costs import LocalEstimator
from kinmt.recipe.plan import Plan
from kinmt.text.settings import MOST_PIECES, characters_per_subword
from kinmt.training.pace import measure_pace
from kinmt.training.schedule import peak_rates
from kinmt.training.settings import Pace, TrainingSettings, for_fine_tuning

_WIDTHS = (128, 192, 256, 384, 512)
# For each weight that an update uses, the tokens that a model must see, and that its text must have.
_SEEN_PER_WEIGHT, _TEXT_PER_WEIGHT = 10, 0.7
# On a CPU, what the sampled output layer and the embeddings' updates cost, in rows of the table.
_ROWS_USED = 2_000
_VOCABULARY = (300, 32_000)
# Short tokens recur, so a model learns to copy and respell words that it has never seen.
_COPYING_VOCABULARY = 2_500
_BATCH_TOKENS = (1_000, 16_000)
_MOST_EPOCHS, _MOST_FINE_TUNING_EPOCHS = 60, 15
_BACK_TRANSLATION_SHARE = 0.07
_LEAST_TRAINING_SHARE = 0.3
# In a run of fewer passes over the pairs, they still teach more than what so raw a model translates.
_EPOCHS_TO_TRUST, _LEAST_TRUST = 8, 0.25
# Lines to choose from, for each that is taken.
_WORTH_SELECTING = 2


def fit(draft: Draft, seconds: float) -> float:
    """Returns the seconds that the run should take."""
    pairs = draft.paired
    characters = 2 * sum(corpus.size[1] for corpus in pairs)
    languages = max(2, len({language for corpus in pairs for language in corpus.languages}))
    vocabulary = int(round(2 * languages * math.sqrt(characters / (languages - 1)), -2))
    vocabulary = min(
        max(_VOCABULARY[0], vocabulary), _COPYING_VOCABULARY if draft.mostly_copies else _VOCABULARY[1]
    )
    token_length = characters_per_subword(vocabulary)
    text_tokens = characters / token_length
    shape, pace = _widest_model(text_tokens, vocabulary, seconds)
    epochs = seconds * pace.training / text_tokens
    # Small batches start fast, but their noise holds a longer run back.
    batch_tokens = int(round(0.7 * math.sqrt(min(epochs, _MOST_EPOCHS) * text_tokens), -2))
    corpora = {"corpora": draft.subword_corpora} if draft.subword_corpora else {}
    draft.settings |= {
        "text": {"subwords": {"size": vocabulary, **corpora}},
        "model": {key: getattr(shape, key) for key in ("width", "encoder_layers", "decoder_layers")},
        "training": {
            "batch_tokens": min(max(_BATCH_TOKENS[0], batch_tokens), _BATCH_TOKENS[1]),
            "dropout": 0.0 if epochs < 6 else 0.1 if epochs < 25 else 0.2,
            "validate": {"lines": 300, "keep": 0},
        },
    }
    if draft.pretrained:
        pace = _keep_sizes_for_the_student(draft, draft.pretrained)
        epochs = seconds * pace.training / text_tokens * _MOST_EPOCHS / _MOST_FINE_TUNING_EPOCHS
    else:
        rates = peak_rates(TrainingSettings(), shape.width, False)
        for name, share in draft.rates.items():
            own = (float(f"{share * rate:.2g}") for rate in rates)
            draft.sections["stages"][name]["optimizer"] = dict(
                zip(("rate", "embedding_rate"), own, strict=True)
            )
    if not (draft.pretrained or draft.mostly_copies):
        _trust_back_translation(draft, min(1, max(_LEAST_TRUST, epochs / _EPOCHS_TO_TRUST)))
    _limit_back_translation(draft, _BACK_TRANSLATION_SHARE * seconds * pace.translating, token_length)

    rest = _seconds_besides_training(draft)
    training = min(seconds * _MOST_EPOCHS / epochs, max(seconds - rest, _LEAST_TRAINING_SHARE * seconds))
    for name, share in draft.shares.items():
        draft.sections["stages"][name]["stop"] = {"minutes": max(0.1, round(share * training / 60, 1))}
    return rest + training


def _keep_sizes_for_the_student(draft: Draft, shape: Shape) -> Pace:
    """Returns the pretrained model's pace."""
    model, training = draft.settings.pop("model"), draft.settings["training"]
    own = {key: training.pop(key) for key in ("batch_tokens", "dropout")}
    draft.sections["stages"].get(DISTILLED, {}).update(own, model=model)
    settings = for_fine_tuning(TrainingSettings(), shape.width)
    return measure_pace(shape, MOST_PIECES, settings, settings.batch_size(True))


def _widest_model(text_tokens: float, vocabulary: int, seconds: float) -> tuple[Shape, Pace]:
    """One width is timed. The others' pace follows from the weights that they use."""
    on_gpu = best_device().type == "cuda"
    shapes = [ModelSettings(width=width).shape(int(text_tokens), on_gpu) for width in _WIDTHS]
    timed = measure_pace(shapes[1], vocabulary, TrainingSettings(dropout=0), _BATCH_TOKENS[1])

    def weights(shape: Shape) -> int:
        return shape.parameters(vocabulary if on_gpu else min(vocabulary, _ROWS_USED))

    def pace(shape: Shape) -> Pace:
        return Pace(*(speed * weights(shapes[1]) / weights(shape) for speed in timed))

    def is_worth_it(shape: Shape) -> bool:
        seen = seconds * pace(shape).training
        return weights(shape) <= min(seen / _SEEN_PER_WEIGHT, text_tokens / _TEXT_PER_WEIGHT)

    widest = [shapes[0], *filter(is_worth_it, shapes)][-1]
    return widest, pace(widest)


def _trust_back_translation(draft: Draft, factor: float) -> None:
    for stage in draft.rates:
        for task in draft.sections["stages"][stage]["train"]:
            if "translate" in draft.sections["corpora"][task["corpus"]]:
                task["weight"] = float(f"{factor * task.get('weight', 1):.2g}")


def _limit_back_translation(draft: Draft, tokens: float, token_length: float) -> None:
    translated = [entry["translate"] for entry in draft.sections["corpora"].values() if "translate" in entry]
    sizes = [corpus.size for corpus in draft.used if corpus.role == "text"]
    for translate in translated:
        lines, characters = map(sum, zip(*sizes, strict=True))
        line_tokens = characters / lines / token_length + 1
        translate["lines"] = int(max(100, round(tokens / line_tokens / len(translated), -2)))
        if (text := translate["corpus"]) in draft.selections and draft.lines[
            text
        ] > _WORTH_SELECTING * translate["lines"]:
            select = {"corpus": text, **draft.selections[text], "lines": translate["lines"]}
            comment = "The lines that are most like what the dev set says."
            translate["corpus"] = draft.add("corpora", f"{text}-chosen", {"select": select}, comment)


def _seconds_besides_training(draft: Draft) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        write_draft(draft, Path(scratch, "recipe.yaml"))
        plan = Plan(Path(scratch, "recipe.yaml"), {"results": scratch})
        estimator = LocalEstimator(plan.results)
        return sum(estimator.estimate(job).seconds or 0 for job in plan.jobs.values() if job.rule != "train")
