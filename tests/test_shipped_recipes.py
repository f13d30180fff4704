"""The recipes in resources/recipes, on a generated mirror whose files have the real names and layouts."""

import gzip
import io
import tarfile
import zipfile
import zlib
from collections import defaultdict

import pytest
from helpers import ROOT, Project, toy_lines

from kinmt.corpus.fetch import file_name
from kinmt.evaluation import significance
from kinmt.recipe.load import load_recipes, read_yaml
from kinmt.recipe.plan import Plan
from kinmt.training.pace import trainer_on_random_text
from kinmt.training.settings import TaskSettings, TrainingSettings

FOLDER = ROOT / "resources" / "recipes"
SPEAKERS = {"de": "en", "en": "en", "cs": "qaa", "hsb": "qab", "dsb": "qac"}
TINY = {
    "vectors": {"dimension": 4, "epochs": 1, "min_count": 1},
    "mapping": {"patience": 1},
    "sha256": None,
    "batch_tokens": 60,
    "accumulate": 1,
    "generate_ahead": 1,
}


def shrink(node):
    """Sizes and checksums change. Corpora, stages, variants and the rest stay as they are shipped."""
    if isinstance(node, list):
        return list(map(shrink, node))
    if not isinstance(node, dict):
        return node
    shrunk = {key: TINY.get(key, shrink(value)) for key, value in node.items()}
    for key in shrunk:
        if key.endswith("size"):
            shrunk[key] = 150 + shrunk[key] // 1000
    if "corpus" in shrunk and "lines" in shrunk:
        shrunk["lines"] = 10**8 if "with" in shrunk else 2
    if "sample" in shrunk and "size" in shrunk:
        shrunk["sample"] = 50
    return shrunk


def write_mirror(project, recipes):
    contents = defaultdict(dict)
    for recipe in recipes.values():
        for section, lines in ((recipe.corpora, 80), (recipe.dev, 2), (recipe.test, 2)):
            for text in section.values():
                for language, files in (text.files or {}).items():
                    for index, file in enumerate(files):
                        speaker = "qaa" if "en" in text.files and language != "en" else SPEAKERS[language]
                        seed = zlib.crc32(
                            repr((index, lines, sorted(text.files), section is recipe.dev)).encode()
                        )
                        member = (file.member or "").replace("*", "Corpus.xx-yy")
                        content = "".join(f"{line}\n" for line in toy_lines(speaker, lines, seed)).encode()
                        contents[file.mirror_name or file_name(file.url)][member] = content
    for name, members in contents.items():
        path = project.write(f"mirror/{name}", gzip.compress(members.get("", b"")))
        if name.endswith(".zip"):
            with zipfile.ZipFile(path, "w") as archive:
                for member, content in (members | {"README": b""}).items():
                    archive.writestr(member, content)
        elif "" not in members:
            with tarfile.open(path, "w:gz") as archive:
                for member, content in members.items():
                    entry = tarfile.TarInfo(member)
                    entry.size = len(content)
                    archive.addfile(entry, io.BytesIO(content))


def stand_in_for_nllb(folder):
    import hub_models

    sides = [toy_lines(speaker, 100) for speaker in ("en", "qaa")]
    hub_models.save("nllb", folder, *hub_models.make("nllb", folder, sides, 200))
    return folder


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.yaml")))
def test_every_variant_runs_to_its_table(name, project, monkeypatch):
    monkeypatch.setattr(significance, "_RESAMPLES", 2)
    recipes, recipe = load_recipes(FOLDER / f"{name}.yaml"), shrink(read_yaml(FOLDER / f"{name}.yaml"))
    write_mirror(project, recipes)
    for section in (recipe, *recipe["stages"].values()):
        section.get("model", {}).update(width=8, encoder_layers=1, decoder_layers=1, heads=1, feed_forward=8)
        if section.get("from", "").startswith("hf:"):
            section["from"] = str(stand_in_for_nllb(project.folder / "nllb"))
    training = recipe.setdefault("training", {})
    training["validate"] = training.get("validate", {}) | {"every": 10**6}
    for corpus in recipe["corpora"].values():
        if "translate" in corpus:
            corpus["clean"] = {"max_ratio": None, "max_words": 1000}
    project.build(
        recipe | {"shards": 1, "decoding": {"beam": 1}},
        "report.html",
        mirror=project.folder / "mirror",
        budget=1e-7,
    )
    rows = project.table()
    assert {row["stage"] for row in rows if row["variant"] == "main"} == {"copy", *recipes["main"].stages}
    assert {row["variant"] for row in rows} == set(recipes)
    assert {path.name for path in (project.results / "models").iterdir()} == {"best"} | {
        f"{variant}.{stage}".removeprefix("main.")
        for variant, varied in recipes.items()
        for stage in varied.stages
    }
    published = [
        score
        for tests in recipes["main"].published.values()
        for targets in tests.values()
        for scores in targets.values()
        for score in scores.values()
    ]
    assert sorted(
        float(row[key]) for row in rows for key in row if key.startswith("published") and row[key]
    ) == sorted(published)


def test_the_transfer_ablations_train_steps_1_and_2_once():
    variants = {variant.name: variant.stages for variant in Plan(FOLDER / "edman2021.yaml").variants}
    ablations = [variants[name] for name in ("main", "no-transfer", "simple-transfer", "offline-first")]
    assert len({stages.model("2-upper-sorbian").key for stages in ablations}) == 1
    assert len({stages.model("4-online").key for stages in ablations}) == 4


def test_two_urls_cannot_share_a_file_of_the_mirror(tmp_path):
    project = Project(tmp_path)
    project.write("a.txt", "text")
    files = {"de": ["https://example.org/2020/a.txt", "https://example.org/2021/a.txt"]}
    with pytest.raises(ValueError, match="Give one a `mirror_name`"):
        project.cleaned(files, mirror=tmp_path)


@pytest.mark.parametrize(
    ("name", "tables", "positions"), [("edman2021", 2, 2 * 1024), ("qader2021-round2", 1, 0)]
)
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_one_update_of_each_papers_full_size_model(name, tables, positions, precision, tmp_path):
    recipe = load_recipes(FOLDER / f"{name}.yaml")["main"]
    shape, subwords = recipe.model.shape(0, False), recipe.text.subwords.size
    settings = TrainingSettings(
        (TaskSettings("mt", "a-b"),),
        optimizer=recipe.training.optimizer,
        batch_tokens=30,
        precision=precision,
    )
    trainer = trainer_on_random_text(shape, subwords, settings, 10, tmp_path)
    width, hidden, subwords = shape.width, shape.feed_forward, subwords + 4
    attention, feed_forward = 4 * (width + 1) * width + 2 * width, 2 * width * hidden + hidden + 3 * width
    layers = 6 * (attention + feed_forward) + 6 * (2 * attention + feed_forward)
    # Besides, two norms and two embeddings for each of two languages.
    assert (
        len(trainer.optimizer.masters)
        == layers + (tables * width + 1) * subwords + (positions + 4 + 4) * width
    )
    # The first update is far smaller than a step of bf16, so only the fp32 weights show it.
    before = trainer.optimizer.by_name(trainer.optimizer.masters)["output_bias"].clone()
    assert trainer.step() and not before.equal(
        trainer.optimizer.by_name(trainer.optimizer.masters)["output_bias"]
    )
