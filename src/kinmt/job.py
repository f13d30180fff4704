"""`python -m kinmt.job DESCRIPTION ALLOTMENT LOG` runs one job of a plan. Every rule's command is this.

It imports next to nothing, since it mostly just hands the job to the run's launcher.
"""

import gc
import json
import os
import signal
import socket
import sys

LAUNCHER_VARIABLE = "KINMT_LAUNCHER"


def _through_launcher(address: str, arguments: list[str]) -> int:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as launcher:
        if launcher.connect_ex(address):  # It was killed, which is no reason to end a long run.
            return _here(arguments)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the job itself.
        signal.signal(signal.SIGUSR1, lambda number, _: launcher.send(bytes([number])))
        request = {"arguments": arguments, "environment": dict(os.environ)}
        socket.send_fds(launcher, [json.dumps(request).encode()], [1, 2])
        if status := launcher.recv(1):
            return status[0]

    from pathlib import Path

    from kinmt.running.notes import Notes

    Notes(Path(arguments[0])).fail(
        "it was killed, most likely for lack of memory. Give the same command to go on."
    )
    return 1


def _here(arguments: list[str]) -> int:
    # Looking for cycles among torch's objects as they load, and freeing them at exit, take half a second.
    gc.set_threshold(200_000)
    from kinmt.running.worker import work

    return work(*arguments)


if __name__ == "__main__":
    address = os.environ.get(LAUNCHER_VARIABLE)
    os._exit(_through_launcher(address, sys.argv[1:]) if address else _here(sys.argv[1:]))
