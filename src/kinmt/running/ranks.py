"""Training in several processes, through torchrun. `python -m kinmt.running.ranks STATE` is one of them."""

import logging
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

import kinmt
from kinmt.errors import KinmtError, Paused
from kinmt.files import read_json, write_json
from kinmt.running.allotment import Allotment
from kinmt.running.call import call_here
from kinmt.running.notes import Notes
from kinmt.running.voice import speak

_CALL_FILE, _OUTCOME_FILE, _OUTPUT_FILE = "call.json", "outcome.json", "torchrun.log"


def call_in_ranks(
    rule: str,
    out: Path,
    arguments: dict[str, Any],
    state: Path,
    allotment: Allotment,
    notes: Notes,
    log_file: str,
) -> None:
    outcome = state / _OUTCOME_FILE
    outcome.unlink(missing_ok=True)
    write_json(state / _CALL_FILE, [rule, str(out), arguments, str(notes.description), log_file])
    command = [sys.executable, "-P", "-m", "torch.distributed.run", f"--nproc-per-node={allotment.processes}"]
    if allotment.nodes > 1:
        meeting = f"{socket.gethostname()}:{_free_port()}"
        nodes = ["srun", f"--nodes={allotment.nodes}", f"--ntasks={allotment.nodes}", "--ntasks-per-node=1"]
        command = [
            *nodes,
            *command,
            f"--nnodes={allotment.nodes}",
            "--rdzv-backend=c10d",
            f"--rdzv-endpoint={meeting}",
        ]
    else:
        command += ["--master-addr=127.0.0.1", f"--master-port={_free_port()}"]
    # A node's cores are asked for once, and shared by its processes.
    threads = str(max(1, allotment.threads // allotment.processes))
    environment = os.environ | {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads}
    python = getattr(kinmt, "python", [sys.executable])  # envs/borrow.py sets it.
    with (state / _OUTPUT_FILE).open("w") as errors:
        done = subprocess.run(
            [*command, "--no-python", *python, "-P", "-m", "kinmt.running.ranks", str(state)],
            env=environment,
            stdout=sys.stderr.fileno(),
            stderr=errors,
            # Only this process acts on SLURM's warning, which would kill the others.
            preexec_fn=lambda: signal.signal(signal.SIGUSR1, signal.SIG_IGN),
        )
    if outcome.exists():
        kind, detail = read_json(outcome)
        raise Paused(detail) if kind == "paused" else KinmtError(detail)
    if done.returncode:
        said = (state / _OUTPUT_FILE).read_text(errors="replace")
        raise MemoryError if "(SIGKILL)" in said else RuntimeError(f"torchrun failed:\n{said}")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _be_a_rank(state: Path) -> int:
    rule, out, arguments, description, log_file = read_json(state / _CALL_FILE)
    if os.environ["RANK"] == "0":
        speak(Notes(Path(description)), log_file, sys.stdout)
    else:
        logging.disable()
    try:
        call_here(rule, Path(out), arguments, state)
    except Paused as pause:
        write_json(state / _OUTCOME_FILE, ["paused", pause.args[0]])
    except (KinmtError, OSError) as error:
        write_json(state / _OUTCOME_FILE, ["error", str(error)])
        return 1
    return 0


if __name__ == "__main__":
    status = _be_a_rank(Path(sys.argv[1]))
    logging.shutdown()
    os._exit(status)  # Python's own exit can abort while gloo's threads are still running.
