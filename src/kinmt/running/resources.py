"""What a job was given to run on."""

import os
from typing import Any, NamedTuple


class Resources(NamedTuple):
    threads: int = 1
    # On each node. Only training takes more than one of either.
    processes: int = 1
    nodes: int = 1
    # Whether it is a SLURM job of its own, which may put itself back in the queue.
    submitted: bool = False

    @classmethod
    def of(cls, threads: int, resources: Any, cores: int | None, submitted: bool) -> "Resources":
        """Threads that outnumber the cores wait for each other, so `--cores 8` on two is scaled down."""
        usable = usable_cores()
        threads = min(threads, usable) if submitted or not cores else threads * min(cores, usable) // cores
        nodes, gres = resources.get("nodes") or 1, str(resources.get("gres")).split(":")
        by_gres = gres[0] == "gpu" and gres[-1].isdecimal()
        gpus = int(gres[-1]) if by_gres else (resources.get("gpu") or 0) // nodes
        return cls(max(1, threads), resources.get("processes") or max(1, gpus), nodes, submitted)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
