"""A stage's dev scores, and the best weights that it has had."""

import shutil
from pathlib import Path
from typing import Any

from torch import Tensor

from kinmt.files import atomic, visible_files
from kinmt.model.folder import save_weights
from kinmt.training import ranks
from kinmt.training.optimizer import Optimizer
from kinmt.training.settings import metric_of

# In a training job's state folder and in its output. A published model leaves it out.
KEPT_FOLDER = "checkpoints"


def signed_score(entry: dict[str, Any]) -> float:
    metric = metric_of(entry)
    return -entry[metric] if metric == "perplexity" else entry[metric]


def kept_checkpoints(model: Path) -> list[Path]:
    """The best first."""
    return sorted((model / KEPT_FOLDER).glob("*.safetensors"))


class Selection:
    def __init__(self, optimizer: Optimizer, keep: int) -> None:
        self._optimizer, self._keep = optimizer, keep
        self.history: list[dict[str, Any]] = []
        self.best_masters: Tensor | None = None
        # The scores and updates of the checkpoints that are kept for averaging, the best first.
        self._kept: list[list[float]] = []

    def add(self, entry: dict[str, Any]) -> None:
        """The scores of the present weights. A tie goes to them, but does not restore patience."""
        if all(signed_score(entry) >= signed_score(earlier) for earlier in self.history):
            self.best_masters = self._optimizer.masters.to("cpu", copy=True)
        self.history.append(entry)

    def validations_without_gain(self) -> list[int]:
        """For each validation, how many have passed since the last new best."""
        validations_without_gain: list[int] = []
        best = -float("inf")
        for entry in self.history:
            validations_without_gain.append(
                0
                if signed_score(entry) > best or not validations_without_gain
                else validations_without_gain[-1] + 1
            )
            best = max(best, signed_score(entry))
        return validations_without_gain

    def offer(self, state: Path, update: int) -> None:
        """Keep the present weights if they are among the best. Without dev sets, the latest are."""
        candidate = [signed_score(self.history[-1]) if self.history else 0, update]
        self._kept = sorted([*self._kept, candidate], reverse=True)[: self._keep]
        if candidate in self._kept and ranks.rank() == 0:
            with atomic(state / KEPT_FOLDER / str(update), durable=True) as partial:
                save_weights(partial, self._optimizer.by_name(self._optimizer.masters))

    def prune_checkpoints(self, state: Path) -> None:
        """Only once a checkpoint is saved, since a resumed run may still need them."""
        wanted = {str(update) for _, update in self._kept}
        for file in visible_files(state / KEPT_FOLDER) if self._kept else ():
            if file.name not in wanted:
                file.unlink()

    def copy_kept(self, state: Path, out: Path) -> None:
        for place, (_, update) in enumerate(self._kept, 1):
            (out / KEPT_FOLDER).mkdir(exist_ok=True)
            shutil.copyfile(state / KEPT_FOLDER / str(update), out / KEPT_FOLDER / f"{place:03}.safetensors")

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history, "best_masters": self.best_masters, "kept": self._kept}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.history, self.best_masters, self._kept = state["history"], state["best_masters"], state["kept"]
