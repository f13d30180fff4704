"""One job, from its call to its exit status."""

import errno
import inspect
import logging
import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from pydantic import validate_call

from kinmt.errors import KinmtError
from kinmt.running.call import Call, run
from kinmt.running.locks import exclusively
from kinmt.running.logs import set_up_logging
from kinmt.running.resources import take_gpus
from kinmt.running.time_limit import pausing
from kinmt.running.torchrun import call_in_ranks

log = logging.getLogger("kinmt")

# Set where the workflow prints its jobs' errors itself.
SESSION_VARIABLE = "KINMT_SESSION"


def bound(function: str, call: Call) -> Callable[..., None]:
    """With the call's arguments, as the types that the function declares."""
    return partial(validate_call(resolve_name(function)), **call.plain_arguments())


def make(function: str, call_file: Path, out: Path, state: Path | None) -> None:
    call = Call.load(call_file)
    work, started = bound(function, call), time.time()
    try:
        if not (state and "state" in inspect.signature(resolve_name(function)).parameters):
            work(out)
            return
        with pausing(state, call.resources.submitted):
            if call.resources.processes * call.resources.nodes > 1:
                call_in_ranks([function, str(call_file), str(out), str(state)], state, call.resources)
            else:
                work(out, state)
    finally:
        call.files.add_span(started, time.time())


def work(function: str, call_file: Path) -> int:
    call = Call.load(call_file)
    files = call.files
    # Libraries read these as they load, which is why the function is imported late.
    for library in ("OMP", "MKL", "OPENBLAS", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(call.resources.threads)
    # A thread that spins for long keeps its partner off the core when another program runs too.
    os.environ.setdefault("GOMP_SPINCOUNT", "500")
    # Batches come in many shapes, and a kernel kept for each would more than double a job's memory.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    try:
        # A job can outlive a killed workflow, and must not share its files with the next one's.
        with exclusively(files.file("lock")), ExitStack() as gpus:
            files.clear()
            files.file("status").touch()
            set_up_logging(call)
            for lock in take_gpus(call.resources, files.results / "work/gpus") if call.uses_gpu else ():
                gpus.enter_context(lock)
            run(call, partial(make, function, call_file))
    except (KinmtError, OSError, MemoryError) as error:
        _report(call, _explain(error))
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception:
        log.critical("this is a fault in kinmt", exc_info=True)
        return 1
    finally:
        files.file("status").unlink(missing_ok=True)
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "it ran out of memory. Give it more, or run fewer jobs at once."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{error.strerror}. Make room (`kinmt clean` helps), and give the same command to go on."
    return str(error)


def _report(call: Call, cause: str) -> None:
    log.error("error: %s", cause)
    try:
        call.files.file("error").write_text(f"{call.label}: {cause}", encoding="utf-8", errors="replace")
        if SESSION_VARIABLE in os.environ:
            return
    except OSError:
        pass
    print(f"kinmt: {call.label}: {cause}", file=sys.stderr, flush=True)
