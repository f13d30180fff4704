"""Going through one corpus in as many processes as its job has threads."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kinmt.corpus.rows import Shard
from kinmt.files import remove

# Writes one shard into a folder.
Work = Callable[[Path, Shard], None]


@contextmanager
def in_shards(out: Path, work: Work) -> Iterator[list[Path]]:
    """Yields the shards' folders in order, to be joined into `out`."""
    count = int(os.environ.get("OMP_NUM_THREADS", "1"))
    shards = [(out / f".shard-{index}", Shard(index, count)) for index in range(count)]
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # Each process has one core.
    for folder, _ in shards:
        folder.mkdir()
    # Not a pool, whose idle workers would outlive a killed job and keep its lock.
    fork = multiprocessing.get_context("fork")
    others = [fork.Process(target=_quietly, args=(work, *shard)) for shard in shards[1:]]
    for process in others:
        process.start()
    try:
        work(*shards[0])
        for process, shard in zip(others, shards[1:], strict=True):
            process.join()
            if process.exitcode:
                work(*shard)  # Here its error can be raised.
    finally:
        for process in others:
            process.kill()
    yield [folder for folder, _ in shards]
    for folder, _ in shards:
        remove(folder)


def _quietly(work: Work, folder: Path, shard: Shard) -> None:
    try:
        work(folder, shard)
    except BaseException:
        os._exit(1)
