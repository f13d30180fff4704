"""The processes that train one model together. Without torchrun there is one, and all this does nothing.

Every rank holds the same model and makes the same batches, and takes its own rows of each.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
import torch.distributed as distributed
from torch import Tensor

from kinmt.errors import Paused
from kinmt.model.device import best_device
from kinmt.text.sentences import Sentences


@contextmanager
def process_group() -> Iterator[None]:
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        yield
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    # Counts and clocks go between CPUs, so that they do not wait for the GPUs.
    distributed.init_process_group("cpu:gloo,cuda:nccl" if best_device().type == "cuda" else "gloo")
    try:
        yield
    except Paused:
        distributed.barrier()
        raise
    distributed.barrier()  # A rank that left earlier could cut off another's last message.


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def own_rows() -> slice:
    return slice(rank(), None, count())


def all_reduce(tensor: Tensor) -> Tensor:
    """In place."""
    if count() > 1:
        distributed.all_reduce(tensor)
    return tensor


def total(numbers: Sequence[float] | np.ndarray) -> np.ndarray:
    if count() == 1:
        return np.asarray(numbers)
    return all_reduce(torch.tensor(numbers, dtype=torch.float64)).numpy()


def gather(own: Sentences, lines: int) -> Sentences:
    """All `lines` sentences in order, from each rank's own rows."""
    if count() == 1:
        return own
    own_lengths = np.zeros(lines)
    own_lengths[own_rows()] = own.lengths
    lengths = total(own_lengths).astype(np.int32)
    tokens = np.zeros(lengths.sum())
    tokens[np.repeat(np.arange(lines) % count() == rank(), lengths)] = own.tokens
    return Sentences(total(tokens).astype(np.int32), lengths)
