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
from kinmt.text.encoded import languages_in, open_sides, subword_counts
from kinmt.text.pipeline import load_segmenter
from kinmt.text.segmenter import Segmenter
from kinmt.text.vocabulary import Vocabulary
from kinmt.training import ranks
from kinmt.training.checkpoint import load_checkpoint
from kinmt.training.initialization import initialize
from kinmt.training.ngrams import CharNgrams
from kinmt.training.optimizer import Optimizer
from kinmt.training.sampled_softmax import CandidateSampler
from kinmt.training.schedule import Schedule, peak_rates
from kinmt.training.settings import TrainingSettings
from kinmt.training.tasks import Task
from kinmt.training.trainer import CHECKPOINT_FILE, Hyperparameters, Trainer
from kinmt.training.validation import DevSet, Validation

log = logging.getLogger(__name__)

RECORD_FILE = "training.json"
_EPOCHS_WITHOUT_DROPOUT = 6
_SAMPLED_SUBWORDS = 600
# On a laptop, and on a GPU.
_UPDATES_A_SECOND = (5, 20)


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
    with ranks.process_group():
        checkpoint = state / CHECKPOINT_FILE
        began = load_checkpoint(checkpoint, with_tensors=False) if checkpoint.exists() else {}
        trainer = build_trainer(
            settings, corpora, dev, subwords, languages, start, seed, budget, began.get("gpu_defaults")
        )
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
        "batch_tokens": settings.batch_size(trainer.hyperparameters.gpu_defaults),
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
    gpu_defaults: bool | None = None,
) -> Trainer:
    """The default shape, batch and softmax are those for the device, unless `gpu_defaults` says which."""
    device = best_device()
    gpu_defaults = device.type == "cuda" if gpu_defaults is None else gpu_defaults
    batch_tokens = settings.batch_size(gpu_defaults)
    vocabulary = Vocabulary.load(subwords)
    segmenter = load_segmenter(subwords) if vocabulary.has_markers else None
    tasks = _build_tasks(settings, corpora, vocabulary, segmenter, batch_tokens, seed)
    epoch_tokens = sum(task.tokens for task in tasks)
    counts = _counts_by_language(corpora.values())
    targets = sorted({task.route.target for task in tasks})
    ngrams = CharNgrams(vocabulary.subwords) if settings.optimizer.shares_spelling else None
    if isinstance(start, Path):
        model = load_model(start)
    else:
        model = Transformer(start.shape(epoch_tokens, gpu_defaults), len(vocabulary), [])
        initialize(model, seed, np.sum([counts[target] for target in targets], 0), ngrams)
    model.has_markers = vocabulary.has_markers
    model.add_languages(languages)
    model.directions = model.directions.adding(
        [((task.route.source, task.route.target), task.longest_source) for task in tasks]
    )
    for language, used in counts.items():
        model.add_subwords(language, used)
    size = settings.sampled_units or ("all" if gpu_defaults else _SAMPLED_SUBWORDS)
    samplers = {
        target: CandidateSampler(counts[target], model.subwords_of(target), None if size == "all" else size)
        for target in targets
    }

    dtype = compute_dtype(device, settings.precision)
    optimizer = Optimizer(model.to(device), dtype, settings.optimizer, ngrams)
    epoch_updates = epoch_tokens / batch_tokens / settings.accumulate
    schedule = Schedule(settings, epoch_updates, budget)
    hyperparameters = _hyperparameters(
        settings, schedule, epoch_updates, model.shape.width, isinstance(start, Path), seed, gpu_defaults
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


def _counts_by_language(corpora: Iterable[Path]) -> dict[str, np.ndarray]:
    having: dict[str, list[Path]] = {}
    for corpus in corpora:
        for language in languages_in(corpus):
            having.setdefault(language, []).append(corpus)
    return {language: subword_counts(found, language) for language, found in having.items()}


def _build_tasks(
    settings: TrainingSettings,
    corpora: dict[str, Path],
    vocabulary: Vocabulary,
    segmenter: Segmenter | None,
    batch_tokens: int,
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
                entry.batch_tokens or batch_tokens,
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
    gpu_defaults: bool,
) -> Hyperparameters:
    rate, embedding_rate = peak_rates(settings, width, continued)
    dropout = settings.dropout
    if dropout is None:
        # Dropout only slows a model that sees each sentence a few times.
        updates = (
            schedule.total_updates
            or (schedule.total_seconds or float("inf")) * _UPDATES_A_SECOND[gpu_defaults]
        )
        dropout = 0.1 if updates > _EPOCHS_WITHOUT_DROPOUT * epoch_updates else 0.0
    return Hyperparameters(
        rate=rate,
        embedding_rate=embedding_rate,
        dropout=dropout,
        label_smoothing=settings.label_smoothing,
        patience=settings.stop.patience,
        blend=continued and settings.validate.blend,
        seed=seed,
        gpu_defaults=gpu_defaults,
    )
