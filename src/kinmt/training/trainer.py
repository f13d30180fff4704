"""The training loop."""

import logging
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kinmt.errors import PAUSE_FILE, KinmtError, Paused
from kinmt.model.directions import Directions
from kinmt.model.dropout import Dropout
from kinmt.model.transformer import Transformer
from kinmt.training import ranks
from kinmt.training.batches import Batch
from kinmt.training.checkpoint import load_checkpoint, save_checkpoint
from kinmt.training.loss import batch_loss
from kinmt.training.optimizer import Optimizer
from kinmt.training.progress import Progress
from kinmt.training.sampled_softmax import CandidateSampler
from kinmt.training.schedule import Schedule
from kinmt.training.selection import Selection
from kinmt.training.settings import TrainingSettings, metric_of
from kinmt.training.tasks import Task
from kinmt.training.validation import Validation

log = logging.getLogger(__name__)

CHECKPOINT_FILE = "checkpoint.safetensors"
MAX_FAILED_UPDATES = 10
_BLENDED_SHARES = (0.6, 0.4, 0.2)
_SAVE_EVERY_SHARE = 0.02
_SAVE_EVERY_SECONDS = 300
_MAX_SHARE_OF_TIME_SAVING = 0.05


@dataclass(frozen=True)
class Hyperparameters:
    """What a stage works out from its settings and its data."""

    rate: float
    embedding_rate: float
    dropout: float
    label_smoothing: float
    patience: int | None
    blend: bool
    seed: int
    # Whether the defaults are a GPU's. They stay when the stage goes on on another device.
    gpu_defaults: bool


class Trainer:
    def __init__(
        self,
        model: Transformer,
        optimizer: Optimizer,
        tasks: list[Task],
        samplers: dict[str, CandidateSampler],
        validation: Validation,
        schedule: Schedule,
        settings: TrainingSettings,
        hyperparameters: Hyperparameters,
    ) -> None:
        """`samplers` are by target language."""
        self.model = model
        self._samplers = samplers
        self.optimizer = optimizer
        self.tasks = tasks
        self.validation = validation
        self.schedule = schedule
        self.settings = settings
        self.hyperparameters = hyperparameters
        self.selection = Selection(optimizer, settings.validate.keep)
        self.progress = Progress(schedule)
        temperature = settings.sampling_temperature
        self._sizes = np.array([task.tokens ** (1 / temperature) if temperature else 1 for task in tasks])
        self._credit = np.zeros(len(tasks))
        self._validations_done = 0
        self._failed_updates = 0
        self._plateau_factor = 1.0
        self._batch_parts = 1

    def run(self, state: Path) -> dict[str, Tensor]:
        """Train to the end, from any checkpoint in `state`. Return the best weights, or else the last."""
        schedule = self.schedule
        start = self.optimizer.masters.to("cpu", copy=True) if self.hyperparameters.blend else None
        if (state / CHECKPOINT_FILE).exists():
            self.load_state_dict(load_checkpoint(state / CHECKPOINT_FILE))
            log.info("resuming at update %d", schedule.updates)
        started, first_update = time.monotonic() - schedule.seconds, schedule.updates
        saved_seconds, save_cost = schedule.seconds, 0.0
        while schedule.progress < 1 and not self._out_of_patience():
            if self._by_first_rank((state / PAUSE_FILE).exists()):
                self._save(state)
                log.info("saved at update %d", schedule.updates)
                raise Paused(schedule.updates > first_update)
            self.step()
            schedule.seconds = self._by_first_rank(time.monotonic() - started)
            if schedule.validations_due > self._validations_done or schedule.progress == 1:
                self._validate(state)
            unsaved = schedule.seconds - saved_seconds
            whole_stage = schedule.seconds + (schedule.seconds_left() or 0)
            due = unsaved >= min(_SAVE_EVERY_SHARE * whole_stage, _SAVE_EVERY_SECONDS)
            if due and unsaved * _MAX_SHARE_OF_TIME_SAVING >= save_cost:
                before = time.monotonic()
                self._save(state)
                saved_seconds, save_cost = schedule.seconds, time.monotonic() - before
        if start is not None and self.selection.best_masters is not None:
            self._try_blends(start, self.selection.best_masters)
        if self.selection.best_masters is not None:
            self.optimizer.set_masters(self.selection.best_masters)
        directions = self.model.directions
        self.model.directions = (
            directions.calibrated(self.validation.calibrations(self.model))
            if self.settings.validate.calibrates
            else Directions(directions.longest)
        )
        return self.optimizer.by_name(self.optimizer.masters)

    @staticmethod
    def _by_first_rank(value: float) -> float:
        """Clocks and files differ between ranks, which must all stop at the same update."""
        return float(ranks.total([0 if ranks.rank() else value])[0])

    def _save(self, state: Path) -> None:
        if ranks.rank() == 0:
            save_checkpoint(state / CHECKPOINT_FILE, self.state_dict())
            self.selection.prune_checkpoints(state)

    def step(self) -> int:
        """One update. Returns its number of target tokens."""
        tasks = [self._next_task() for _ in range(self.settings.accumulate)]
        batches = [task.next_batch(self.model) for task in tasks]
        random = np.random.default_rng([self.hyperparameters.seed, self.schedule.updates])
        batches = [self._samplers[batch.languages[1]].add_to(batch, random) for batch in batches]
        # They have arrived once the optimiser has waited for the gradient.
        weights = [self.schedule.weight(task.settings.loss_weight) for task in tasks]
        own_losses = self._gradient_within_memory(batches, weights).to("cpu", non_blocking=True)
        for task in tasks:
            task.prepare(len(self.model.embedding))  # While a GPU is busy.
        factor = self.schedule.rate_factor() * self._plateau_factor
        rates = (self.hyperparameters.rate * factor, self.hyperparameters.embedding_rate * factor)
        may_have_overflowed = self.optimizer.loss_scale > 1
        updated = self.optimizer.step(*rates)
        losses = ranks.total(own_losses.tolist())
        self.schedule.updates += 1
        if updated:
            self._failed_updates = 0
            for task, batch, loss in zip(tasks, batches, losses.tolist(), strict=True):
                self.progress.add(
                    task.name, loss, batch.tokens, task.generation if task.settings.kind.generates else None
                )
            return sum(batch.tokens for batch in batches)
        if may_have_overflowed:
            return 0
        self._failed_updates += 1
        log.warning("update %d (%s) is skipped: its loss is not finite", self.schedule.updates, tasks[0].name)
        if self._failed_updates >= MAX_FAILED_UPDATES:
            raise KinmtError(
                f"The loss was not finite for {MAX_FAILED_UPDATES} updates in a row. Lower `optimizer.rate`."
            )
        return 0

    def _gradient_within_memory(self, batches: list[Batch], weights: list[float]) -> Tensor:
        while True:
            try:
                return self._gradient(batches, weights)
            except RuntimeError as error:
                # A CPU's allocator has no exception of its own.
                if not (isinstance(error, torch.OutOfMemoryError) or "allocate memory" in str(error)):
                    raise
            if self._batch_parts * ranks.count() >= max(len(batch.source) for batch in batches):
                raise KinmtError(
                    "Not even one sentence fits in memory. Lower `max_units`, or shrink `model`."
                )
            self._batch_parts *= 2
            log.warning("out of memory, so each batch is now computed in %d parts", self._batch_parts)

    def _gradient(self, batches: list[Batch], weights: list[float]) -> Tensor:
        """Of this rank's rows. Returns their share of each batch's mean cross-entropy."""
        settings = self.hyperparameters
        dropout = Dropout(settings.dropout, self.settings.attention_dropout)
        if any(dropout):
            # Seeded by the update, so that there is no random state to save.
            torch.manual_seed(settings.seed * 1_000_003 + self.schedule.updates + ranks.rank() * 10_000_019)
        self.optimizer.clear_gradient()
        all_tokens = sum(batch.tokens for batch in batches)
        losses = self.optimizer.masters.new_zeros(len(batches))
        for index, batch in enumerate(batches):
            own = batch.rows(ranks.own_rows())
            for first in range(min(self._batch_parts, len(own.source))):
                part = own.rows(slice(first, None, self._batch_parts))
                loss, cross_entropy, tokens = batch_loss(
                    self.model, part, dropout, settings.label_smoothing, batch
                )
                self.optimizer.add_gradient(loss * (weights[index] * tokens / all_tokens))
                losses[index] += cross_entropy * (tokens / batch.tokens)
        return losses

    def _next_task(self) -> Task:
        """Tasks take turns in proportion to their weights."""
        weights = self._sizes * [self.schedule.weight(task.settings.weight) for task in self.tasks]
        weights *= [self.schedule.weight(task.settings.loss_weight) > 0 for task in self.tasks]
        if not weights.any():
            raise KinmtError(
                f"Every task has weight 0 at update {self.schedule.updates}. Raise one `weight`."
            )
        self._credit += weights / weights.sum()
        chosen = int(np.where(weights > 0, self._credit, -np.inf).argmax())
        self._credit[chosen] -= 1
        return self.tasks[chosen]

    def _validate(self, state: Path) -> None:
        self._validations_done = self.schedule.validations_due
        self.progress.report()
        if self.validation.validators:
            self._score_weights()
            self.progress.add_dev_scores(self.selection.history[-1])
        self.selection.offer(state, self.schedule.updates)
        factor_before, best = self._plateau_factor, self.selection.best_masters
        self._count_plateaus()
        if self._plateau_factor < factor_before and best is not None:
            log.info("going back to the best weights, at %.0f%% of the rate", 100 * self._plateau_factor)
            self.optimizer.set_masters(best)

    def _count_plateaus(self) -> None:
        settings = self.settings.optimizer
        if self.schedule.decay == "plateau":
            plateaus = sum(
                stall % settings.plateau_patience == 0
                for stall in self.selection.validations_without_gain()
                if stall
            )
            self._plateau_factor = settings.plateau_factor**plateaus

    def _score_weights(self, **notes: float) -> None:
        self.selection.add({"update": self.schedule.updates, **notes, **self.validation.score(self.model)})

    def _try_blends(self, start: Tensor, trained: Tensor) -> None:
        """Weights part of the way from the start forget less, and often beat both ends."""
        for share in _BLENDED_SHARES:
            log.info("trying %.0f%% of this stage's change to the weights", 100 * share)
            self.optimizer.set_masters(start.lerp(trained, share))
            self._score_weights(blend=share)

    def _out_of_patience(self) -> bool:
        patience = self.hyperparameters.patience
        return bool(
            patience and self.selection.history and self.selection.validations_without_gain()[-1] >= patience
        )

    def state_dict(self) -> dict[str, Any]:
        return {
            "optimizer": self.optimizer.state_dict(),
            "tasks": [task.state_dict() for task in self.tasks],
            "gpu_defaults": self.hyperparameters.gpu_defaults,
            "updates": self.schedule.updates,
            "seconds": self.schedule.seconds,
            "credit": self._credit,
            "losses": self.progress.sums,
            "validations_done": self._validations_done,
            "failed_updates": self._failed_updates,
            **self.selection.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.optimizer.load_state_dict(state["optimizer"])
        for task, task_state in zip(self.tasks, state["tasks"], strict=True):
            task.load_state_dict(task_state)
        self.schedule.updates, self.schedule.seconds = state["updates"], state["seconds"]
        self._credit = state["credit"].numpy()
        self.progress.sums = state["losses"]
        self._validations_done = state["validations_done"]
        self._failed_updates = state["failed_updates"]
        self.selection.load_state_dict(state)
        if self.selection.history:
            # Before chrF was the default, the same settings chose by BLEU. Scores must stay comparable.
            self.validation.metric = metric_of(self.selection.history[0])
        self._count_plateaus()
