"""Choosing where, and in what precision, to compute."""

import warnings
from functools import cache
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from kinmt.gpus import unusable_gpu_error

Precision = Literal["auto", "bf16", "fp16", "fp32"]
_DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}


@cache
def best_device() -> torch.device:
    """A GPU if there is one. One that torch cannot use is an error, since a CPU would take weeks."""
    cause = "it finds no GPU" if torch.version.cuda else "it is built without CUDA"
    with warnings.catch_warnings(action="ignore"):
        if torch.cuda.is_available():
            try:
                torch.ones(1, device="cuda").item()
            except RuntimeError as error:
                cause = str(error).partition("\n")[0]
            else:
                # cuDNN builds a plan for each new shape, and batches come in hundreds of shapes.
                torch.backends.cuda.enable_cudnn_sdp(False)
                return torch.device("cuda")
    if unusable := unusable_gpu_error(torch.__version__, cause):
        raise unusable
    return torch.device("cpu")


def compute_dtype(device: torch.device, precision: Precision = "auto") -> torch.dtype:
    """16 bits only where the hardware has them: emulated, they are far slower than fp32."""
    if precision != "auto":
        return _DTYPES[precision]
    if device.type == "cuda":
        generation = torch.cuda.get_device_capability()[0]
        return torch.bfloat16 if generation >= 8 else torch.float16 if generation == 7 else torch.float32
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return torch.bfloat16 if has_avx512 and torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Without waiting for a GPU, which a copy from unpinned memory does."""
    tensor = torch.from_numpy(np.ascontiguousarray(array))
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor
