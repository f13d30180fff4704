"""Downloads and their checksums."""

import logging
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from kinmt.errors import KinmtError
from kinmt.files import atomic, digest

log = logging.getLogger(__name__)

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 1.0
_TIMEOUT_SECONDS = 60


def file_name(url: str) -> str:
    """The name of a URL's file, in the download folder and in a mirror. It cannot leave either."""
    name = PurePosixPath(unquote(urlsplit(url).path)).name.lstrip(".")
    return name or "download"


def public_url(url: str) -> str:
    """Without a password or a query, which may hold a key."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", url)


def check_sha256(path: Path, expected: str | None, name: str) -> None:
    if expected is not None and (found := digest(path)) != expected.lower():
        raise KinmtError(
            f"{name} has the SHA-256 {found}, but the recipe expects {expected}. "
            "Get the file again, or correct `sha256` if it was meant to change."
        )


def fetch(out: Path, url: str, sha256: str | None = None) -> None:
    # Imported here, since planning and reading use this module too.
    import requests
    from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

    def may_pass(error: BaseException) -> bool:
        if isinstance(error, requests.HTTPError) and error.response is not None:
            return error.response.status_code >= 500 or error.response.status_code in (408, 429)
        return isinstance(error, requests.RequestException)

    attempts = Retrying(
        retry=retry_if_exception(may_pass),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(FIRST_PAUSE_SECONDS),
        before_sleep=lambda _: log.warning("downloading %s failed; trying again", url),
        reraise=True,
    )
    try:
        for attempt in attempts:
            with (
                attempt,
                atomic(out / file_name(url)) as partial,
                requests.get(
                    url, stream=True, timeout=_TIMEOUT_SECONDS, headers={"Accept-Encoding": "identity"}
                ) as response,
            ):
                response.raise_for_status()
                with partial.open("wb") as stream:
                    stream.writelines(response.iter_content(1 << 20))
                check_sha256(partial, sha256, url)
    except requests.RequestException as error:
        raise KinmtError(
            f"Cannot download {url}: {error}. Check the URL, or put {file_name(url)} in a folder "
            "and pass `--config mirror=FOLDER`."
        ) from None
