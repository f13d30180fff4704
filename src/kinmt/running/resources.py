"""What a job was given to run on."""

import os
from itertools import product
from pathlib import Path
from typing import IO, Any, NamedTuple

from kinmt.gpus import REQUIRED_VARIABLE, VISIBLE_VARIABLE, visible_gpus
from kinmt.running.locks import claim

_MOST_JOBS_ON_A_GPU = 64


class Resources(NamedTuple):
    threads: int = 1
    # On each node. Only training takes more than one of either.
    processes: int = 1
    nodes: int = 1
    # Whether it is a SLURM job of its own, which may put itself back in the queue.
    submitted: bool = False
    needs_gpu: bool = False

    @classmethod
    def of(cls, threads: int, resources: Any, cores: int | None, submitted: bool) -> "Resources":
        """Threads that outnumber the cores wait for each other, so `--cores 8` on two is scaled down."""
        usable = usable_cores()
        threads = min(threads, usable) if submitted or not cores else threads * min(cores, usable) // cores
        nodes, gres = resources.get("nodes") or 1, str(resources.get("gres")).split(":")
        by_gres = gres[0] == "gpu" and gres[-1].isdecimal()
        gpus = int(gres[-1]) if by_gres else (resources.get("gpu") or 0) // nodes
        return cls(
            max(1, threads),
            resources.get("processes") or max(1, gpus),
            nodes,
            submitted,
            gpus > 0 or gres[0] == "gpu",
        )


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def take_gpus(resources: Resources, locks: Path) -> list[IO[str]]:
    """Shows a local job only the GPUs with the fewest jobs. It counts as one while the files are open."""
    if resources.needs_gpu:
        os.environ[REQUIRED_VARIABLE] = "1"
    if resources.submitted or len(names := visible_gpus()) <= resources.processes:
        return []
    taken: dict[str, IO[str]] = {}
    for slot, name in product(range(_MOST_JOBS_ON_A_GPU), names):
        if name not in taken and (lock := claim(locks / f"{names.index(name)}.{slot}")):
            taken[name] = lock
        if len(taken) == resources.processes:
            os.environ[VISIBLE_VARIABLE] = ",".join(taken)
            break
    return list(taken.values())
