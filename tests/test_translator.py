"""A trained model, from Python and from the command line."""

import csv
import os
import re
import select
import shutil
import subprocess
import sys

import pytest
import torch
from helpers import TOY_RECIPE, toy_lines
from sacrebleu.metrics import BLEU

from kinmt import KinmtError, Translator
from kinmt.corpus.rows import Rows, Shard, join_rows, write_rows
from kinmt.decoding import corpora
from kinmt.decoding.settings import SearchSettings

LINES = toy_lines("en", 24, seed=5)
SENTENCES = ["The farmer opens a door.", "Does the teacher see a horse?", "A child reads the letter."]
INTO_QAB = {"source": "en", "target": "qab"}


@pytest.fixture(scope="module")
def translator(toy_model):
    return Translator(toy_model, precision="fp32")


def test_each_target_language_gets_its_own_words(translator):
    words = {language: set(" ".join(toy_lines(language, 3000)).split()) for language in ("qaa", "qab")}
    for target, other in (("qaa", "qab"), ("qab", "qaa")):
        output = " ".join(translator.translate(LINES, source="en", target=target)).split()
        assert sum(word in words[target] for word in output) > 3 * sum(
            word in words[other] for word in output
        )


@pytest.mark.parametrize("block_lines", [1, 5, 100])
def test_empty_lines_stay_in_place_at_any_batch_size(translator, block_lines):
    lines = [line if index % 3 else " " * (index % 2) for index, line in enumerate(LINES)]
    output = list(translator.stream(lines, ("en", "qab"), SearchSettings(), 1, block_lines))
    assert [bool(line) for line in output] == [bool(line.strip()) for line in lines]
    assert list(filter(None, output)) == translator.translate(filter(str.strip, lines), **INTO_QAB)


@pytest.mark.parametrize(
    "long_line",
    [" ".join(line[:-1] for line in LINES * 3), "a " + ", ? " * 1500, "a" * 2000],
    ids=["text", "marks", "word"],
)
def test_an_over_long_line_is_split_with_a_warning(translator, long_line, caplog):
    first, middle, last = translator.translate([LINES[0], long_line, LINES[1]], beam=1, **INTO_QAB)
    assert middle and [first, last] == translator.translate(LINES[:2], beam=1, **INTO_QAB)
    assert "line 2 has more than" in caplog.text


def test_wrong_arguments_say_what_is_right(translator):
    with pytest.raises(KinmtError, match="no language 'fr'. It has en, qaa, qab"):
        translator.translate([], source="en", target="fr")
    with pytest.raises(KinmtError, match="list of lines"):
        translator.translate("A dog walks.", **INTO_QAB)


def test_the_command_gives_the_tables_translations_from_a_copied_model(toy, project):
    shutil.copytree(toy.results / "models" / "best", project.folder / "my model")
    sources = list(Rows(toy.build(TOY_RECIPE, "generate test.en-qab")).side("en"))
    stdin = ("\ufeff" + "\r\n".join(sources)).encode()
    done = project.kinmt("translate", "my model", "--from", "en", "--to", "qab", stdin=stdin)
    assert done.stdout == (toy.results / "translations" / "base" / "en-qab.en-qab.txt").read_text()


def test_a_wrong_model_folder_is_one_line_of_error(project):
    done = project.kinmt("translate", "nowhere", "--from", "en", "--to", "qab")
    assert done.returncode == 1
    assert (
        done.stderr.startswith("kinmt: nowhere is not a whole model folder") and done.stderr.count("\n") == 1
    )


def test_twelve_back_translated_shards_join_in_order(toy_model, tmp_path, monkeypatch):
    monkeypatch.setattr(corpora, "BLOCK_LINES", 2)
    write_rows(tmp_path, ["en"], [[line] for line in LINES])
    shards = [tmp_path / str(index) for index in range(12)]
    for index, shard in enumerate(shards):
        shard.mkdir()
        corpora.back_translate(
            shard, tmp_path, toy_model, ("en", "qab"), SearchSettings(), 1, Shard(index, 12)
        )
    join_rows(tmp_path, shards)
    assert list(Rows(tmp_path).side("en")) == LINES
    translator = Translator(toy_model)
    pairs = [translator.translate(LINES[start : start + 2], beam=1, **INTO_QAB) for start in range(0, 24, 2)]
    assert list(Rows(tmp_path).side("qab")) == [line for pair in pairs for line in pair]


def test_a_paragraph_is_translated_by_sentence_and_keeps_its_layout(translator):
    first, second, third = translator.translate(SENTENCES, **INTO_QAB)
    line = f"  {SENTENCES[0]}  {SENTENCES[1]}\t{SENTENCES[2]} "
    assert translator.translate([f"{line}\r\n"], **INTO_QAB) == [f"  {first}  {second}\t{third} "]


@pytest.mark.parametrize("mark", ["(1) ", "  12a) ", "b) ", "• ", "1. ", "- "])
def test_a_list_mark_stays_as_it_is(translator, mark):
    plain, listed = translator.translate(["A dog sleeps.", f"{mark}A dog sleeps."], source="en", target="qab")
    assert listed == mark + plain


def test_an_n_best_list_starts_with_the_translation(translator):
    lines = [SENTENCES[0], "", " ".join(SENTENCES)]
    lists = translator.n_best(lines, n=3, **INTO_QAB)
    assert [found[0].text for found in lists] == translator.translate(lines, **INTO_QAB)
    assert list(map(len, lists)) == [3, 1, 3] and 0 > lists[2][0].score >= lists[2][1].score


def test_the_command_answers_each_line_of_an_open_pipe(toy_model):
    command = [
        sys.executable,
        "-m",
        "kinmt",
        "translate",
        toy_model,
        "--from",
        "en",
        "--to",
        "qab",
        "--n-best",
        "1",
    ]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as process:
        for number, line in enumerate(SENTENCES, 1):
            process.stdin.write(f"{line}\n")
            assert select.select([process.stdout], [], [], 60)[0]
            assert re.fullmatch(rf"{number}\t-\d\.\d{{4}}\t\w.*\n", process.stdout.readline())
    assert process.returncode == 0


def test_a_cell_that_a_spreadsheet_quoted_is_quoted_again(toy_model, project):
    stdin = b'A dog sees "Tom".\r\n"A dog sees ""Tom""."\r\n'
    done = project.kinmt("translate", toy_model, "--from", "en", "--to", "qab", stdin=stdin)
    plain, cell = done.stdout.splitlines()
    assert next(csv.reader([cell])) == [plain] and '"' in plain


def test_a_model_translates_without_torch_and_as_well_as_in_fp32(toy_model, translator):
    lines, references = toy_lines("en", 200, seed=8), [toy_lines("qab", 200, seed=8)]
    program = "import sys, kinmt.cli; kinmt.cli.main(sys.argv[1:]); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", program, "translate", toy_model, "--from", "en", "--to", "qab"]
    on_cpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        command, input="\n".join(lines), env=on_cpu, capture_output=True, text=True, check=True
    )
    outputs = (done.stdout.splitlines(), translator.translate(lines, **INTO_QAB))
    rough, exact = (BLEU().corpus_score(output, references).score for output in outputs)
    assert exact > 30 and rough > exact - 1.5


def test_a_line_takes_no_words_from_its_neighbours(toy_model):
    translator, lines = Translator(toy_model), [*LINES, *toy_lines("qaa", 24)]
    alone = [translator.translate([line], beam=1, **INTO_QAB)[0] for line in lines]
    together = translator.translate(lines, beam=1, **INTO_QAB)
    assert sum(a != b for a, b in zip(alone, together, strict=True)) <= 1


def test_samples_repeat_with_their_seed(toy_model):
    translator = Translator(toy_model)
    first, other, again = (
        translator.translate(LINES, temperature=1.5, seed=seed, **INTO_QAB) for seed in (1, 2, 1)
    )
    assert first == again != other


def test_translating_leaves_torchs_threads_alone(toy_model):
    torch.set_num_threads(2)
    Translator(toy_model).translate(LINES[:1], **INTO_QAB)
    assert torch.get_num_threads() == 2
