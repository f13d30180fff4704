from collections import Counter
from random import Random

import pytest
from helpers import MT, tiny_recipe, toy_lines

from kinmt import KinmtError
from kinmt.text.casing import MIXED, TAGS, TITLE, UPPER, lower_and_tag, restore
from kinmt.text.encoded import open_sentences
from kinmt.text.pipeline import load_segmenter
from kinmt.text.unigram import Unigram, learn_pieces

AWKWARD = ["a▁b", "x@@", "<s>", "<unk>", "<T>", "︰", "ŉ", "，", "2020", "1"]


@pytest.fixture(scope="module")
def unigram():
    words = Counter(" ".join(toy_lines("qab", 500)).split() + AWKWARD * 30)
    return Unigram.covering(learn_pieces(words, 400), "".join(words))


def test_unigram_pieces_spell_any_text_of_known_characters(unigram, tmp_path):
    unigram.save(tmp_path)
    loaded, random = Unigram.load(tmp_path), Random(0)
    for line in toy_lines("qab", 100):
        line = " ".join([line, *random.sample(AWKWARD, 2), "".join(random.sample(AWKWARD, 2))])
        assert loaded.encode(line) == unigram.encode(line)
        assert loaded.vocabulary.decode(loaded.encode(line)) == line


def test_unigram_pieces_shorten_words_but_hold_single_digits(unigram):
    text = " ".join(toy_lines("qab", 100))
    assert len(unigram.encode(text)) < len(text) / 2.5
    assert max(sum(map(str.isdigit, subword)) for subword in unigram.vocabulary.subwords) == 1


def test_a_unigram_size_shrinks_to_the_text_but_must_hold_its_characters():
    words = Counter(" ".join(toy_lines("en", 50)).split())
    assert len(learn_pieces(words, 30_000)) < 1000
    with pytest.raises(KinmtError, match="text.subwords.size is 5, but .* need"):
        learn_pieces(words, 5)


@pytest.mark.parametrize(
    ("words", "tag"),
    [
        ("virus 2020 مرحبا ß İzmir", None),
        ("I A4 3D Covid-19 Straße", TITLE),
        ("COVID-19 U.S. ΟΔΟΣ", UPPER),
        ("mRNA SARS-CoV-2 STRAßE", MIXED),
    ],
)
def test_each_word_gets_the_first_tag_that_fits(words, tag):
    assert {lower_and_tag(word)[1] for word in words.split()} == {tag}


def test_only_mixed_casing_is_lost():
    random = Random(0)
    for _ in range(3000):
        word = "".join(random.choices("aAßẞΣσςİıǅ3-", k=random.randint(1, 4)))
        lowered, tag = lower_and_tag(word)
        assert restore(lowered, tag) == (word.lower() if tag == MIXED else word)


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_only_sources_are_lowered_and_text_never_acts_as_a_tag(project, kind):
    project.write("a.en", "The WHO said <T> so\n")
    project.write("a.de", "Die WHO sagte es so\n")
    recipe = tiny_recipe() | {"corpora": {"pairs": {"files": {"en": "a.en", "de": "a.de"}}}, "dev": {}}
    recipe["text"] = {"tokenizer": "none", "inline_casing": ["en"], "subwords": {"type": kind}}
    encoded, subwords = (
        project.build(recipe, "encode pairs"),
        load_segmenter(project.build(recipe, "learn subwords")).vocabulary.subwords,
    )

    def spelt(language, as_source):
        names = dict(zip(TAGS, ("[T] ", "[U] ", "[M] "), strict=True))
        return "".join(
            names.get(subwords[n], subwords[n]) for n in open_sentences(encoded, language, as_source).tokens
        )

    assert spelt("en", True) == "the [T] who [U] said <t> [T] so "
    assert spelt("en", False) == "The WHO said <T> so "
    assert spelt("de", True) == "Die WHO sagte es so "


def test_back_translating_through_inline_casing_is_refused(project):
    recipe = tiny_recipe(train=[MT, {"objective": "bt", "corpus": "text", "via": "en"}])
    with pytest.raises(KinmtError, match="en has inline casing"):
        project.plan(recipe | {"text": {"inline_casing": ["en"]}})
