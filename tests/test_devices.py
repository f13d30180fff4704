"""Training and decoding on each device that there is."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import torch
from pretend_cuda import PretendGpu, RealGpu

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
SUBWORDS = 20
REVERSING = (TaskSettings("mt", "pairs", into="b"),)
EVERY_OBJECTIVE = (
    *(TaskSettings(objective, "pairs") for objective in ("mt", "mass", "ae")),
    *(TaskSettings(objective, "pairs", via="c", temperature=1.0) for objective in ("bt", "xbt")),
)


def sentences(count, seed):
    random = np.random.default_rng(seed)
    return [
        random.integers(RESERVED, RESERVED + SUBWORDS, random.integers(3, 7)).tolist() for _ in range(count)
    ]


@pytest.fixture
def gpu():
    """A real one if there is one."""
    with RealGpu() if torch.cuda.is_available() else PretendGpu() as device:
        yield device


@pytest.fixture
def trainer_on(tmp_path):
    Vocabulary([f"unit{subword}" for subword in range(SUBWORDS)]).save(tmp_path)
    lines = sentences(3000, 0)
    for language, side in (("a", lines), ("b", [ids[::-1] for ids in lines])):
        write_side(tmp_path, language, [Sentences.from_lists(side)], RESERVED + SUBWORDS)

    def build(device, tasks, design=None, **changes):
        settings = TrainingSettings(
            tasks, StopSettings(updates=300), OptimizerSettings(rate=0.003), batch_tokens=300, dropout=0
        )
        settings, shape = replace(settings, **changes), ModelSettings(64, 1, 2, **design or {})
        with mock.patch.object(stage, "best_device", lambda: torch.device(device)):
            return stage.build_trainer(settings, {"pairs": tmp_path}, [], tmp_path, ["a", "b", "c"], shape, 1)

    return build


@pytest.mark.parametrize(
    ("device", "precision"),
    [("cpu", "auto"), *(pytest.param("cuda", name, marks=needs_gpu) for name in ("bf16", "fp16", "fp32"))],
)
def test_reversing_is_learned(trainer_on, tmp_path, device, precision):
    trainer, lines = trainer_on(device, REVERSING, precision=precision), sentences(100, 1)
    trainer.run(tmp_path)
    for settings in (SearchSettings(1), SearchSettings(5), SearchSettings(temperature=0.2)):
        outputs = search(trainer.model, Sentences.from_lists(lines), ("a", "b"), settings).to_lists()
        assert sum(output == ids[::-1] for output, ids in zip(outputs, lines, strict=True)) >= 90


def test_a_gpu_makes_the_cpus_updates(trainer_on, gpu):
    trainers = [trainer_on(device, REVERSING, precision="fp32") for device in ("cpu", "cuda")]
    start = trainers[0].optimizer.masters.clone()
    for trainer in trainers * 5:
        trainer.step()
    on_cpu, on_gpu = (trainer.optimizer.masters.cpu() - start for trainer in trainers)
    assert (on_gpu - on_cpu).norm() < 0.05 * on_cpu.norm()


def test_fp16_lowers_its_loss_scale_on_overflow_and_then_updates_like_fp32(trainer_on, gpu):
    exact, half = (trainer_on("cuda", REVERSING, precision=name) for name in ("fp32", "fp16"))
    start, half.optimizer.loss_scale = exact.optimizer.masters.cpu().clone(), 2.0**30
    skipped = [half.step() for _ in range(12)]
    assert not any(skipped) and half.optimizer.loss_scale == 2.0**18
    half = trainer_on("cuda", REVERSING, precision="fp16")
    half.optimizer.loss_scale = 2.0**8
    assert all(trainer.step() for trainer in (exact, half) * 5)
    expected, found = (trainer.optimizer.masters.cpu() - start for trainer in (exact, half))
    assert (found - expected).norm() < 0.1 * expected.norm()


@pytest.mark.parametrize(
    "sampled_units, design", [("all", {"language": "both_tokens"}), (5, {"opening_marker": False})]
)
def test_an_update_waits_for_the_gpu_once(trainer_on, gpu, sampled_units, design):
    trainer = trainer_on(
        "cuda", EVERY_OBJECTIVE, design, dropout=0.1, attention_dropout=0.1, sampled_units=sampled_units
    )
    assert all(trainer.step() for _ in trainer.tasks)  # These also generate.
    with gpu.counting_waits() as waits:
        assert all(trainer.step() for _ in trainer.tasks)
    assert len(waits) == len(trainer.tasks), waits


def test_a_resumed_run_equals_an_unbroken_one_on_a_gpu(trainer_on, tmp_path, gpu):
    unbroken, resumed = (trainer_on("cuda", EVERY_OBJECTIVE, dropout=0.1) for _ in range(2))
    assert all(unbroken.step() for _ in range(5))
    save_checkpoint(tmp_path / "checkpoint", unbroken.state_dict())
    resumed.load_state_dict(load_checkpoint(tmp_path / "checkpoint"))
    assert all(trainer.step() for trainer in (unbroken, resumed) for _ in unbroken.tasks)
    assert torch.equal(resumed.optimizer.masters.cpu(), unbroken.optimizer.masters.cpu())


def test_layers_are_ordinary_modules_that_compile_whole(trainer_on):
    plain, compiled = (trainer_on("cpu", REVERSING, precision="fp32") for _ in range(2))
    graphs = []
    for layer in (*compiled.model.encoder, *compiled.model.decoder):
        layer.compile(fullgraph=True, backend=lambda graph, _: graphs.append(graph) or graph.forward)
    assert plain.step() and compiled.step() and len(graphs) >= 2
    torch.testing.assert_close(compiled.optimizer.masters, plain.optimizer.masters)
