"""init, plan, clean and schema, called as the command line calls them."""

import io
import re

import jsonschema
import pytest
from helpers import ROOT, generated, tiny_recipe, toy_lines

from kinmt.cli import main
from kinmt.drafting import sizing
from kinmt.recipe.load import load_recipes, read_yaml
from kinmt.recipe.reference import json_schema, markdown
from kinmt.training import pace
from kinmt.training.settings import Pace


@pytest.fixture
def kinmt(project, monkeypatch, capsys):
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(pace, "_SECONDS", 0.01)

    def call(*words, status=0):
        code, output = main(list(words)), capsys.readouterr()
        assert code == status, output.err
        return output.out + output.err

    return call


def write_text(project, name, lines, seed=0):
    project.write(f"my: text/{name}", "\n".join(toy_lines(name.rpartition(".")[2], lines, seed)))


def initialised(project, kinmt, *options):
    said = kinmt("init", "my: text", "--hours", "0.02", *options)
    return said, load_recipes(project.recipe_file)["main"]


def runs_to_a_table(project):
    """With hardly any training, so that no machine's pace matters."""
    recipe = read_yaml(project.recipe_file)
    for corpus in recipe["corpora"].values():
        if "translate" in corpus:
            corpus["clean"] = {"max_ratio": None, "max_words": 1000}
    recipe["training"]["validate"]["lines"] = 5
    project.build(recipe | {"shards": 1}, budget=0.001, data="my: text")
    return {(row["source"], row["target"]) for row in project.table()}


def test_init_with_parallel_text_holds_out_dev_and_test_sets(project, kinmt):
    pairs = zip(toy_lines("en", 200), toy_lines("qab", 200), strict=True)
    project.write("my: text/bible.en-qab.tsv", "".join(f"{a}\t{b}\n" for a, b in pairs))
    project.write("my: text/notes.md", "")
    said, recipe = initialised(project, kinmt)
    assert re.search(r"parallel text +en-qab +200 lines", said) and "Not understood: notes.md" in said
    assert recipe.dev["en-qab"].sample.lines == recipe.test["en-qab"].sample.lines == 10
    assert list(recipe.stages) == ["parallel"] and recipe.stages["parallel"].stop.minutes <= 1.2
    assert runs_to_a_table(project) == {("en", "qab"), ("qab", "en")}
    assert "exists already" in kinmt("init", "my: text", status=1)


def test_init_back_translates_monolingual_text_towards_its_real_side(project, kinmt):
    for name, lines, seed in (("train", 200, 0), ("dev", 5, 1), ("mono", 50, 2)):
        for language in ("en", "qab"):
            write_text(project, f"{name}.{language}", lines, seed)
    _, recipe = initialised(project, kinmt)
    assert recipe.dev["en-qab"].files and recipe.test["en-qab"].sample
    assert [(task.corpus, task.into) for task in recipe.stages["back-translated"].train[1:]] == [
        ("en-into-qab", "en"),
        ("qab-into-en", "qab"),
    ]


def test_init_finds_the_kin_and_selects_by_round_trip(project, kinmt):
    for kin in ("qaa", "qab"):
        for language in ("en", kin):
            write_text(project, f"train.en-{kin}.{language}", 300)
    write_text(project, "mono.qac", 300, seed=1)
    said, recipe = initialised(project, kinmt)
    assert "rewriting the qab side of qab-en as qac" in said and "does not use train.en-qaa" in said
    assert all(stage.validate.round_trip for stage in recipe.stages.values())
    assert runs_to_a_table(project) == {("qab", "en")}


def test_init_serves_the_pair_of_the_test_set_or_asks(project, kinmt):
    """Both sides of the pairs are spelt like the new language."""
    project.write("my: text/train.ca-es.ca", "\n".join(toy_lines("qab", 300)))
    project.write("my: text/train.ca-es.es", "\n".join(toy_lines("qab", 300)).replace("ch", "x"))
    project.write("my: text/mono.an", "\n".join(toy_lines("qab", 300, seed=1)).replace("ch", "x"))
    assert "an could be paired with ca or es. Say which with --partner" in kinmt("init", "my: text", status=1)
    project.write("my: text/test.an-es.tsv", "a b\tc d\n")
    assert "rewriting the ca side of ca-es and the es text as an" in initialised(project, kinmt)[0]
    assert "rewriting the es side of es-ca and the ca text as an" in kinmt(
        "init", "my: text", "--partner", "ca", "--output", "b"
    )


def test_init_needs_no_parallel_text_for_two_close_languages(project, kinmt):
    write_text(project, "mono.qab", 400)
    write_text(project, "mono.qac", 300, seed=1)
    for language in ("qab", "qac"):
        write_text(project, f"test.{language}", 5, seed=2)
    said, _ = initialised(project, kinmt)
    assert "rewriting the qab text as qac" in said
    assert runs_to_a_table(project) == {("qab", "qac"), ("qac", "qab")}


def test_init_uses_a_relative_beside_a_few_real_pairs(project, kinmt):
    for pair, lines in (("en-qab", 400), ("en-qac", 40)):
        for language in pair.split("-"):
            write_text(project, f"train.{pair}.{language}", lines, seed=lines)
    write_text(project, "mono.qac", 300, seed=1)
    project.write("my: text/test.en-qac.tsv", "a b\tc d\n")
    assert "Method: training on the parallel text" in kinmt("init", "my: text", "--output=distant")
    project.write("my: text/mono.qac", "\n".join(toy_lines("qab", 300, seed=1)).replace("ch", "x"))
    said, recipe = initialised(project, kinmt)
    assert "rewriting the qab side" in said and "does not use" not in said
    assert "qac-en" in [task.corpus for task in recipe.stages["back-translated"].train]


@pytest.mark.parametrize("name", ["sorbian-cpu", "sorbian-gpu"])
def test_init_writes_the_method_of_the_shipped_recipes(project, kinmt, name, monkeypatch):
    for file, lines in {
        "train.hsb-de.de": toy_lines("en", 300),
        "train.hsb-de.hsb": toy_lines("qab", 300),
        "mono.dsb": [line.replace("ch", "x") for line in toy_lines("qab", 300, seed=1)],
        "mono.de": toy_lines("en", 300, seed=2),
    }.items():
        project.write(f"my: text/{file}", "\n".join(lines))
    for role in ("dev", "test"):
        project.write(f"my: text/{role}.dsb-de.tsv", f"{role} b\tc d\n")
    monkeypatch.setattr(sizing, "_BACK_TRANSLATION_SHARE", 0)
    initialised(project, kinmt)

    def method(recipe):
        derived = {
            name: {kind: {key: entry[kind][key] for key in entry[kind].keys() - {"lines"}}}
            for name, entry in recipe["corpora"].items()
            for kind in entry.keys() & {"rewrite", "select", "translate"}
        }
        return derived, {
            name: (stage.get("from"), [(task["corpus"], task["into"]) for task in stage["train"]])
            for name, stage in recipe["stages"].items()
        }

    assert method(read_yaml(project.recipe_file)) == method(
        read_yaml(ROOT / f"resources/recipes/{name}.yaml")
    )


def test_init_gives_back_translation_less_weight_in_a_short_run(project, kinmt, monkeypatch):
    for language in ("en", "qab"):
        write_text(project, f"train.{language}", 300)
    write_text(project, "mono.qac", 300, seed=1)
    weights = []
    for tokens_a_second in (10, 10_000):
        monkeypatch.setattr(sizing, "measure_pace", lambda *_, own=tokens_a_second: Pace(own, own))
        project.recipe_file.unlink(missing_ok=True)
        weights.append(initialised(project, kinmt)[1].stages["iterated"].train[-1].weight)
    assert weights[0] == pytest.approx(weights[1] / 4, 0.05)


def test_init_from_a_pretrained_model_tunes_it_and_teaches_a_small_one(project, kinmt):
    import hub_models

    for code, speaker in (("en", "en"), ("cs", "qab")):
        project.write(f"my: text/train.en-cs.{code}", "\n".join(toy_lines(speaker, 300)))
    project.write("my: text/mono.dsb", "\n".join(toy_lines("qac", 300, seed=1)))
    project.write("my: text/test.en-dsb.tsv", "a b\tc d\n")
    folder = project.folder / "nllb"
    hub_models.save(
        "nllb", folder, *hub_models.make("nllb", folder, [toy_lines("en", 99), toy_lines("qab", 99)])
    )
    assert "--like dsb=CODE" in kinmt("init", "my: text", "--from=nllb", "--like=dsb=hsb", status=1)
    said, recipe = initialised(project, kinmt, "--from=nllb")
    assert "licence of nllb is cc-by-nc-4.0" in said and recipe.kin == {"dsb": "cs"}
    assert [stage.parent for stage in recipe.stages.values()] == [
        str(folder),
        "pretrained",
        "rewritten",
        "back-translated",
        None,
    ]
    assert runs_to_a_table(project) == {("en", "dsb"), ("dsb", "en")}


def test_init_refuses_a_test_set_that_no_text_serves(project, kinmt):
    for language in ("en", "qab"):
        write_text(project, f"train.{language}", 50)
    project.write("my: text/test.en-qac.tsv", "a b\tc d\n")
    assert "test.en-qac.tsv is for en and qac, but no parallel text is" in kinmt("init", "my: text", status=1)


def test_init_holds_out_from_the_large_corpus_and_does_not_drill_the_tiny_one(project, kinmt):
    for language in ("en", "qab"):
        write_text(project, f"train.{language}", 4000)
    for other in ("qab", "qaa"):
        pairs = zip(toy_lines("en", 30, 1), toy_lines(other, 30, 1), strict=True)
        project.write(f"my: text/a.en-{other}.tsv", "".join(f"{a}\t{b}\n" for a, b in pairs))
    _, recipe = initialised(project, kinmt)
    for (held_out,) in (recipe.dev.values(), recipe.test.values()):
        assert held_out.sample.lines == 200 and recipe.corpora[held_out.sample.corpus].files
    assert sorted(task.weight for task in recipe.stages["parallel"].train) == [0.075, 0.075, 1]


def test_init_runs_with_codes_that_have_a_region_or_look_like_something_else(project, kinmt):
    for code, speaker in (("pt-BR", "en"), ("no", "qab")):
        project.write(f"my: text/train.no-pt-BR.{code}", "\n".join(toy_lines(speaker, 200)))
    initialised(project, kinmt)
    assert runs_to_a_table(project) == {("no", "pt-BR"), ("pt-BR", "no")}


def test_init_says_what_is_missing(project, kinmt):
    write_text(project, "mono.qac", 50)
    assert "has no parallel text" in kinmt("init", "my: text", status=1)
    write_text(project, "train.en", 50)
    write_text(project, "train.qab", 49)
    assert "has 50 lines but" in kinmt("init", "my: text", status=1)
    assert not project.recipe_file.exists()


def test_plan_shows_what_is_done_and_what_the_rest_costs(project, kinmt):
    recipe = tiny_recipe()
    project.build(recipe, "train base")
    recipe["stages"]["more"] = recipe["stages"]["base"] | {"from": "base", "stop": {"minutes": 30}}
    project.save(recipe)
    said = kinmt("plan")
    assert re.search(r"base +mt +done\s+more +base +mt +30 min", said) and "needs about 30 min" in said


def test_plan_checks_the_files(project, kinmt):
    project.write("a.en", "one\ntwo\n")
    project.write("a.de", b"eins\n\xff\n")
    project.save(tiny_recipe() | {"corpora": {"pairs": {"files": {"en": "a.en", "de": "a.de"}}}})
    assert "a.de, line 2: not UTF-8" in kinmt("plan", status=1)


def test_clean_asks_and_then_removes_only_what_the_recipe_no_longer_needs(project, kinmt, monkeypatch):
    old, new = (
        tiny_recipe(stop={"updates": updates}) | {"test": {"t": generated("en", "qab", lines=3)}}
        for updates in (2, 3)
    )
    outdated = project.build(old, "train base")
    project.build(new, "report.html")
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    assert outdated.name in kinmt("clean") and outdated.exists()
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    kinmt("clean")
    assert not outdated.exists() and len(list(project.results.glob("work/state/train/*"))) == 1
    assert all(path.exists() for path in project.results.rglob("*"))
    assert "nothing to remove" in kinmt("clean") and re.match(
        r"(\d+) of \1 jobs", kinmt("plan").splitlines()[-1]
    )


def test_the_json_schema_takes_our_recipes_and_refuses_a_wrong_key():
    validator = jsonschema.Draft202012Validator(json_schema())
    for path in (
        ROOT / "config.yaml",
        *ROOT.glob("resources/recipes/*.yaml"),
        *ROOT.glob("benchmarks/*.yaml"),
    ):
        validator.validate(read_yaml(path))
    assert not validator.is_valid(tiny_recipe(stop={"update": 1}))


def test_the_reference_page_is_up_to_date():
    assert (ROOT / "docs" / "reference.md").read_text() == markdown() + "\n"
