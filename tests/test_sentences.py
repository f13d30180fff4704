"""Where sentences end, by conventions that are learned from a corpus."""

from random import Random

import pytest
from helpers import conventions_from, tiny_recipe

from kinmt.decoding.cutting import cut
from kinmt.decoding.layout import Layout
from kinmt.decoding.reading import Reader, parts_of
from kinmt.decoding.writing import Writer
from kinmt.text.conventions import Conventions
from kinmt.text.pipeline import TextPipeline

GERMAN = [
    "Er kommt am 3. Mai nach Hause.",
    "Wir sehen den Hund am 12. Tag bei Dr. Nowak.",
    "Er isst Obst bzw. Brot und mag ihn.",
    "Der Hund ist alt, sagt Univ. Rat Nowak, und wir mögen ihn.",
    "Er ist alt, und er hat einen Hund.",
] * 4


def sentences(line, corpus=()):
    layout = Layout(conventions_from(corpus) if corpus else Conventions())
    return [sentence for sentence in layout.split(line)[0] if sentence]


@pytest.mark.parametrize(
    "paragraph",
    [
        "Ես տուն եմ գնում։| Նա գալիս է։",
        "Mo lọ sí ilé.| Ó dára.",
        "मैं घर जा रहा हूँ।| वह आ रहा है।",
        "أنا ذاهب إلى البيت.| هل أنت قادم؟| نعم.",
        "میں گھر جا رہا ہوں۔| وہ آ رہا ہے۔",
        "მე სახლში მივდივარ.| ის მოდის.",
        "እኔ ቡና እወዳለሁ።| እሱ ይመጣል።",
        "我回家了。|“你呢？”|他问。",
        "ང་ཡོང་།| ཁོ་འགྲོ།",
        "Τι κάνεις;| Καλά.",
        "¿Vienes?| ¡Sí!| «Bueno.»| Vale.",
        "hello there.| how are you?| fine.",
        "It costs 3.50 now.| See example.org/a.b for more.| %s is gone.",
    ],
)
def test_sentences_end_in_each_scripts_own_marks(paragraph):
    assert sentences(paragraph.replace("|", "")) == [part.strip() for part in paragraph.split("|")]


@pytest.mark.parametrize(
    "line",
    [
        "Am 3. Mai kam Dr. Nowak, z. B. Jan.",
        "See example.org. then",
        "Prof. Kral",
        "“Stop!” he said.",
        "「はい。」と言った。",
        'Open <a title="One. Two">it</a> now.',
        "J. K. Rowling wrote it.",
    ],
)
def test_abbreviations_ordinals_and_quotations_end_no_sentence(line):
    assert sentences(line) == [line]


def test_sentences_end_after_short_words():
    assert len(sentences("Ich habe einen Hund. Er ist alt. Wir mögen ihn. Er isst gern.", GERMAN)) == 4


def test_a_sentence_may_start_small_after_an_ordinary_word():
    assert sentences("Er kommt nach Hause. er isst bzw. trinkt.", GERMAN) == [
        "Er kommt nach Hause.",
        "er isst bzw. trinkt.",
    ]


def test_abbreviations_and_ordinals_are_learned():
    line = "Brot bzw. Obst bei Univ. Rat Nowak am 5. Tag."
    assert sentences(line, GERMAN) == [line] != sentences(line)
    assert sentences("Es waren 12. Er ging.", GERMAN) == ["Es waren 12.", "Er ging."]
    english = ["He came on day 3.", "The answer is 12.", "She saw Tom there."] * 4
    assert sentences("It was 12. Tom left.", english) == ["It was 12.", "Tom left."]


def test_a_mark_that_ends_a_languages_lines_ends_its_sentences():
    line = "Ես գնում եմ: Նա գալիս է:"
    assert sentences(line, ["Նա տանն է:", "Ես գնում եմ:"] * 5) == ["Ես գնում եմ:", "Նա գալիս է:"]
    assert sentences(line) == [line]


@pytest.mark.parametrize(
    ("line", "texts"),
    [
        ("1. El hombre corta leña.", ["El hombre corta leña."]),
        ("- el hombre", ["el hombre"]),
        ("  2.1. Primero. 2.2. Segundo.", ["Primero.", "Segundo."]),
        ("1. maja smy byli.", ["1. maja smy byli."]),
        ("-5 grados", ["-5 grados"]),
        ("<li>One</li><li>Two <b>big</b></li>", ["One", "Two <b>big</b>"]),
        ("<b>One thing. Two <i>more</i></b> here", ["One thing.", "Two <i>more</i>", "here"]),
    ],
)
def test_list_marks_and_tags_around_sentences_stay_outside(line, texts):
    assert sentences(line) == texts


def test_sentences_and_spacing_spell_the_line():
    random, layout = Random(0), Layout(conventions_from(GERMAN))
    pieces = [
        "Hello",
        "world.",
        "!",
        " ",
        "  ",
        "\t",
        "。",
        "天",
        "“",
        "<b>",
        "</b>",
        "<br>",
        "1.",
        "- ",
        "\\n",
        "։",
    ]
    for _ in range(5000):
        line = "".join(random.choices(pieces, k=random.randint(0, 9)))
        assert "".join(text + spacing for text, spacing in zip(*layout.split(line), strict=True)) == line


def test_a_long_sentence_is_cut_evenly_at_its_commas():
    subwords = ["word ", "￭, ", "wo"]
    assert list(map(len, cut([0] * 12 + [1] + [0] * 17, subwords, 20))) == [13, 17]
    assert list(map(len, cut([0] * 30, subwords, 20))) == [15, 15]
    assert list(map(len, cut([0] * 14 + [2, 2, 0] + [0] * 13, subwords, 20))) == [14, 16]
    assert cut([0] * 20, subwords, 20) == [[0] * 20]


def test_sentences_get_the_spacing_of_the_script_that_they_end_up_in(project):
    project.write("a.tsv", "Go home.\t回家。\nCome here.\t过来。\n")
    recipe = tiny_recipe() | {"corpora": {"pairs": {"file": "a.tsv", "languages": ["en", "zh"]}}, "dev": {}}
    text = TextPipeline(project.build(recipe, "learn subwords"))
    lines = {"en": "Go home. Come here.", "zh": "回家。过来。"}
    read = {language: Reader(text, language).read(line) for language, line in lines.items()}
    for source, target in (("en", "zh"), ("zh", "en")):
        assert Writer(text, target).write(read[source], parts_of(read[target])) == lines[target]
