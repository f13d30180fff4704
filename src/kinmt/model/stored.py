"""A model folder's weights as arrays. Reading them needs no torch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from kinmt.errors import KinmtError
from kinmt.model.config import WEIGHTS_FILE, ModelConfig, opening
from kinmt.text.vocabulary import Vocabulary


class StoredModel(NamedTuple):
    """One model, or one member of an ensemble."""

    folder: Path
    config: ModelConfig
    vocabulary: Vocabulary
    weights: dict[str, np.ndarray]


def weights_file(folder: Path, member: int) -> Path:
    return folder / (f"model.{member + 1}.safetensors" if member else WEIGHTS_FILE)


def read_members(folders: Sequence[Path]) -> list[StoredModel]:
    members = []
    for folder in folders:
        config = ModelConfig.load(folder)
        if config.export:
            raise KinmtError(
                f"{folder} is an export, which can only translate, alone. Give the model it came from."
            )
        with opening(folder):
            vocabulary = Vocabulary.load(folder)
            for index, member in enumerate([config, *config.others]):
                weights = load_file(weights_file(folder, index))
                if len(weights["output_bias"]) != len(vocabulary):
                    raise ValueError("its weights and its vocabulary differ in size")
                own = replace(member, directions=config.directions)
                members.append(StoredModel(folder, own, vocabulary, weights))
        if vocabulary.subwords != members[0].vocabulary.subwords:
            raise KinmtError(
                f"{folders[0]} and {folder} have different vocabularies. Combine models of one recipe."
            )
    return members


def read_model(folder: Path) -> StoredModel:
    model, *others = read_members([folder])
    if others:
        raise KinmtError(f"{folder} is an ensemble, which can only translate. Give one of its models.")
    return model
