"""What earlier releases stored still opens. The layouts and results here are theirs: never update them."""

import io
import json
import os
import signal
import subprocess
import sys
import tarfile
import time
from functools import partial

import numpy as np
import pytest
import torch
from helpers import MT, ROOT, logits, tiny_recipe
from safetensors.torch import save_file

from kinmt import Translator
from kinmt.model.config import ModelConfig
from kinmt.model.folder import load_model
from kinmt.text.vocabulary import Vocabulary
from kinmt.training.ngrams import CharNgrams
from kinmt.training.optimizer import Optimizer
from kinmt.training.settings import OptimizerSettings

ATTENTION = {"attention.query_key": (16, 8), "attention.value": (8, 8), "attention.output": (8, 8)}
CROSS_ATTENTION = {f"cross_attention.{name}": (8, 8) for name in ("query", "key", "value", "output")}
FEED_FORWARD = {"feed_forward.expand": (12, 8), "feed_forward.output": (8, 12)}
FORMAT_1_WEIGHTS = {
    "embedding": (11, 8),
    "output_bias": (11,),
    "language_embedding": (2, 2, 8),
    **{f"encoder.0.{name}": shape for name, shape in (ATTENTION | FEED_FORWARD).items()},
    **{f"decoder.0.{name}": shape for name, shape in (ATTENTION | CROSS_ATTENTION | FEED_FORWARD).items()},
    **{f"{stack}_norm.{name}": (8,) for stack in ("encoder", "decoder") for name in ("weight", "bias")},
}


@pytest.fixture
def format_1_model(tmp_path):
    random = np.random.RandomState(3)
    weights = {
        name: torch.tensor(random.randn(*shape) * 0.7).float() for name, shape in FORMAT_1_WEIGHTS.items()
    }
    save_file(
        weights | {"language_units": torch.ones(2, 11, dtype=torch.bool)}, tmp_path / "model.safetensors"
    )
    shape = {"width": 8, "encoder_layers": 1, "decoder_layers": 1, "heads": 2, "feed_forward": 12}
    tokenizer = {"tokenizer": "moses", "normalize_punctuation": False, "moses_rules": {}}
    files = {
        "config.json": {"format_version": 1, "shape": shape, "languages": ["de", "hsb"]},
        "vocabulary.json": ["a", "a ", "b", "b ", "c", "c ", "ab "],
        "text.json": {"subwords": "bpe", "tokenizer": tokenizer},
    }
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    (tmp_path / "bpe.codes").write_text("a b</w> 3\n")
    return tmp_path


def test_a_format_1_model_translates_as_it_did(format_1_model):
    translator = Translator(format_1_model, precision="fp32")
    assert translator.translate(["ab c", "cab ba a", "b"], source="de", target="hsb", beam=2) == [
        "c",
        "b",
        "b",
    ]
    scores = logits(load_model(format_1_model), [[1, 4, 7, 10, 1]], [[1, 8, 5, 6]])[0, -1, 4:9]
    assert scores.tolist() == pytest.approx([-6.8193, -4.0016, -2.0241, 2.2089, 0.9183], abs=1e-3)


def test_a_format_1_checkpoints_flat_array_has_the_same_layout(format_1_model):
    masters = Optimizer(load_model(format_1_model), torch.float32, OptimizerSettings()).masters
    assert float(masters.double() @ torch.arange(len(masters)).double()) == pytest.approx(-5222.618)


def test_an_optimiser_goes_on_from_a_format_2_checkpoint(format_1_model):
    model, runs = load_model(format_1_model), CharNgrams(Vocabulary.load(format_1_model).subwords)
    optimizer = Optimizer(model, torch.float32, OptimizerSettings(), runs)
    masters, others = optimizer.masters + 1, 11 * 8 + 11 + 2 * 2 * 8 + 4 * 8
    stored = {"masters": masters, "momentum": 0 * masters, "variance": torch.ones(others)}
    optimizer.load_state_dict(stored | {"steps": torch.tensor(500.0)})
    optimizer.add_gradient(model.embedding.sum())
    assert optimizer.step(1e-3, 1e-3) and 0 < (optimizer.masters - masters).abs().max() < 0.01


# The last release whose results folders have no stamps.
FORMAT_3_COMMIT = "39376c2"


def test_a_format_3_results_folder_keeps_its_model_and_goes_on_from_its_checkpoint(project):
    archive = subprocess.run(["git", "archive", FORMAT_3_COMMIT], cwd=ROOT, capture_output=True)
    if archive.returncode and "CI" not in os.environ:
        pytest.skip("this checkout has no history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(project.folder / "release", filter="data")
    recipe = tiny_recipe()
    del recipe["training"]["validate"]
    recipe["stages"]["half"] = {"from": "base", "train": [MT], "stop": {"updates": 400}}
    project.save(recipe)
    command = [sys.executable, "-m", "kinmt", "run", "recipe.yaml", "--cores=1"]
    released = os.environ | {"PYTHONPATH": str(project.folder / "release/src")}
    start = partial(subprocess.Popen, cwd=project.folder, env=released, stderr=subprocess.DEVNULL)
    assert start([*command, "results/models/base"]).wait() == 0
    assert start([*command[:3], "export", "results/models/base", "--output", "export"]).wait() == 0
    with start(command, start_new_session=True) as process:
        while not any(project.results.glob("work/state/train/*/unfinished/checkpoint.safetensors")):
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    model = project.results / "models/base"
    assert ModelConfig.load(model).directions.longest is None
    weights = (model / "model.safetensors").read_bytes()

    # The changelog's upgrade step.
    project.save(recipe | {"text": recipe["text"] | {"tokenizer": "moses"}})
    done = project.kinmt(*command[3:])
    assert done.returncode == 0, done.stderr
    assert "[train base] done before" in done.stderr and "[train half] resuming at update" in done.stderr
    assert (model / "model.safetensors").read_bytes() == weights
    ours, exported = (
        Translator(folder, precision="fp32").translate(["A dog."], source="en", target="qab", beam=1)
        for folder in (model, project.folder / "export")
    )
    assert ours == exported
