"""A GPU for machines that have none. Its tensors are a CPU's, with a mark on their storage.

As on a real one, to mix the two kinds is an error, and to read a value or copy from unpinned memory waits.
"""

import sys
import warnings
from contextlib import ExitStack, contextmanager
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from kinmt.model.device import best_device

_READING = {"_local_scalar_dense", "nonzero", "unique_consecutive", "masked_select", "equal", "bincount"}
_INDEXING = {"index", "index_put_", "_index_put_impl_"}


def _place(tensor):
    return getattr(tensor.untyped_storage(), "place", "cpu")


def _put(tensor, place):
    tensor.untyped_storage().place = place
    return tensor


def _on_gpu(tensor):
    return _place(tensor) == "cuda"


def _named(device):
    return torch.device(device).type if isinstance(device, str | torch.device) else None


def _caller():
    frame = sys._getframe()
    while frame.f_back and "/kinmt/" not in frame.f_code.co_filename:
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


class _Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)

    def __init__(self, device="cpu"):
        self.place = _named(device)


class _Kernels(TorchDispatchMode):
    """Sees each operation below autograd, and marks what is made of marked tensors."""

    def __init__(self, gpu):
        super().__init__()
        self._gpu = gpu

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name = operation.__name__.partition(".")[0]
        inputs = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        is_on_gpu = self._gpu.in_backward or any(map(_on_gpu, inputs))
        if is_on_gpu and not self._gpu.in_backward:
            is_mixed = any(tensor.dim() and not _on_gpu(tensor) for tensor in inputs)
            may_mix = name == "copy_" or (name in _INDEXING and _on_gpu(args[0]))
            if is_mixed and not may_mix:
                raise RuntimeError(f"two devices in {name} at {_caller()}")
            is_by_mask = name in _INDEXING and any(i is not None and i.dtype == torch.bool for i in args[1])
            if is_mixed or is_by_mask or name in _READING:
                self._gpu.waits.append(f"{name} at {_caller()}")
        result = operation(*args, **kwargs or {})
        given = {tensor.untyped_storage()._cdata for tensor in inputs}
        for leaf in tree_leaves(result) if is_on_gpu else ():
            if isinstance(leaf, Tensor) and leaf.untyped_storage()._cdata not in given:
                _put(leaf, "cuda")
        return result


class _Calls(TorchFunctionMode):
    """Sees Python's calls, which is where devices are named."""

    def __init__(self, gpu):
        super().__init__()
        self._gpu = gpu

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, attribute = dict(kwargs or {}), getattr(getattr(function, "__self__", None), "__name__", "")
        if attribute == "is_cuda":
            return _on_gpu(args[0])
        if attribute == "device":
            return torch.device("cuda" if _on_gpu(args[0]) else "cpu")
        if function is Tensor.pin_memory:
            return _put(args[0].clone(), "pinned")
        if function in (Tensor.numpy, Tensor.__array__) and _on_gpu(args[0]):
            raise TypeError(f"numpy() of a GPU's tensor at {_caller()}")
        if function is Tensor.tolist and _on_gpu(args[0]):
            self._gpu.waits.append(f"tolist at {_caller()}")
        if function is Tensor.cpu:
            return self._move(args[0], "cpu")
        if function is Tensor.to and len(args) > 1 and _named(args[1]):
            return self._move(*args, **kwargs)
        if function is torch.autograd.grad:
            # Autograd makes its zeros below Python, where the device has no name.
            with mock.patch.object(self._gpu, "in_backward", _on_gpu(tree_leaves(args[0])[0])):
                return function(*args, **kwargs)
        place = _named(kwargs.get("device"))
        if kwargs.get("generator") and getattr(kwargs["generator"], "place", "cpu") != (place or "cpu"):
            raise RuntimeError(f"a generator of another device at {_caller()}")
        if place == "cuda":
            return _put(function(*args, **kwargs | {"device": "cpu"}), "cuda")
        return function(*args, **kwargs)

    def _move(self, tensor, device, dtype=None, non_blocking=False, copy=False):
        crosses = _on_gpu(tensor) != (_named(device) == "cuda")
        if crosses and not (non_blocking and _place(tensor) != "cpu"):
            self._gpu.waits.append(f"a copy at {_caller()}")
        moved = tensor.to(dtype or tensor.dtype, copy=copy or crosses)
        return _put(moved, _named(device)) if crosses else moved


class PretendGpu(ExitStack):
    """It is too old for 16 bits, which few CPUs have. Ask for them by `precision`."""

    def __enter__(self):
        self.waits, self.in_backward = [], False
        self.enter_context(mock.patch("torch.cuda.get_device_capability", lambda: (6, 0)))
        self.enter_context(mock.patch("torch.Generator", _Generator))
        self.enter_context(_Calls(self))
        self.enter_context(_Kernels(self))
        best_device.cache_clear()
        self.callback(best_device.cache_clear)
        with mock.patch("torch.cuda.is_available", lambda: True):
            assert best_device().type == "cuda"
        return self

    @contextmanager
    def counting_waits(self):
        with mock.patch.object(self, "waits", []):
            yield self.waits


class RealGpu(ExitStack):
    def __enter__(self):
        best_device()
        return self

    @contextmanager
    def counting_waits(self):
        waits = []
        with warnings.catch_warnings(record=True, action="always") as caught:
            torch.cuda.set_sync_debug_mode("warn")
            try:
                yield waits
            finally:
                torch.cuda.set_sync_debug_mode("default")
        waits += [
            f"{one.filename}:{one.lineno}" for one in caught if "called a synchronizing" in str(one.message)
        ]
