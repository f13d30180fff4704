"""Results follow the recipe and the files' content, and a user's own files are never lost."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from random import Random

import pytest
from helpers import Project, labelled, tiny_recipe, toy_lines

from kinmt import KinmtError
from kinmt.cli import main
from kinmt.running.call import Call, run
from kinmt.running.locks import join_working_directory
from kinmt.running.resources import Resources

NOTHING_TO_DO = "Nothing to be done"


def recipe(updates=10):
    test = {"files": {"en": "test.en", "qab": "test.qab"}, "systems": {"rival": {"qab": "rival.qab"}}}
    return tiny_recipe(stop={"updates": updates}) | {"dev": {}, "test": {"t": test}, "decoding": {"beam": 1}}


def with_files(folder):
    project = Project(folder)
    for name in ("test.en", "test.qab", "rival.qab"):
        project.write(name, "\n".join(toy_lines(name.partition(".")[2], 4)))
    project.save(recipe())
    return project


def kinmt_run(project, *options):
    done = project.kinmt("run", "recipe.yaml", "--cores=1", *options)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def edit_keeping_size_and_time(path, random):
    before, words = path.stat(), path.read_text().split(" ")
    path.write_text(
        " ".join(
            [
                *words[:2],
                *(word[::-1] if "\n" not in word and random.random() < 0.5 else word for word in words[2:]),
            ]
        )
    )
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = with_files(tmp_path_factory.mktemp("original"))
    kinmt_run(project)
    return project


@pytest.fixture
def finished(original, tmp_path):
    """A copy with new times, and without Snakemake's metadata."""
    ignored = shutil.ignore_patterns(".snakemake")
    shutil.copytree(
        original.folder, tmp_path / "copy", symlinks=True, ignore=ignored, copy_function=shutil.copy
    )
    return Project(tmp_path / "copy")


def test_a_copied_or_moved_folder_redoes_nothing(finished):
    finished.results.rename(finished.folder / "moved")
    assert NOTHING_TO_DO in kinmt_run(finished, "--config", f"results={finished.folder / 'moved'}")


def kill_a_run(project, results, random):
    """While it makes one of the outputs that an edit has outdated."""
    calls = project.folder / results / "work/jobs"
    command = [sys.executable, "-m", "kinmt", "run", "--cores=1", "--config", f"results={results}"]
    with subprocess.Popen(
        command, cwd=project.folder, start_new_session=True, stderr=subprocess.DEVNULL
    ) as run:
        while run.poll() is None and not any(calls.rglob("*.status")):
            time.sleep(0.02)
        time.sleep(random.uniform(0, 3))
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)


def test_after_random_edits_moves_copies_kills_and_cleans_the_table_is_a_fresh_runs(finished, tmp_path):
    random, results, updates = Random(int(os.environ.get("KINMT_TEST_SEED", "1"))), "results", 10
    planted = [
        "intermediate/aligned.tsv",
        "work/train/notes.txt",
        "models/best/old.bin",
        "translations/base/my.txt",
    ]
    for name in planted:
        finished.write(f"results/{name}", name)
    for step, action in enumerate(
        random.sample(["edit", "recipe", "move", "copy", "kill", "clean"] * 2, 12), 1
    ):
        if action in ("edit", "kill"):
            edit_keeping_size_and_time(finished.folder / random.choice(["rival.qab", "test.qab"]), random)
        if action == "kill":
            kill_a_run(finished, results, random)
        elif action == "recipe":
            finished.save(recipe(updates := updates + 1))
        elif action == "move":
            results = str((finished.folder / results).rename(finished.folder / f"moved-{step}"))
            shutil.rmtree(finished.folder / ".snakemake", ignore_errors=True)
        elif action == "copy":
            subprocess.run(["cp", "-a", results, results := f"copy-{step}"], cwd=finished.folder, check=True)
        elif action == "clean":
            assert not finished.kinmt("clean", "--yes", "--config", f"results={results}").returncode
        if step % 4 == 0:
            kinmt_run(finished, "--config", f"results={results}")
            finished.build(recipe(updates), results=tmp_path / f"fresh-{step}")
            fresh = tmp_path / f"fresh-{step}/bleu_table.tsv"
            assert (finished.folder / results / fresh.name).read_text() == fresh.read_text()
    assert [(finished.folder / results / name).read_text() for name in planted] == planted


def test_a_run_that_stops_at_a_model_prints_no_old_score(finished):
    """The old outputs come from a machine whose clock was ahead."""
    old = (finished.results / "models/base/model.safetensors").read_bytes()
    for path in finished.results.glob("work/published/models/base.done"):
        os.utime(path, (2**33, 2**33))
    finished.save(recipe(updates=20))
    assert "BLEU" not in kinmt_run(finished, "results/models/base")
    assert (finished.results / "models/base/model.safetensors").read_bytes() != old


def test_a_file_that_a_user_has_edited_is_never_replaced(finished):
    path = finished.write("results/models/best/README.md", "mine")
    finished.save(recipe(updates=20))
    done = finished.kinmt("run")
    assert done.returncode and "would overwrite results/models/best/README.md" in done.stderr
    assert path.read_text() == "mine"


def test_a_report_that_was_there_before_the_first_run_stays(tmp_path):
    project = with_files(tmp_path)
    path = project.write("results/report.html", "mine")
    assert "would overwrite results/report.html" in project.kinmt("run").stderr
    assert path.read_text() == "mine"


def test_cleaning_for_one_recipe_leaves_anothers_only_model(finished, monkeypatch):
    (first,) = finished.results.glob("work/state/train/*/result/model.safetensors")
    finished.recipe_file = finished.folder / "second.yaml"
    for updates in (2, 3):
        finished.build(recipe(updates), "report.html")
    monkeypatch.chdir(finished.folder)
    assert main(["clean", "second.yaml", "--yes"]) == 0
    assert first.exists() and len(list(finished.results.glob("work/state/train/*"))) == 2


def test_another_workflows_lock_is_left_alone(finished, monkeypatch):
    monkeypatch.chdir(finished.folder)
    lock = finished.write(".snakemake/locks/0.output.lock", "results/sample.bam\n")
    kinmt_run(finished, "-n")
    assert lock.exists()
    join_working_directory(clear_locks=True).close()
    assert lock.exists()


def test_a_file_that_changes_while_it_is_read_is_not_taken_for_the_old_one(tmp_path):
    plan = with_files(tmp_path).plan(recipe())
    call = Call.load(plan.call_file(job := labelled(plan, "read test.t"), Resources()))
    with pytest.raises(KinmtError, match="test.en changed while it was read"):
        run(call, lambda *_: edit_keeping_size_and_time(tmp_path / "test.en", Random(0)))
    assert not (plan.results / job.path).exists()
