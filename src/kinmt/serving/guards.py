"""What a request must pass before it is read."""

import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_FILE_BYTES, MAX_BODY_BYTES = 20_000_000, 2_000_000
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _host_of(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


class Guards:
    """On loopback, a web page elsewhere could still reach the server through the user's browser."""

    def __init__(self, app: ASGIApp, on_loopback: bool, names: Collection[str]) -> None:
        self._app, self._on_loopback, self._names = app, on_loopback, {name.lower() for name in names}

    def _is_foreign(self, headers: Headers) -> bool:
        host, origin = headers.get("host", ""), headers.get("origin")
        name = _host_of(f"//{host}")
        is_own_page = origin is None or origin.partition("://")[2] == host or _host_of(origin) in self._names
        return self._on_loopback and not ((is_loopback(name) or name in self._names) and is_own_page)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        headers, received = Headers(scope=scope), 0
        limit = MAX_FILE_BYTES if scope["path"] == "/translate_file" else MAX_BODY_BYTES
        too_large = f"The request is over {limit // 10**6} MB. Divide it."

        async def bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] += [(name.encode(), value.encode()) for name, value in _HEADERS.items()]
            await send(message)

        app = self._app
        if self._is_foreign(headers):
            app = JSONResponse({"error": "This Host or Origin is not the server's. See --allow-host."}, 403)
        elif int(headers.get("content-length", 0)) > limit:
            app = JSONResponse({"error": too_large}, 413)
        await app(scope, bounded, with_headers)
