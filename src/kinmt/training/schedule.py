"""A stage's clock: when it ends, and its learning rate and task weights on the way."""

import math

import numpy as np

from kinmt.training.settings import TrainingSettings, WeightSchedule

_DECAY_SHARE = 0.7
_VALIDATIONS = 5
_OPEN_ENDED_VALIDATION_UPDATES = 500
_DEFAULT_EPOCHS = 10
_DEFAULT_UPDATES = (1_000, 100_000)
_DEFAULT_WARMUP = {"muon": 40, "adam": 400}
# For a new model, and for one that is trained further.
_DEFAULT_RATES = {"muon": (3e-3, 5e-4), "adam": (5e-4, 2.5e-4)}
# Muon's rate for a new model falls in proportion beyond this width.
_FULL_RATE_WIDTH = 128
_EMBEDDING_FACTOR, _HIGHEST_EMBEDDING_RATE = 5, 4e-3
# Trained on its own output, a model soon forgets what its embeddings mean unless they move slowly.
_GENERATING_EMBEDDING_FACTOR = 2


def peak_rates(settings: TrainingSettings, width: int, continued: bool) -> tuple[float, float]:
    """For the layers' matrices, and for the embeddings and other parameters."""
    optimizer = settings.optimizer
    default, factor = _DEFAULT_RATES[optimizer.type or "muon"][continued], 1
    if optimizer.is_muon:
        default *= 1 if continued else min(1, _FULL_RATE_WIDTH / width)
        generating = continued and any(task.kind.generates for task in settings.train)
        factor = _GENERATING_EMBEDDING_FACTOR if generating else _EMBEDDING_FACTOR
    rate = optimizer.rate or default
    return rate, optimizer.embedding_rate or max(rate, min(factor * rate, _HIGHEST_EMBEDDING_RATE))


class Schedule:
    """Everything counted in updates or minutes is scaled by `budget` here, and nowhere else."""

    def __init__(self, settings: TrainingSettings, epoch_updates: float, budget: float = 1.0) -> None:
        stop, optimizer = settings.stop, settings.optimizer
        self._budget = budget
        limits = [limit for limit in (stop.updates, stop.epochs and stop.epochs * epoch_updates) if limit]
        if not (limits or stop.minutes or stop.patience):
            limits = [float(np.clip(_DEFAULT_EPOCHS * epoch_updates, *_DEFAULT_UPDATES))]
        self.total_updates = self._scaled(min(limits)) if limits else None
        self.total_seconds = stop.minutes * 60 * budget if stop.minutes else None
        self.warmup = self._scaled(
            _DEFAULT_WARMUP[optimizer.type or "muon"] if optimizer.warmup is None else optimizer.warmup
        )
        self.decay = optimizer.decay or ("linear" if stop.end_is_known else "inverse_sqrt")
        every = settings.validate.every or (None if stop.end_is_known else _OPEN_ENDED_VALIDATION_UPDATES)
        self._validation_updates = self._scaled(every) if every else None
        # Patience needs enough validations to run out before the end.
        self._validations = _VALIDATIONS * (stop.patience or 1)

        self.updates = 0
        self.seconds = 0.0

    def _scaled(self, updates: float) -> int:
        return max(1, round(updates * self._budget))

    @property
    def progress(self) -> float:
        """The share of the stage that is done. It stays 0 if only patience can end the stage."""
        by_updates = self.updates / (self.total_updates or math.inf)
        return min(1.0, max(by_updates, self.seconds / (self.total_seconds or math.inf)))

    @property
    def validations_due(self) -> int:
        """How many validation points have been passed."""
        if self._validation_updates:
            return self.updates // self._validation_updates
        return int(self.progress * self._validations + 1e-9)

    def seconds_left(self) -> float | None:
        return self.seconds * (1 / self.progress - 1) if self.progress else None

    def rate_factor(self) -> float:
        """For the next update, as a share of the peak rate."""
        ramp = (self.updates + 1) / self.warmup
        if self.decay == "plateau":
            return min(1.0, ramp)
        if self.decay == "inverse_sqrt":
            return min(ramp, ramp**-0.5)
        return min(1.0, ramp, (1 - self.progress) / _DECAY_SHARE)

    def weight(self, weight: float | WeightSchedule) -> float:
        if not isinstance(weight, WeightSchedule):
            return weight
        now = self.updates / self._budget if weight.updates else self.progress
        points, weights = zip(*sorted((weight.updates or weight.progress or {}).items()), strict=True)
        return float(np.interp(now, points, weights))
