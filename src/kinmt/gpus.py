"""The NVIDIA GPUs that a process may use, as their driver reports them. It needs no torch."""

import os
import shutil
import subprocess
from typing import NamedTuple

from kinmt.errors import KinmtError

VISIBLE_VARIABLE = "CUDA_VISIBLE_DEVICES"
# Set for a job whose resources include a GPU.
REQUIRED_VARIABLE = "KINMT_GPU_REQUIRED"
# What torch's builds for CUDA 13 need.
_CUDA_13_DRIVER, _CUDA_13_CAPABILITY = 580, 7.5


class Gpu(NamedTuple):
    name: str
    capability: str
    driver: str


def _installed() -> list[Gpu]:
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True)
    if "version mismatch" in done.stdout:
        raise KinmtError(
            "The NVIDIA driver was updated while in use, so no GPU can be used. Restart the machine. "
            f"To use the CPU instead, set {VISIBLE_VARIABLE} to nothing."
        )
    return [] if done.returncode else [Gpu(*line.rsplit(", ", 2)) for line in done.stdout.splitlines()]


def visible_gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them. SLURM writes `NoDevFiles` for none."""
    if VISIBLE_VARIABLE not in os.environ:
        return list(map(str, range(len(_installed()))))
    return [name for name in os.environ[VISIBLE_VARIABLE].split(",") if name not in ("", "-1", "NoDevFiles")]


def _offered() -> list[Gpu]:
    """The installed GPUs, unless all are hidden from this process."""
    return [] if VISIBLE_VARIABLE in os.environ and not visible_gpus() else _installed()


def expects_gpu() -> bool:
    return REQUIRED_VARIABLE in os.environ or bool(_offered())


def unusable_gpu_error(torch_version: str, cause: str) -> KinmtError | None:
    """For a process whose torch cannot compute on a GPU. None if it has none, and was promised none."""
    if not (offered := _offered()):
        message = (
            "This job asked for a GPU, but the driver shows it none. Check `nvidia-smi` on its node, "
            "or set the rule's resource `gpu` to 0."
        )
        return KinmtError(message) if REQUIRED_VARIABLE in os.environ else None
    gpu = offered[0]
    is_new = int(gpu.driver.split(".")[0]) >= _CUDA_13_DRIVER and float(gpu.capability) >= _CUDA_13_CAPABILITY
    return KinmtError(
        f"torch {torch_version} cannot use the {gpu.name} with driver {gpu.driver}: {cause}. "
        f"If the GPU is free, install torch's {'cu132' if is_new else 'cu126'} wheel. "
        f"To use the CPU instead, set {VISIBLE_VARIABLE} to nothing."
    )
