"""A process that loads the libraries once, and forks for each job of a run on this machine.

Most jobs take less time than importing torch or sacremoses. `kinmt.job` is its client.
"""

import gc
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from kinmt.job import LAUNCHER_VARIABLE

# What jobs import only as they work.
_LATE_IMPORTS = {
    "tokenize": "kinmt.text.moses",
    "score": "kinmt.text.moses",
    "translate": "kinmt.text.moses kinmt.decoding.search kinmt.model.folder",
    "back_translate": "kinmt.text.moses kinmt.decoding.search kinmt.model.folder",
    "train": "tensorboardX",
    "read": "xopen",
    "deduplicate": "numpy",
}


@contextmanager
def launching() -> Iterator[None]:
    """Jobs that are started inside this block use a launcher. It ends with this process, at the latest."""
    folder = tempfile.mkdtemp(prefix="kinmt-")  # Only this user can enter it.
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        try:
            listener.bind(f"{folder}/launcher")
        except OSError:  # The path is too long for a socket. Each job then starts by itself.
            shutil.rmtree(folder)
            yield
            return
        listener.listen(1000)
        command = [sys.executable, "-P", "-m", __name__, str(listener.fileno())]
        server = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])
    os.environ[LAUNCHER_VARIABLE] = f"{folder}/launcher"
    with server:
        yield
    del os.environ[LAUNCHER_VARIABLE]


def _serve(listener: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    gc.set_threshold(200_000)
    from kinmt.running.call import function_of
    from kinmt.running.notes import Notes
    from kinmt.running.worker import set_up_libraries

    set_up_libraries(1)  # A library's threads would not survive a fork.
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection = listener.accept()[0]
        message, streams, _, _ = socket.recv_fds(connection, 1 << 20, 2)
        with suppress(Exception):  # The job meets the same fault, and reports it.
            rule = Notes(Path(json.loads(message)["arguments"][0])).read()["rule"]
            function_of(rule)
            for module in _LATE_IMPORTS.get(rule, "").split():
                import_module(module)
        gc.freeze()
        if message and os.fork() == 0:
            listener.close()
            _be_the_job(connection, json.loads(message), streams)
        for stream in (connection.detach(), *streams):
            os.close(stream)
    shutil.rmtree(Path(listener.getsockname()).parent)


def _be_the_job(connection: socket.socket, request: dict, streams: list[int]) -> NoReturn:
    from kinmt.running.worker import work

    def follow_the_client() -> None:
        while number := connection.recv(1):
            os.kill(os.getpid(), number[0])
        os.kill(os.getpid(), signal.SIGKILL)

    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for target, stream in enumerate(streams, 1):
            os.dup2(stream, target)
        os.environ.update(request["environment"])
        tempfile.tempdir = None
        threading.Thread(target=follow_the_client, daemon=True).start()
        connection.send(bytes([work(*request["arguments"])]))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
