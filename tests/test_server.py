"""`kinmt serve`, through LibreTranslate's client, plain HTTP and Chromium."""

import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import requests
from helpers import toy_lines
from libretranslatepy import LibreTranslateAPI

from kinmt import Translator
from kinmt.serving import batching

KEY = "a kéy"
WAY = {"source": "en", "target": "qab"}
LINES = toy_lines("en", 64, 3)


@contextmanager
def serving(*arguments, **environment):
    command = [sys.executable, "-m", "kinmt", "serve", "--port=0", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | environment, **pipes) as process:
        server = SimpleNamespace(url=process.stdout.readline().split()[-1])
        try:
            yield server
        finally:
            process.terminate()
            server.log = process.stdout.read()


@pytest.fixture(scope="module")
def url(toy_model, tmp_path_factory):
    terms = tmp_path_factory.mktemp("terms") / "terms.tsv"
    terms.write_text("en\tqab\nzebra\tżuk\n")
    with serving(toy_model, "--glossary", terms, "--allow-host=mt.example", KINMT_API_KEY=KEY) as server:
        assert server.url.startswith("http://127.0.0.1:")
        yield server.url
    assert server.log == ""


def post(url, path="translate", headers=None, **fields):
    return requests.post(url + path, json={"api_key": KEY} | WAY | fields, headers=headers, timeout=60)


def test_libretranslates_client_works_unchanged(url, toy_model):
    client = LibreTranslateAPI(url, KEY)
    assert [client.translate(LINES[0], "en", "qab")] == Translator(toy_model).translate(LINES[:1], **WAY)
    assert client.languages()[0] == {"code": "en", "name": "English", "targets": ["qaa", "qab"]}
    assert client.detect(toy_lines("qab", 1)[0])[0]["language"] == "qab"


def test_lists_html_alternatives_detection_and_terms(url):
    answer = post(url, q=[LINES[0] + "\n", ""], alternatives=2, source="auto").json()
    (best, empty), others = answer["translatedText"], answer["alternatives"][0]
    assert best.endswith("\n") and empty == "" and len({best.strip(), *others}) == 3
    assert answer["detectedLanguage"][0]["language"] == "en"
    page = post(url, q=f"<p id=a>{LINES[0]}</p><code>a dog</code>", format="html").json()["translatedText"]
    assert page == f"<p id=a>{best.strip()}</p><code>a dog</code>"
    terms = post(url, q="The zebra calls the dog.", glossary={"dog": "qux"}).json()["translatedText"]
    assert "żuk" in terms and "qux" in terms
    assert "zebra" in post(url, q="Żuk waits.", source="qab", target="en").json()["translatedText"].lower()


def test_requests_at_the_same_time_each_get_their_own_answer(url):
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda number: post(url, q=f"{number} dogs wait.").json(), range(100, 164)))
    assert all(str(number) in answer["translatedText"] for number, answer in enumerate(answers, 100))


def test_what_is_refused_says_why(url):
    for status, message, answer in (
        (403, "Invalid API key", post(url, q="a", api_key="other")),
        (403, "Host or Origin", post(url, q="a", headers={"Host": "other.example"})),
        (403, "Host or Origin", post(url, q="a", headers={"Origin": "http://other.example"})),
        (400, "missing q", post(url)),
        (400, "no language 'de'", post(url, q="a", target="de")),
        (400, "never trained", post(url, q="a", source="qaa", target="en")),
        (400, "alternatives", post(url, q="a", alternatives=99)),
        (400, "body", requests.post(url + "translate", "[", headers={"Content-Type": "application/json"})),
        (413, "100,000 characters", post(url, q="a" * 100_001)),
        (413, "over 2 MB", post(url, q="a" * 2_000_000)),
        (
            413,
            "over 2 MB",
            requests.post(
                url + "translate", iter([b" " * 2_000_001]), headers={"Content-Type": "application/json"}
            ),
        ),
        (404, "gone", requests.get(url + "download_file/a")),
    ):
        assert answer.status_code == status and message in answer.json()["error"]
    assert post(url, q="a", headers={"Host": "mt.example", "Origin": "https://mt.example"}).ok


def test_waiting_requests_are_joined_a_fault_stays_with_its_own_and_a_full_queue_refuses(monkeypatch):
    monkeypatch.setattr(batching, "MAX_WAITING_REQUESTS", 3)
    batcher, started, go, batches = batching.Batcher(), threading.Event(), threading.Event(), []

    def work(lines):
        started.set()
        go.wait()
        batches.append(lines)
        return list(map(int, lines))

    batcher.submit("key", work, ["0"])
    started.wait()
    first, bad, last = (batcher.submit("key", work, lines) for lines in (["1", "2"], ["x"], ["3"]))
    with pytest.raises(batching.Busy):
        batcher.submit("key", work, ["4"])
    go.set()
    assert (first.result(), last.result(), type(bad.exception())) == ([1, 2], [3], ValueError)
    assert batches[1] == ["1", "2", "x", "3"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="there is no Chromium")
def test_the_page_translates_marks_doubts_swaps_and_takes_a_file(url, project):
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        expect.set_options(timeout=60_000)
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(url)
        page.get_by_label("Key").fill(KEY)
        page.get_by_label("Translate into").select_option("qab")
        source, output = page.get_by_label("Text to translate"), page.get_by_label("Translation", exact=True)
        source.fill(f"{LINES[0]} Asdf qwer zxcv <img src=x onerror=alert(1)>.")
        expect(output.locator("mark")).to_have_count(1)
        translation = post(url, q=LINES[0]).json()["translatedText"]
        expect(output).to_contain_text(translation)
        expect(page.get_by_label("Sentences to check")).to_contain_text("does not look like English")
        assert "<img" in output.inner_text() and page.locator("img").count() == 0

        source.fill(LINES[0])
        expect(output).to_have_text(translation)
        page.get_by_label("Swap the languages").focus()
        page.keyboard.press("Enter")
        expect(source).to_have_value(translation)
        expect(output).to_have_attribute("lang", "en")

        with page.expect_download() as download:
            page.locator("#file").set_input_files(project.write('a "é".md', f"# {translation}\n"))
        assert download.value.suggested_filename.endswith(".en.md")
        assert download.value.path().read_text() == f"# {output.inner_text()}\n"

        page.set_viewport_size({"width": 320, "height": 640})
        source.fill("مرحبا بالعالم")
        assert source.evaluate("box => getComputedStyle(box).direction") == "rtl"
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert all(address.startswith(url) for address in asked)
