from random import Random

import pytest
from helpers import tiny_recipe

from kinmt.decoding.segments import Segments
from kinmt.text.encoded import open_sentences
from kinmt.text.settings import TextFormat
from kinmt.text.pipeline import load_segmenter

LINES = {
    "Bridges fall , says Anna .": "bridges fall , says Anna .",
    "„ Bridges fall “": "„ bridges fall “",
    "Anna likes bridges , and bridges like Anna": "Anna likes bridges , and bridges like Anna",
    "NATO likes bridges": "NATO likes bridges",
    "3 Bridges fall": "3 Bridges fall",
}


def test_lowering_a_first_word_can_be_undone():
    random = Random(0)
    for _ in range(3000):
        line = "".join(random.choices("aAßẞΣσİıǅǆა3-„ ", k=random.randint(1, 6)))
        lowered = change_first_word(line, without_capital)
        assert lowered == line or change_first_word(lowered, with_capital) == line


@pytest.fixture(params=["bpe", "unigram"])
def built(project, request):
    for language in ("en", "de"):
        project.write(f"a.{language}", "\n".join([*LINES] * 5))
    recipe = tiny_recipe() | {"corpora": {"pairs": {"files": {"en": "a.en", "de": "a.de"}}}, "dev": {}}
    recipe["text"] = {"tokenizer": "none", "truecase": True, "subwords": {"type": request.param}}
    recipe["clean"] = {"deduplicate": False}
    return project.build(recipe, "encode pairs"), project.build(recipe, "learn subwords")


def test_a_first_word_is_encoded_as_it_is_usually_spelt(built):
    encoded, subwords = built
    decode = load_segmenter(subwords).vocabulary.decode
    assert list(map(decode, open_sentences(encoded, "en").to_lists())) == [*LINES.values()] * 5


def test_a_translation_starts_with_a_capital_unless_its_source_does_not(built):
    segmenter = load_segmenter(built[1])
    segments = Segments(TextFormat.load(built[1]), segmenter, ("en", "de"))
    for line in [*LINES, "bridges fall", "(1) Bridges fall", "Bridges fall. Bridges fall."]:
        sentences = segments.read(line, 1)
        assert segments.write(sentences, [part for sentence in sentences for part in sentence.parts]) == line
