"""The default tokeniser, and the one definition of a word."""

import sys
from random import Random

import pytest
from helpers import tiny_recipe

from kinmt import Translator
from kinmt.corpus.words import WORD, count_words
from kinmt.text.markers import ESCAPE, MARKERS, SPACE_STAND_INS, SPACES
from kinmt.text.reversible import JOINER, detokenize, tokenize

SPELLINGS = [
    "Ha'u sa'e",
    "l’homme",
    "m+k+ p+ta.",
    "Ọ̀rẹ́",
    "“Stop!” he said, “Not now.”",
    "EU:n 10:30 ja/tai",
    "« Bonjour\u202f! » dit-il\xa0: oui",
    "ខ្ញុំ\u200bស្រឡាញ់\u200bអ្នក។",
    "می\u200cخواهم، بله؟",
    "मैं घर जा रहा हूँ।",
    "你好，世界。",
    "Skwxwú7mesh ǂKhoe",
]


def test_any_unicode_text_comes_back_exactly():
    random = Random(0)
    awkward = [
        *SPACES,
        *"    ab1.'-(",
        JOINER,
        ESCAPE,
        "0000a0",
        *SPACE_STAND_INS,
        *MARKERS[:20],
        "\u0301",
        "\u200d",
    ]
    for _ in range(20_000):
        line = "".join(
            random.choice(awkward) if random.random() < 0.7 else chr(random.randrange(limit))
            for limit in random.choices([0x80, 0x3000, sys.maxunicode + 1], k=random.randint(0, 12))
        )
        tokenized = tokenize(line)
        assert detokenize(tokenized) == line
        assert tokenized == " ".join(tokenized.split())


def test_all_that_python_splits_at_has_a_stand_in():
    assert {character for character in map(chr, range(0x10000)) if character.isspace()} < set(SPACES)


@pytest.mark.parametrize(
    "word", ["Haus", "Ọ̀rẹ́", "हूँ", "m+k+", "Ha'u", "l’homme", "Nord-Süd", "Skwxwú7mesh", "བོད་སྐད"]
)
def test_a_word_is_one_token_beside_any_punctuation(word):
    assert WORD.fullmatch(word)
    for line in (word, f"{word}.", f"(“{word}”)!", f"¿{word}?", f"a/{word}…", f"{word}\xa0:", f"—{word}—b"):
        assert word in tokenize(line).split(), line


def test_the_joiner_goes_on_the_mark():
    assert tokenize("“Stop!” EU:n 5km") == "“￭ Stop ￭! ￭” EU ￭:￭ n 5 ￭ km"


@pytest.mark.parametrize(
    ("line", "fewest", "most"),
    [
        ("ฉันชอบกินข้าวผัดกับไข่ดาวทุกวัน", 5, 9),
        ("我每天都喜欢吃炒饭。", 4, 7),
        ("እኔ፡ቡና፡እወዳለሁ።", 3, 3),
        ("a b ’ c", 4, 4),
    ],
)
def test_words_are_counted_with_or_without_spaces(line, fewest, most):
    assert fewest <= count_words(line) <= most


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_a_model_that_knows_lines_by_heart_spells_them_exactly(project, kind):
    sources = [f"please say line {letter * 3} to me once more" for letter in "abcdefghijkl"]
    sources[5] += " 10:30"
    project.write("a.en", "\n".join(sources))
    project.write("a.xx", "\n".join(SPELLINGS))
    recipe = tiny_recipe(
        stop={"updates": 200}, dropout=0, train=[{"objective": "mt", "corpus": "a", "into": "xx"}]
    )
    recipe |= {
        "corpora": {"a": {"files": {"en": "a.en", "xx": "a.xx"}}},
        "dev": {},
        "clean": {"max_ratio": None},
        "text": {"truecase": False, "subwords": {"type": kind, "size": 300}},
        "model": {"width": 64, "encoder_layers": 1, "decoder_layers": 1},
        "training": {"batch_tokens": 200},
    }
    translator = Translator(project.build(recipe, "train base"))
    assert translator.translate(sources, source="en", target="xx") == SPELLINGS
