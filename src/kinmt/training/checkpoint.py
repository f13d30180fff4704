"""A trainer's whole state in one safetensors file, so that it is replaced whole and holds no code."""

import json
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from kinmt.errors import KinmtError
from kinmt.files import atomic

# 3 added the optimiser's state for character n-grams.
FORMAT_VERSION = 3
# What format 1 lacks.
_ADDED_IN_2: dict[str, Any] = {"kept": [], "losses": {}}
_TENSOR = "$tensor"


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    """`state` is JSON data with tensors or arrays anywhere in it."""
    tensors: dict[str, torch.Tensor] = {}

    def set_aside(value: torch.Tensor | np.ndarray) -> dict[str, str]:
        name = str(len(tensors))
        tensors[name] = torch.as_tensor(value).cpu()
        return {_TENSOR: name}

    metadata = {"format_version": str(FORMAT_VERSION), "state": json.dumps(state, default=set_aside)}
    try:
        with atomic(path, durable=True) as partial:
            save_file(tensors, partial, metadata)
    except SafetensorError as error:
        raise OSError(f"Cannot save {path}: {error}") from None


def load_checkpoint(path: Path, with_tensors: bool = True) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
            if int(metadata["format_version"]) <= FORMAT_VERSION:
                state = json.loads(
                    metadata["state"],
                    object_hook=lambda entry: (
                        file.get_tensor(entry[_TENSOR]).clone()
                        if with_tensors and _TENSOR in entry
                        else entry
                    ),
                )
                return deepcopy(_ADDED_IN_2) | state
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise KinmtError(f"{path} is damaged ({error}). Remove it, and the stage starts again.") from None
    raise KinmtError(f"{path} was written by a newer kinmt. Upgrade kinmt.")
