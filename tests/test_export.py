import pytest
import torch
from helpers import DESIGNS, tiny_recipe, toy_lines
from sacrebleu.metrics import BLEU

from kinmt import KinmtError, Translator
from kinmt.decoding.export import export
from kinmt.model.folder import load_model, save_model

LINES = ["", "Zoë sings.", *toy_lines("en", 100, seed=7)]
# Where a model would lose or repeat a number's marker, only our own search takes another path.
WITHOUT_NUMBERS = [line for line in LINES if not any(map(str.isdigit, line))]


def agreement(model, exported, lines=LINES, **options):
    ours, theirs = (
        Translator(folder, precision="fp32").translate(lines, source="en", target="qab", **options)
        for folder in (model, exported)
    )
    return sum(a == b for a, b in zip(ours, theirs, strict=True)) / len(lines)


def test_an_export_translates_like_its_model(toy_model, project):
    assert project.kinmt("export", toy_model, "--format", "ctranslate2").returncode == 0
    exported = project.folder / "best-ctranslate2"
    # One line may fall differently at a near tie.
    assert round((1 - agreement(toy_model, exported, WITHOUT_NUMBERS, beam=1)) * len(WITHOUT_NUMBERS)) <= 1
    assert agreement(toy_model, exported, beam=1) >= 0.9
    assert agreement(toy_model, exported) >= 0.9
    (found,) = Translator(exported).n_best(LINES[2:3], source="en", target="qaa", n=3)
    assert len(found) == 3 and 0 > found[0].score >= found[2].score
    assert (exported / "README.md").read_text() == (toy_model / "README.md").read_text()


def test_int8_is_smaller_and_close(toy_model, tmp_path):
    for name in ("float32", "int8"):
        export(toy_model, tmp_path / name, ["qab"], name == "int8")
    large, small = (
        (tmp_path / name / "into-qab" / "model.bin").stat().st_size for name in ("float32", "int8")
    )
    exact, rough = (
        BLEU()
        .corpus_score(
            Translator(tmp_path / name).translate(LINES[2:], source="en", target="qab"),
            [toy_lines("qab", 100, seed=7)],
        )
        .score
        for name in ("float32", "int8")
    )
    assert agreement(tmp_path / "float32", tmp_path / "int8", beam=1) >= 0.9
    assert small < 0.7 * large and rough > 0.9 * exact > 20
    with pytest.raises(KinmtError, match="not exported into en"):
        Translator(tmp_path / "int8").translate(["a"], source="qab", target="en")
    with pytest.raises(KinmtError, match="exists already"):
        export(toy_model, tmp_path / "int8")


@pytest.mark.parametrize("design", [*DESIGNS, {"norm": "post", "biases": True}])
def test_every_design_exports(project, design):
    recipe = tiny_recipe(stop={"updates": 1})
    recipe["model"] |= design
    folder = project.build(recipe, "models/base")
    model, generator = load_model(folder), torch.Generator().manual_seed(0)
    for parameter in model.parameters():
        parameter.data += 0.3 * torch.randn(parameter.shape, generator=generator)
    model.language_units[:] = True
    save_model(folder, model, project.build(recipe, "learn subwords"))
    export(folder, project.folder / "export", ["qab"])
    assert agreement(folder, project.folder / "export", WITHOUT_NUMBERS[2:22], beam=1) >= 0.9


def test_an_exports_samples_repeat_from_run_to_run(toy_model, project):
    export(toy_model, project.folder / "export", ["qab"])
    command, stdin = "translate export --from en --to qab --temperature 2", "\n".join(LINES * 4).encode()
    first, second = (project.kinmt(*command.split(), stdin=stdin).stdout for _ in range(2))
    assert first == second and len(set(first.splitlines())) > 2 * len(LINES)
