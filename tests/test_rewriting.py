from random import Random

import pytest
from helpers import Project, generated, toy_lines

from kinmt import KinmtError
from kinmt.corpus.rows import Rows
from kinmt.files import read_table
from kinmt.transfer.rewriting.spelling import Spelling, _align

AWKWARD = "NATO iPhone 3,5 <b> 😀 İ"
RECIPE = {
    "corpora": {
        "pairs": {"files": {"en": "a.en", "qab": "a.qab"}},
        "text": generated("qac", lines=6000),
        "rewritten": {"rewrite": {"corpus": "pairs", "from": "qab", "into": "qac"}},
    },
    "shards": 3,
    "clean": {"deduplicate": False},
    "stages": {"only": {"train": [{"objective": "mt", "corpus": "rewritten"}]}},
}


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("family"))
    for language in ("en", "qab"):
        project.write(f"a.{language}", "\n".join([*toy_lines(language, 6000), AWKWARD]))
    return project


def test_the_kin_side_becomes_the_new_language_and_the_rest_stays(family):
    *rows, awkward = Rows(family.build(RECIPE, "join rewritten"))
    assert [english for english, _ in rows] == toy_lines("en", 6000)
    assert awkward == [AWKWARD, AWKWARD]

    def share_right(lines):
        words = list(zip(" ".join(lines).split(), " ".join(toy_lines("qac", 6000)).split(), strict=True))
        return sum(ours == right for ours, right in words) / len(words)

    assert share_right(toy_lines("qab", 6000)) < 0.55
    assert share_right([line for _, line in rows]) > 0.85


def test_people_can_read_what_was_learned(family):
    folder = family.build(RECIPE, "rewriters/rewritten")
    rules = {(row["letter"], row["becomes"]) for row in read_table(folder / "rules.tsv")}
    assert {("h", "g"), ("č", "c"), ("v", "w")} <= rules
    assert {row["by"] for row in read_table(folder / "words.tsv")} == {"pair", "rules"}


def test_languages_with_no_like_words_are_refused(project):
    for language in ("en", "qab"):
        project.write(f"a.{language}", "один два\nтри\n")
    with pytest.raises(KinmtError, match="No word of qab is like one of qac"):
        project.build(RECIPE, "join rewritten")


def test_a_change_in_context_carries_over_to_new_words():
    spelling = Spelling(
        [(f"{stem}ać", f"{stem}aś") for stem in ("pis", "kaz", "lop")] + [("ćopo", "ćopo")] * 3
    )
    assert [spelling.candidates(word)[0][1] for word in ("mrać", "ćoma")] == ["mraś", "ćoma"]


def test_an_alignment_spells_out_the_partner():
    random = Random(0)
    for _ in range(500):
        word, partner = ("".join(random.choices("aábłl", k=random.randint(1, 6))) for _ in range(2))
        outcomes = _align(word, partner)
        assert len(outcomes) == len(word) + 2 and "".join(outcomes) == f"^{partner}$"
