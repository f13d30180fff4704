"""The model folder: weights, a config, and a copy of the subwords folder. Nothing in it is code."""

from collections.abc import Sequence
from pathlib import Path

from safetensors.torch import load_file, save
from torch import Tensor

from kinmt.errors import KinmtError
from kinmt.model.config import WEIGHTS_FILE, ModelConfig, opening
from kinmt.model.device import Precision, best_device, compute_dtype
from kinmt.model.directions import Directions
from kinmt.model.transformer import Transformer
from kinmt.text.subwords import copy_subwords
from kinmt.text.vocabulary import Vocabulary


def _weights_file(folder: Path, member: int) -> Path:
    return folder / (f"model.{member + 1}.safetensors" if member else WEIGHTS_FILE)


def save_weights(path: Path, tensors: dict[str, Tensor]) -> None:
    # Not `save_file`, which makes the file unreadable to the rest of the user's group.
    path.write_bytes(save({name: tensor.cpu().clone() for name, tensor in tensors.items()}))


def save_model(
    folder: Path, model: Transformer, subwords: Path, weights: dict[str, Tensor] | None = None
) -> None:
    """`weights` replace the model's own, which training holds in lower precision."""
    save_weights(folder / WEIGHTS_FILE, model.state_dict() | (weights or {}))
    ModelConfig(model.shape, model.languages, directions=model.directions).save(folder)
    copy_subwords(subwords, folder)


def save_ensemble(out: Path, models: list[Path]) -> None:
    members = load_members(models)
    for index, member in enumerate(members):
        save_weights(_weights_file(out, index), member.state_dict())
    others = tuple(ModelConfig(member.shape, member.languages) for member in members[1:])
    directions = Directions.shared_by([member.directions for member in members])
    ModelConfig(members[0].shape, members[0].languages, others, directions=directions).save(out)
    copy_subwords(models[0], out)


def load_members(folders: Sequence[Path]) -> list[Transformer]:
    """Every model in these folders, in fp32 on the CPU. A missing or surplus weight is an error."""
    models, vocabularies = [], []
    for folder in folders:
        config = ModelConfig.load(folder)
        if config.export:
            raise KinmtError(
                f"{folder} is an export, which can only translate, alone. Give the model it came from."
            )
        with opening(folder):
            vocabulary = Vocabulary.load(folder)
            vocabularies.append(vocabulary.subwords)
            for index, member in enumerate([config, *config.others]):
                models.append(Transformer(member.shape, len(vocabularies[-1]), member.languages))
                models[-1].load_state_dict(load_file(_weights_file(folder, index)))
                models[-1].directions, models[-1].has_markers = config.directions, vocabulary.has_markers
        if vocabularies[-1] != vocabularies[0]:
            raise KinmtError(
                f"{folders[0]} and {folder} have different vocabularies. Combine models of one recipe."
            )
    return models


def load_model(folder: Path) -> Transformer:
    model, *others = load_members([folder])
    if others:
        raise KinmtError(f"{folder} is an ensemble, which can only translate. Give one of its models.")
    return model


def load_for_decoding(folders: Sequence[Path], precision: Precision = "auto") -> list[Transformer]:
    """On the best device, with each matrix stored by columns: products with few rows run twice as fast."""
    device = best_device()
    models = [model.to(device, compute_dtype(device, precision)) for model in load_members(folders)]
    for model in models:
        for matrix in model.layer_matrices().values():
            matrix.data = matrix.data.T.contiguous().T
    return models
