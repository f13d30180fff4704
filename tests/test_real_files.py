"""Tables, translation memories and slipped sides, as they come from people's own tools."""

import csv
import gzip
import io
import zipfile
from random import Random

import pytest
from helpers import tiny_recipe, toy_lines

from kinmt import KinmtError
from kinmt.corpus.alignment import find_slips
from kinmt.corpus.lines import read_lines
from kinmt.corpus.read import LocalFile, rows_of_pairs, rows_of_sides
from kinmt.corpus.rows import Rows

PAIRS = [
    ["Good day, Anna.", "Guten Tag, Anna."],
    ['He said "yes"; fine', 'Er sagte "ja"; gut'],
    ["A dog", "Ein Hund"],
]


def pairs_in(project, name, content, languages=("en", "de")):
    return [list(row) for row in rows_of_pairs([LocalFile(project.write(name, content))], languages)]


def saved(rows, delimiter="\t", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def tmx(*subwords, encoding="UTF-8"):
    variants = [
        "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in u.items())
        for u in subwords
    ]
    body = "".join(f"<tu>{subword}</tu>" for subword in variants)
    return f'<?xml version="1.0" encoding="{encoding}"?><tmx><body>{body}</body></tmx>'


@pytest.mark.parametrize(
    "header",
    [
        ["de-DE", "en-US"],
        ["DE", "en_GB"],
        ["deu_Latn", "eng_Latn"],
        ["German", "English"],
        ["Deutsch", "Englisch"],
        ["Source (de)", "Target (en)"],
        ["text_de", "text_en"],
        ["German (Germany)", "English translation"],
        ["alemán", "inglés"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("delimiter", "\t,;")
def test_a_header_decides_the_columns_however_it_is_written(project, header, delimiter):
    rows = [header, *(pair[::-1] for pair in PAIRS)]
    assert pairs_in(project, "a.csv", "\ufeff" + saved(rows, delimiter)) == PAIRS


@pytest.mark.parametrize("delimiter", "\t,;")
def test_titles_empty_rows_further_columns_and_broken_cells_change_nothing(project, delimiter):
    rows = [["My corpus", "", "", ""], ["", "", "", ""], ["id", "de", "en", "note"]]
    rows += [[str(n), de.replace(" ", "\n", 1), en, ""] for n, (en, de) in enumerate(PAIRS)] + [[""] * 4]
    assert pairs_in(project, "a.csv", saved(rows, delimiter)) == PAIRS


def test_a_header_below_notes_of_the_same_width_still_decides(project):
    rows = [["Project", "Dogs"], ["German", "English"], *(pair[::-1] for pair in PAIRS)]
    assert pairs_in(project, "a.tsv", saved(rows)) == PAIRS


def test_quotation_marks_are_a_spreadsheets_only_if_they_follow_its_rules(project):
    excel = '"Good day, Anna."\t"Guten Tag, Anna."\nA dog\tEin Hund\n'
    assert pairs_in(project, "a.tsv", excel) == PAIRS[::2]
    plain = [['"Yes, Anna."', '"Ja, Anna."'], ["Well, no", "Nun, nein"], ['"Open', '"Auf'], ['shut"', 'zu"']]
    assert pairs_in(project, "a.tsv", "\n".join(map("\t".join, plain))) == plain


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["source", "target"], *PAIRS], "line 1: 'source | target' looks like a header"),
        ([["French", "English"], *PAIRS], "looks like a header"),
        ([["Hochdeutsch", "Inglese"], *PAIRS * 10], "looks like a header"),
        ([["Niemiecki", "Angielski"], *PAIRS * 10], "looks like a header"),
        ([[str(n), en] for n, (en, _) in enumerate(PAIRS)], "column 1 holds numbers"),
    ],
)
def test_an_unclear_table_gets_a_message(project, rows, message):
    with pytest.raises(KinmtError, match=f"a.tsv.*{message}"):
        pairs_in(project, "a.tsv", saved(rows))


def test_a_word_list_without_a_header_keeps_its_first_entry(project):
    words = [["dog", "Hund"], ["English", "Englisch"], ["German", "Deutsch"], ["to", "zu"]]
    assert pairs_in(project, "words.tsv", saved(words)) == words


@pytest.mark.parametrize("form", ["quoted", "numbered"])
def test_one_column_from_a_spreadsheet_is_its_text(project, form):
    lines = [english for english, _ in PAIRS] * 2
    text = saved([[line] for line in lines], ",") if form == "quoted" else saved(enumerate(lines))
    assert [line for (line,) in rows_of_sides([[LocalFile(project.write("a.en", text))]])] == lines


def test_a_table_of_pairs_is_not_taken_for_one_language(project):
    with pytest.raises(KinmtError, match="a.en has two columns"):
        list(rows_of_sides([[LocalFile(project.write("a.en", saved(PAIRS * 2)))]]))


def test_tmx_codes_neither_glue_words_nor_reach_the_text(project):
    english = "Line one<ph>&lt;br/></ph>line two<ph/>. &lt;g0&gt;Bold&lt;/g0&gt;er&lt;br1/&gt;text"
    assert pairs_in(project, "a.tmx", tmx({"en": english, "de": "x"})) == [
        ["Line one line two. Bolder text", "x"]
    ]


@pytest.mark.parametrize("name", ["a.zip", "a.tmx.zip"])
def test_a_zipped_tmx_is_read_as_tmx(project, name):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("memory.tmx", tmx({"en": "A dog", "de": "Ein Hund"}))
        archive.writestr("__MACOSX/._memory.tmx", "\0")
    assert pairs_in(project, name, packed.getvalue()) == PAIRS[2:]


@pytest.mark.parametrize("encoding", ["Shift_JIS", "no-such-thing"])
def test_an_encoding_that_the_parser_lacks_gets_a_message(project, encoding):
    with pytest.raises(KinmtError, match="a.tmx cannot be read as TMX.*as UTF-8"):
        pairs_in(project, "a.tmx", tmx({"en": "a", "de": "b"}, encoding=encoding))


@pytest.mark.parametrize(("one", "other"), [("sr-Latn", "sr-Cyrl-RS"), ("zh-CN", "zh-TW")])
def test_two_scripts_of_a_language_are_not_mixed(project, one, other):
    memory = tmx({"en": "a", one: "one"}, {"en": "b", other: "other"})
    assert pairs_in(project, "a.tmx", memory, ("en", one)) == [["a", "one"]]
    with pytest.raises(KinmtError, match="in two scripts"):
        pairs_in(project, "a.tmx", memory, ("en", one[:2]))


@pytest.mark.parametrize("name", ["train.tar", "train.tar.gz"])
def test_text_in_a_language_whose_code_is_tar_is_no_archive(project, name):
    content = gzip.compress(b"kuira\n") if name.endswith(".gz") else "kuira\n"
    assert list(read_lines(project.write(name, content))) == ["kuira"]


@pytest.mark.parametrize("filler", ["\nExtra.", ""], ids=["equal lengths", "unequal lengths"])
def test_sides_that_slip_stop_the_run_and_name_the_place(project, filler):
    english, qab = toy_lines("en", 600), toy_lines("qab", 600)
    project.write("a.en", "\n".join(english))
    project.write("a.qab", "\n".join(qab[:300] + qab[301:]) + filler)
    with pytest.raises(
        KinmtError, match=r"near line (29\d|30\d): .* line n of .*a.en .* line n - 1 of .*a.qab"
    ):
        project.cleaned({"en": "a.en", "qab": "a.qab"})


def test_no_slip_is_found_in_aligned_sorted_or_unrelated_text():
    english, qab, other = (
        list(map(len, toy_lines(language, 5000, seed)))
        for language, seed in (("en", 0), ("qab", 0), ("qab", 1))
    )
    by_length = sorted(zip(english, qab, strict=True))
    assert not (
        find_slips(english, qab) or find_slips(english, other) or find_slips(*zip(*by_length, strict=True))
    )


def test_thai_survives_the_default_cleaning(project):
    random = Random(0)
    words = {"I": "ฉัน", "like": "ชอบ", "eat": "กิน", "rice": "ข้าว", "every": "ทุก", "morning": "ตอนเช้า"}
    lines = [random.choices(list(words), k=random.randint(3, 20)) for _ in range(100)]
    project.write("a.en", "\n".join(map(" ".join, lines)))
    project.write("a.th", "\n".join("".join(map(words.get, line)) for line in lines))
    assert "ratio" not in project.cleaned({"en": "a.en", "th": "a.th"}).removed


def test_a_language_of_long_words_survives_the_default_cleaning(project):
    lines = toy_lines("en", 100)
    project.write("a.en", "\n".join(lines))
    project.write(
        "a.iu",
        "\n".join(
            " ".join(map("".join, zip(*[iter(line.split() + [""] * 3)] * 4, strict=False))) for line in lines
        ),
    )
    assert project.cleaned({"en": "a.en", "iu": "a.iu"}).removed.get("ratio", 0) < 5


def test_cleaning_that_removes_most_of_a_corpus_stops_and_says_why(project):
    project.write("a", "\n".join(toy_lines("en", 100)))
    with pytest.raises(KinmtError, match=r"removed \d+ of 100 lines .too_long.*`clean.max_words`"):
        project.cleaned({"en": "a"}, clean={"max_words": 5})
    assert 0 < project.cleaned({"en": "a"}, clean={"max_words": 5, "max_removed": 1}).lines < 50


def test_lines_that_differ_only_in_vowel_signs_are_not_taken_for_test_lines(project):
    project.write("a.hi", "काम\nकम\n")
    project.write("a.en", "work\nless\n")
    project.write("test.tsv", "labour\tकाम\n")
    recipe = tiny_recipe() | {"corpora": {"pairs": {"files": {"en": "a.en", "hi": "a.hi"}}}}
    recipe["dev"] = {"dev": {"file": "test.tsv", "languages": ["en", "hi"]}}
    assert list(Rows(project.build(recipe, "clean pairs"))) == [["less", "कम"]]
