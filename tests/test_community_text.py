"""Text as communities have it: one file for both sides, stray languages, word lists, other spellings."""

import gzip
import io
import tarfile
import zipfile

import pytest
from helpers import MT, generated, tiny_recipe, toy_lines

from kinmt import KinmtError, Translator
from kinmt.corpus.lines import read_lines
from kinmt.corpus.replace import replacer
from kinmt.corpus.rows import Rows
from kinmt.decoding.reading import parts_of
from kinmt.files import read_table

PAIRS = [["Guten Tag", "Dobry dźeń"], ['"Ja" & <nein>', "Haj a ně"]]
TSV = "".join(f"{hsb}\t{de}\n" for de, hsb in PAIRS)
TMX = """<?xml version="1.0" encoding="{}"?><tmx version="1.4"><header/><body>
<tu><tuv xml:lang="de-DE"><seg>Guten <bpt i="1">&lt;b></bpt><hi>Tag</hi><ept i="1">&lt;/b></ept></seg></tuv>
<tuv xml:lang="HSB"><note>x</note><seg>Dobry
  dźeń</seg></tuv></tu>
<tu><tuv xml:lang="de"><seg>allein</seg></tuv></tu>
<tu><tuv lang="hsb"><seg>Haj a ně</seg></tuv><tuv lang="de"><seg>"Ja" &amp; &lt;nein></seg></tuv></tu>
</body></tmx>"""


def paired(project, name, content):
    project.write(name, content)
    recipe = tiny_recipe() | {"corpora": {"pairs": {"file": name, "languages": ["hsb", "de"]}}}
    return list(Rows(project.build(recipe, "clean pairs")))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", TSV),
        ("a.tsv", "\ufeff" + TSV.replace("\n", "\r\n\r\n").rstrip()),
        ("a.tsv", "de\thsb\n" + "".join(f"{de}\t{hsb}\n" for de, hsb in PAIRS)),
        ("a.tsv", 'id\tDE\thsb\t\n1\tGuten Tag\tDobry dźeń\t\n2\t"""Ja"" & <nein>"\tHaj a ně\t\n'),
        ("a.tsv", '"Dobry dźeń"\t"Guten Tag"\n"Haj a ně"\t"""Ja"" & <nein>"\n'),
        ("a.tmx", TMX.format("UTF-8")),
        ("a.TMX", TMX.format("UTF-16").encode("utf-16")),
        ("a.tmx.gz", gzip.compress(TMX.format("UTF-8").encode())),
    ],
    ids=["plain", "windows", "header", "spreadsheet", "all quoted", "tmx", "utf-16", "gzip"],
)
def test_one_file_gives_both_sides(project, name, content):
    assert paired(project, name, content) == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", TSV + "a\tb\tc\n", "a.tsv, line 3: 3 columns"),
        ("a.tmx", TMX.format("UTF-8")[:200], "not valid TMX.*line 3"),
        ("a.tmx", TMX.format("UTF-8").replace("hsb", "cs").replace("HSB", "cs"), "two of: cs, de, de-de"),
        ("a.tmx", '<!DOCTYPE t [<!ENTITY x SYSTEM "recipe.yaml">]><tmx>&x;</tmx>', "not valid TMX"),
    ],
    ids=["columns", "cut", "languages", "outside entity"],
)
def test_a_faulty_file_of_pairs_names_its_fault(project, name, content, message):
    with pytest.raises(KinmtError, match=message):
        paired(project, name, content)


@pytest.mark.parametrize("name", ["a.gz", "a.zip", "a.tgz"])
def test_an_archive_that_expands_without_measure_is_refused(tmp_path, name):
    text, path = (b"a" * 999 + b"\n") * 25_000, tmp_path / name
    if name == "a.zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a", text)
    elif name == "a.tgz":
        with tarfile.open(path, "w:gz") as archive:
            member = tarfile.TarInfo("a")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    else:
        path.write_bytes(gzip.compress(text))
    with pytest.raises(KinmtError, match="over 200 times its size"):
        sum(1 for _ in read_lines(path))


def test_the_language_filter_removes_strays_and_shows_examples(project):
    own, strays = (
        toy_lines("qab", 3000, seed=1),
        [line for line in toy_lines("en", 30, seed=2) if line.count(" ") > 3],
    )
    project.write("text", "\n".join(own + strays))
    recipe = tiny_recipe() | {"clean": {"language": True, "deduplicate": False}, "dev": {}}
    recipe["corpora"] = {"pairs": generated("en", "qaa", lines=3000), "text": {"files": {"qab": "text"}}}
    rows = Rows(project.build(recipe, "clean text"))
    kept = set(rows.side("qab"))
    assert len(kept & set(strays)) <= 0.1 * len(strays) and len(set(own) - kept) <= 5
    assert len(rows.examples["language"]) == 3


def test_held_out_samples_are_apart_from_each_other_and_from_training(project):
    sample = {"held": {"sample": {"corpus": "pairs", "lines": 30}}}
    recipe = tiny_recipe() | {
        "corpora": {"pairs": generated("en", "qab", lines=400)},
        "dev": sample,
        "test": sample,
    }
    dev, test, train = (
        set(Rows(project.build(recipe, label)).side("en"))
        for label in ("hold out dev.held", "hold out test.held", "clean pairs")
    )
    assert len(dev) == len(test) == 30 and len(train) > 300
    assert not (dev & test or dev & train or test & train)


def test_replacements_take_one_pass_the_longest_match_and_capitals():
    assert replacer({"ш": "š", "щ": "šč", "a": "b", "b": "a", "ab": "x"})("Щи и шab, ba") == "Ščи и šx, ab"


def test_a_corpus_a_test_set_and_a_users_input_are_each_replaced_once(project):
    recipe = tiny_recipe() | {"test": {"t": generated("en", "qab", lines=4)}}
    plain = list(Rows(project.build(recipe, "generate test.t")).side("en"))
    recipe["text"] |= {"replace": {"en": {"e": "ee"}}}
    project.build(recipe)
    assert "Thee " in "".join(Rows(project.build(recipe, "clean pairs")).side("en"))
    model = Translator(project.results / "models" / "best")
    assert (
        model.translate(plain, source="en", target="qab")
        == (project.results / "translations/base/t.en-qab.txt").read_text().splitlines()
    )
    (ids,) = parts_of(model._reader(("en", "qab")).read("the hen"))
    assert model.text.vocabulary.decode(ids) == "thee heen"


def test_a_word_list_decides_in_transfer_and_in_rewriting(project):
    def commonest(language):
        words = [
            word for word in " ".join(toy_lines(language, 300)).split() if word.isalpha() and word.islower()
        ]
        return sorted(set(words), key=words.count)[::-1]

    kin, new = commonest("qab")[4], commonest("qac")[0]
    project.write("words.tsv", f"{kin}\t{new}\n")
    recipe = tiny_recipe()
    recipe["text"]["subwords"]["size"] = 600
    recipe["corpora"] = {
        "pairs": generated("en", "qab", lines=500),
        "text": generated("qac", lines=500),
        "words": {"file": "words.tsv", "languages": ["qab", "qac"]},
        "near": {"rewrite": {"corpus": "pairs", "from": "qab", "into": "qac", "word_list": "words"}},
    }
    transfer = {
        "from": "qab",
        "into": "qac",
        "word_list": "words",
        "skip_frequent_in": [],
        "vectors": {"dimension": 8, "epochs": 1},
    }
    recipe["stages"] = {
        "base": {"train": [MT], "stop": {"updates": 1}},
        "moved": {"from": "base", "transfer": transfer},
    }
    rewrites = read_table(project.build(recipe, "rewriters/near") / "words.tsv")
    assert [(row["rewrite"], row["by"]) for row in rewrites if row["word"] == kin] == [(new, "list")]
    partners = read_table(project.build(recipe, "dictionaries/moved.tsv"))
    assert [row["partner"] for row in partners if row["unit"] == new] == [kin]
