import json
import re
import subprocess
import sys
from random import Random
from statistics import fmean, stdev

import pytest
from helpers import TOY_RECIPE, generated, tiny_recipe, toy_lines
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from kinmt import KinmtError
from kinmt.corpus.rows import Rows
from kinmt.evaluation.metrics import score_files
from kinmt.evaluation.table import ScoredTestSet, table_rows
from kinmt.files import read_table

REFERENCES = [
    "„Guten Tag“, sagte er (leise).",
    "Das kostet 3,50 € – oder mehr?",
    "Ж ist &amp; kein  Buchstabe.",
]
HYPOTHESES = [REFERENCES[0], "Das kostet 3,50 Euro oder mehr?", ""]


def sacrebleu_command(hypotheses, reference):
    command = [
        sys.executable,
        "-m",
        "sacrebleu",
        reference,
        "-i",
        hypotheses,
        "-m",
        "bleu",
        "chrf",
        "ter",
        "-w",
        "2",
    ]
    bleu, chrf, ter = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {"bleu": bleu["score"], "chrf": chrf["score"], "ter": ter["score"], "signature": bleu["signature"]}


def test_our_command_equals_sacrebleus(project):
    hypotheses = project.write("output", "\n".join(HYPOTHESES) + "\n")
    reference = project.write("test.de", "\n".join(REFERENCES) + "\n")
    ours = json.loads(project.kinmt("score", hypotheses, reference, "--json").stdout)
    assert 0 < ours.pop("bleu_tokenized") < 100 and 0 < ours.pop("chrf++") < 100
    assert ours == sacrebleu_command(hypotheses, reference)
    assert 0 < ours["bleu"] < 100


def test_the_table_equals_sacrebleu_on_the_published_translations(toy, project):
    references = Rows(toy.build(TOY_RECIPE, "generate test.en-qab")).side("qab")
    reference = project.write("reference", "".join(f"{line}\n" for line in references))
    theirs = sacrebleu_command(toy.results / "translations" / "base" / "en-qab.en-qab.txt", reference)
    (row,) = [row for row in toy.table() if (row["stage"], row["target"]) == ("base", "qab")]
    assert {key: type(value)(row[key]) for key, value in theirs.items()} == theirs


def test_unequal_lengths_are_an_error(project):
    with pytest.raises(KinmtError, match="output has 3 lines but .*reference has 2 lines"):
        score_files(project.write("output", "a\nb\nc\n"), [project.write("reference", "a\nb\n")], "en")


def test_tokenised_bleu_is_its_own_column(project):
    output = project.write("output", 'Er sagte "ja" und ging heim.')
    scores = score_files(output, [project.write("reference", "Er sagte „ja“ und ging heim.")], "de")
    assert scores["bleu"] < scores["bleu_tokenized"] == 100


def test_every_preprocessing_is_scored_raw_against_the_reference_as_written(project):
    """The references have punctuation, and a character that the model never saw."""
    project.write("train.de", "Guten Tag, sagte sie.\nDas kostet mehr?\n")
    project.write("train.en", "Good day, she said.\nThat costs more?\n")
    project.write("test.en", "Good day.\nIt is more.\nIt is no letter.\n")
    reference = project.write("test.de", "\n".join(REFERENCES) + "\n")
    project.build(
        {
            "corpora": {"pairs": {"files": {"de": "train.de", "en": "train.en"}}},
            "test": {"t": {"files": {"de": "test.de", "en": "test.en"}}},
            "model": {"width": 16},
            "stages": {"base": {"train": [{"objective": "mt", "corpus": "pairs"}], "stop": {"updates": 80}}},
            "variants": {"raw": {"text.tokenizer": "none"}},
        }
    )
    rows = [row for row in project.table() if (row["stage"], row["target"]) == ("base", "de")]
    assert rows[0]["signature"] == rows[1]["signature"]
    for row, system in zip(rows, ("base", "raw.base"), strict=True):
        output = project.results / "translations" / system / "t.en-de.txt"
        assert system == "raw.base" or not re.search(r" [,.]\s", output.read_text())
        assert float(row["chrf"]) == sacrebleu_command(output, reference)["chrf"] > 0


def damaged(lines, share, seed):
    random = Random(seed)
    return [" ".join(word for word in line.split() if random.random() > share) for line in lines]


def scored_recipe(project, **test_set):
    project.write("t.en", "\n".join(toy_lines("en", 41)))
    project.write("t.qab", "\n".join(toy_lines("qab", 41)))
    test = {"files": {"en": "t.en", "qab": "t.qab"}, "into": "en"} | test_set
    return tiny_recipe() | {"test": {"t": test}}


def test_intervals_and_the_paired_test_equal_sacrebleus(project):
    references = toy_lines("en", 41)
    outputs = {"first": damaged(references, 0.2, 1), "second": damaged(references, 0.23, 2)}
    for name, lines in outputs.items():
        project.write(name, "\n".join(lines) + "\n")
    recipe = scored_recipe(project, systems={name: {"en": name} for name in outputs})
    first, second = (project.build(recipe, f"score {name} on t") for name in outputs)
    (ours,) = table_rows(ScoredTestSet("main", "second", "t", "files", [second], [1], parent=[first]))

    metrics = {"bleu": BLEU(references=[references]), "chrf": CHRF(references=[references])}
    theirs = PairedTest(list(outputs.items()), metrics, None, "bs", 1000)()[1]
    assert 0.01 < float(ours["p_vs_parent"]) == round(theirs["BLEU"][1].p_value, 3)
    assert float(ours["bleu_ci"]) == pytest.approx(theirs["BLEU"][1].ci, abs=0.01)
    assert float(ours["chrf_ci"]) == pytest.approx(theirs["chrF2"][1].ci, abs=0.01)
    (itself,) = table_rows(ScoredTestSet("main", "second", "t", "files", [second], [1], parent=[second]))
    assert itself["p_vs_parent"] == "1.000"


def test_any_reference_counts_and_none_is_trained_on(project):
    others = toy_lines("en", 41, seed=9)
    project.write("other", "\n".join(others))
    recipe = scored_recipe(project, references={"en": "other"}, systems={"theirs": {"en": "other"}})
    project.write("leak", "\n".join([others[3], "A line of its own."]))
    recipe["corpora"]["leak"] = {"files": {"en": "leak"}}
    project.build(recipe)
    (row,) = [row for row in project.table() if row["stage"] == "theirs"]
    assert row["bleu"] == "100.00" and "nrefs:2" in row["signature"]
    assert list(Rows(project.build(recipe, "clean leak"))) == [["A line of its own."]]


def test_another_systems_output_must_have_a_line_for_each_line(project):
    project.write("short", "a\nb\n")
    with pytest.raises(KinmtError, match="output has 2 lines but the test set has 41"):
        project.build(scored_recipe(project, systems={"x": {"en": "short"}}), "score x on t")


def test_seeds_variants_joined_sets_and_published_scores_fill_their_columns(project):
    recipe = tiny_recipe(stop={"updates": 60}, optimizer={"rate": 0.01, "warmup": 5})
    recipe["test"] = {name: generated("en", "qab", lines=8) | {"into": "qab"} for name in ("a", "b")}
    recipe["stages"]["more"] = {
        "from": "base",
        "train": recipe["stages"]["base"]["train"],
        "stop": {"updates": 2},
    }
    recipe |= {
        "seeds": [1, 2],
        "decoding": {"beam": 1},
        "scoring": {"joined": {"both": {"test": ["a", "b"], "from": "en"}}},
        "published": {"brief.more": {"a": {"qab": {"bleu": 24.92}}}},
        "variants": {"brief": {"stages.more.stop.updates": 1}},
    }
    project.build(recipe)
    rows = {(row["variant"], row["stage"], row["test_set"]): row for row in project.table()}
    assert [key for key, row in rows.items() if row["published_bleu"] == "24.92"] == [("brief", "more", "a")]
    assert {key[:2] for key, row in rows.items() if row["p_vs_main"]} == {("brief", "more")}
    assert {key[1] for key, row in rows.items() if row["p_vs_parent"]} == {"more"}

    seeds = [
        row
        for row in read_table(project.results / "seed_table.tsv")
        if (row["variant"], row["stage"]) == ("main", "base")
    ]
    chrf = [float(row["chrf"]) for row in seeds if row["test_set"] == "a"]
    assert chrf[0] != chrf[1]
    assert float(rows["main", "base", "a"]["chrf"]) == pytest.approx(fmean(chrf), abs=0.02)
    assert float(rows["main", "base", "a"]["chrf_sd"]) == pytest.approx(stdev(chrf), abs=0.02)

    outputs = [
        line
        for name in "ab"
        for line in (project.results / f"translations/base@2/{name}.en-qab.txt").read_text().splitlines()
    ]
    references = [
        line for name in "ab" for line in Rows(project.build(recipe, f"generate test.{name}")).side("qab")
    ]
    assert float(seeds[-1]["chrf"]) == round(CHRF().corpus_score(outputs, [references]).score, 2)


@pytest.mark.parametrize(
    ("language", "line", "tokenizer"),
    [
        ("zh", "今天天气很好。", "zh"),
        ("cmn", "今天天气很好。", "zh"),
        ("ja", "今日はいい天気です。", "char"),
        ("tha", "วันนี้อากาศดี", "char"),
        ("ko", "오늘 날씨가 정말 아주 좋다", "13a"),
    ],
)
def test_bleus_tokeniser_follows_the_references_script(project, language, line, tokenizer):
    scores = score_files(project.write("output", line[:-1]), [project.write("reference", line)], language)
    assert f"tok:{tokenizer}" in scores["signature"] and scores["bleu"] > 30


def test_beer_is_called_as_its_manual_says(project):
    """The official program cannot be installed here. This one has its arguments and its last line."""
    script = (
        '#!/bin/sh\n[ "$*" = "-s 0.txt -r 1.txt:2.txt" ] && grep -q yes 2.txt && echo "total BEER 0.668123"\n'
    )
    program = project.write("a folder/beer", script)
    program.chmod(0o755)
    files = [project.write(name, f"{name}\n") for name in ("out put", "a:b", "yes")]
    assert score_files(files[0], files[1:], "de", program)["beer"] == 66.81
    with pytest.raises(KinmtError, match="gave no BEER score"):
        score_files(files[0], files[1:2], "de", program)
