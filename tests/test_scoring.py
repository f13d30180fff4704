import json
import subprocess
import sys

import pytest
from helpers import TOY_RECIPE

from kinmt import KinmtError
from kinmt.corpus.rows import Rows
from kinmt.evaluation.metrics import score, score_files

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
    assert 0 < ours.pop("bleu_tokenized") < 100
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
        score_files(project.write("output", "a\nb\nc\n"), project.write("reference", "a\nb\n"), "en")


def test_tokenised_bleu_is_its_own_column():
    scores = score(['Er sagte "ja" und ging heim.'], ["Er sagte „ja“ und ging heim."], "de")
    assert scores["bleu"] < scores["bleu_tokenized"] == 100


def test_t15_every_preprocessing_is_scored_raw_against_the_reference_as_written(project):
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
        assert " ," not in output.read_text() and " ." not in output.read_text()
        assert float(row["chrf"]) == sacrebleu_command(output, reference)["chrf"] > 0
