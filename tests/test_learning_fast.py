"""The sampled softmax, shared spelling, weight decay, dropout and first weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import SUBWORDS, random_model, random_sentences, tiny_recipe, weights

from kinmt import KinmtError
from kinmt.model.dropout import drop
from kinmt.model.settings import Shape
from kinmt.model.transformer import Transformer
from kinmt.text.vocabulary import END, PAD, RESERVED, Vocabulary
from kinmt.training.batches import Batch
from kinmt.training.initialization import initialize
from kinmt.training.loss import batch_loss
from kinmt.training.ngrams import CharNgrams, NgramOptimizer
from kinmt.training.optimizer import Optimizer
from kinmt.training.sampled_softmax import CandidateSampler
from kinmt.training.settings import OptimizerSettings

BATCH = Batch(("de", "hsb"), random_sentences([3, 4]).padded(), random_sentences([4, 2], seed=1).padded())


def test_a_draw_holds_the_targets_and_stands_for_all_allowed_units():
    allowed, random = np.arange(3000) % 3 > 0, np.random.default_rng(0)
    sampler = CandidateSampler(100_000 // np.arange(1, 3001), allowed, 200)
    draws = [sampler.add_to(BATCH, random).candidates for _ in range(300)]
    targets = set(BATCH.target[BATCH.target != PAD])
    possible = {*np.flatnonzero(allowed), *targets, *BATCH.source[BATCH.source >= RESERVED]}
    assert all(targets <= set(draw.subwords) <= possible for draw in draws)
    assert np.mean([len(draw.subwords) for draw in draws]) == pytest.approx(200, rel=0.05)
    assert np.mean([draw.weights.sum() for draw in draws]) == pytest.approx(len(possible), rel=0.02)


@pytest.mark.parametrize("smoothing", [0.0, 0.3])
@torch.no_grad()
def test_the_sampled_loss_estimates_the_whole_one(smoothing):
    model, random = random_model(), np.random.default_rng(0)
    sampler = CandidateSampler(np.arange(SUBWORDS), model.subwords_of("hsb"), 25)
    batches = [sampler.add_to(BATCH, random) for _ in range(100)]

    def mean_loss(batches):
        return np.mean([batch_loss(model, batch, label_smoothing=smoothing)[0] for batch in batches])

    unweighted = [
        replace(batch, candidates=batch.candidates._replace(weights=batch.candidates.weights**0))
        for batch in batches
    ]
    assert mean_loss(batches) == pytest.approx(mean_loss([BATCH]), abs=0.05)
    assert mean_loss(unweighted) < mean_loss([BATCH]) - 0.3


def test_sampling_changes_training_only_where_a_language_has_more_units(project):
    whole, plenty, few = (
        weights(project.build(tiny_recipe(sampled_units=subwords), "train base"))["embedding"]
        for subwords in ("all", 10_000, 20)
    )
    assert whole.equal(plenty) and not whole.equal(few)
    with pytest.raises(KinmtError, match="from 1 up, or `all`"):
        project.plan(tiny_recipe(sampled_units=0))


def test_a_unit_learns_from_those_that_are_spelt_like_it():
    vocabulary = Vocabulary(["wólba ", "Wolby ", "kazń ", "kazni "])
    model = Transformer(Shape(8, 1, 1, 1, 8), len(vocabulary), ["a"])
    initialize(model, 1, np.ones(len(vocabulary)), None)
    optimizer = Optimizer(model, torch.float32, OptimizerSettings(), CharNgrams(vocabulary.subwords))
    before = model.embedding.detach().clone()
    optimizer.add_gradient(model.embedding[RESERVED].sum())
    optimizer.step(0.01, 0.01)
    trained, alike, *unlike = (before - model.embedding.detach())[RESERVED:].mean(1).tolist()
    assert trained > alike > 0.005 and unlike == [0, 0]


def test_runs_follow_adam_whichever_units_have_a_gradient():
    runs = CharNgrams(["wólba ", "wolby ", "kazń ", "kazni ", "x"])
    having = runs.to_subwords.times(torch.eye(runs.count), torch.arange(5))
    table, gradient, vectors = torch.zeros(5, 1), torch.zeros(5, 1), torch.zeros(runs.count, 1)
    ours, adam = (
        NgramOptimizer(runs, table, gradient, (0.9, 0.98)),
        torch.optim.Adam([vectors], 0.1, (0.9, 0.98)),
    )
    for number, values in enumerate([[1, 0, 0, 0, 0], [0, 0, -2, 3, 1], [0] * 5, [1, -3, 2, 1, 0]], 1):
        vectors.grad = having.T @ gradient.copy_(torch.tensor(values)[:, None])
        ours.step(0.1, number)
        adam.step()
        torch.testing.assert_close(table, having @ vectors)


def test_a_new_model_knows_spelling_and_frequency():
    vocabulary = Vocabulary(["wólba ", "Wolby ", "kazń ", "kazni "])
    model = Transformer(Shape(256, 1, 1, 1, 8), len(vocabulary), ["a"])
    initialize(model, 1, np.array([0, 0, 0, 0, 9000, 900, 90, 9]), CharNgrams(vocabulary.subwords))
    _, alike, *unlike = torch.cosine_similarity(
        model.embedding[RESERVED], model.embedding[RESERVED:]
    ).tolist()
    assert alike > 0.3 and max(unlike) < 0.2
    assert model.output_bias[RESERVED:].diff().max() < 0 and model.output_bias[END] > model.output_bias[-1]


def test_separate_tables_start_alike():
    model = random_model(tie="none")
    initialize(model, 1, np.ones(SUBWORDS), None)
    assert model.source_embedding.equal(model.embedding) and model.output_embedding.equal(model.embedding)


@pytest.mark.parametrize(
    ("settings", "left"), [({}, 0.98), ({"type": "adam"}, 1), ({"weight_decay": 5}, 0.5)]
)
def test_weight_decay_shrinks_only_the_layers(settings, left):
    model, before = random_model(), random_model()
    Optimizer(model, torch.float32, OptimizerSettings(**settings)).step(0.1, 0.1)
    assert model.embedding.equal(before.embedding)
    torch.testing.assert_close(model.encoder[0].attention.value, left * before.encoder[0].attention.value)


def test_embedding_decay_shrinks_each_table_by_its_own_rate():
    model, before = random_model(tie="none"), random_model(tie="none")
    settings = OptimizerSettings(weight_decay=0, embedding_decay=2)
    Optimizer(model, torch.float32, settings).step(0.3, 0.1)
    for name, parameter in model.named_parameters():
        left = 0.8 if name in model.subword_tables() else 1
        torch.testing.assert_close(parameter, left * before.get_parameter(name))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("share", [0.001, 0.1, 0.5, 0.9])
def test_dropout_drops_its_share_everywhere_and_keeps_the_mean(dtype, share):
    torch.manual_seed(0)
    ones = torch.ones(50_001, 9, dtype=dtype, requires_grad=True)
    output = drop(ones, share)
    assert (output == 0).float().mean(0).tolist() == pytest.approx([share] * 9, abs=0.01)
    assert output.min() == 0 and output.float().mean().item() == pytest.approx(1, abs=0.02)
    assert torch.autograd.grad(output.sum(), ones)[0].equal(output)
    assert not drop(ones, share).equal(output)
