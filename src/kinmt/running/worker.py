"""One job, from its description to its exit status."""

import errno
import logging
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from kinmt.errors import KinmtError, Paused
from kinmt.running.allotment import Allotment
from kinmt.running.call import call_here, function_of, run
from kinmt.running.locks import exclusively
from kinmt.running.notes import Notes
from kinmt.running.ranks import call_in_ranks
from kinmt.running.time_limit import go_on_elsewhere, pausing
from kinmt.running.voice import speak

log = logging.getLogger("kinmt")


def set_up_libraries(threads: int) -> None:
    """They read these as they load, which is why a job's module is imported late."""
    for library in ("OMP", "MKL", "OPENBLAS", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    # Batches come in many shapes, and a kernel kept for each would more than double a job's memory.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")


def work(description_file: str, allotted: str, log_file: str) -> int:
    notes, allotment = Notes(Path(description_file)), Allotment.parse(allotted)
    set_up_libraries(allotment.threads)

    def call(rule: str, out: Path, arguments: dict[str, Any], state: Path | None) -> None:
        function_of(rule)
        if "torch" in sys.modules:
            sys.modules["torch"].set_num_threads(allotment.threads)
        started = time.time()
        if rule != "train" or state is None:
            call_here(rule, out, arguments, state)
            notes.add_span(started, time.time())
            return
        try:
            with pausing(state, bool(allotment.submitted)) as received:
                try:
                    if allotment.processes * allotment.nodes > 1:
                        call_in_ranks(rule, out, arguments, state, allotment, notes, log_file)
                    else:
                        call_here(rule, out, arguments, state)
                finally:
                    with suppress(OSError):
                        notes.add_span(started, time.time())
        except Paused as pause:
            go_on_elsewhere(pause.args[0], bool(allotment.submitted), received)
            raise

    try:
        # A job can outlive a killed workflow, and must not share its files with the next one's.
        with exclusively(notes.file("lock")):
            notes.clear()
            speak(notes, log_file)
            run(notes, call)
    except (KinmtError, OSError, MemoryError) as error:
        message = _explain(error)
        log.error("error: %s", message)
        try:
            notes.fail(message)
        except OSError:
            print(f"kinmt: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception:
        log.critical("this is a fault in kinmt", exc_info=True)
        return 1
    finally:
        notes.file("status").unlink(missing_ok=True)
        logging.shutdown()
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "it ran out of memory. Give it more, or run fewer jobs at once."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{error.strerror}. Make room (`kinmt clean` helps), and give the same command to go on."
    return str(error)
