"""A training stage, from encoded corpora to a model folder. Defaults are worked out here."""

import logging
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from kinmt import __version__
from kinmt.files import write_json
from kinmt.model.device import best_device, compute_dtype
from kinmt.model.folder import load_model, save_model
from kinmt.model.settings import ModelSettings
from kinmt.model.transformer import Transformer
from kinmt.text.encoded import languages_in, open_sides, unit_counts
from kinmt.text.pipeline import load_segmenter
from kinmt.text.segmenter import Segmenter
from kinmt.text.vocabulary import Vocabulary
from kinmt.training import ranks
from kinmt.training.first_weights import initialize
from kinmt.training.optimizer import Optimizer
from kinmt.training.rivals import RivalSampler
from kinmt.training.schedule import Schedule, peak_rates
from kinmt.training.settings import TrainingSettings
from kinmt.training.spelling import LetterRuns
from kinmt.training.tasks import Task
from kinmt.training.trainer import Hyperparameters, Trainer
from kinmt.training.validation import DevSet, Validation

log = logging.getLogger(__name__)

RECORD_FILE = "training.json"
_EPOCHS_WITHOUT_DROPOUT = 6
_SAMPLED_UNITS = 600


def train(
    out: Path,
    state: Path,
    settings: TrainingSettings,
    corpora: dict[str, Path],
    dev: list[DevSet],
    subwords: Path,
    languages: list[str],
    start: Path | ModelSettings,
    seed: int,
    budget: float = 1.0,
) -> None:
    """Train a new model of the shape `start`, or go on from the weights in the model folder `start`."""
    with ranks.together():
        trainer = build_trainer(settings, corpora, dev, subwords, languages, start, seed, budget)
        weights = trainer.run(state)
    if ranks.rank():
        return
    save_model(out, trainer.model, subwords, weights)
    trainer.selection.copy_kept(state, out)
    schedule = trainer.schedule
    record = asdict(trainer.hyperparameters) | {
        "kinmt": __version__,
        "device": trainer.model.embedding.device.type,
        "precision": str(trainer.model.embedding.dtype),
        "batch_tokens": batch_tokens(settings),
        "warmup": schedule.warmup,
        "decay": schedule.decay,
        "updates": schedule.updates,
        "validations": trainer.selection.history,
        "losses": trainer.progress.curves(),
    }
    write_json(out / RECORD_FILE, record)
    generating = sum(task.seconds_generating for task in trainer.tasks) / schedule.seconds
    share = f", {generating:.0%} of them generating" if generating else ""
    log.info("finished after %d updates and %.0f seconds%s", schedule.updates, schedule.seconds, share)


def build_trainer(
    settings: TrainingSettings,
    corpora: dict[str, Path],
    dev: list[DevSet],
    subwords: Path,
    languages: list[str],
    start: Path | ModelSettings,
    seed: int,
    budget: float = 1.0,
) -> Trainer:
    device = best_device()
    vocabulary = Vocabulary.load(subwords)
    segmenter = load_segmenter(subwords) if vocabulary.has_markers else None
    tasks = _build_tasks(settings, corpora, vocabulary, segmenter, seed)
    epoch_tokens = sum(task.tokens for task in tasks)
    counts = _counts_by_language(corpora.values())
    targets = sorted({task.route.target for task in tasks})
    runs = LetterRuns(vocabulary.units) if settings.optimizer.shares_spelling else None
    if isinstance(start, Path):
        model = load_model(start)
    else:
        model = Transformer(start.shape(epoch_tokens, device.type == "cuda"), len(vocabulary), [])
        initialize(model, seed, np.sum([counts[target] for target in targets], 0), runs)
    model.has_markers = vocabulary.has_markers
    model.add_languages(languages)
    model.directions = model.directions.adding(
        [((task.route.source, task.route.target), task.longest_source) for task in tasks]
    )
    for language, used in counts.items():
        model.add_units(language, used)
    samplers = _samplers(model, {target: counts[target] for target in targets}, settings)

    dtype = compute_dtype(device, settings.precision)
    optimizer = Optimizer(model.to(device), dtype, settings.optimizer, runs)
    epoch_updates = epoch_tokens / batch_tokens(settings) / settings.accumulate
    schedule = Schedule(settings, epoch_updates, budget)
    hyperparameters = _hyperparameters(
        settings, schedule, epoch_updates, model.shape.width, isinstance(start, Path), seed
    )
    log.info(
        "%.1f million parameters on %s in %s; an epoch is %d updates",
        len(optimizer.masters) / 1e6,
        device.type,
        str(dtype).removeprefix("torch."),
        epoch_updates,
    )
    if not dev:
        log.info("no dev set matches a direction of this stage, so its last weights are kept")
    validation = Validation(dev, subwords, model.directions, settings.validate)
    return Trainer(model, optimizer, tasks, samplers, validation, schedule, settings, hyperparameters)


def batch_tokens(settings: TrainingSettings) -> int:
    return settings.batch_size(best_device().type == "cuda")


def _counts_by_language(corpora: Iterable[Path]) -> dict[str, np.ndarray]:
    having: dict[str, list[Path]] = {}
    for corpus in corpora:
        for language in languages_in(corpus):
            having.setdefault(language, []).append(corpus)
    return {language: unit_counts(found, language) for language, found in having.items()}


def _samplers(
    model: Transformer, counts: dict[str, np.ndarray], settings: TrainingSettings
) -> dict[str, RivalSampler]:
    size = settings.sampled_units or ("all" if best_device().type == "cuda" else _SAMPLED_UNITS)
    allowed = {language: model.units_of(language).numpy() for language in counts}
    return {
        language: RivalSampler(counts[language], units, size)
        for language, units in allowed.items()
        if size != "all" and units.sum() > size
    }


def _build_tasks(
    settings: TrainingSettings,
    corpora: dict[str, Path],
    vocabulary: Vocabulary,
    segmenter: Segmenter | None,
    seed: int,
) -> list[Task]:
    halves = np.array(vocabulary.halves()) if settings.subword_dropout else None
    sides = {name: open_sides(corpus) for name, corpus in corpora.items()}
    tasks: list[Task] = []
    for entry in settings.train:
        for route in entry.routes(list(sides[entry.corpus])):
            task = Task(
                entry,
                route,
                sides[entry.corpus],
                halves,
                settings,
                batch_tokens(settings),
                (seed, len(tasks)),
                segmenter,
            )
            if task.left_out:
                log.info("%s: %d lines of %s are too long or short", task.name, task.left_out, entry.corpus)
            tasks.append(task)
    return tasks


def _hyperparameters(
    settings: TrainingSettings,
    schedule: Schedule,
    epoch_updates: float,
    width: int,
    continued: bool,
    seed: int,
) -> Hyperparameters:
    rate, embedding_rate = peak_rates(settings, width, continued)
    dropout = settings.dropout
    if dropout is None:
        # Dropout only slows a model that sees each sentence a few times. Minutes count at a laptop's pace.
        updates = schedule.total_updates or (schedule.total_seconds or float("inf")) * 5
        dropout = 0.1 if updates > _EPOCHS_WITHOUT_DROPOUT * epoch_updates else 0.0
    return Hyperparameters(
        rate=rate,
        embedding_rate=embedding_rate,
        dropout=dropout,
        label_smoothing=settings.label_smoothing,
        patience=settings.stop.patience,
        blend=continued and settings.validate.blend,
        seed=seed,
    )
