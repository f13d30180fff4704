"""The Snakemake workflow, as users start it."""

import os
import pty
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import suppress

import pytest
from helpers import ROOT, Project, toy_lines

from kinmt.files import read_table
from kinmt.recipe.load import read_yaml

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
    project.output = run(project)
    return project


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The default recipe in a copy of the checkout, with the command of the README."""
    project = Project(tmp_path_factory.mktemp("demo"))
    for name in ("Snakefile", "config.yaml", "workflow", "profiles", "envs"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, project.folder / name)
    snakemake(project, "--cores", "8", "all")
    return project


def snakemake(project, *arguments):
    command = [sys.executable, "-m", "snakemake", *arguments]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_the_demo_learns_a_language_without_parallel_text(demo):
    rows = [row for row in demo.table() if row["variant"] == "main"]
    stages = ["copy", "distant", "kin", "transferred", "online", "offline", "final"]
    assert [row["stage"] for row in rows[::2]] == stages
    assert {row["data"] for row in rows} == {"generated"}
    bleu = {(row["stage"], row["target"]): float(row["bleu"]) for row in rows}
    for target in ("en", "qac"):
        assert bleu["final", target] >= 50
        assert bleu["transferred", target] > bleu["kin", target] + 15
        assert bleu["online", target] > bleu["transferred", target] + 5
    # As in the paper, step 5 gains out of the hub language, and step 6 into it.
    assert bleu["offline", "qac"] > bleu["online", "qac"] + 3
    assert bleu["final", "en"] > bleu["offline", "en"] + 1
    assert {row["stage"] for row in demo.table()[len(rows) :]} == {"online"}
    (ablated,) = [
        row for row in demo.table()[len(rows) :] if (row["stage"], row["target"]) == ("online", "en")
    ]
    assert float(ablated["bleu"]) < bleu["online", "en"] and float(ablated["p_vs_main"]) < 0.05


def test_a_second_run_has_nothing_to_do(demo):
    assert NOTHING_TO_DO in snakemake(demo, "results/bleu_table.tsv")


def test_a_recipe_replaces_the_default_and_file_names_stay_text(finished):
    assert [row["stage"] for row in finished.table()] == ["copy", "copy", "base", "base"]
    assert [row["corpus"] for row in read_table(finished.results / "corpus_counts.tsv")] == ["pairs"]
    assert not (finished.folder / "ran").exists()


def test_comments_key_order_and_resources_rerun_nothing(finished):
    finished.save("# A comment\n" + RECIPE[RECIPE.index("shards") :] + RECIPE[: RECIPE.index("shards")])
    assert NOTHING_TO_DO in run(finished, "-n", "--cores", "1", "--set-resources", "train:mem_mb=123")


def test_a_touched_file_reruns_nothing(finished):
    (finished.folder / "train.qab").touch()
    assert NOTHING_TO_DO in run(finished)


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
    assert "train.qab has 1 lines" in done.stderr.splitlines()[-1] and done.stderr.count("has 1 lines") == 1
    assert "Error" not in done.stderr


def test_a_run_ends_with_its_scores_and_leaves_readable_links_and_curves(finished):
    assert re.search(
        r"base on held-out, en→qab: BLEU [\d.]+ ± .*Report: results/report.html\n$",
        finished.output,
        re.DOTALL,
    )
    assert (finished.results / "intermediate/clean/clean-pairs/text.tsv").is_file()
    (events,) = finished.results.glob("tensorboard/base.*/events.out.tfevents.*")
    assert "loss/mt en→qab".encode() in events.read_bytes()


def test_snakemakes_messages_about_jobs_go_to_its_log(finished):
    first = min((finished.folder / ".snakemake/log").iterdir()).read_text()
    assert "Finished jobid" in first and "Finished jobid" not in finished.output
    assert "[train base] finished after" in finished.output


def test_the_documented_module_runs_with_its_own_rule_hook_and_benchmark(project):
    snakefile, recipe = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/module.md").read_text(), re.DOTALL)
    project.write("Snakefile", snakefile)
    project.save(recipe.replace("minutes: 30", "updates: 20"))
    for seed, name in enumerate("ab"):
        pairs = zip(toy_lines("en", 40, seed), toy_lines("qab", 40, seed), strict=True)
        project.write(f"raw/{name}.tsv", "".join(f"{en}\t{qab}\n" for en, qab in pairs))
    assert "The model is ready" in snakemake(project, "--cores", "2", "--scheduler", "greedy")
    assert [row["stage"] for row in project.table()] == ["copy", "base"]
    (times,) = project.folder.glob("benchmarks/train.*.tsv")
    assert float(read_table(times)[0]["cpu_time"]) > 0.5
    assert NOTHING_TO_DO in snakemake(project, "--cores", "2", "--no-hooks")


def test_the_slurm_profile_is_found_by_name(finished):
    assert "workflow/profiles/slurm" in run(finished, "--profile=slurm", "-n")


def test_snakemakes_own_report_and_lint_work(finished):
    run(finished, "--report", "snakemake.html")
    assert "bleu_table.tsv" in (finished.folder / "snakemake.html").read_text()
    assert "good condition" in run(finished, "--lint")


def test_a_terminal_shows_a_live_bar_with_the_dev_score(tmp_path):
    project = small_project(tmp_path)
    project.save(RECIPE.replace("updates: 10", "minutes: 0.05").replace("test:", "dev:"))
    ours, theirs = pty.openpty()
    command, shown = [sys.executable, "-m", "kinmt", "run", "--cores", "1"], b""
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with (
        subprocess.Popen(command, cwd=tmp_path, stderr=theirs, env=environment) as process,
        suppress(OSError),
    ):
        os.close(theirs)
        while chunk := os.read(ours, 4096):
            shown += chunk
    assert process.returncode == 0
    assert re.search(r"train base.*━.*\d+%, 0:00:0\d left.*dev chrF", shown.decode())
    assert "[train base] finished after" in shown.decode()


def test_the_conda_environment_has_the_pinned_versions():
    pinned = set((ROOT / "envs" / "requirements.txt").read_text().splitlines())
    in_conda = read_yaml(ROOT / "envs" / "kinmt.yaml")["dependencies"][-1]["pip"]
    assert set(in_conda) <= pinned
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    needed, given = (
        {re.split(r"[=>\[]", line.lower())[0] for line in lines} for lines in (declared, in_conda)
    )
    # These start jobs or show them, or come with another.
    assert needed - given == {"rich", "snakemake", "snakemake-executor-plugin-slurm", "urllib3"}


def test_the_tests_run_on_the_oldest_libraries_that_are_allowed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for extra in project["optional-dependencies"].values() for line in extra if ">=" in line]
    declared = project["dependencies"] + extras
    floors = {re.sub(r"(\[\w+\])?>=([^,]+).*", r"==\2", line.lower()) for line in declared}
    assert floors <= set((ROOT / "envs/requirements.txt").read_text().lower().splitlines())
