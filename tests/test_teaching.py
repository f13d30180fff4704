"""Each unsupervised objective teaches what nothing else in its stage does, and a broken one is noticed."""

import numpy as np
import pytest
import torch
from helpers import TOY_RECIPE, generated, toy_lines
from sacrebleu import corpus_chrf

from kinmt import Translator
from kinmt.model.folder import load_model
from kinmt.text.pipeline import TextPipeline
from kinmt.text.sentences import Sentences
from kinmt.text.tokenizer import Tokenizer
from kinmt.text.vocabulary import MASK
from kinmt.training.batches import Batch
from kinmt.training.loss import batch_loss
from kinmt.training.objectives import OBJECTIVES
from kinmt.training.tasks import Task

pytestmark = pytest.mark.parametrize("is_broken", [False, True])


def trained(project, start, task, corpus):
    stage = TOY_RECIPE["stages"]["base"] | {"from": str(start), "train": [task | {"corpus": "text"}]}
    recipe = {"corpora": {"text": corpus}, "stages": {"on": stage | {"stop": {"updates": 100}}}}
    return project.build(recipe, "train on")


@pytest.mark.parametrize(
    "objective, languages, into", [("bt", ["en"], "en"), ("xbt", ["en", "qab"], "qab")], ids=["bt", "xbt"]
)
def test_back_translation_teaches_reading_a_language_that_was_only_written(
    project, toy_model, monkeypatch, objective, languages, into, is_broken
):
    if is_broken:
        monkeypatch.setattr(Task, "_generate", lambda task, model, originals: originals)
    task = {"objective": objective, "via": "qaa", "into": into}
    model = trained(project, toy_model, task, generated(*languages, lines=4000))
    output = Translator(model).translate(toy_lines("qaa", 100, 7), source="qaa", target=into, beam=1)
    score = corpus_chrf(output, [toy_lines(into, 100, 7)]).score
    assert (score > 33) != is_broken


def test_mass_teaches_filling_a_gap_from_the_rest_of_the_sentence(project, toy_model, monkeypatch, is_broken):
    if is_broken:
        copying = OBJECTIVES["mass"]._replace(batch=OBJECTIVES["mt"].batch)
        monkeypatch.setitem(OBJECTIVES, "mass", copying)
    folder = trained(project, toy_model, {"objective": "mass"}, generated("en", lines=8000))
    text, model = TextPipeline(folder), load_model(folder)
    tokenize = Tokenizer(text.format.tokenizer, "en").tokenize
    lines = [text.encode_source(tokenize(line), "en")[0] for line in toy_lines("en", 600, 7)]
    clean = Sentences.from_lists([ids for ids in lines if len(ids) > 6]).padded()
    source, positions = clean.copy(), np.tile(np.arange(2, 6), (len(clean), 1))
    source[:, 3:6] = MASK

    @torch.no_grad()
    def loss(source):
        return batch_loss(model, Batch(("en", "en"), source, clean[:, 2:6], positions, source == MASK))[1]

    own, strangers = loss(source), loss(np.roll(source, 1, 0))
    assert bool(own < 3 and own < strangers - 0.2) != is_broken
