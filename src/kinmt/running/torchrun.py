"""Training in several processes."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from kinmt.errors import KinmtError, Paused
from kinmt.files import read_json, write_json
from kinmt.running.resources import Resources

_OUTCOME_FILE, _OUTPUT_FILE = "outcome.json", "torchrun.log"


def call_in_ranks(arguments: list[str], state: Path, resources: Resources) -> None:
    outcome, nodes = state / _OUTCOME_FILE, resources.nodes
    outcome.unlink(missing_ok=True)
    command = [sys.executable, "-P", "-m", "torch.distributed.run", f"--nproc-per-node={resources.processes}"]
    if nodes > 1:
        command = ["srun", f"--nodes={nodes}", f"--ntasks={nodes}", "--ntasks-per-node=1", *command]
        command += [f"--nnodes={nodes}", "--rdzv-backend=c10d"]
        command += [f"--rdzv-endpoint={socket.gethostname()}:{_free_port()}"]
    else:
        command += ["--master-addr=127.0.0.1", f"--master-port={_free_port()}"]
    # A node's cores are asked for once, and shared by its processes.
    threads = str(max(1, resources.threads // resources.processes))
    # As this process was started, which under conda is through envs/borrow.py.
    python = [sys.executable, *sys.orig_argv[1 : sys.orig_argv.index("-m")]]
    with (state / _OUTPUT_FILE).open("w") as errors:
        done = subprocess.run(
            [*command, "--no-python", *python, "-m", "kinmt.running", *arguments],
            env=os.environ | {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads},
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


def work_as_rank(work: Callable[[Path, Path], None], out: Path, state: Path) -> int:
    try:
        work(out, state)
    except Paused as pause:
        write_json(state / _OUTCOME_FILE, ["paused", pause.args[0]])
    except (KinmtError, OSError) as error:
        write_json(state / _OUTCOME_FILE, ["error", str(error)])
        return 1
    return 0
