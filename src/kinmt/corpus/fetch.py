"""Downloads and their checksums."""

import logging
import re
import time
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from kinmt.errors import KinmtError
from kinmt.files import digest, remove

log = logging.getLogger(__name__)

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 600
_TIMEOUT_SECONDS = 60
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+)?html", re.IGNORECASE)


def file_name(url: str) -> str:
    """The name of a URL's file, in the download folder and in a mirror. It cannot leave either."""
    name = PurePosixPath(unquote(urlsplit(url).path)).name.lstrip(".")
    return name or "download"


def public_url(url: str) -> str:
    """Without a password or a query, which may hold a key."""
    return re.sub(r"(?<=://)(?:[^/]*:\d*[^\d/].*@|[^/]*@)|[?#].*", "", url)


def check_sha256(path: Path, expected: str | None, name: str) -> None:
    if expected is not None and (found := digest(path)) != expected.lower():
        raise KinmtError(
            f"{name} has the SHA-256 {found}, but the recipe expects {expected}. "
            "Get the file again, or correct `sha256` if it was meant to change."
        )


def fetch(out: Path, url: str, sha256: str | None = None) -> None:
    """What has arrived stays beside `out`, so that the next attempt or run goes on from there."""
    # Imported here, since planning and reading use this module too.
    import requests
    from urllib3.exceptions import HTTPError as TransferError
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    name = public_url(url)
    part, version_file = (out.with_name(f"{out.name}.{ending}") for ending in ("download", "version"))
    for attempt in range(ATTEMPTS):
        pause = FIRST_PAUSE_SECONDS * 2**attempt
        try:
            _download(url, part, version_file)
            break
        except requests.HTTPError as error:
            response = error.response
            assert response is not None
            cause, may_pass = f"{response.status_code} {response.reason}", _may_pass(response.status_code)
            with suppress(InvalidHeader):
                pause = max(pause, Retry().parse_retry_after(response.headers.get("Retry-After", "0")))
        except (requests.RequestException, TransferError) as error:
            # Their own messages repeat the URL, with its password.
            cause, may_pass = type(error).__name__, True
        if not may_pass or attempt + 1 == ATTEMPTS or pause > _LONGEST_PAUSE_SECONDS:
            raise KinmtError(f"Cannot download {name}: {cause}. {_remedy(url)}") from None
        log.warning("downloading %s failed; trying again in %.0f s", name, pause)
        time.sleep(pause)
    try:
        with part.open("rb") as stream:
            if _WEB_PAGE.match(stream.read(1000)):
                raise KinmtError(f"{name} gives a web page, not a corpus. {_remedy(url)}")
        check_sha256(part, sha256, name)
        part.rename(out / file_name(url))
    finally:
        remove(part)
        remove(version_file)


def _may_pass(status: int) -> bool:
    return status >= 500 or status in (408, 416, 429)


def _remedy(url: str) -> str:
    return f"Check the URL, or put {file_name(url)} in a folder and pass `--config mirror=FOLDER`."


def _download(url: str, part: Path, version_file: Path) -> None:
    """Adds to `part`, if the server still has the version that it is from (RFC 9110, If-Range)."""
    import requests

    headers = {"Accept-Encoding": "identity"}
    if part.exists() and version_file.exists() and (version := version_file.read_text()):
        headers |= {"Range": f"bytes={part.stat().st_size}-", "If-Range": version}
    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS, headers=headers) as response:
        if response.status_code == 416:
            remove(part)
        response.raise_for_status()
        # Some servers call a .gz file an encoding of its text. It is stored, and checked, as it is.
        decodes = "Content-Encoding" in response.headers and not file_name(url).endswith((".gz", ".tgz"))
        with part.open("ab" if response.status_code == 206 else "wb") as stream:
            tag = response.headers.get("ETag", "W/")
            version = response.headers.get("Last-Modified", "") if tag.startswith("W/") else tag
            version_file.write_text("" if decodes else version)
            stream.writelines(response.raw.stream(1 << 16, decode_content=decodes))
