"""Which GPU a job gets, what it is told if it cannot use one, and whole stages on a pretend one."""

import os
import subprocess
import sys

import pytest
import torch
from helpers import EVERY_OBJECTIVE, ROOT, generated, tiny_recipe
from pretend_cuda import PretendGpu

from kinmt import KinmtError, Translator
from kinmt.files import read_json
from kinmt.gpus import REQUIRED_VARIABLE, VISIBLE_VARIABLE
from kinmt.model.device import best_device
from kinmt.running.resources import Resources, take_gpus
from kinmt.training.stage import RECORD_FILE
from kinmt.training.trainer import Trainer


@pytest.fixture
def driver(project, monkeypatch):
    """Installs an nvidia-smi that lists these GPUs, none of which torch can use."""
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    os.environ.pop(VISIBLE_VARIABLE, None)

    def install(*gpus):
        program = project.write("bin/nvidia-smi", "#!/bin/sh\n" + "".join(f"echo {gpu}\n" for gpu in gpus))
        program.chmod(0o755)
        os.environ["PATH"] = str(program.parent)

    return install


@pytest.mark.parametrize(
    ("gpu", "wheel"),
    [("Tesla V100, 7.0, 580.1", "cu126"), ("Tesla T4, 7.5, 550.54", "cu126"), ("H100, 9.0, 580.1", "cu132")],
)
def test_a_gpu_that_torch_cannot_use_is_an_error_that_names_the_wheel(driver, gpu, wheel):
    driver(gpu)
    with pytest.raises(KinmtError, match=f"cannot use the {gpu.split(',')[0]} .* {wheel} wheel"):
        best_device.__wrapped__()
    os.environ[VISIBLE_VARIABLE] = ""
    assert best_device.__wrapped__().type == "cpu"


def test_a_driver_that_was_updated_under_a_running_system_is_an_error(driver):
    driver("Failed to initialize NVML: Driver/library version mismatch")
    with pytest.raises(KinmtError, match="Restart the machine"):
        best_device.__wrapped__()


def test_a_job_that_asked_for_a_gpu_does_not_fall_back_on_the_cpu(driver, tmp_path):
    driver()
    assert best_device.__wrapped__().type == "cpu"
    take_gpus(Resources.of(1, {"gpu": 1}, 1, True), tmp_path)
    assert REQUIRED_VARIABLE in os.environ
    with pytest.raises(KinmtError, match="asked for a GPU"):
        best_device.__wrapped__()


def test_local_jobs_take_the_gpus_with_the_fewest_jobs(driver, tmp_path):
    driver(*["H100, 9.0, 580.1"] * 3)
    held, seen = [], []
    for processes in (1, 1, 2, 1):
        held += take_gpus(Resources(processes=processes), tmp_path)
        seen.append(os.environ.pop(VISIBLE_VARIABLE))
    assert seen == ["0", "1", "2,0", "1"]


@pytest.mark.parametrize("metric", ["chrf", "perplexity"])
def test_a_stage_trains_validates_and_translates_on_a_pretend_gpu(project, metric, monkeypatch):
    monkeypatch.setenv(REQUIRED_VARIABLE, "1")
    recipe = tiny_recipe(
        train=EVERY_OBJECTIVE, stop={"updates": 7}, validate={"metric": metric, "every": 7, "calibrate": True}
    )
    with PretendGpu():
        model = project.build(recipe, "train base")
        (found,) = Translator([model, model]).n_best(["<b>A</b> %s."], source="en", target="qab", n=2, beam=2)
    assert read_json(model / RECORD_FILE)["device"] == "cuda"
    assert found and all("%s" in text for text, _ in found)


def test_a_stage_keeps_its_defaults_when_it_goes_on_on_another_device(project, monkeypatch):
    recipe = tiny_recipe(stop={"updates": 6}) | {"training": {}, "dev": {}}
    recipe["corpora"]["pairs"] = generated("en", "qab", lines=600)
    step = Trainer.step

    def step_or_stop(trainer):
        if trainer.schedule.updates == 3:
            raise KeyboardInterrupt
        return step(trainer)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "step", step_or_stop)
        project.build(recipe, "train base")
    with PretendGpu():
        record = read_json(project.build(recipe, "train base") / RECORD_FILE)
    assert (record["device"], record["batch_tokens"], record["updates"]) == ("cuda", 1500, 6)


@pytest.mark.parametrize(
    ("place", "fault"),
    [
        ("kinmt.training.loss.to_device", lambda array, device: torch.from_numpy(array.copy())),
        ("kinmt.decoding.search.to_device", lambda array, _: torch.from_numpy(array)),
        ("torch.Tensor.cpu", lambda tensor: tensor),
    ],
)
def test_the_pretend_gpu_notices_a_tensor_on_the_wrong_device(project, monkeypatch, place, fault):
    monkeypatch.setattr(place, fault)
    with PretendGpu(), pytest.raises((RuntimeError, TypeError), match="two devices|of a GPU's tensor"):
        project.build(tiny_recipe(stop={"updates": 1}), "train base")


def test_the_gpu_benchmark_measures_without_the_packages_that_gpu_images_lack():
    lacking = "fasttext pydantic rapidfuzz ruamel sacremoses snakemake sockeye xopen"
    program = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({lacking.split()}));"
        "sys.argv[1:] = ['--rehearse']; runpy.run_module('benchmarks.gpu', run_name='__main__')"
    )
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=ROOT,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert "Step 4 round" in done.stdout, done.stderr
