"""The training loop."""

import logging
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kinmt.errors import KinmtError
from kinmt.model.transformer import Transformer
from kinmt.training.checkpoint import load_checkpoint, save_checkpoint
from kinmt.training.loss import batch_loss
from kinmt.training.optimizer import Optimizer
from kinmt.training.progress import Progress
from kinmt.training.schedule import Schedule
from kinmt.training.tasks import Task
from kinmt.training.validation import Validator

log = logging.getLogger(__name__)

MAX_FAILED_UPDATES = 10
_BLENDED_SHARES = (0.6, 0.4, 0.2)
_SAVE_EVERY_SHARE = 0.02
_SAVE_EVERY_SECONDS = 300
_MAX_SHARE_OF_TIME_SAVING = 0.02


@dataclass(frozen=True)
class Hyperparameters:
    rate: float
    embedding_rate: float
    dropout: float
    label_smoothing: float
    patience: int | None
    blend: bool
    seed: int


class Trainer:
    def __init__(
        self,
        model: Transformer,
        optimizer: Optimizer,
        tasks: list[Task],
        validators: list[Validator],
        schedule: Schedule,
        hyperparameters: Hyperparameters,
    ) -> None:
        self.model = model
        self.optimizer = optimizer
        self.tasks = tasks
        self.validators = validators
        self.schedule = schedule
        self.hyperparameters = hyperparameters
        self.history: list[dict[str, Any]] = []
        self._progress = Progress(schedule)
        self._credit = np.zeros(len(tasks))
        self._best_masters: Tensor | None = None
        self._validations_done = 0
        self._failed_updates = 0

    def run(self, checkpoint: Path) -> dict[str, Tensor]:
        """Train to the end, from `checkpoint` if it exists. Return the best weights, or else the last."""
        schedule = self.schedule
        start = self.optimizer.masters.to("cpu", copy=True) if self.hyperparameters.blend else None
        if checkpoint.exists():
            self.load_state_dict(load_checkpoint(checkpoint))
            log.info("resuming at update %d", schedule.updates)
        started = time.monotonic() - schedule.seconds
        saved_seconds, save_cost = schedule.seconds, 0.0
        while schedule.progress < 1 and not self._out_of_patience():
            self.step()
            schedule.seconds = time.monotonic() - started
            if schedule.validations_due > self._validations_done or schedule.progress == 1:
                self.validate()
            unsaved = schedule.seconds - saved_seconds
            whole_stage = schedule.seconds + (schedule.seconds_left() or 0)
            due = unsaved >= min(_SAVE_EVERY_SHARE * whole_stage, _SAVE_EVERY_SECONDS)
            if due and unsaved * _MAX_SHARE_OF_TIME_SAVING >= save_cost:
                before = time.monotonic()
                save_checkpoint(checkpoint, self.state_dict())
                save_cost = time.monotonic() - before
                saved_seconds = schedule.seconds
        if start is not None and self._best_masters is not None:
            self._try_blends(start, self._best_masters)
        return self.optimizer.by_name(
            self.optimizer.masters if self._best_masters is None else self._best_masters
        )

    def step(self) -> int:
        """One update. Returns its number of target tokens."""
        settings = self.hyperparameters
        task = self._next_task()
        batch = task.next_batch(self.model)
        if settings.dropout:
            # Seeded by the update, so that there is no random state to save.
            torch.manual_seed(settings.seed * 1_000_003 + self.schedule.updates)
        loss, cross_entropy, tokens = batch_loss(
            self.model, batch, settings.dropout, settings.label_smoothing
        )
        factor = self.schedule.rate_factor()
        updated = self.optimizer.step(loss, settings.rate * factor, settings.embedding_rate * factor)
        self.schedule.updates += 1
        if updated:
            self._failed_updates = 0
            generation = task.generation if task.settings.generates else None
            self._progress.add(task.name, float(cross_entropy), tokens, generation)
            return tokens
        self._failed_updates += 1
        log.warning("update %d (%s) is skipped: its loss is not finite", self.schedule.updates, task.name)
        if self._failed_updates >= MAX_FAILED_UPDATES:
            raise KinmtError(
                f"The loss was not finite for {MAX_FAILED_UPDATES} updates in a row. Lower `optimizer.rate`."
            )
        return 0

    def _next_task(self) -> Task:
        """Tasks take turns in proportion to their weights."""
        weights = np.array([self.schedule.weight(task.settings.weight) for task in self.tasks])
        if not weights.any():
            raise KinmtError(
                f"Every task has weight 0 at update {self.schedule.updates}. Raise one `weight`."
            )
        self._credit += weights / weights.sum()
        chosen = int(np.where(weights > 0, self._credit, -np.inf).argmax())
        self._credit[chosen] -= 1
        return self.tasks[chosen]

    def validate(self) -> None:
        self._validations_done = self.schedule.validations_due
        self._progress.report()
        if self.validators:
            self._score_weights()

    def _score_weights(self, **notes: float) -> None:
        scores = {validator.name: validator.score(self.model) for validator in self.validators}
        bleu = fmean(scores.values())
        # A tie goes to the later weights, but does not restore patience.
        if all(bleu >= entry["bleu"] for entry in self.history):
            self._best_masters = self.optimizer.masters.to("cpu", copy=True)
        self.history.append({"update": self.schedule.updates, **notes, "bleu": bleu, "scores": scores})

    def _try_blends(self, start: Tensor, trained: Tensor) -> None:
        """Weights part of the way from the start forget less, and often beat both ends."""
        for share in _BLENDED_SHARES:
            log.info("trying %.0f%% of this stage's change to the weights", 100 * share)
            self.optimizer.set_masters(start.lerp(trained, share))
            self._score_weights(blend=share)

    def _out_of_patience(self) -> bool:
        if self.hyperparameters.patience is None or not self.history:
            return False
        best = int(np.argmax([entry["bleu"] for entry in self.history]))
        return len(self.history) - 1 - best >= self.hyperparameters.patience

    def state_dict(self) -> dict[str, Any]:
        return {
            "optimizer": self.optimizer.state_dict(),
            "tasks": [task.state_dict() for task in self.tasks],
            "updates": self.schedule.updates,
            "seconds": self.schedule.seconds,
            "credit": self._credit,
            "history": self.history,
            "best_masters": self._best_masters,
            "validations_done": self._validations_done,
            "failed_updates": self._failed_updates,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.optimizer.load_state_dict(state["optimizer"])
        for task, task_state in zip(self.tasks, state["tasks"], strict=True):
            task.load_state_dict(task_state)
        self.schedule.updates, self.schedule.seconds = state["updates"], state["seconds"]
        self._credit = state["credit"].numpy()
        self.history = state["history"]
        self._best_masters = state["best_masters"]
        self._validations_done = state["validations_done"]
        self._failed_updates = state["failed_updates"]
