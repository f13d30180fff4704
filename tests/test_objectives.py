"""Noise, batches, the loss and the optimiser."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from helpers import SUBWORDS, random_model, random_sentences

from kinmt.decoding.search import search
from kinmt.model.dropout import Dropout
from kinmt.text.encoded import open_sides, write_side
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import END, MASK, PAD, RESERVED
from kinmt.training.batches import Batch, cut_batches
from kinmt.training.loss import batch_loss
from kinmt.training.noise import add_noise, join_pairs, mask_spans
from kinmt.training.objectives import OBJECTIVES, Examples
from kinmt.training.optimizer import orthogonalize
from kinmt.training.settings import Route, TaskSettings, TrainingSettings
from kinmt.training.tasks import Task

BATCH = Batch(("de", "hsb"), random_sentences([5, 9, 3]).padded(), random_sentences([4, 8, 6], 1).padded())


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_mass_masks_half_of_each_sentence_by_its_own_length(random):
    sentences = random_sentences([5, 58] * 500)  # 7 and 60 with the markers
    clean = sentences.padded()
    source, target, positions = mask_spans(sentences, SUBWORDS, random)
    assert ((target[:, 1:] != PAD).sum(1) == [4, 30] * 500).all()
    assert (np.take_along_axis(clean, positions, 1) == target)[target != PAD].all()
    assert (source[:, 0] == END).all() and ((source == PAD) == (clean == PAD)).all()
    assert (source == MASK).sum() / (34 * 500) == pytest.approx(0.8, abs=0.02)
    long_starts = positions[1::2, 1]
    assert (long_starts.min(), long_starts.max()) == (1, 30)
    assert np.mean(long_starts == 30) == pytest.approx(0.22, abs=0.05)


def test_denoising_moves_drops_and_blanks_as_specified(random):
    noisy = add_noise(Sentences.from_lists([list(range(10, 30))] * 1000 + [[10]] * 100), random)
    assert noisy.lengths.min() == 1
    assert noisy.lengths[:1000].mean() == pytest.approx(18, abs=0.2)
    assert np.mean(noisy.tokens == MASK) == pytest.approx(0.1, abs=0.01)
    whole = [ids for ids in noisy.to_lists() if len(ids) == 20]
    assert (
        max(
            abs(subword - 10 - place) for ids in whole for place, subword in enumerate(ids) if subword != MASK
        )
        == 2
    )


def test_batches_hold_every_line_once_with_little_padding(random):
    lengths = random.integers(3, 40, 20_000)
    sources, targets = (
        random_sentences(lengths + random.integers(0, 6, len(lengths))),
        random_sentences(lengths),
    )
    batches = cut_batches(sources, targets, 1000, random)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    for side in (sources, targets):
        assert sum(side.lengths[rows].max() * len(rows) for rows in batches) < 1.05 * side.lengths.sum()


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_fused_loss_and_its_gradient_equal_the_plain_ones(smoothing):
    model = random_model()
    source, target = torch.from_numpy(BATCH.source), torch.from_numpy(BATCH.target)
    states = model.decode(target[:, :-1], ("de", "hsb"), model.encode(source, ("de", "hsb"))).transpose(0, 1)
    subwords = torch.tensor([END, *range(RESERVED, SUBWORDS)])
    real = target[:, 1:] != PAD
    scores = (states @ model.embedding.T + model.output_bias)[real][:, subwords]
    plain = F.cross_entropy(
        scores, torch.searchsorted(subwords, target[:, 1:][real]), label_smoothing=smoothing
    )
    fused = batch_loss(model, BATCH, label_smoothing=smoothing)[0]
    torch.testing.assert_close(fused, plain)
    parameters = list(model.parameters())
    torch.testing.assert_close(torch.autograd.grad(fused, parameters), torch.autograd.grad(plain, parameters))


@pytest.mark.parametrize("dropout", [Dropout(states=0.3), Dropout(attention=0.3)])
def test_dropout_acts_in_training_and_never_in_generation(dropout):
    model, sources = random_model(), random_sentences([6, 9])
    first = search(model, sources, ("de", "hsb")).to_lists()
    assert batch_loss(model, BATCH, dropout)[0] != batch_loss(model, BATCH, dropout)[0]
    assert search(model, sources, ("de", "hsb")).to_lists() == first


@pytest.mark.parametrize("shape", [(3, 32, 96), (3, 96, 32)])
def test_orthogonalising_brings_singular_values_near_one(shape):
    matrices = 50 * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    assert (torch.linalg.svdvals(orthogonalize(matrices)) - 1).abs().max() < 0.5


@pytest.mark.parametrize(
    "settings, sides, routes",
    [
        ({"objective": "mt"}, ["de", "hsb"], [("hsb", "hsb", "de"), ("de", "de", "hsb")]),
        ({"objective": "mt", "into": "de"}, ["de", "hsb"], [("hsb", "hsb", "de")]),
        ({"objective": "mass"}, ["de", "hsb"], [("de", "de", "de"), ("hsb", "hsb", "hsb")]),
        ({"objective": "bt", "via": "de"}, ["dsb"], [("dsb", "de", "dsb")]),
        ({"objective": "xbt", "via": "dsb"}, ["de", "hsb"], [("hsb", "dsb", "de"), ("de", "dsb", "hsb")]),
    ],
)
def test_each_objective_reads_and_predicts_the_right_languages(settings, sides, routes):
    assert TaskSettings(corpus="c", **settings).routes(sides) == [Route(*route) for route in routes]


def test_xbt_pairs_each_real_target_with_the_translation_of_its_own_other_side(tmp_path):
    model = random_model(["de", "hsb", "dsb"])
    sides = {"hsb": random_sentences([4, 7, 5, 9]), "de": random_sentences([6, 3, 8, 5], seed=1)}
    for language, sentences in sides.items():
        write_side(tmp_path, language, [sentences], SUBWORDS)
    settings = TaskSettings("xbt", "c", into="de", via="dsb")
    batch = Task(
        settings, Route("hsb", "dsb", "de"), open_sides(tmp_path), None, TrainingSettings(), 100, (1, 0)
    ).next_batch(model)
    translations = search(model, sides["hsb"], ("hsb", "dsb")).to_lists()
    assert batch.languages == ("dsb", "de") and len(batch.target) == 4
    for source, target in zip(batch.source, batch.target, strict=True):
        row = sides["de"].to_lists().index(target[target >= RESERVED].tolist())
        generated = source[source >= RESERVED].tolist()
        assert generated and generated == translations[row][: len(generated)]


@pytest.mark.parametrize("objective", ["mt", "mass"])
def test_a_batch_of_unlike_lengths_is_computed_in_parts_with_the_same_gradient(
    objective, random, monkeypatch
):
    lengths = [5] * 40 + [20] * 10 + [90] * 2
    examples = Examples(("de", "hsb"), random_sentences(lengths), random_sentences(lengths, 1), SUBWORDS)
    batch, model = OBJECTIVES[objective].batch(examples, random), random_model()
    assert [len(part.source) for part in batch.by_length(400)] == [40, 10, 2]

    def gradient():
        return torch.autograd.grad(batch_loss(model, batch, label_smoothing=0.1)[0], list(model.parameters()))

    in_parts = gradient()
    monkeypatch.setattr(Batch, "by_length", lambda batch, _: [batch])
    torch.testing.assert_close(in_parts, gradient(), atol=1e-5, rtol=1e-3)


def test_joined_pairs_keep_every_token_but_their_stops_and_stay_paired_and_within_the_limit(random):
    lines = [[10 + row] * length + [5] for row, length in enumerate(random.integers(1, 40, 500))]
    sources, targets = join_pairs(
        Sentences.from_lists(lines), Sentences.from_lists([ids[-2:] for ids in lines]), 0.6, 100, random
    )
    assert 350 < len(sources) < 450 and sources.lengths.max() <= 100
    assert sources.tokens[sources.tokens != 5].tolist() == [token for ids in lines for token in ids[:-1]]
    assert [list(dict.fromkeys(ids)) for ids in sources.to_lists()] == targets.to_lists()
    assert all(ids.index(5) == len(ids) - 1 for ids in sources.to_lists())
