"""The Snakemake workflow, as users start it."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from helpers import ROOT, Project, toy_lines

from kinmt.files import read_table

AWKWARD_NAME = "my $(touch ran) 'text'; x.en"
RECIPE = f"""\
corpora:
  pairs: {{files: {{en: "{AWKWARD_NAME}", qab: train.qab}}}}
test:
  held-out: {{generate: {{languages: [en, qab], lines: 3}}}}
shards: 1
text: {{tokenizer: none}}
model: {{width: 16, encoder_layers: 1, decoder_layers: 1}}
stages:
  base: {{train: [{{objective: mt, corpus: pairs}}], batch_tokens: 100, stop: {{updates: 10}}}}
"""
NOTHING_TO_DO = "Nothing to be done"


def small_project(folder):
    project = Project(folder)
    project.write(AWKWARD_NAME, "\n".join(toy_lines("en", 50)))
    project.write("train.qab", "\n".join(toy_lines("qab", 50)))
    project.save(RECIPE)
    return project


def run(project, *options):
    done = project.kinmt("run", "recipe.yaml", *options)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = small_project(tmp_path_factory.mktemp("a folder"))
    run(project)
    return project


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The default recipe in a copy of the checkout, with the command of the README."""
    project = Project(tmp_path_factory.mktemp("demo"))
    for name in ("Snakefile", "config.yaml", "workflow", "profiles"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, project.folder / name)
    snakemake(project, "--cores", "8", "all")
    return project


def snakemake(project, *arguments):
    command = [sys.executable, "-m", "snakemake", *arguments]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_the_demo_learns_a_language_without_parallel_text(demo):
    rows = demo.table()
    stages = ["copy", "distant", "kin", "transferred", "online", "offline", "final"]
    assert [row["stage"] for row in rows[::2]] == stages
    assert {row["data"] for row in rows} == {"generated"}
    bleu = {(row["stage"], row["target"]): float(row["bleu"]) for row in rows}
    for target in ("en", "qac"):
        assert bleu["final", target] >= 50
        assert bleu["final", target] > bleu["kin", target] + 25


def test_a_second_run_has_nothing_to_do(demo):
    assert NOTHING_TO_DO in snakemake(demo, "results/bleu_table.tsv")


def test_a_recipe_replaces_the_default_and_file_names_stay_text(finished):
    assert [row["stage"] for row in finished.table()] == ["copy", "copy", "base", "base"]
    assert [row["corpus"] for row in read_table(finished.results / "corpus_counts.tsv")] == ["pairs"]
    assert not (finished.folder / "ran").exists()


def test_comments_key_order_and_resources_rerun_nothing(finished):
    finished.save("# A comment\n" + RECIPE[RECIPE.index("shards") :] + RECIPE[: RECIPE.index("shards")])
    assert NOTHING_TO_DO in run(finished, "-n", "--cores", "1", "--set-resources", "train:mem_mb=123")


def test_a_touched_file_retrains_nothing(finished):
    (finished.folder / "train.qab").touch()
    output = run(finished)
    assert "[train base] done before" in output and "finished after" not in output


def test_a_wrong_recipe_is_one_message_before_any_job(project):
    project.save(RECIPE.replace("updates", "update"))
    done = project.kinmt("run", "recipe.yaml")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "stages.base.stop.update: unknown key. Did you mean `updates`?" in done.stderr
    assert not project.results.exists()


def test_a_bad_corpus_ends_the_run_with_its_cause(tmp_path):
    project = small_project(tmp_path)
    project.write("train.qab", "one line")
    done = project.kinmt("run", "recipe.yaml")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "train.qab has 1 lines" in "".join(done.stderr.splitlines()[-6:])


def test_killed_training_goes_on_from_its_checkpoint(tmp_path):
    project = small_project(tmp_path)
    project.save(RECIPE.replace("updates: 10", "minutes: 0.05"))
    command = [sys.executable, "-m", "kinmt", "run", "recipe.yaml", "results/models/base"]
    with subprocess.Popen(
        command, cwd=tmp_path, start_new_session=True, stderr=subprocess.DEVNULL
    ) as process:
        while not list(project.results.glob("work/state/train/*/unfinished/checkpoint.safetensors")):
            assert process.poll() is None
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
    run(project, "--unlock")
    assert "resuming at update" in run(project, "results/models/base")
