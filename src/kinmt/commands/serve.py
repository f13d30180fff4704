"""`kinmt serve`"""

import logging
import os
import socket
import sys
from argparse import Namespace

from kinmt.errors import KinmtError, needing_extra
from kinmt.translator import Translator

KEY_VARIABLE = "KINMT_API_KEY"


def main(options: Namespace) -> None:
    with needing_extra("server"):
        import python_multipart  # noqa: F401
        import uvicorn

        from kinmt.serving.api import application
        from kinmt.serving.guards import is_loopback
        from kinmt.serving.service import Service

    logging.getLogger("kinmt.decoding").setLevel(logging.ERROR)  # Its line numbers mean nothing here.
    service, key = Service(Translator(options.models), options.glossary), os.environ.get(KEY_VARIABLE)
    try:
        family, *_, address = socket.getaddrinfo(options.host, options.port, type=socket.SOCK_STREAM)[0]
        listening = socket.create_server(address[:2], family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise KinmtError(
            f"cannot listen on {options.host}:{options.port}: {error}. Change --host or --port."
        ) from None
    # Else a client that keeps its connection waits 40 ms for the body of each answer.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    host, port = listening.getsockname()[:2]
    if not (is_loopback(host) or key):
        print(f"kinmt: anyone who reaches this machine can translate. Set {KEY_VARIABLE}.", file=sys.stderr)
    app = application(service, key, is_loopback(host), options.allow_host)
    print(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port}/", flush=True)
    # A URL can hold text, so requests are not logged.
    config = uvicorn.Config(
        app, access_log=False, log_level="warning", lifespan="off", limit_concurrency=2_000
    )
    uvicorn.Server(config).run([listening])
