import html
import os
import re
import shutil
import subprocess

import pytest
from helpers import Project, tiny_recipe, toy_lines

from kinmt import __version__
from kinmt.files import read_table, write_table

MARKUP = "<script>document.title='ran'</script> <img src=x> {{ 7 * 7 }}"
ARABIC = "مرحبا بالعالم"


def recipe(**settings):
    mirror = {"url": "https://jan:a,secret@example.org/t.en?key=a,secret"}
    corpora = {"pairs": {"files": {"en": "a.en", "ar": "a.ar"}, "license": "CC0 | <b>"}}
    return (
        tiny_recipe()
        | {"corpora": corpora, "dev": {}, "test": {"t": {"files": {"en": mirror, "ar": "t.ar"}}}}
        | settings
    )


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reported"))
    project.write("a.en", "\n".join([*toy_lines("en", 40), "Unequal " * 30]))
    project.write("a.ar", "\n".join([*toy_lines("qab", 40), "lengths"]))
    project.write("t.en", MARKUP)
    project.write("t.ar", ARABIC)
    project.page = project.build(recipe(), "report.html", mirror=project.folder).read_text()
    return project


def test_the_report_has_the_scores_the_removed_lines_and_the_checksums(reported):
    assert all(row["chrf"] in reported.page for row in reported.table())
    assert "Unequal Unequal" in reported.page and "This page quotes the corpora" in reported.page
    assert len(re.findall(r"\b[0-9a-f]{64}\b", reported.page)) == 4
    assert "secret" not in reported.page and not re.search(r"<[^>]* (src|href)=\"(?!#)", reported.page)


def test_without_quotes_no_word_of_the_corpora_is_left(reported):
    private = recipe(report={"quotes": False}, data=str(reported.folder))
    private["test"]["t"]["files"]["ar"] = str(reported.folder / "t.ar")
    page = reported.build(private, "report.html", mirror=reported.folder).read_text()
    assert not any(
        text in page for text in ("Unequal", ARABIC, "document.title", str(reported.folder.parent))
    )


def test_a_card_says_which_release_trained_it_and_what_only_made_its_subwords(project):
    trained = project.build(tiny_recipe(), "train base")
    card = (project.build(tiny_recipe(), "models/base") / "README.md").read_text()
    assert f"trained with kinmt {__version__}" in card
    assert re.findall(r"\| (\w+) \|.*for the subwords only", card) == ["text"]
    (trained / "training.json").resolve().write_text("{}")
    assert __version__ not in (project.build(tiny_recipe(), "models/base") / "README.md").read_text()


def test_no_cell_of_a_table_is_a_formula(tmp_path):
    cells = ["=1+1", "@x", "+ka", "-a", "'=b", "'a", "-0.5", "plain"]
    write_table(tmp_path / "table", ["word"], [{"word": cell} for cell in cells])
    assert (tmp_path / "table").read_text().split()[1:] == [
        "'=1+1",
        "'@x",
        "'+ka",
        "'-a",
        "''=b",
        "'a",
        "-0.5",
        "plain",
    ]
    assert [row["word"] for row in read_table(tmp_path / "table")] == cells


def test_the_model_card_gives_data_licences_and_scores(reported):
    card = (reported.results / "models" / "best" / "README.md").read_text()
    assert r"| pairs | ar, en | 40 | local files | CC0 \| \<b\> |" in card
    assert f"| t | ar→en | {reported.table()[2]['bleu']} ± " in card


@pytest.mark.skipif(not shutil.which("chromium"), reason="there is no Chromium")
def test_in_chromium_corpus_text_stays_text_and_runs_right_to_left(reported, tmp_path):
    # The page forbids scripts, so this copy lets ours measure it. Any from the corpus would run too.
    probe = f"""<script>
        const cell = [...document.querySelectorAll("dd")].find(cell => cell.textContent == "{ARABIC}");
        const direction = getComputedStyle(cell).direction;
        document.body.dataset.found = [document.title, direction, document.images.length,
            document.documentElement.scrollWidth <= innerWidth].join();
    </script>"""
    (tmp_path / "page.html").write_text(re.sub("<meta http-equiv.*", "", reported.page) + probe)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    command = [
        "chromium",
        *flags.split(),
        "--disable-component-update",
        "--disable-sync",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    command += [
        f"--user-data-dir={tmp_path / 'profile'}",
        "--window-size=500,800",
        "--dump-dom",
        (tmp_path / "page.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert 'data-found="kinmt report,rtl,0,true"' in dom and MARKUP in html.unescape(dom)
