"""Mixing, accumulating, schedules, averages, ensembles and going on from a folder."""

import shutil
from collections import Counter

import numpy as np
import pytest
import torch
from helpers import DESIGNS, MT, generated, labelled, script_dev_scores, tiny_recipe, toy_lines, weights
from safetensors.torch import load_file

from kinmt import KinmtError, Translator
from kinmt.files import read_json, write_json
from kinmt.model.folder import load_model
from kinmt.model.settings import Shape
from kinmt.recipe.costs import Estimator
from kinmt.text.pipeline import load_segmenter
from kinmt.text.reversible import tokenize
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import UNKNOWN
from kinmt.training import trainer
from kinmt.training.combining import average_models
from kinmt.training.noise import split_subwords
from kinmt.training.optimizer import Optimizer
from kinmt.training.pace import trainer_on_random_text
from kinmt.training.selection import kept_checkpoints
from kinmt.training.settings import OptimizerSettings, TaskSettings, TrainingSettings, WeightSchedule
from kinmt.training.stage import RECORD_FILE
from kinmt.training.tasks import Task


@pytest.mark.parametrize(("temperature", "share"), [(None, 1 / 2), (1, 1 / 10), (2, 1 / 4)])
def test_languages_are_mixed_equally_or_by_size(project, monkeypatch, temperature, share):
    turns, next_batch = Counter(), Task.next_batch
    monkeypatch.setattr(
        Task, "next_batch", lambda task, model: turns.update([task.name]) or next_batch(task, model)
    )
    train = [MT | {"corpus": corpus, "into": "en"} for corpus in ("pairs", "few")]
    recipe = tiny_recipe(train=train, sampling_temperature=temperature, accumulate=4, stop={"updates": 10})
    recipe["corpora"] = {"pairs": generated("en", "qab", lines=450), "few": generated("en", "qaa", lines=50)}
    project.build(recipe, "train base")
    assert turns.total() == 40 and turns["mt qaa→en"] == pytest.approx(40 * share, abs=1)


def test_running_out_of_memory_splits_the_batch_and_keeps_the_update(project, monkeypatch, caplog):
    recipe = tiny_recipe(
        stop={"updates": 4}, dropout=0, accumulate=2, precision="fp32", optimizer={"warmup": 1}
    )
    whole = weights(project.build(recipe, "train base"))
    project.results, loss, rows = project.folder / "second", trainer.batch_loss, 3

    def cramped(model, batch, *rest):
        if len(batch.source) > rows:
            raise torch.OutOfMemoryError
        return loss(model, batch, *rest)

    monkeypatch.setattr(trainer, "batch_loss", cramped)
    torch.testing.assert_close(weights(project.build(recipe, "train base")), whole, atol=2e-4, rtol=0)
    assert "out of memory" in caplog.text
    project.results, rows = project.folder / "third", 0
    with pytest.raises(KinmtError, match="Not even one sentence fits"):
        project.build(recipe, "train base")


def test_a_plateau_lowers_the_rate_and_goes_back_to_the_best_weights(project, monkeypatch):
    optimizer = {
        "type": "adam",
        "rate": 0.01,
        "warmup": 1,
        "decay": "plateau",
        "plateau_patience": 2,
        "plateau_factor": 0.5,
    }
    seen, step = [], Optimizer.step
    monkeypatch.setattr(
        Optimizer,
        "step",
        lambda self, *rates: seen.append((rates[0], self.masters.clone())) or step(self, *rates),
    )
    script_dev_scores(monkeypatch, [5, 4, 4, 3, 3, 9, 1])
    project.build(tiny_recipe(optimizer=optimizer, validate={"every": 1}, stop={"updates": 7}), "train base")
    assert [rate for rate, _ in seen] == [0.01] * 3 + [0.005] * 2 + [0.0025] * 2
    assert torch.equal(seen[3][1], seen[1][1]) and not torch.equal(seen[2][1], seen[1][1])


@pytest.mark.parametrize("design", DESIGNS[1:])
def test_the_papers_designs_learn_with_adam_and_are_chosen_by_joined_perplexity(project, design):
    validate = {"metric": "perplexity", "join": True}
    recipe = tiny_recipe(
        optimizer={"type": "adam", "rate": 0.01, "warmup": 5}, validate=validate, stop={"updates": 60}
    )
    recipe["text"]["tokenizer"] = "none"
    recipe["model"] |= design
    first, *_, last = read_json(project.build(recipe, "train base") / RECORD_FILE)["validations"]
    assert last["perplexity"] < 0.8 * first["perplexity"]
    assert min(last["scores"].values()) < last["perplexity"] < max(last["scores"].values())


def test_a_round_trip_ranks_a_trained_model_above_a_raw_one(toy_model, project):
    stage = {
        "train": [MT],
        "stop": {"updates": 1},
        "validate": {"round_trip": {"corpus": "text", "via": "en"}, "blend": False},
    }
    recipe = {
        "corpora": {"pairs": generated("en", "qab", lines=50), "text": generated("qab", lines=30)},
        "stages": {"trained": stage | {"from": str(toy_model)}, "raw": stage},
    }
    trained, raw = (
        read_json(project.build(recipe, f"train {name}") / RECORD_FILE)["validations"][0]
        for name in recipe["stages"]
    )
    assert trained["scores"]["text qab→en→qab"] > raw["chrf"] + 10


def test_an_average_is_the_mean_of_the_best_checkpoints(project, monkeypatch):
    recipe = tiny_recipe(validate={"every": 4})
    recipe["stages"]["mean"] = {"from": "base", "average": {"best": 2}}
    script_dev_scores(monkeypatch, [3, 9, 1, 7, 2])
    mean, base = weights(project.build(recipe, "average mean")), project.build(recipe, "train base")
    best, second, *others = (load_file(file)["embedding"] for file in kept_checkpoints(base))
    assert torch.equal(best, weights(base)["embedding"]) and len(others) == 2
    torch.testing.assert_close(mean["embedding"], (best + second) / 2)


def test_models_with_different_vocabularies_of_one_size_are_not_averaged(toy_model, tmp_path):
    other = shutil.copytree(toy_model, tmp_path / "other")
    write_json(other / "vocabulary.json", read_json(other / "vocabulary.json")[::-1])
    with pytest.raises(KinmtError, match="best and .*other have different vocabularies"):
        average_models(tmp_path, [toy_model, other])


@pytest.mark.parametrize(
    ("change", "shapes"),
    [
        ({"seed": 2}, "with width 16 and 1 + 1 layers."),
        (
            {"model": {"width": 24, "encoder_layers": 2}},
            "width 16 and 1 + 1 layers, and width 24 and 2 + 2 layers",
        ),
    ],
)
def test_an_ensemble_stage_translates_like_its_members_together(project, change, shapes):
    recipe = tiny_recipe()
    recipe["stages"] |= {
        "again": recipe["stages"]["base"] | change,
        "both": {"ensemble": ["base", "again"]},
    }
    project.build(recipe)
    base, again, both = (project.results / "models" / name for name in recipe["stages"])
    together, alone, stored = (
        Translator(model).n_best(toy_lines("en", 2), source="en", target="qab", n=1)
        for model in ([base, again], base, both)
    )
    assert stored == together != alone
    assert shapes in (both / "README.md").read_text()


def test_a_stage_that_goes_on_keeps_its_parents_shape(project):
    recipe = tiny_recipe()
    recipe["stages"]["more"] = {"from": "base", "train": [MT], "model": {"width": 24}}
    with pytest.raises(KinmtError, match="only a stage that trains a new model takes `model`"):
        project.plan(recipe)


def test_a_cluster_is_asked_for_the_stages_own_model_not_its_teachers(project):
    recipe = tiny_recipe()
    recipe["corpora"]["back"] = {
        "translate": {"corpus": "pairs", "from": "en", "into": "qab", "with": "base"}
    }
    taught = {"train": [{"objective": "mt", "corpus": "back"}], "stop": {"updates": 100_000}}
    recipe["stages"] |= {"wide": taught | {"model": {"width": 512}}, "more": taught | {"from": "wide"}}
    recipe["stages"]["small"] = taught | {"from": "base"}
    plan = project.plan(recipe)
    wide, more, small = (
        Estimator(plan.results).minutes(labelled(plan, f"train {name}"), 1)
        for name in ("wide", "more", "small")
    )
    assert wide == more > small


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_a_stage_starts_from_a_folder_and_adds_a_language(project, kind):
    recipe = tiny_recipe()
    recipe["text"]["subwords"]["type"] = kind
    shutil.copytree(project.build(recipe, "models/base"), project.folder / "old")
    line = "жук ест лук"
    project.write("new.ru", "\n".join(f"{line} {n}" for n in range(30)))
    project.write("new.en", "\n".join(toy_lines("en", 30)))
    recipe = {
        "corpora": {"pairs": {"files": {"ru": "new.ru", "en": "new.en"}}},
        "stages": {"more": {"from": "./old", "train": [MT], "stop": {"updates": 3}}},
    }
    old, opened, new = (
        project.folder / "old",
        project.build(recipe, "open the model for more"),
        project.build(recipe, "models/more"),
    )
    subwords = load_segmenter(old).vocabulary.subwords
    assert load_segmenter(new).vocabulary.subwords[: len(subwords)] == subwords
    assert torch.equal(weights(opened)["embedding"][: len(subwords)], weights(old)["embedding"])
    ids = load_segmenter(new).encode(line)
    assert UNKNOWN not in ids and len(ids) < 9 and load_segmenter(new).vocabulary.decode(ids) == line
    assert load_model(new).languages == [*load_model(old).languages, "ru"]


def test_subword_dropout_cuts_units_and_keeps_the_text(toy_model):
    segmenter = load_segmenter(toy_model)
    lines = [tokenize(line) for line in toy_lines("qab", 200) if not any(map(str.isdigit, line))]
    halves = np.array(segmenter.vocabulary.halves())
    whole = Sentences.from_lists(list(map(segmenter.encode, lines)))
    cut = split_subwords(whole, halves, 0.3, np.random.default_rng(0))
    assert list(map(segmenter.vocabulary.decode, cut.to_lists())) == lines
    assert 1.15 < len(cut.tokens) / len(whole.tokens) < 1.5


def test_a_run_never_starts_from_a_model_that_it_would_overwrite(project):
    project.build(tiny_recipe(), "models/best")
    with pytest.raises(KinmtError, match="could overwrite results/models/best"):
        project.plan(tiny_recipe(**{"from": "results/models/best"}))


def test_a_task_has_its_own_batch_size_and_a_loss_weight_that_ends_it_at_zero(tmp_path):
    def trainer(*tasks):
        settings = TrainingSettings(tasks, optimizer=OptimizerSettings(clip_norm=1e9), batch_tokens=600)
        return trainer_on_random_text(Shape(16, 1, 1, 2, 32), 50, settings, 200, tmp_path)

    def momentum(loss_weight):
        one = trainer(TaskSettings("ae", "a", loss_weight=loss_weight))
        one.step()
        return one.optimizer.state_dict()["momentum"]

    torch.testing.assert_close(momentum(0.25) * 4, momentum(1))
    fading = TaskSettings("ae", "a", loss_weight=WeightSchedule({0: 1, 4: 0}))
    both = trainer(fading, TaskSettings("ae", "b", batch_tokens=100))
    assert [both.step() > 300 for _ in range(8)] == [True, False] * 2 + [False] * 4
