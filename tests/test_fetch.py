"""Downloads, from a server of our own on loopback."""

import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from kinmt import KinmtError
from kinmt.corpus import fetch

BODY = b"one\ntwo\n"


@pytest.fixture
def download(tmp_path):
    (tmp_path / "out").mkdir()

    def call(url, sha256=None):
        fetch.fetch(tmp_path / "out", url, sha256)
        return (tmp_path / "out" / fetch.file_name(url)).read_bytes()

    return call


@pytest.fixture
def server(monkeypatch):
    """Answers with the statuses in `.answers`, then with `.body`. `cut` breaks off in the middle."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = server.answers.pop(0) if server.answers else 200
            is_same = self.headers["If-Range"] == server.sent["ETag"]
            start = int(self.headers["Range"][6:-1]) if is_same else 0
            server.starts.append(start)
            self.send_response(answer if answer not in (200, "cut") else 206 if start else 200)
            for header in (*server.sent.items(), ("Content-Length", len(server.body) - start)):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(server.body[start : start + 1 if answer == "cut" else None])

        def log_message(self, *_):
            pass

    monkeypatch.setattr(fetch, "FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.url = [], f"http://127.0.0.1:{server.server_port}/a.txt"
        server.body, server.sent, server.starts = BODY, {"ETag": '"1"'}, []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_url_is_a_corpus_even_if_the_first_tries_fail(server, project):
    server.answers = [503, "cut"]
    file = {"url": server.url, "sha256": hashlib.sha256(BODY).hexdigest()}
    assert list(project.cleaned({"en": file}).side("en")) == ["one", "two"]


@pytest.mark.parametrize(
    "answers, sha256, message",
    [
        ([404], None, "404.*mirror"),
        (["cut"] * fetch.ATTEMPTS, None, "Cannot download"),
        ([], "0" * 64, "SHA-256"),
    ],
)
def test_a_failed_download_leaves_no_file_and_tells_no_secret(
    server, download, tmp_path, caplog, answers, sha256, message
):
    server.answers = list(answers)
    with pytest.raises(KinmtError, match=message) as failure:
        download(server.url.replace("//", "//jan:se,cret@") + "?key=se,cret", sha256)
    assert not list((tmp_path / "out").iterdir()) and "cret" not in f"{failure.value}{caplog.text}"


@pytest.mark.parametrize(
    ("tag", "last_start"), [('"1"', fetch.ATTEMPTS), ('"2"', 0)], ids=["same", "changed"]
)
def test_the_next_run_goes_on_with_a_download_unless_the_file_has_changed(server, download, tag, last_start):
    server.answers = ["cut"] * fetch.ATTEMPTS
    with pytest.raises(KinmtError):
        download(server.url)
    server.sent["ETag"] = tag
    assert download(server.url) == BODY and server.starts == [*range(fetch.ATTEMPTS), last_start]


def test_a_download_waits_as_long_as_the_server_asks(server, download, monkeypatch):
    pauses = []
    monkeypatch.setattr(fetch, "time", SimpleNamespace(sleep=pauses.append))
    server.answers, server.sent["Retry-After"] = [429], "37"
    assert download(server.url) == BODY and pauses == [37]


@pytest.mark.parametrize(
    ("ending", "stored"), [(".gz", gzip.compress(BODY, mtime=0)), ("", BODY)], ids=["gz", "plain"]
)
def test_only_a_plain_file_is_decoded(server, download, ending, stored):
    server.body, server.sent["Content-Encoding"] = gzip.compress(BODY, mtime=0), "gzip"
    assert download(server.url + ending) == stored


def test_a_web_page_is_no_corpus(server, download):
    server.body = b"\n<!DOCTYPE html><title>Sign in</title>"
    with pytest.raises(KinmtError, match="gives a web page"):
        download(server.url)


@pytest.mark.parametrize("path, name", [("a/b.gz?raw=1", "b.gz"), ("..%2F..%2Fx", "x"), ("..", "download")])
def test_a_url_names_a_file_inside_the_folder(path, name):
    assert fetch.file_name(f"https://corpora.invalid/{path}") == name
