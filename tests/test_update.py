"""`kinmt update`, and kinmt without its extras."""

import shutil
import subprocess
import sys

import pytest
from helpers import TOY_RECIPE, Project, toy_lines
from ruamel.yaml import YAML

from kinmt import KinmtError, Translator
from kinmt.corpus.toy.languages import family
from kinmt.drafting.updating import new_pairs, write_update
from kinmt.recipe.load import load_recipes


def test_reviewed_entries_are_learned_and_little_is_forgotten_or_trained_again(toy, tmp_path):
    project = Project(shutil.copytree(toy.folder, tmp_path / "copy", symlinks=True))
    YAML().dump(TOY_RECIPE, project.recipe_file)
    project.save(own := "# Mine\n" + project.recipe_file.read_text())
    assert "no new pairs" in project.kinmt("update").stderr

    # The reviewer knows a word that the model lacks.
    pairs = [
        pair
        for pair in zip(toy_lines("en", 2500, 5), toy_lines("qab", 2500, 5), strict=True)
        if " farmer" in pair[0]
    ]
    root = family(1)["qab"].roots["farmer"]
    entries = [
        f'msgid "{en.replace("farmer", "pirate")}"\nmsgstr "{qab.replace(root, "lupot")}"\n'
        for en, qab in dict(pairs).items()
    ]
    project.write(
        "fixes.po",
        "\n".join(['msgid ""\nmsgstr "Language: qab\\n"\n', *entries, '#, fuzzy\nmsgid "a"\nmsgstr "b"\n']),
    )
    done = project.kinmt("update")
    assert done.returncode == 0 and f"{len(entries)} new pairs in fixes.po" in done.stdout, done.stderr
    assert "[train base] finished" not in done.stderr and project.recipe_file.read_text().startswith(own)
    chrf = {
        (row["stage"], row["test_set"]): float(row["chrf"])
        for row in project.table()
        if row["target"] == "qab"
    }
    assert chrf["updated", "added"] > chrf["base", "added"] + 8
    assert chrf["updated", "en-qab"] > chrf["base", "en-qab"] - 3
    model = Translator(project.results / "models/best")
    assert "lupot" in model.translate(["The pirate opens a door."], source="en", target="qab")[0]


def test_a_second_update_replaces_the_first_and_takes_only_unread_pairs_of_the_model(project):
    for name in ("old.en-qab.tsv", "a.en-qab.tsv", "other.en-de.tsv", "dev.en-qab.tsv"):
        project.write(name, "A dog waits.\tLup so.\n")
    project.save(
        "corpora: {old: {file: old.en-qab.tsv, languages: [en, qab]}}\r\n"
        "stages: {base: {train: [{objective: mt, corpus: old}]}}"
    )

    def update():
        recipe = load_recipes(project.recipe_file)["main"]
        write_update(project.recipe_file, recipe, new_pairs(project.folder, recipe, [("en", "qab")]))
        return [
            corpus.file[0].path
            for corpus in load_recipes(project.recipe_file)["main"].update.corpora.values()
        ]

    assert update() == ["a.en-qab.tsv"]
    project.write("b: $x.qab-en.csv", "Lup so.,A dog waits.\nLup sa.,A cat waits.\n")
    assert update() == ["b: $x.qab-en.csv", "a.en-qab.tsv"]
    before = project.recipe_file.read_bytes()
    project.write("c.po", 'msgid "a"\nmsgstr "b"\n')
    with pytest.raises(KinmtError, match="c.en-qab.po"):
        update()
    assert project.recipe_file.read_bytes() == before


def test_without_the_extras_it_translates_and_names_the_one_that_is_missing(project, toy_model):
    def kinmt(*arguments):
        absent = "sys.modules |= dict.fromkeys(['translate', 'starlette', 'uvicorn', 'transformers'])"
        program = f"import sys; {absent}; import kinmt.recipe.plan, kinmt.cli; sys.exit(kinmt.cli.main())"
        command = [sys.executable, "-c", program, *map(str, arguments)]
        return subprocess.run(command, input="A msgid waits.\n", capture_output=True, text=True)

    translating = ["translate", toy_model, "--from=en", "--to=qab"]
    assert kinmt(*translating).stdout.strip()
    assert "pip install '.[documents]'" in kinmt(*translating, "--format=po").stderr
    assert "pip install '.[server]'" in kinmt("serve", toy_model).stderr
