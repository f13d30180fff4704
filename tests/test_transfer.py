import numpy as np
import pytest
import torch
from helpers import SUBWORDS, generated, logits, random_model, random_sentences, toy_lines

from kinmt import KinmtError
from kinmt.files import read_table
from kinmt.text.accents import fold
from kinmt.transfer.dictionary import match
from kinmt.transfer.embeddings import transfer
from kinmt.transfer.mapping import map_spaces
from kinmt.transfer.settings import MappingSettings
from kinmt.transfer.vectors import Vectors

SOURCE, TARGET = random_sentences([5, 9]).padded(), random_sentences([6, 6], seed=1).padded()
LANGUAGES = ("hsb", "dsb")
COUNTS = dict.fromkeys(LANGUAGES, np.ones(SUBWORDS, int))


def partners(new, kin, method):
    return {entry.unit: entry.partner for entry in match(new, kin, method)}


def test_after_transfer_both_languages_give_equal_logits():
    model = random_model()
    transfer(model, {10: 20}, COUNTS, LANGUAGES)
    for kin, new in [(("de", "hsb"), ("de", "dsb")), (("hsb", "de"), ("dsb", "de"))]:
        assert torch.equal(logits(model, SOURCE, TARGET, kin), logits(model, SOURCE, TARGET, new))


def test_a_units_logit_equals_its_partners():
    model = random_model()
    transfer(model, {10: 20}, COUNTS, LANGUAGES)
    scores = logits(model, SOURCE, TARGET, ("de", "dsb"))
    torch.testing.assert_close(scores[..., 10], scores[..., 20])


def test_of_units_with_one_embedding_each_language_writes_the_one_that_it_uses_most():
    model, counts = random_model(), {language: own.copy() for language, own in COUNTS.items()}
    counts["dsb"][11] = counts["hsb"][20] = 50
    transfer(model, {10: 20, 11: 20}, counts, LANGUAGES)
    for language, written in (("dsb", 11), ("hsb", 20)):
        scores = logits(model, SOURCE, TARGET, ("de", language))
        for other in {10, 11, 20} - {written}:
            assert (scores[..., written] > scores[..., other] + 3).all()


@pytest.mark.parametrize("protect", [False, True])
def test_units_that_the_kin_uses_are_counted_and_can_be_protected(protect, caplog):
    model = random_model()
    model.add_subwords("hsb", np.arange(SUBWORDS) != 10)
    source, target = [[1, 11, 12, 1]], [[1, 30, 31]]
    before = logits(model, source, target, ("hsb", "de"))[..., 30:]
    with caplog.at_level("INFO", "kinmt"):
        transfer(model, {10: 20, 11: 21}, COUNTS, LANGUAGES, protect)
    assert torch.equal(logits(model, source, target, ("hsb", "de"))[..., 30:], before) == protect
    assert torch.equal(model.embedding[10], model.embedding[20])
    assert f"{1 - protect} of them used by hsb too" in caplog.text


def test_by_default_only_a_unit_that_the_kin_hardly_uses_is_overwritten_and_its_own_are_not_copied():
    model, counts = random_model(), {language: 100 * own for language, own in COUNTS.items()}
    counts["hsb"][10] = counts["dsb"][30] = 1
    before = model.embedding.detach().clone()
    transfer(model, {10: 20, 11: 21}, counts, LANGUAGES, None)
    assert torch.equal(model.embedding[[10, 11]], before[[20, 11]])
    assert (model.output_bias_in("dsb") < model.output_bias - 3).nonzero().tolist() == [[30]]


def test_copies_do_not_chain():
    model = random_model()
    before = model.embedding.detach().clone()
    transfer(model, {10: 11, 11: 10}, COUNTS, LANGUAGES)
    assert torch.equal(model.embedding[[10, 11]], before[[11, 10]])


@pytest.mark.parametrize("method", ["simple", "levenshtein", "combined"])
def test_scaling_a_vector_changes_nothing(method):
    random = np.random.default_rng(0)
    new, kin = (Vectors([f"{name}{n}" for n in range(40)], random.normal(size=(40, 8))) for name in "ab")
    before = partners(new, kin, method)
    kin.rows[7] *= 100
    assert partners(new, kin, method) == before


def test_levenshtein_takes_the_likest_spelling_of_the_ten_nearest():
    angles = np.arange(1, 12) / 10
    kin = Vectors(["x", "hłowy", "hlowu", *"abcdefg", "głowa"], np.stack([np.cos(angles), np.sin(angles)], 1))
    new = Vectors(["głowa"], np.array([[1.0, 0]]))
    assert partners(new, kin, "simple") == {"głowa": "x"}
    assert partners(new, kin, "levenshtein") == {"głowa": "hłowy"}


def test_combined_lets_spelling_decide_only_between_units_that_are_about_as_near():
    angles = np.array([0.1, 0.15, 1.2])
    kin = Vectors(["xy", "je", "jo"], np.stack([np.cos(angles), np.sin(angles)], 1))
    new = Vectors(["jo", "zz"], np.array([[1.0, 0], [0, 1]]))
    assert partners(new, kin, "levenshtein")["jo"] == "jo"
    assert partners(new, kin, "combined")["jo"] == "je"


def test_folding_covers_letters_with_a_stroke():
    assert fold("łźŁ@@") == "lzL@@"


@pytest.mark.parametrize("rank", [32, 12])
def test_a_rotated_space_is_recovered_even_if_whitening_is_singular(rank):
    random = np.random.default_rng(0)
    rows = (random.normal(size=(300, 32)) * (np.arange(32) < rank)).astype(np.float32)
    rotation = np.linalg.qr(random.normal(size=(32, 32)))[0].astype(np.float32)
    first, second = ([str(n) if n < 60 else f"{name}{n}" for n in range(300)] for name in "ab")
    x, z = map_spaces(Vectors(first, rows), Vectors(second, rows @ rotation), MappingSettings(), seed=1)
    assert x.isfinite().all() and z.isfinite().all()
    found = partners(Vectors(first, x.numpy()), Vectors(second, z.numpy()), "simple")
    assert list(found.values()) == second


def test_malformed_vectors_name_their_line(project):
    with pytest.raises(KinmtError, match=r"a\.vec, line 3"):
        Vectors.load(project.write("a.vec", "2 2\nx 1 2\ny 1\n"))


def test_the_dictionary_pairs_real_units_rightly_and_skips_the_hubs(project):
    recipe = {
        "corpora": {"pairs": generated("en", "qab", lines=12_000), "text": generated("qac", lines=12_000)},
        "shards": 1,
        "text": {"subwords": {"size": 2500}},
        "stages": {
            "kin": {"train": [{"objective": "mt", "corpus": "pairs"}]},
            "moved": {
                "from": "kin",
                "transfer": {
                    "from": "qab",
                    "into": "qac",
                    "vectors": {"dimension": 24, "window": 3, "epochs": 8},
                },
            },
        },
    }
    found = {
        row["unit"]: row["partner"] for row in read_table(project.build(recipe, "dictionaries/moved.tsv"))
    }
    assert not {"</s>", "<pad>", "<unk>", "<mask>"} & {*found, *found.values()}
    assert not {".", "Anna"} & set(found)
    words = [" ".join(toy_lines(language, 300)).split() for language in ("qac", "qab")]
    changed = [(new, kin) for new, kin in zip(*words, strict=True) if new != kin and new in found]
    assert len(changed) > 500 and np.mean([found[new] == kin for new, kin in changed]) > 0.8
