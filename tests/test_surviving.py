"""Kills, signals, full disks, and training in several processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest
import torch
from helpers import EVERY_OBJECTIVE, FUNCTIONS, MT, Project, generated, labelled, tiny_recipe, weights

from kinmt import KinmtError
from kinmt.errors import PAUSE_FILE
from kinmt.files import read_json
from kinmt.recipe.costs import Estimator
from kinmt.running.resources import Resources
from kinmt.running.time_limit import parse_duration, pausing
from kinmt.training import checkpoint
from kinmt.training.stage import RECORD_FILE

# The whole check is KINMT_TEST_KILLS=20.
KILLS = int(os.environ.get("KINMT_TEST_KILLS", "3"))
RUN = [sys.executable, "-m", "kinmt", "run", "recipe.yaml", "--cores", "1"]
CHECKPOINTS = "work/state/train/*/unfinished/checkpoint.safetensors"


def six_steps():
    recipe = tiny_recipe(stop={"updates": 60}, test=[])
    online = {"train": EVERY_OBJECTIVE, "stop": {"updates": 50}, "dropout": 0.1, "test": []}
    recipe["corpora"]["back"] = {
        "translate": {"corpus": "text", "into": "en", "with": "online"},
        "clean": {"max_ratio": None},
    }
    recipe["test"] = {"t": generated("en", "qac", lines=5)}
    recipe["stages"] |= {
        "kin": recipe["stages"]["base"] | {"from": "base"},
        "moved": {
            "from": "kin",
            "transfer": {"from": "qab", "into": "qac", "vectors": {"dimension": 4, "min_count": 1}},
            "test": [],
        },
        "online": online | {"from": "moved"},
        "offline": online | {"from": "online", "train": [MT | {"corpus": "back", "into": "qac"}]},
        "final": online | {"from": "offline", "test": ["t"]},
    }
    return recipe


def start(project, *options):
    return subprocess.Popen(
        [*RUN, *options], cwd=project.folder, start_new_session=True, stderr=subprocess.PIPE, text=True
    )


def wait_for(project, pattern, process, count=1):
    while len(list(project.results.glob(pattern))) < count:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_finished_jobs_leave_no_timers_to_take_time_from_training(project):
    recipe = tiny_recipe(stop={"minutes": 1}) | {"shards": 8}
    recipe["stages"]["waiting"] = recipe["stages"]["base"] | {"seed": 1}
    project.save(recipe)
    process = start(project)
    try:
        wait_for(project, "work/state/train/*", process)
        assert len(list(Path(f"/proc/{process.pid}/task").iterdir())) < 10
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def test_a_job_that_the_system_kills_is_reported_as_such(project):
    project.save(tiny_recipe(stop={"minutes": 5}))
    with start(project) as process:
        wait_for(project, "work/state/train/*/unfinished", process)
        job = r"^\S*python\S* -P -m kinmt.running"
        subprocess.run(["pkill", "-KILL", "--session", str(process.pid), "--full", job], check=True)
        assert "train base: it was killed" in process.communicate(timeout=60)[1].splitlines()[-1]


def test_runs_that_are_killed_at_random_end_like_an_unbroken_one(tmp_path):
    unbroken, broken, random = Project(tmp_path / "unbroken"), Project(tmp_path / "broken"), Random(0)
    for project in (unbroken, broken):
        project.save(six_steps())
    assert unbroken.kinmt(*RUN[3:]).returncode == 0
    # Moments are drawn by the work that was done, so that they spread over the run on any machine.
    plan = unbroken.plan(six_steps())
    paths = sorted((plan.files(job).spans(), path) for path, job in plan.jobs.items())[:-8]
    seconds = [max(0.05, spans[0][1] - spans[0][0]) for spans, _ in paths]
    moments = sorted(
        (index, random.random()) for index in random.choices(range(len(paths)), seconds, k=KILLS)
    )
    for index, share in moments:
        with start(broken) as process:
            wait_for(broken, f"logs/{paths[index][1]}.log", process)
            time.sleep(share * seconds[index] + 2 * random.random() * (index == 0))
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        for log in broken.results.glob(f"logs/{paths[index][1]}.log"):
            if not (broken.results / paths[index][1]).exists():
                log.unlink()
    done = broken.kinmt(*RUN[3:])
    assert done.returncode == 0, done.stderr
    for name in ("bleu_table.tsv", *(f"models/{stage}/model.safetensors" for stage in six_steps()["stages"])):
        assert (broken.results / name).read_bytes() == (unbroken.results / name).read_bytes(), name


def test_a_live_run_keeps_its_lock_and_saves_on_the_warning_signal(project):
    project.save(tiny_recipe(stop={"minutes": 5}))
    with start(project) as process:
        try:
            wait_for(project, "work/jobs/train/*.status", process)
            second = project.kinmt(*RUN[3:])
            assert second.returncode and "Directory cannot be locked" in second.stderr
            assert "A run is using" in project.kinmt("clean", "--yes").stderr
            subprocess.run(
                [
                    "pkill",
                    "-USR1",
                    "--session",
                    str(process.pid),
                    "--full",
                    r"^\S*python\S* -P -m kinmt.running",
                ],
                check=True,
            )
            assert "has saved its state" in process.communicate(timeout=60)[1].splitlines()[-1]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert checkpoint.load_checkpoint(next(project.results.glob(CHECKPOINTS)))["updates"] > 0


def test_a_job_that_gets_nowhere_in_its_time_fails_with_the_cause(project, monkeypatch):
    monkeypatch.setattr(
        "kinmt.training.trainer.Path.exists", lambda path: path.name == PAUSE_FILE or os.access(path, os.F_OK)
    )
    monkeypatch.setattr("kinmt.running.time_limit._seconds_left", lambda: None)
    monkeypatch.setattr("kinmt.running.worker.pausing", lambda state, _: pausing(state, submitted=True))
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    with pytest.raises(KinmtError, match="before the first update. Raise `runtime`"):
        project.build(tiny_recipe(), "train base")


def test_a_damaged_checkpoint_gets_a_remedy(tmp_path):
    checkpoint.save_checkpoint(path := tmp_path / "checkpoint", {"x": torch.ones(100)})
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(KinmtError, match="is damaged .* Remove it"):
        checkpoint.load_checkpoint(path)


def test_a_full_disk_leaves_the_last_checkpoint_good(tmp_path):
    program = (
        "import resource, signal, sys, torch, pathlib\n"
        "from kinmt.training.checkpoint import save_checkpoint\n"
        "path = pathlib.Path(sys.argv[1]); save_checkpoint(path, {'x': torch.ones(10)})\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n"
        "try: save_checkpoint(path, {'x': torch.zeros(10_000)})\n"
        "except OSError as error: print(error)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, tmp_path / "checkpoint"], capture_output=True, text=True
    )
    assert "Cannot save" in done.stdout, done.stderr
    assert (
        checkpoint.load_checkpoint(tmp_path / "checkpoint")["x"].sum() == 10
        and len(list(tmp_path.iterdir())) == 1
    )


@pytest.mark.parametrize(
    "resources", [Resources(1, processes=2), Resources(1, nodes=2)], ids=["processes", "nodes"]
)
def test_two_ranks_train_like_one(project, monkeypatch, resources):
    greedy = [{key: value for key, value in task.items() if key != "temperature"} for task in EVERY_OBJECTIVE]
    recipe = tiny_recipe(
        train=greedy,
        stop={"updates": 12},
        dropout=0,
        precision="fp32",
        validate={"every": 6, "metric": "bleu" if resources.nodes > 1 else "perplexity", "calibrate": True},
    )
    alone = project.build(recipe, "train base")
    project.results = project.folder / "second"
    for label in ("encode pairs", "encode text", "encode dev.dev"):
        project.build(recipe, label)
    # In the place of srun: two copies of the command, as on two nodes.
    project.write("bin/srun", '#!/bin/sh\nshift 3\n"$@" &\n"$@" && wait $!\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{project.folder / 'bin'}:{os.environ['PATH']}")
    plan = project.plan(recipe)
    job = labelled(plan, "train base")
    path = job.path
    # On loopback, whatever this machine is called.
    project.write("site/sitecustomize.py", "import socket; socket.gethostname = lambda: 'localhost'")
    monkeypatch.setenv("PYTHONPATH", str(project.folder / "site"), os.pathsep)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    command = [sys.executable, "-m", "kinmt.running", FUNCTIONS["train"], plan.call_file(job, resources)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("finished after 12 updates") == 1

    one, two = (read_json(folder / RECORD_FILE) for folder in (alone, project.results / path))
    assert {task.split()[0] for task in two["losses"]} == {"mt", "mass", "ae", "bt", "xbt"}
    torch.testing.assert_close(two["losses"], one["losses"], atol=2e-3, rtol=0)
    torch.testing.assert_close(two["validations"], one["validations"], atol=0, rtol=1e-3)
    torch.testing.assert_close(weights(project.results / path), weights(alone), atol=1e-4, rtol=0)
    assert read_json(project.results / path / "config.json") == read_json(alone / "config.json")


@pytest.mark.parametrize(
    ("text", "seconds"), [("0:59", 59), ("3:00:01", 10_801), ("2-00:00:00", 172_800), ("UNLIMITED", None)]
)
def test_squeues_durations_are_read(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    ("resources", "layout"),
    [
        ({}, (1, 1)),
        ({"gpu": 4}, (4, 1)),
        ({"gres": "gpu:a100:2", "nodes": 3}, (2, 3)),
        ({"gpu": 8, "nodes": 2}, (4, 2)),
    ],
)
def test_each_gpu_gets_a_process(resources, layout):
    assert Resources.of(4, resources, None, True)[1:3] == layout


def test_memory_and_time_follow_the_model_and_grow_on_retry(project):
    def asked(width, attempt):
        recipe = tiny_recipe(stop={"updates": 100_000}, batch_tokens=4000) | {"model": {"width": width}}
        for label in ("encode pairs", "encode dev.dev"):
            project.build(recipe, label)
        plan = project.plan(recipe)
        estimator, job = Estimator(plan.results), labelled(plan, "train base")
        return estimator.memory_mb(job, attempt), estimator.minutes(job, attempt)

    small, large, retried = asked(64, 1), asked(1024, 1), asked(64, 2)
    assert all(
        2 * a < b and c == pytest.approx(2 * a, abs=2) for a, b, c in zip(small, large, retried, strict=True)
    )
