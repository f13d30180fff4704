from random import Random

import pytest
from helpers import conventions_from, tiny_recipe, toy_lines

from kinmt import Translator
from kinmt.decoding.reading import Reader, parts_of
from kinmt.decoding.writing import Writer
from kinmt.text.conventions import Conventions
from kinmt.text.encoded import open_sentences
from kinmt.text.pipeline import TextPipeline, load_segmenter
from kinmt.text.reversible import detokenize, tokenize
from kinmt.text.truecasing import Casing, Look

LINES = {
    "Bridges fall , says Anna .": "bridges fall , says Anna .",
    "„ Bridges fall “": "„ bridges fall “",
    "Anna likes bridges , and bridges like Anna": "Anna likes bridges , and bridges like Anna",
    "NATO likes bridges": "NATO likes bridges",
    "3 Bridges fall": "3 Bridges fall",
}
INTO_QAB = {"source": "en", "target": "qab"}


def casing_of(*corpus):
    return Casing(conventions_from(corpus * 3) if corpus else Conventions(), lambda _: (0,), True)


@pytest.mark.parametrize("corpus", [(), ("Bu ılık için İzmir",)], ids=["unicode", "dotted i"])
def test_lowering_a_first_word_can_be_undone(corpus):
    random, casing = Random(0), casing_of(*corpus)
    for _ in range(3000):
        line = "".join(random.choices("aAßẞΣσİıIiǅǆა3-'„ ", k=random.randint(1, 6)))
        lowered = casing.truecased(line)
        assert lowered == line or casing.restore(lowered, Look(first_capital=True)) == line


@pytest.mark.parametrize(
    ("corpus", "plain", "first", "capitals"),
    [
        ("Bu ılık su için İzmir kızı", "için ılık", "İçin ılık", "İÇİN ILIK"),
        ("IJzer is geen ijzer of ijs", "ijs smelt", "IJs smelt", "IJS SMELT"),
        ("Wir gehen die Straße entlang", "die Straße", "Die Straße", "DIE STRASSE"),
        ("Και είναι καλό παιδί", "είναι καλό", "Είναι καλό", "ΕΙΝΑΙ ΚΑΛΟ"),
        ("Il aime bien l'Europe unie", "l'Europe unie", "L'Europe unie", "L'EUROPE UNIE"),
        ("Ati bere ọ̀rẹ́ rere", "ọ̀rẹ́ rere", "Ọ̀rẹ́ rere", "Ọ̀RẸ́ RERE"),
        ("Che amba'apo ha'u sa'e", "ha'u sa'e", "Ha'u sa'e", "HA'U SA'E"),
    ],
)
def test_capitals_follow_the_languages_own_letters(corpus, plain, first, capitals):
    casing = casing_of(corpus)
    for written in (first, capitals):
        read, look = casing.plain(tokenize(written))
        assert (detokenize(read), casing.restore(plain, look)) == (plain, written)


@pytest.mark.parametrize(
    "title", ["Open the Door/Window", "Open The Door", "Go to the Door", "Open 5km of Door"]
)
def test_a_title_is_read_plainly_and_gets_its_capitals_back(title):
    casing = casing_of("They go to open the door of a window")
    read, look = casing.plain(tokenize(title))
    assert detokenize(read) == title.lower() and casing.restore(title.lower(), look) == title


def test_a_name_with_a_prefix_gets_a_capital_only_where_the_language_gives_it_one():
    names = ["uThabo", "iKapa", "uZuma"]
    xhosa = casing_of(*(f"{name[0].upper()}{name[1:]} ubona {name}" for name in names))
    assert xhosa.with_capital("uMandela") == "UMandela" and xhosa.truecased("UThabo uthi") == "uThabo uthi"
    assert casing_of("She likes her iPhone").with_capital("iPhone") == "iPhone"


def test_a_language_that_starts_sentences_small_gets_no_capital_and_gives_one():
    small = casing_of("ne kiekari nep+yeikani")
    assert small.restore("ne kiekari", Look(first_capital=True)) == "ne kiekari"
    assert small.plain("ne kiekari")[1].first_capital and casing_of().plain("მე მივდივარ")[1].first_capital


def test_words_that_a_model_puts_together_get_the_languages_case():
    german = casing_of("Hier kommt der Kandidat von YouTube")
    written = german.restore(
        "der kandidat hat WahlVorschläge, YouTube und McDonald FaceTime", Look(), "FaceTime"
    )
    assert written == "der Kandidat hat Wahlvorschläge, YouTube und McDonald FaceTime"


@pytest.mark.parametrize("model", ["toy_model", "moses_model"])
def test_capitals_translate_as_plain_text_does_and_stay_capitals(request, model):
    translator, lines = (
        Translator(request.getfixturevalue(model), precision="fp32"),
        toy_lines("en", 60, seed=3),
    )
    plain, shouted = (translator.translate(text, **INTO_QAB) for text in (lines, map(str.upper, lines)))
    assert sum(ours.upper() == theirs for ours, theirs in zip(plain, shouted, strict=True)) >= 0.9 * len(
        lines
    )


def test_titles_and_single_words_in_capitals_keep_their_look(toy_model):
    lines = ["The farmer opens a door.", "The Farmer Opens A Door.", "The farmer opens a DOOR."]
    plain, title, stressed = Translator(toy_model, precision="fp32").translate(lines, **INTO_QAB)
    assert title == plain.title()
    assert stressed.startswith(" ".join(plain.split()[:2])) and any(map(str.isupper, stressed.split()))


def test_placeholders_keep_their_case_in_a_line_of_capitals(toy_model):
    (output,) = Translator(toy_model).translate(["THE FARMER SEES <b>{name}</b> AND %s."], **INTO_QAB)
    assert all(part in output for part in ("<b>", "{name}", "</b>", "%s")) and output[:3].isupper()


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
    text = TextPipeline(built[1])
    reader, writer = Reader(text, "en"), Writer(text, "de")
    for line in [*LINES, "bridges fall", "(1) Bridges fall", "Bridges fall. Bridges fall."]:
        sentences = reader.read(line)
        assert writer.write(sentences, parts_of(sentences)) == line
