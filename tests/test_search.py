import itertools

import numpy as np
import pytest
import torch
from helpers import SUBWORDS, logits, random_model, random_sentences

from kinmt.decoding.search import GREEDY, Searcher, search
from kinmt.decoding.settings import LengthCap, SearchSettings
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import END, MASK, PAD, RESERVED, UNKNOWN

LANGUAGES = ("de", "hsb")
SOURCES = random_sentences([3, 12, 0, 7, 1, 20, 7, 5])
BEAM, SAMPLE = SearchSettings(beam=4), SearchSettings(temperature=1.0)


def limited_to(subwords):
    model = random_model()
    model.add_subwords("hsb", np.isin(np.arange(SUBWORDS), subwords))
    return model


@pytest.mark.parametrize("settings", [GREEDY, BEAM])
def test_batched_output_equals_single_output(settings):
    model = limited_to(range(RESERVED, 30))
    model.output_bias.data[END] = 1
    together = search(model, SOURCES, LANGUAGES, settings).to_lists()
    alone = [search(model, Sentences.from_lists([ids]), LANGUAGES, settings) for ids in SOURCES.to_lists()]
    assert together == [output.to_lists()[0] for output in alone]


@pytest.mark.parametrize("settings", [GREEDY, BEAM, SAMPLE])
def test_reserved_units_are_banned_and_each_sentence_has_its_own_cap(settings):
    model = random_model()
    model.output_bias.data[[PAD, MASK, UNKNOWN, END]] = torch.tensor([100.0, 100, 100, -100])
    outputs = search(model, SOURCES, LANGUAGES, settings, LengthCap(2, 1))
    assert outputs.tokens.min() >= RESERVED
    assert outputs.lengths.tolist() == [7, 25, 0, 15, 3, 41, 15, 11]


@pytest.mark.parametrize("settings", [GREEDY, BEAM, SAMPLE])
def test_only_an_empty_source_gives_empty_output(settings):
    model = random_model()
    model.output_bias.data[END] = 100
    assert search(model, SOURCES, LANGUAGES, settings).lengths.tolist() == [1, 1, 0, 1, 1, 1, 1, 1]


@pytest.mark.parametrize("settings", [GREEDY, BEAM, SAMPLE])
def test_each_sentence_has_its_own_least_length(settings):
    model = random_model()
    model.output_bias.data[END] = 100
    assert Searcher([model], LANGUAGES, 0.5).best(SOURCES, settings).lengths.tolist() == [
        1,
        5,
        0,
        2,
        1,
        9,
        2,
        1,
    ]


def test_output_holds_only_the_languages_units_and_its_own_sources():
    model = limited_to([10, 11])
    model.output_bias.data[50] = 100
    with_name, without = search(model, Sentences.from_lists([[10, 50], [10, 11]]), LANGUAGES).to_lists()
    assert set(with_name) == {50}
    assert set(without) <= {10, 11}


def test_greedy_search_takes_the_likeliest_unit_at_each_step():
    model, source = random_model(), random_sentences([6])
    output = search(model, source, LANGUAGES)
    best = logits(model, source.padded(), output.padded())[0, :, RESERVED:].argmax(1) + RESERVED
    assert best[: output.lengths[0]].tolist() == output.to_lists()[0]


@pytest.mark.parametrize("length_penalty", [0.0, 1.0])
def test_a_wide_beam_finds_the_best_of_all_outputs(length_penalty):
    subwords = [10, 11, 12]
    model, source = limited_to(subwords), Sentences.from_lists([[10, 12]])

    def score(output):
        target = Sentences.from_lists([output]).padded()
        scores = logits(model, source.padded(), target[:, :-1])[0][:, [END, *subwords]]
        scores[0, 0] = -torch.inf
        columns = [[END, *subwords].index(subword) for subword in target[0, 1:]]
        return scores.log_softmax(1)[range(len(columns)), columns].sum() / len(columns) ** length_penalty

    outputs = [list(output) for length in (1, 2, 3) for output in itertools.product(subwords, repeat=length)]
    found = search(model, source, LANGUAGES, SearchSettings(40, length_penalty), LengthCap(0, 3))
    assert found.to_lists() == [max(outputs, key=score)]


def test_samples_follow_the_models_distribution_and_the_seed():
    model, sources = random_model(), Sentences.from_lists([[10]] * 4000)
    first, again, other = (
        search(model, sources, LANGUAGES, SAMPLE, LengthCap(0, 1), seed) for seed in (1, 1, 2)
    )
    expected = logits(model, sources.padded()[:1], [[END]])[0, 0, RESERVED:].softmax(0).numpy()
    assert np.bincount(first.tokens, minlength=SUBWORDS)[RESERVED:] / 4000 == pytest.approx(
        expected, abs=0.02
    )
    assert first.to_lists() == again.to_lists() != other.to_lists()


def test_an_n_best_list_is_ranked_and_its_scores_are_the_models():
    model, source = random_model(), random_sentences([4])
    model.output_bias.data[END] = 2
    (found,) = Searcher([model], LANGUAGES).n_best(source, BEAM, 4)
    assert len({tuple(subwords) for subwords, _ in found}) == 4
    assert [score for _, score in found] == sorted([score for _, score in found], reverse=True)
    for subwords, score in found:
        target = Sentences.from_lists([subwords]).padded()
        scores = logits(model, source.padded(), target[:, :-1])[0]
        scores[:, [PAD, UNKNOWN, MASK]] = scores[0, END] = -torch.inf
        assert float(scores.log_softmax(1)[range(len(subwords) + 1), target[0, 1:]].mean()) == pytest.approx(
            score, abs=1e-4
        )


def test_an_ensemble_follows_the_mean_of_its_models_probabilities():
    models, sources = [random_model(seed=seed) for seed in (0, 1)], random_sentences([5] * 40)
    first_subwords = [
        logits(model, sources.padded(), [[END]] * 40)[:, 0, RESERVED:].softmax(1) for model in models
    ]
    found = Searcher(models, LANGUAGES).best(sources, cap=LengthCap(0, 1)).tokens.tolist()
    assert found == (sum(first_subwords).argmax(1) + RESERVED).tolist()
    assert all(found != (alone.argmax(1) + RESERVED).tolist() for alone in first_subwords)
