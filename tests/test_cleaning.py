from random import Random

import pytest
from helpers import toy_lines

from kinmt import KinmtError
from kinmt.corpus.clean import normalize


def write_pairs(project, name, pairs):
    for column, language in enumerate(("de", "en")):
        project.write(f"{name}.{language}", "".join(f"{pair[column]}\n" for pair in pairs))
    return {"de": f"{name}.de", "en": f"{name}.en"}


def test_each_filter_removes_and_counts_its_lines(project):
    good = ("ein Hund bellt", "a dog barks")
    pairs = [good, ("", "lonely"), ("ja", "yes"), ("a " * 9, "b " * 9), ("zu kurz", "a b c d e f g"), good]
    rows = project.cleaned(write_pairs(project, "a", pairs), clean={"min_words": 2, "max_words": 8})
    assert [tuple(row) for row in rows] == [good]
    assert rows.removed == {"empty": 1, "too_short": 1, "too_long": 1, "ratio": 1, "duplicate": 1}


def test_dev_and_test_sentences_leave_the_training_data(project):
    dev = write_pairs(project, "dev", [("Guten Tag!", "Good day!")])
    test = write_pairs(project, "test", [("Es regnet.", "It rains.")])
    pairs = [("Es regnet.", "It rains."), ("guten  tag", "Hello there"), ("Es schneit.", "It snows.")]
    rows = project.cleaned(
        write_pairs(project, "a", pairs), dev={"d": {"files": dev}}, test={"t": {"files": test}}
    )
    assert list(rows.side("en")) == ["It snows."]
    assert rows.removed == {"in_dev_or_test": 2}


def test_the_number_of_shards_changes_nothing(project):
    lines = toy_lines("en", 9)
    project.write("a", "\n".join(lines + lines[::-1]))
    for shards in (1, 3, 40):
        rows = project.cleaned({"en": "a"}, shards=shards)
        assert (list(rows.side("en")), rows.removed) == (lines, {"duplicate": 9})


def test_a_corpus_that_is_all_removed_is_an_error(project):
    project.write("a", "one two three\n")
    with pytest.raises(KinmtError, match="removed every line .too_long 1"):
        project.cleaned({"en": "a"}, clean={"max_words": 2})


def test_only_spaces_that_belong_to_a_spelling_are_kept():
    kept = "«\xa0Oui\u202f!\xa0» 5\xa0km ខ្ញុំ\u200bអ្នក"
    assert normalize(f" {kept}\t", keep_spaces=True) == kept
    assert normalize("Guten\xa0Tag,\xa0An\u200bna \xa0du", keep_spaces=True) == "Guten Tag, Anna du"


@pytest.mark.parametrize("keep_spaces", [False, True])
def test_normalising_twice_changes_nothing_more(keep_spaces):
    random = Random(0)
    for _ in range(2000):
        once = normalize(
            "".join(random.choices("aeក \t\xa0\xad\u0301\u200b\ufeff\x85\x01\u2000", k=8)), keep_spaces
        )
        assert normalize(once, keep_spaces) == once
