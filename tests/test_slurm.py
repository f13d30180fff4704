"""On a real SLURM, which `.ci/slurm` starts."""

import json
import os
import re
import subprocess

import pytest
from helpers import ROOT, generated, tiny_recipe

from kinmt.recipe.load import read_yaml

pytestmark = pytest.mark.skipif("KINMT_TEST_SLURM" not in os.environ, reason="run it with .ci/slurm")
# This SLURM has no accounting, and nobody else to be polite to.
QUICKLY = (
    "--slurm-status-command squeue --slurm-init-seconds-before-status-checks 2 "
    "--seconds-between-status-checks 2"
)


def test_a_run_outlasts_a_time_limit_and_a_failed_submission(project, monkeypatch):
    recipe = tiny_recipe(stop={"minutes": 0.75}) | {"test": {"t": generated("en", "qab", lines=5)}}
    recipe["stages"]["mean"] = {"from": "base", "average": {}, "test": []}
    project.save(recipe)
    once = f'#!/bin/sh\nmkdir "{project.folder}/failed" 2> /dev/null && exit 1\nexec /usr/bin/sbatch "$@"\n'
    project.write("bin/sbatch", once).chmod(0o755)
    monkeypatch.setenv("PATH", f"{project.folder / 'bin'}:{os.environ['PATH']}")
    profile = read_yaml(ROOT / "workflow/profiles/slurm/config.yaml")
    # This node's GPUs are fake.
    profile["set-resources"] = {"train": {"runtime": 1}}
    profile["set-threads"] = {"train": 1, "translate": 5}
    project.write("profile/config.yaml", json.dumps(profile))
    done = project.kinmt("run", "recipe.yaml", "--profile", "profile", *QUICKLY.split())
    assert done.returncode == 0, done.stderr
    assert (project.folder / "failed").exists()
    assert [row["stage"] for row in project.table()] == ["copy", "copy", "base", "base"]

    (log,) = [path.read_text() for path in project.results.glob("logs/work/train/*.log")]
    assert re.search(r"resuming at update [1-9]", log)
    listing = ["squeue", "--states=all", "--noheader", "--Format=Comment:100,State,RestartCnt"]
    jobs = [
        line.split() for line in subprocess.run(listing, capture_output=True, text=True).stdout.splitlines()
    ]
    assert sorted((name.split("_")[1], state, restarts) for name, state, restarts in jobs) == [
        ("average", "COMPLETED", "0"),
        ("train", "COMPLETED", "1"),
        ("translate", "COMPLETED", "0"),
    ]
    details = subprocess.run(["scontrol", "show", "job"], capture_output=True, text=True).stdout
    assert "CPUs/Task=5" in details


def test_a_job_that_is_given_gpus_that_it_cannot_use_fails(project):
    project.save(tiny_recipe())
    options = ["--profile", "slurm", "--retries", "0", "--set-resources", "train:gpu=2", *QUICKLY.split()]
    done = project.kinmt("run", "recipe.yaml", *options)
    assert done.returncode and "train base: This job asked for a GPU" in done.stderr.splitlines()[-1]
    details = subprocess.run(["scontrol", "show", "job"], capture_output=True, text=True).stdout
    assert "TresPerJob=gres:gpu:2" in details
