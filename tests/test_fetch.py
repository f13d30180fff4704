"""Downloads, from a server of our own on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kinmt import KinmtError
from kinmt.corpus import fetch

BODY = b"one\ntwo\n"


@pytest.fixture
def server(monkeypatch):
    """Answers with the statuses in `.answers`, then with the file. `cut` breaks off in the middle."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = server.answers.pop(0) if server.answers else 200
            self.send_response(200 if answer == "cut" else answer)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write(BODY[:3] if answer == "cut" else BODY)

        def log_message(self, *_):
            pass

    monkeypatch.setattr(fetch, "FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.url = [], f"http://127.0.0.1:{server.server_port}/a.txt"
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
def test_a_failed_download_leaves_no_file(server, tmp_path, answers, sha256, message):
    server.answers = list(answers)
    with pytest.raises(KinmtError, match=message):
        fetch.fetch(tmp_path, server.url, sha256)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path, name", [("a/b.gz?raw=1", "b.gz"), ("..%2F..%2Fx", "x"), ("..", "download")])
def test_a_url_names_a_file_inside_the_folder(path, name):
    assert fetch.file_name(f"https://corpora.invalid/{path}") == name
