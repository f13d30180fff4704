"""The model folder: weights, a config, and a copy of the subwords folder. Nothing in it is code."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

from kinmt.model.config import WEIGHTS_FILE, ModelConfig, opening
from kinmt.model.device import Precision, best_device, compute_dtype
from kinmt.model.directions import Directions
from kinmt.model.stored import StoredModel, read_members, read_model, weights_file
from kinmt.model.transformer import Transformer
from kinmt.text.subwords import copy_subwords


def save_weights(path: Path, tensors: dict[str, Tensor]) -> None:
    path.touch()
    mode = path.stat().st_mode
    save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, path)
    path.chmod(mode)  # `save_file` makes it unreadable to the rest of the user's group.


def save_model(
    folder: Path, model: Transformer, subwords: Path, weights: dict[str, Tensor] | None = None
) -> None:
    """`weights` replace the model's own, which training holds in lower precision."""
    save_weights(folder / WEIGHTS_FILE, model.state_dict() | (weights or {}))
    ModelConfig(model.shape, model.languages, directions=model.directions).save(folder)
    if subwords != folder:
        copy_subwords(subwords, folder)


def save_ensemble(out: Path, models: list[Path]) -> None:
    members = load_members(models)
    for index, member in enumerate(members):
        save_weights(weights_file(out, index), member.state_dict())
    others = tuple(ModelConfig(member.shape, member.languages) for member in members[1:])
    directions = Directions.shared_by([member.directions for member in members])
    ModelConfig(members[0].shape, members[0].languages, others, directions=directions).save(out)
    copy_subwords(models[0], out)


def _built(stored: StoredModel) -> Transformer:
    """In fp32 on the CPU. A missing or surplus weight is an error."""
    model = Transformer(stored.config.shape, len(stored.vocabulary), stored.config.languages)
    if "language_bias" in stored.weights:
        model.add_language_bias()
    with opening(stored.folder):
        model.load_state_dict({name: torch.from_numpy(array) for name, array in stored.weights.items()})
    model.directions, model.has_markers = stored.config.directions, stored.vocabulary.has_markers
    return model


def load_members(folders: Sequence[Path]) -> list[Transformer]:
    return list(map(_built, read_members(folders)))


def load_model(folder: Path) -> Transformer:
    return _built(read_model(folder))


def for_decoding(members: Sequence[StoredModel], precision: Precision = "auto") -> list[Transformer]:
    """On the best device, with each matrix stored by columns: products with few rows run twice as fast."""
    device = best_device()
    models = [_built(member).to(device, compute_dtype(device, precision)) for member in members]
    for model in models:
        for matrix in model.layer_matrices().values():
            matrix.data = matrix.data.T.contiguous().T
    return models
