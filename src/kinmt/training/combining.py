"""Models that are made from other models, without training."""

import logging
from collections.abc import Iterable
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

from kinmt.corpus.seen import require_unseen
from kinmt.errors import KinmtError
from kinmt.model.folder import load_members, load_model, save_model
from kinmt.text.vocabulary import RESERVED, Vocabulary
from kinmt.training.selection import kept_checkpoints

log = logging.getLogger(__name__)


def average_checkpoints(out: Path, model: Path, best: int) -> None:
    files = kept_checkpoints(model)[:best]
    if not files:
        raise KinmtError(
            "The stage before kept no checkpoints. Set its `validate.keep`, which trains it again."
        )
    if len(files) < best:
        log.warning("only %d checkpoints were kept; lower `validate.every` in the stage before", len(files))
    save_model(out, load_model(model), model, _mean(map(load_file, files)))


def average_models(out: Path, models: list[Path]) -> None:
    first, *others = members = load_members(models)
    if any((other.shape, other.languages) != (first.shape, first.languages) for other in others):
        raise KinmtError("These models differ in shape or in languages. Combine them with `ensemble`.")
    for other in others:
        first.language_units |= other.language_units
        first.directions = first.directions.adding(list(other.directions))
    save_model(out, first, models[0], _mean(dict(member.named_parameters()) for member in members))


def _mean(checkpoints: Iterable[dict[str, Tensor]]) -> dict[str, Tensor]:
    sums: dict[str, Tensor] = {}
    count = 0
    for weights in checkpoints:
        sums = {name: sums.get(name, 0) + tensor.detach() for name, tensor in weights.items()}
        count += 1
    return {name: total / count for name, total in sums.items()}


def adopt_model(out: Path, model: Path, subwords: Path, test_sets: dict[str, Path]) -> None:
    """A user's model, without the tokens that its vocabulary has lost, and with those that it has gained."""
    if test_sets:
        require_unseen(model, test_sets)
    transformer = load_model(model)
    old, new = Vocabulary.load(model), Vocabulary.load(subwords)
    transformer.trim_vocabulary([*range(RESERVED), *(old.ids[one] for one in new.ids if one in old.ids)])
    transformer.grow_vocabulary(new.halves())
    save_model(out, transformer, subwords)
