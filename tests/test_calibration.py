import shutil
from dataclasses import replace
from random import Random

import pytest
from helpers import TOY_RECIPE, toy_lines

from kinmt import Translator
from kinmt.decoding.export import export
from kinmt.decoding.unseen import UnknownWords
from kinmt.model.config import ModelConfig
from kinmt.model.directions import Calibration
from kinmt.training.calibration import Trial, calibrate

WAY = ("en", "qab")


def calibrated(model, folder, calibration):
    shutil.copytree(model, folder)
    config = ModelConfig.load(folder)
    replace(config, directions=config.directions.calibrated({WAY: calibration})).save(folder)
    return folder


def test_a_model_that_gains_nothing_is_left_alone():
    assert calibrate("dev", lambda tried: Trial(50 + 0.1 * (tried != Calibration()), 0.8), 1) == Calibration()


def test_output_is_lengthened_up_to_the_references_and_no_further():
    def attempt(tried):
        length = max(0.6, 0.65 * tried.min_length)
        return Trial(20 * length + (tried.copies == "names"), length)

    assert calibrate("dev", attempt, 2) == Calibration("names", 1.4)


@pytest.mark.parametrize(
    ("copies", "expected"), [("names", ["Dilokrit Pattavee"]), ("words", ["Dilokrit Pattavee", "quasar"])]
)
def test_forms_of_known_words_and_short_ones_are_not_copied(copies, expected):
    text = "Farmers like Dilokrit Pattavee see one quasar, or 北京的星星."
    found = UnknownWords(["farmer", "like"], copies).added_to(text, [])
    assert [span.text for span in found] == expected


@pytest.mark.parametrize("engine", ["torch", "int8", "export"])
def test_a_calibration_is_stored_and_holds_for_each_line_alone(toy_model, tmp_path, engine):
    folder = calibrated(toy_model, tmp_path / "model", Calibration("words", 1.8))
    if engine == "export":
        export(folder, folder := tmp_path / "export", ["qab"])
    options = {"precision": "fp32" if engine == "torch" else "auto"}
    lines = ["The farmer sees the Kowandrimbo.", *toy_lines("en", 12, seed=3)]
    plain, found = (
        Translator(model, **options).translate(lines, source="en", target="qab", beam=1)
        for model in (toy_model, folder)
    )
    assert "Kowandrimbo" in found[0] and "Kowandrimbo" not in plain[0]
    assert len(" ".join(found).split()) > 1.2 * len(" ".join(plain).split())
    translator = Translator(folder, **options)
    assert found == [translator.translate([line], source="en", target="qab", beam=1)[0] for line in lines]


@pytest.mark.parametrize(("validate", "copies"), [({}, "names"), ({"calibrate": False}, "nothing")])
def test_a_stage_finds_that_names_are_best_copied(toy_model, project, validate, copies):
    random = Random(0)
    names = ["".join(random.choices("bdgklmnoae", k=9)).title() for _ in range(30)]
    for language in WAY:
        lines = zip(toy_lines(language, 30, seed=5), names, strict=True)
        project.write(f"dev.{language}", "".join(f"{line[:-1]} {name}.\n" for line, name in lines))
    start = calibrated(toy_model, project.folder / "start", Calibration("words"))
    stage = TOY_RECIPE["stages"]["base"] | {"from": str(start), "validate": validate}
    stage |= {"stop": {"updates": 1}, "optimizer": {"rate": 1e-6}}
    dev = {"names": {"files": {language: f"dev.{language}" for language in WAY}}}
    model = project.build(
        {"corpora": TOY_RECIPE["corpora"], "dev": dev, "stages": {"more": stage}}, "models/more"
    )
    assert ModelConfig.load(model).directions.calibration(WAY) == Calibration(copies)
    assert ("into qab, it copies unknown names." in (model / "README.md").read_text()) == (copies == "names")
