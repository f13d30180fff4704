"""What a run says of its own model."""

import pytest
from helpers import MT, TOY_RECIPE, generated, tiny_recipe, toy_lines
from sacrebleu.metrics import CHRF

from kinmt import KinmtError, Translator
from kinmt.corpus.rows import Rows
from kinmt.decoding.export import export
from kinmt.decoding.reading import Reader, parts_of
from kinmt.evaluation.metrics import score_files
from kinmt.evaluation.verdict import warnings_about
from kinmt.files import read_json, write_json
from kinmt.model.config import ModelConfig
from kinmt.text.encoded import open_sentences
from kinmt.text.pipeline import TextPipeline
from kinmt.training.stage import RECORD_FILE


def test_chrf_plus_plus_is_sacrebleus(toy, project):
    references = list(Rows(toy.build(TOY_RECIPE, "generate test.en-qab")).side("qab"))
    output = toy.results / "translations" / "base" / "en-qab.en-qab.txt"
    wanted = round(CHRF(word_order=2).corpus_score(output.read_text().splitlines(), [references]).score, 2)
    (row,) = [row for row in toy.table() if (row["stage"], row["target"]) == ("base", "qab")]
    scores = score_files(output, [project.write("reference", "\n".join(references))], "qab")
    assert float(row["chrf++"]) == scores["chrf++"] == wanted


@pytest.mark.parametrize("metric", ["chrf", "bleu"])
def test_validation_gives_the_score_of_users_translations(project, toy_model, metric, monkeypatch):
    # With the same weights and search as validation, and not in int8.
    monkeypatch.setattr("kinmt.decoding.engine.expects_gpu", lambda: True)
    for language in ("en", "qab"):
        lines = toy_lines(language, 30, seed=9)
        project.write(
            f"dev.{language}",
            "\n".join(f"(1) {a} <b>{b.upper()}</b> %s" for a, b in zip(lines, lines[1:], strict=False)),
        )
    held_out = {"set": {"files": {"en": "dev.en", "qab": "dev.qab"}, "into": "qab"}}
    stage = {"from": str(toy_model), "train": [MT], "stop": {"updates": 1}}
    stage["validate"] = {"blend": False} | ({"metric": metric} if metric == "bleu" else {})
    recipe = {"corpora": {"pairs": generated("en", "qab", lines=50)}, "stages": {"base": stage}}
    project.build(recipe | {"dev": held_out, "test": held_out, "decoding": {"beam": 1}, "shards": 1})
    (validation,) = read_json(project.results / "models" / "base" / RECORD_FILE)["validations"]
    assert validation[metric] == pytest.approx(float(project.table()[-1][metric]), abs=0.5)
    assert validation[metric] > 30


def test_training_reads_a_line_as_the_translator_does(project, toy_model):
    lines = [
        "1. The farmer sees 21 dogs.",
        "THE CHILD READS {name}.",
        "A dog sees <b>the door</b>.",
        "The Old Farmer",
    ]
    project.write("text", "\n".join(lines))
    stage = {"from": str(toy_model), "train": [{"objective": "ae", "corpus": "text"}]}
    recipe = {"corpora": {"text": {"files": {"en": "text"}}}, "stages": {"base": stage}}
    recipe["text"] = {"subwords": {"corpora": ["pairs"]}}
    recipe["corpora"]["pairs"] = generated("en", "qab", lines=2000)
    trained_on = open_sentences(project.build(recipe, "encode text"), "en").to_lists()
    reader = Reader(TextPipeline(project.build(recipe, "extend subwords")), "en")
    assert trained_on == [part for line in lines for part in parts_of(reader.read(line))]


def test_a_model_that_does_not_beat_copying_is_called_so_everywhere(project):
    recipe = tiny_recipe(stop={"updates": 1}) | {"test": {"t": generated("en", "qab", lines=9)}}
    project.save(recipe)
    said = project.kinmt("run").stderr.splitlines()[-8:]
    card, page = (project.results / "models/best/README.md"), project.results / "report.html"
    for text in ("\n".join(said), card.read_text(), page.read_text()):
        assert "en→qab on t does not beat copying the source" in text


def test_a_good_model_gets_no_warning_and_a_terse_one_does(toy):
    table = toy.table()
    rows = [row for row in table if row["stage"] == "base"]
    assert not warnings_about(rows, table) and all(0.9 < float(row["length_ratio"]) < 1.1 for row in rows)
    assert "Warning" not in (toy.results / "models" / "best" / "README.md").read_text()
    (warning,) = warnings_about([rows[0] | {"length_ratio": "0.55"}], table)
    assert "writes far too little: 55%" in warning


def test_a_direction_that_was_never_trained_is_refused(toy_model, tmp_path):
    export(toy_model, tmp_path / "export")
    for model in (toy_model, tmp_path / "export", [toy_model, toy_model]):
        for source, target in (("qaa", "en"), ("qab", "qaa"), ("en", "en")):
            with pytest.raises(
                KinmtError, match=f"never trained from {source} into {target}.*en→qaa, en→qab, qab→en"
            ):
                Translator(model).translate(["a"], source=source, target=target)


def test_directions_pass_through_stages_and_transfer(project):
    recipe = tiny_recipe(train=[MT | {"into": "en"}], stop={"updates": 1})
    transfer = {"from": "qab", "into": "qac", "vectors": {"dimension": 4, "epochs": 1, "min_count": 1}}
    recipe["stages"]["moved"] = {"from": "base", "transfer": transfer}
    recipe["stages"]["back"] = {"from": "moved", "train": [MT | {"into": "qab"}], "stop": {"updates": 1}}
    directions = dict(ModelConfig.load(project.build(recipe, "train back")).directions)
    assert set(directions) == {("qab", "en"), ("qac", "en"), ("en", "qab")}


def test_a_sentence_is_cut_at_the_length_that_the_model_was_trained_on(toy_model):
    longest = ModelConfig.load(toy_model).directions.length(("en", "qab"))
    line = ", and ".join(line[:-1].lower() for line in toy_lines("en", 9, seed=4)).capitalize() + "."
    translator = Translator(toy_model)
    parts = list(parts_of(translator._reader(("en", "qab")).read(line)))
    assert longest < 64 and len(parts) > 1 and max(map(len, parts)) <= longest
    assert len(translator.translate([line], source="en", target="qab")[0].split()) > 0.7 * len(line.split())


def test_a_model_folder_that_was_trained_on_the_test_set_is_refused(project, toy, toy_model):
    rows = list(Rows(toy.build(TOY_RECIPE, "clean en-qab")))[:20]
    for index, language in enumerate(("en", "qab")):
        project.write(f"test.{language}", "\n".join(row[index] for row in rows))
    recipe = {"corpora": {"pairs": generated("en", "qab", lines=50)}, "shards": 1}
    recipe["stages"] = {"base": {"from": str(toy_model), "train": [MT], "stop": {"updates": 1}}}
    with pytest.raises(KinmtError, match=r"was trained on \d+ of the 20 lines of test.t"):
        project.build(recipe | {"test": {"t": {"files": {"en": "test.en", "qab": "test.qab"}}}})
    assert not any(rows[0][0].encode() in file.read_bytes() for file in toy_model.iterdir())


@pytest.mark.parametrize("change", [{"kinmt": "0.1.0"}, {"gpu_defaults": True}])
def test_a_variant_is_not_tested_against_a_main_from_another_trainer(project, change):
    recipe = tiny_recipe() | {"test": {"t": generated("en", "qab", lines=5)}}
    record = project.build(recipe, "train base") / RECORD_FILE
    write_json(record.resolve(), read_json(record) | change)
    project.build(recipe | {"variants": {"short": {"stages.base.stop.updates": 5}}})
    row = project.table()[-1]
    assert row["variant"] == "short" and not row["p_vs_main"] and "but main with" in row["note"]
