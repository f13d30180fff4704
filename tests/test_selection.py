"""Text that is like a sample, and the report's reasons for a score."""

import pytest
from helpers import generated, toy_lines

from kinmt import KinmtError
from kinmt.corpus.rows import Rows, write_rows
from kinmt.evaluation.diagnosis import advice, diagnose, nearness


def recipe_with(select, **more):
    corpora = {
        "text": generated("en", lines=3000),
        "chosen": {"select": {"corpus": "text", "lines": 60} | select},
    }
    stages = {"only": {"train": [{"objective": "ae", "corpus": "chosen"}]}}
    return {"corpora": corpora | more.pop("corpora", {}), "stages": stages | more.pop("stages", {})} | more


def test_the_selection_covers_the_whole_sample(project):
    project.write("sample", "Beavers and storks\nA wooden ladder\n")
    recipe = recipe_with({"like": "sample"}, corpora={"sample": {"files": {"en": "sample"}}})
    chosen = [line.lower() for line in Rows(project.build(recipe, "clean chosen")).side("en")]
    assert len(chosen) == 60
    for word in ("beavers", "storks", "wooden", "ladder"):
        assert sum(word in line for line in chosen) >= 3


def test_a_dev_sets_source_is_translated_and_its_references_and_test_sets_are_never_read(project, toy_model):
    pairs = [
        pair
        for pair in zip(toy_lines("en", 900, 4), toy_lines("qab", 900, 4), strict=True)
        if "doctor" in pair[0]
    ]
    project.write("dev.qab", "\n".join(qab for _, qab in pairs))
    project.write("dev.en", "\n".join("A stork waits." for _ in pairs))
    held_out = {"held-out": {"files": {"en": "dev.en", "qab": "dev.qab"}}}
    recipe = recipe_with(
        {"like": "held-out", "with": "old"}, dev=held_out, stages={"old": {"from": str(toy_model)}}
    )
    recipe["text"] = {"subwords": {"corpora": ["text"]}}
    chosen = " ".join(Rows(project.build(recipe, "clean chosen")).side("en"))
    assert chosen.count("doctor") > 10 > 3 * chosen.count("stork")
    with pytest.raises(KinmtError, match="in `with`, a stage that translates it"):
        project.plan(recipe_with({"like": "held-out"}, dev=held_out))
    with pytest.raises(KinmtError, match="no corpus or dev set 'held-out'"):
        project.plan(recipe_with({"like": "held-out"}, test=held_out))


def test_the_reasons_count_words_and_name_what_to_collect(project):
    def corpus(name, *row):
        (folder := project.folder / name).mkdir()
        write_rows(folder, ["a", "b"][: len(row)], [row])
        return folder

    found = diagnose(
        corpus("test", "One two three four", "x"),
        "a",
        [corpus("pairs", "one two", "y"), corpus("text", "three")],
    )
    assert found == pytest.approx((0.5, 0.25, 1 / 3))
    near = nearness(project.write("words.tsv", "word\trewrite\tcount\nab\tab\t1\nab\tax\t4\n"))
    assert near == pytest.approx(0.6) and len(list(advice(found, ("a", "b"), 0.7, near))) == 5
    assert not list(advice(found._make((0.02, 0.01, 0.8)), ("a", "b"), 1, 0.9))
