"""Reading recipes, and the jobs that they plan."""

import re
import subprocess
import sys
from functools import cache

import pytest
from helpers import ROOT, labelled

from kinmt import KinmtError
from kinmt.recipe.job import Source
from kinmt.recipe.load import load_recipes

RECIPE = """\
corpora:
  pairs: {files: {hsb: train.hsb, de: train.de}}
  text: {files: {dsb: mono.dsb}}
  back: {translate: {corpus: text, into: de, with: online}}
dev:
  dsb-de: {files: {dsb: dev.dsb, de: dev.de}}
test:
  dsb-de: {files: {dsb: test.dsb, de: test.de}}
stages:
  kin: {train: [{objective: mt, corpus: pairs}], stop: {updates: 40}}
  moved: {from: kin, transfer: {from: hsb, into: dsb}}
  online: {from: moved, train: [{objective: bt, corpus: text, via: de}], optimizer: {rate: 1e-4}}
  offline: {from: online, train: [{objective: mt, corpus: back, into: dsb}]}
"""
REWRITE = "rewrite: {corpus: pairs, from: dsb, into: hsb}"


@pytest.fixture(autouse=True)
def files(project):
    for name in re.findall(r"\w+\.(?:hsb|dsb|de)\b", RECIPE):
        project.write(name, "text\n")


def trainings(plan):
    return {job.label: job.key for job in plan.jobs.values() if job.rule == "train"}


@pytest.mark.parametrize(
    "right, wrong, message",
    [
        ("stages:", "stage:", "stage: unknown key. Did you mean `stages`?"),
        ("updates: 40", "update: 40", "stages.kin.stop.update: unknown key. Did you mean `updates`?"),
        ("updates: 40", "updates: many", 'stages.kin.stop.updates: expected a whole number; found "many"'),
        ("updates: 40", "updates: -1", "stages.kin.stop.updates: it should be greater than or equal to 1"),
        ("updates: 40", "patience: 3", "stages.kin.stop.patience: no dev set"),
        ("objective: bt", "objective: obt", "stages.online.train.0.objective: it should be 'mt', 'mass'"),
        (", via: de", "", "stages.online.train.0: bt needs `via`"),
        ("via: de", "via: ge", "stages.online.train.0.via: no corpus has ge"),
        (
            "corpus: pairs",
            "corpus: pair",
            "stages.kin.train.0.corpus: there is no corpus 'pair'. Did you mean",
        ),
        ("corpus: pairs", "corpus: text", "stages.kin.train.0: mt needs a parallel corpus"),
        ("from: moved", "from: offline", "depends on itself: stages.online → stages.offline → stages.online"),
        ("with: online", "with: offline", "depends on itself"),
        ("from: hsb", "from: cs", "stages.moved.transfer.from: no earlier stage trains cs"),
        (
            "translate: {corpus: text, into: de, with: online}",
            REWRITE,
            "corpora.back.rewrite: pairs has de and hsb",
        ),
        ("mono.dsb", "mono.txt", "corpora.text.files.dsb: there is no file"),
        ("offline:", "../up:", "'../up' cannot name a stage"),
        ("offline:", "kin:", "line 13: not valid YAML: found duplicate key"),
        ("  text:", "\ttext:", "line 3: not valid YAML"),
        ("stages:", "variants: {v: {model.widht: 8}}\nstages:", "variant v: model.widht: unknown key"),
        ("stages:", "variants: {v: {stages.kin.train.3.weight: 2}}\nstages:", "a position from 0 to 0"),
    ],
)
def test_a_wrong_recipe_names_the_key_and_what_is_right(project, right, wrong, message):
    with pytest.raises(KinmtError, match=re.escape(message)):
        project.plan(RECIPE.replace(right, wrong))


def test_recipes_are_yaml_1_2(project):
    project.save(RECIPE.replace("{dsb: mono", "{no: mono"))
    recipe = load_recipes(project.recipe_file)["main"]
    assert recipe.corpora["text"].languages == ["no"]
    assert recipe.stages["online"].optimizer.rate == 1e-4


def test_aliases_that_explode_are_refused(project):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(12))
    with pytest.raises(KinmtError, match="aliases"):
        project.plan("a0: &a0 x\n" + levels)


def test_variants_share_the_stages_that_they_leave_alone(project):
    plan = project.plan(RECIPE + "variants: {plain: {stages.online.from: kin}}")
    assert sorted(label.split()[1] for label in trainings(plan)) == [
        "kin", "offline", "online", "plain.offline", "plain.online",
    ]  # fmt: skip
    assert {"models/best", "models/kin", "models/plain.kin", "models/plain.offline"} <= set(plan.jobs)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "\ufeff# A comment\r\n" + text.replace("\n", "\r\n"),
        lambda text: text[text.index("stages:") :] + text[: text.index("stages:")],
        lambda text: text.replace("hsb: train.hsb, de: train.de", "de: train.de, hsb: train.hsb"),
        lambda text: text.replace("1e-4", "0.0001") + "shards: 12\n",
    ],
)
def test_harmless_edits_change_no_key(project, edit):
    assert trainings(project.plan(edit(RECIPE))) == trainings(project.plan(RECIPE))


def test_a_changed_rate_reruns_that_stage_and_what_follows(project):
    before, after = trainings(project.plan(RECIPE)), trainings(project.plan(RECIPE.replace("1e-4", "2e-4")))
    assert {label for label in before if before[label] != after[label]} == {"train online", "train offline"}


def test_shard_ten_comes_after_shard_nine(project):
    shards = labelled(project.plan(RECIPE + "shards: 12"), "join back").located_arguments(project.results)[
        "shards"
    ]
    assert [re.search(r"(\d+)-of-12", str(shard))[1] for shard in shards] == [str(n) for n in range(1, 13)]


def test_parallel_text_of_the_new_language_only_validates_tests_and_filters(project):
    @cache
    def files_behind(job):
        named = job.inputs_by_name.items()
        parents = [parent for name, inputs in named if name not in ("dev", "held_out") for parent in inputs]
        return {
            name
            for parent in parents
            for name in ([parent.written] if isinstance(parent, Source) else files_behind(parent))
        }

    assert files_behind(labelled(project.plan(RECIPE), "train offline")) == {
        "train.hsb",
        "train.de",
        "mono.dsb",
    }


def test_planning_imports_no_torch():
    program = "from kinmt.recipe import costs, terminal; from kinmt.recipe.plan import *"
    program += "; Plan(Path('config.yaml')); import sys; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert not {"torch"} & set(done.stdout.split())


@pytest.mark.parametrize("path", sorted(ROOT.glob("benchmarks/*.yaml")), ids=lambda path: path.name)
def test_benchmark_recipes_plan(project, path):
    for name in re.findall(r"[\w.-]+\.gz", path.read_text()):
        project.write(name, "")
    assert trainings(project.plan(path.read_text()))


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("resources/recipes/sorbian-[cs]*.yaml")), ids=lambda path: path.name
)
def test_the_laptop_recipes_check_each_download(project, path):
    downloads = [job for job in project.plan(path.read_text()).jobs.values() if job.rule == "fetch"]
    # No copy of the news was at hand to take its sum from.
    assert downloads and all(job.sha256 or "news-crawl" in job.url for job in downloads)
