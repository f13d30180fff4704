"""Training and decoding on each device that there is. It needs no more than a GPU image holds."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from kinmt.decoding.search import search
from kinmt.decoding.settings import SearchSettings
from kinmt.model.settings import ModelSettings
from kinmt.text.encoded import write_side
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import RESERVED, Vocabulary
from kinmt.training import stage
from kinmt.training.checkpoint import load_checkpoint, save_checkpoint
from kinmt.training.settings import OptimizerSettings, StopSettings, TaskSettings, TrainingSettings

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
UNITS = 20
REVERSING = (TaskSettings("mt", "pairs", into="b"),)
EVERY_OBJECTIVE = (
    *(TaskSettings(objective, "pairs") for objective in ("mt", "mass", "ae")),
    *(TaskSettings(objective, "pairs", via="c", temperature=1.0) for objective in ("bt", "xbt")),
)


def sentences(count, seed):
    random = np.random.default_rng(seed)
    return [random.integers(RESERVED, RESERVED + UNITS, random.integers(3, 7)).tolist() for _ in range(count)]


@pytest.fixture
def trainer_on(tmp_path, monkeypatch):
    Vocabulary([str(unit) for unit in range(UNITS)]).save(tmp_path)
    lines = sentences(3000, 0)
    for language, side in (("a", lines), ("b", [ids[::-1] for ids in lines])):
        write_side(tmp_path, language, [Sentences.from_lists(side)], RESERVED + UNITS)

    def build(device, tasks, precision="auto"):
        monkeypatch.setattr(stage, "best_device", lambda: torch.device(device))
        settings = TrainingSettings(
            tasks,
            StopSettings(updates=300),
            OptimizerSettings(rate=0.003),
            batch_tokens=300,
            dropout=0,
            precision=precision,
        )
        shape = ModelSettings(64, 1, 2)
        return stage.build_trainer(settings, {"pairs": tmp_path}, [], tmp_path, ["a", "b", "c"], shape, 1)

    return build


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_reversing_is_learned(trainer_on, tmp_path, device):
    trainer, lines = trainer_on(device, REVERSING), sentences(100, 1)
    trainer.run(tmp_path)
    for settings in (SearchSettings(1), SearchSettings(5), SearchSettings(temperature=0.2)):
        outputs = search(trainer.model, Sentences.from_lists(lines), ("a", "b"), settings).to_lists()
        assert sum(output == ids[::-1] for output, ids in zip(outputs, lines, strict=True)) >= 90


@needs_gpu
def test_a_gpu_makes_the_cpus_updates(trainer_on):
    trainers = [trainer_on(device, REVERSING, "fp32") for device in ("cpu", "cuda")]
    start = trainers[0].optimizer.masters.clone()
    for trainer in trainers * 5:
        trainer.step()
    on_cpu, on_gpu = (trainer.optimizer.masters.cpu() - start for trainer in trainers)
    assert (on_gpu - on_cpu).norm() < 0.05 * on_cpu.norm()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_every_objective_runs_and_its_checkpoint_opens_on_a_cpu(trainer_on, tmp_path, device):
    trainer = trainer_on(device, EVERY_OBJECTIVE)
    assert all(trainer.step() for _ in trainer.tasks)
    save_checkpoint(tmp_path / "checkpoint", trainer.state_dict())
    resumed = trainer_on("cpu", EVERY_OBJECTIVE)
    resumed.load_state_dict(load_checkpoint(tmp_path / "checkpoint"))
    assert torch.equal(resumed.optimizer.masters, trainer.optimizer.masters.cpu())


def test_the_gpu_benchmark_runs_without_the_packages_that_gpu_images_lack():
    lacking = [
        "fasttext",
        "pydantic",
        "rapidfuzz",
        "ruamel",
        "sacremoses",
        "snakemake",
        "sockeye",
        "tenacity",
        "xopen",
    ]
    program = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({lacking})); sys.argv[1:] = ['--rehearse'];"
        "runpy.run_module('benchmarks.gpu', run_name='__main__')"
    )
    root = Path(__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True)
    assert "Step 4 round" in done.stdout, done.stderr
