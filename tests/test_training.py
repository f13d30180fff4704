"""Whole stages, on the toy languages."""

import logging
from collections import Counter

import pytest
import torch
from helpers import EVERY_OBJECTIVE, MT, script_dev_scores, tiny_recipe, toy_lines, weights
from safetensors.torch import load_file

from kinmt import KinmtError
from kinmt.files import read_json
from kinmt.model.folder import WEIGHTS_FILE, load_model
from kinmt.text.bpe import Bpe
from kinmt.text.sentences import Sentences
from kinmt.training import trainer, validation
from kinmt.training.batches import Batch
from kinmt.training.loss import batch_loss
from kinmt.training.optimizer import Optimizer
from kinmt.training.stage import RECORD_FILE
from kinmt.training.tasks import Task
from kinmt.training.trainer import Trainer


def interrupt(monkeypatch, project, settings, update):
    """Stop training as Ctrl-C would, with a checkpoint after each update."""
    step = Trainer.step

    def step_or_stop(self):
        if self.schedule.updates == update:
            raise KeyboardInterrupt
        step(self)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "_SAVE_EVERY_SHARE", 0)
        patch.setattr(trainer, "_MAX_SHARE_OF_TIME_SAVING", 1e9)
        patch.setattr(Trainer, "step", step_or_stop)
        project.build(settings, "train base")


def test_the_toy_pair_is_learned(toy):
    scores = {(row["stage"], row["target"]): float(row["bleu"]) for row in toy.table()}
    assert scores["base", "en"] > 40 and scores["base", "qab"] > 30
    assert scores["copy", "en"] < 5


def test_the_decoder_uses_its_source(toy_model):
    model, bpe = load_model(toy_model), Bpe.load(toy_model)
    source, target = (
        Sentences.from_lists([bpe.encode(line[:-1]) for line in toy_lines(language, 50)]).padded()
        for language in ("qab", "en")
    )
    right, shuffled = (
        batch_loss(model, Batch(("qab", "en"), rows, target))[1] for rows in (source, source[::-1].copy())
    )
    assert shuffled > 2 * right


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("update", [3, 14])
def test_a_resumed_run_equals_an_unbroken_one(project, monkeypatch, caplog, precision, update):
    settings = tiny_recipe(train=EVERY_OBJECTIVE, dropout=0.1, precision=precision, stop={"updates": 30})
    unbroken = project.build(settings, "train base")
    project.results = project.folder / "second"
    interrupt(monkeypatch, project, settings, update)
    with caplog.at_level(logging.INFO, "kinmt"):
        resumed = project.build(settings, "train base")
    assert f"resuming at update {update}" in caplog.text
    assert (resumed / WEIGHTS_FILE).read_bytes() == (unbroken / WEIGHTS_FILE).read_bytes()
    assert read_json(resumed / RECORD_FILE) == read_json(unbroken / RECORD_FILE)


def test_patience_and_the_best_weights_outlast_a_resume(project, monkeypatch):
    settings = tiny_recipe(stop={"patience": 3}, validate={"every": 2, "into": "en"})
    script_dev_scores(monkeypatch, [1, 9, 2, 3, 4])
    interrupt(monkeypatch, project, settings, update=7)
    model = project.build(settings, "train base")
    assert read_json(model / RECORD_FILE)["updates"] == 10

    script_dev_scores(monkeypatch, [1, 9])
    at_best = tiny_recipe(
        stop={"updates": 4}, validate={"every": 2, "into": "en"}, optimizer={"decay": "inverse_sqrt"}
    )
    at_best["training"]["dropout"] = read_json(model / RECORD_FILE)["dropout"]
    torch.testing.assert_close(weights(model), weights(project.build(at_best, "train base")), atol=0, rtol=0)


def test_a_swapped_corpus_starts_afresh(project, monkeypatch, caplog):
    settings = tiny_recipe(train=[{"objective": "ae", "corpus": "text"}])
    settings["corpora"]["text"] = {"files": {"qac": "text"}}
    project.write("text", "\n".join(toy_lines("qac", 60)))
    interrupt(monkeypatch, project, settings, update=10)
    project.write("text", "\n".join(toy_lines("qac", 20)))
    with caplog.at_level(logging.INFO, "kinmt"):
        project.build(settings, "train base")
    assert "finished after 20 updates" in caplog.text and "resuming" not in caplog.text


def spoil_loss(monkeypatch, updates):
    add, count = Optimizer.add_gradient, iter(range(1000))
    monkeypatch.setattr(
        Optimizer,
        "add_gradient",
        lambda self, loss: add(self, loss * (torch.nan if next(count) in updates else 1)),
    )


def test_a_non_finite_loss_is_skipped(project, monkeypatch, caplog):
    spoil_loss(monkeypatch, {5})
    assert all(
        tensor.isfinite().all() for tensor in weights(project.build(tiny_recipe(), "train base")).values()
    )
    assert caplog.text.count("is skipped") == 1


def test_a_loss_that_stays_non_finite_fails_the_stage(project, monkeypatch):
    spoil_loss(monkeypatch, range(5, 1000))
    with pytest.raises(KinmtError, match="not finite"):
        project.build(tiny_recipe(), "train base")
    checkpoints = list(project.results.glob("**/checkpoint.safetensors"))
    assert checkpoints and all(tensor.isfinite().all() for tensor in load_file(checkpoints[0]).values())


def test_a_stage_keeps_its_own_best_even_below_its_parents(project, monkeypatch):
    settings = tiny_recipe(validate={"every": 20, "into": "en"})
    settings["stages"]["tuned"] = settings["stages"]["base"] | {"from": "base"}
    script_dev_scores(monkeypatch, [50, 10, 3, 2, 1])
    tuned, base = project.build(settings, "train tuned"), project.build(settings, "train base")
    assert not torch.equal(weights(tuned)["embedding"], weights(base)["embedding"])
    assert [entry["chrf"] for entry in read_json(tuned / RECORD_FILE)["validations"]] == [10, 3, 2, 1]


def test_a_blend_with_the_parent_is_kept_if_it_scores_best(project, monkeypatch):
    settings = tiny_recipe(validate={"every": 20, "into": "en"})
    settings["stages"]["blended"] = settings["stages"]["base"] | {"from": "base"}
    settings["stages"]["plain"] = settings["stages"]["blended"] | {
        "validate": {"every": 20, "into": "en", "blend": False}
    }
    script_dev_scores(monkeypatch, [5, 5, 5, 6, 9, 7])
    base, plain, blended = (
        weights(project.build(settings, f"train {stage}"))["embedding"]
        for stage in ("base", "plain", "blended")
    )
    torch.testing.assert_close(blended, base.lerp(plain, 0.4))


def test_tasks_take_turns_by_weight(project, monkeypatch):
    turns, next_batch = Counter(), Task.next_batch
    monkeypatch.setattr(
        Task, "next_batch", lambda task, model: turns.update([task.name]) or next_batch(task, model)
    )
    train = [MT | {"weight": 2}, {"objective": "ae", "corpus": "text"}, EVERY_OBJECTIVE[1] | {"weight": 0}]
    project.build(tiny_recipe(train=train), "train base")
    assert turns == {"mt qab→en": 8, "mt en→qab": 8, "ae qac→qac": 4}


def test_a_model_that_echoes_its_input_draws_a_warning(project, monkeypatch, caplog):
    monkeypatch.setattr(validation, "search", lambda model, sources, direction: sources)
    project.build(tiny_recipe(), "train base")
    assert "mostly copies its input (copy rate 100%" in caplog.text


def test_progress_shows_speed_time_left_and_the_health_of_generated_text(project, caplog):
    with caplog.at_level(logging.INFO, "kinmt"):
        project.build(tiny_recipe(train=EVERY_OBJECTIVE), "train base")
    line = next(line for line in caplog.messages if "bt en→qac" in line)
    assert all(part in line for part in ("tokens/s", "left", "loss", "copy rate", "length ×", "at cap"))


def test_back_translated_text_trains_towards_its_real_side_only(project, monkeypatch):
    settings = tiny_recipe() | {"text": {"tokenizer": "none", "subwords": {"size": 200}}}
    settings["corpora"]["back"] = {
        "translate": {"corpus": "text", "into": "en", "with": "base"},
        "clean": {"max_ratio": None},
    }
    offline = {"from": "base", "train": [MT | {"corpus": "back", "into": "qac"}], "stop": {"updates": 9}}
    settings["stages"]["offline"] = offline
    project.build(settings, "train base")
    batches = []
    monkeypatch.setattr(
        trainer,
        "batch_loss",
        lambda model, batch, *rest: batches.append(batch) or batch_loss(model, batch, *rest),
    )
    decode = Bpe.load(project.build(settings, "train offline")).vocabulary.decode
    real = set((project.build(settings, "clean text") / "text.tsv").read_text().splitlines())
    assert {batch.languages for batch in batches} == {("en", "qac")}
    assert {decode(ids) for batch in batches for ids in batch.target} == real


def test_the_transferred_language_embedding_is_copied_once(project, monkeypatch):
    """Through several epochs and a resume, the kin's row moves and the new language's stays."""
    settings = tiny_recipe()
    settings["stages"] = {
        "kin": settings["stages"]["base"],
        "moved": {
            "from": "kin",
            "transfer": {"from": "qab", "into": "qac", "vectors": {"dimension": 4, "min_count": 1}},
        },
        "base": {"from": "moved", "train": [MT], "stop": {"epochs": 3}},
    }
    before = load_model(project.build(settings, "transfer moved"))
    interrupt(monkeypatch, project, settings, update=25)
    after = load_model(project.build(settings, "train base"))
    kin, new = map(before.languages.index, ("qab", "qac"))
    assert torch.equal(before.language_embedding[new], before.language_embedding[kin])
    assert torch.equal(after.language_embedding[new], before.language_embedding[new])
    assert not torch.equal(after.language_embedding[kin], before.language_embedding[kin])
