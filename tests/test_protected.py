"""Numbers, placeholders, tags, addresses and unseen text come out exactly once."""

import re
from random import Random

import numpy as np
import pytest
import torch
from helpers import SUBWORDS, random_model, toy_lines

from kinmt import Translator
from kinmt.decoding.export import export
from kinmt.decoding.marker_checks import keeps_markers
from kinmt.decoding.reading import Reader, parts_of
from kinmt.decoding.search import Searcher
from kinmt.decoding.settings import LengthCap, SearchSettings
from kinmt.decoding.verbatim import put_back
from kinmt.decoding.writing import Writer
from kinmt.text.markers import CLOSERS, MARKERS, OPENERS, SLOTS
from kinmt.text.pipeline import TextPipeline
from kinmt.text.protected import Span, find_spans, hints, mark_row
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import END, MARKER_IDS, RESERVED

LINES = toy_lines("en", 50)
INTO_QAB = {"source": "en", "target": "qab"}
NUMBERS = ["4748", "2,200,112", "3.14", "10:30", "12/05/2020", "-5", "10 000", "٢٠٢١", "1-2"]
PLACEHOLDERS = [
    "%s",
    "%1$s",
    "%(name)s",
    "%.2f",
    "%PRODUCTNAME",
    "{count}",
    "{0}",
    "{{ user }}",
    "{n, number}",
]
PLACEHOLDERS += ["$HOME", "${path}", "$(ARG1)", "%{name}", "&amp;", "<img src='a b.png'/>", "`ls -l`", "H1N1"]
ADDRESSES = ["https://a.example/x_y?q=1&amp;r=%20", "jan@a.example", "example.org", "/usr/bin/env", "@jan_k"]
UNSEEN = ["😀", "👩‍👩‍👧", "Александр Пушкин", "Zoë", "東京", MARKERS[0]]


@pytest.mark.parametrize("text", NUMBERS + PLACEHOLDERS + ADDRESSES)
def test_each_form_is_found_whole(text):
    assert [span.text for span in find_spans(f"See {text}, and go.")] == [text]


@pytest.mark.parametrize(
    "line", ["a < b and c > d", "R&D, z.B. ja/tai", "Skwxwú7mesh nei5 hou2", "amig@s o`z g`o"]
)
def test_ordinary_text_is_not_protected(line):
    assert find_spans(line) == []


def test_a_percent_sign_after_a_number_starts_no_placeholder():
    assert [span.text for span in find_spans("50% de, 20%ige")] == ["50", "20"]


def test_a_numbers_hints_tell_plural_forms_apart():
    def hint(number):
        return hints(Span(0, number, "number"))

    numbers = [
        "0",
        "1",
        "2",
        "3",
        "5",
        "11",
        "12",
        "20",
        "21",
        "22",
        "30",
        "100",
        "101",
        "111",
        "1.5",
        "2021",
    ]
    assert len(set(map(hint, numbers))) == len(numbers)
    assert hint("41") == hint("51") == hint("٤١") and hint("1,000") == hint("1 000") == hint("1000")


def test_a_pair_has_markers_only_for_what_both_sides_have():
    english, german = mark_row(["%s has 1,500 <b>of</b> 7", "1.500 <b>von</b> sieben hat %s, 9"])
    assert [word for word in english.split() if word in MARKERS][:2] == [SLOTS[0], SLOTS[1]]
    assert german.startswith(SLOTS[1]) and f"{OPENERS[0]} von {CLOSERS[0]} sieben hat {SLOTS[0]}, 9" in german
    assert english.endswith(" 7")


def marked_line(random):
    """A toy sentence with protected text and nested tags in it, and what must come out."""
    words = random.choice(LINES).split()
    words = [word for word in words if not any(map(str.isdigit, word))]
    items = random.sample(NUMBERS[:5] + PLACEHOLDERS + ADDRESSES + UNSEEN, random.choice([1, 2, 3, 11]))
    for item in items:
        words.insert(random.randrange(len(words)), f"{item} and")
    tags = random.sample(["b", "i", "u", "em", "a", "tt"], random.choice([0, 1, 2, 6]))
    start, end = 0, len(words)
    for tag in tags:
        start = random.randrange(start, end)
        end = random.randint(start + 1, end)
        words[start:end] = [f"{' '.join(words[start:end])}"]
        words[start], end = f"<{tag}>{words[start]}</{tag}>", start + 1
        start, end = random.choice([(start, end), (0, len(words))])
    return " ".join(words), items, tags


def assert_whole(output, line, items, tags):
    for item in items:
        pattern = rf"(?<![\d%])(?<!\d[.,:]){re.escape(item)}(?![.,:]?\d)"
        assert len(re.findall(pattern, output)) == len(re.findall(pattern, line)), (item, line, output)
    unclosed, opened = [], []
    for slash, name in re.findall(r"<(/?)(\w+)>", output):
        if slash:
            assert unclosed.pop() == name, output
        else:
            unclosed.append(name)
            opened.append(name)
    assert not unclosed and sorted(opened) == sorted(tags), output


@pytest.fixture(scope="module", params=["markers", "moses", "export"])
def any_model(request, toy_model, tmp_path_factory):
    if request.param == "export":
        export(toy_model, out := tmp_path_factory.mktemp("export") / "model", ["qab"])
        return out
    return toy_model if request.param == "markers" else request.getfixturevalue("moses_model")


@pytest.mark.parametrize("search", [{"beam": 1}, {"beam": 4}, {"temperature": 2.0}], ids=str)
def test_all_comes_out_once_with_any_model_and_search(any_model, search):
    random = Random(0)
    cases = [marked_line(random) for _ in range(60)]
    outputs = Translator(any_model).translate([line for line, _, _ in cases], **INTO_QAB, **search)
    for output, case in zip(outputs, cases, strict=True):
        assert_whole(output, *case)


def test_all_comes_out_once_whatever_ids_a_search_gives(toy_model):
    random, text = Random(1), TextPipeline(toy_model)
    reader, writer = Reader(text, "en"), Writer(text, "qab")
    for _ in range(1500):
        line, items, tags = marked_line(random)
        read = reader.read(line)
        ids = [*range(RESERVED, RESERVED + 20), *random.choices(range(RESERVED, len(text.vocabulary)), k=20)]
        outputs = [random.choices(ids, k=random.randint(0, 12)) for _ in parts_of(read)]
        assert_whole(writer.write(read, iter(outputs)), line, items, tags)


def test_a_line_comes_back_exactly_from_a_model_that_copies(toy_model):
    random, text = Random(2), TextPipeline(toy_model)
    reader, writer = Reader(text, "en"), Writer(text, "en")
    icu = "The dog has {n, plural, one {# door} other {<b>#</b> doors and {x}}} now."
    # An emoji is put back by its place in the sentence, which may be a word off.
    lines = [line for line, items, _ in map(marked_line, [random] * 1000) if not set(UNSEEN[:2]) & set(items)]
    for line in [icu, "{n, select, a {A dog.} other {}} %s", *lines]:
        read = reader.read(line)
        assert writer.write(read, parts_of(read)).lower() == line.lower()


@pytest.mark.parametrize(
    "settings", [SearchSettings(1), SearchSettings(4), SearchSettings(temperature=1.0)], ids=str
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_search_writes_each_marker_once_and_nests_pairs_even_with_random_weights(settings, dtype):
    model = random_model(subwords=RESERVED + len(MARKERS) + SUBWORDS).to(dtype)
    model.has_markers = True
    model.output_bias.data[END] += 2
    a, b, c = OPENERS[:3]
    closer = dict(zip(OPENERS, CLOSERS, strict=True))
    shapes = [
        "w" + SLOTS[0] + "w" + SLOTS[1] + SLOTS[0],
        f"{a}w{b}w{closer[b]}{closer[a]}{c}w{SLOTS[2]}{closer[c]}",
        "www",
    ]
    random = np.random.default_rng(0)
    sources = [
        [MARKER_IDS.get(mark) or RESERVED + len(MARKERS) + random.integers(SUBWORDS) for mark in shape]
        for shape in shapes * 20
    ]
    outputs = Searcher([model], ("de", "hsb")).best(Sentences.from_lists(sources), settings, LengthCap(1, 3))
    orders = set()
    for shape, ids in zip(shapes * 20, outputs.to_lists(), strict=True):
        marks = "".join(MARKERS[index - RESERVED] for index in ids if index < RESERVED + len(MARKERS))
        assert sorted(marks) == sorted(shape.replace("w", ""))
        orders.add("".join(mark for mark in marks if mark not in SLOTS))
    outer, other = a + b + closer[b] + closer[a], c + closer[c]
    assert orders <= {"", outer + other, other + outer} and len(orders) > 1


def test_a_model_learns_where_markers_go(toy_model):
    """qab has another word order, so the share of the sentence does not say where a name belongs."""
    pairs = zip(toy_lines("en", 1500, seed=8), toy_lines("qab", 1500, seed=8), strict=True)
    cases = [
        (english, name[0], reference.split().index(name[0]))
        for english, reference in pairs
        if (name := re.search(r"(?<= )[A-Z]\w+", english)) and english.count(name[0]) == 1
        if name[0] in reference.split()
    ]
    translator = Translator(toy_model)
    for stand_in in ("{{x}}", "<b>{}</b>"):
        lines = [english.replace(name, stand_in.format(name)) for english, name, _ in cases]
        right = [
            output.split()[place : place + 1] == [stand_in.format(name)]
            for output, (_, name, place) in zip(translator.translate(lines, **INTO_QAB), cases, strict=True)
        ]
        assert len(right) > 30 and np.mean(right) > 0.5


@pytest.mark.parametrize("foreign", [*UNSEEN[:4], *ADDRESSES[:2]])
def test_what_stands_beside_a_sentence_leaves_its_translation_alone(any_model, foreign):
    line, translator = "The farmer opens a door.", Translator(any_model, precision="fp32")
    plain, *others = translator.translate(
        [line, f"{foreign} {line}", f"{line} {foreign}", foreign], **INTO_QAB
    )
    assert others == [f"{foreign} {plain}", f"{plain} {foreign}", foreign]


@pytest.mark.parametrize("model", ["toy_model", "moses_model"])
def test_a_percent_sign_after_a_number_is_not_removed_as_an_invented_placeholder(request, model):
    text = TextPipeline(request.getfixturevalue(model))
    (sentence,) = Reader(text, "en").read("The farmer sees 13 dogs.")[1:]
    number = sentence.verbatim[0].span.marker or "13"
    assert put_back(f"a {number}%ige b %s c", sentence.verbatim) == "a 13%ige b c"


def test_an_emoji_is_not_taken_for_a_word(any_model):
    lines = ["The farmer opens a door.", "The farmer opens a door 😀."]
    plain, smiling = Translator(any_model, precision="fp32").translate(lines, **INTO_QAB)
    assert smiling == f"{plain[:-1]} 😀."


def test_the_branches_of_an_icu_message_are_translated(any_model):
    one, other = "The farmer opens a door.", "The teacher sees # dogs."
    lines = [one, other.replace("#", "{#}"), f"{{n, plural, one {{{one}}} other {{{other}}}}}"]
    first, second, message = Translator(any_model, precision="fp32").translate(lines, **INTO_QAB)
    assert message == f"{{n, plural, one {{{first}}} other {{{second.replace('{#}', '#')}}}}}"


def test_a_model_without_markers_has_its_numbers_mended(moses_model):
    text = TextPipeline(moses_model)
    reader, writer = Reader(text, "en"), Writer(text, "en")
    read = reader.read("The farmer sees 4748 dogs at 10:30.")
    for written in ("sees 474748 dogs at 10 : 30 .", "sees dogs at 10 : 30 .", "sees 4748 dogs 4748 at 1 ."):
        output = writer.write(read, iter([text.segmenter.encode(f"The farmer {written}")]))
        assert re.findall(r"[\d:]+", output) == ["4748", "10:30"]


def test_a_model_without_markers_still_reads_and_places_a_code(moses_model):
    text = TextPipeline(moses_model)
    read = Reader(text, "en").read("The farmer has A4 now.")
    assert text.vocabulary.decode(next(parts_of(read))) == "The farmer has A4 now ."
    assert (
        Writer(text, "en").write(read, iter([text.segmenter.encode("A4 has the farmer .")]))
        == "A4 has the farmer."
    )


@pytest.mark.parametrize(
    ("model", "line", "plain"), [("toy_model", "d&#111;g", "dog"), ("moses_model", "dog&#33;", "dog!")]
)
def test_an_entity_that_is_text_is_read_as_its_character(request, model, line, plain):
    reader = Reader(TextPipeline(request.getfixturevalue(model)), "en")
    assert list(parts_of(reader.read(f"The {line}"))) == list(parts_of(reader.read(f"The {plain}")))


@pytest.mark.parametrize(
    ("output", "is_right"),
    [
        ("( x 0 ) [ x ] 1", True),
        ("1 [ x 0 ] x ( x )", True),
        ("( x 0 ) [ x ]", False),
        ("( x 0 ) [ x ] 1 1", False),
        ("( x 0 [ x ] ) 1", False),
        ("( x 0 [ x ) ] 1", False),
        ("( ) x 0 [ x ] 1", False),
    ],
)
def test_pairs_may_change_places_but_not_cross_nest_or_empty(output, is_right):
    ids = dict(zip("01([)]", map(MARKER_IDS.get, SLOTS[:2] + OPENERS[:2] + CLOSERS[:2]), strict=True))
    source, output = ([ids.get(word, 500) for word in line.split()] for line in ("( x 0 ) [ x ] 1", output))
    assert keeps_markers(source, output) == is_right
