"""Small builders that several test modules share."""

import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.torch import load_file

from kinmt.corpus.rows import Rows
from kinmt.corpus.toy.languages import family
from kinmt.corpus.toy.meaning import Meanings
from kinmt.files import read_table
from kinmt.model.folder import WEIGHTS_FILE
from kinmt.model.settings import Shape
from kinmt.model.transformer import Transformer
from kinmt.recipe.plan import Plan
from kinmt.running.call import Call, run
from kinmt.running.resources import Resources
from kinmt.running.worker import make
from kinmt.text.conventions import conventions_of
from kinmt.text.protected import mark_row
from kinmt.text.reversible import tokenize
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import RESERVED
from kinmt.training import validation

ROOT = Path(__file__).parents[1]
RULES = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
FUNCTIONS = dict(re.findall(r'^rule (\w+):(?:\n .*)*calling\("(.+)"\)', RULES, re.MULTILINE))
SUBWORDS = 60
DESIGNS = [
    {},
    {"norm": "post", "positions": "learned", "tie": "target", "activation": "gelu", "biases": True},
    {"positions": "sinusoidal", "tie": "none", "biases": True, "language": "token"},
]


def generated(*languages, lines):
    return {"generate": {"languages": list(languages), "lines": lines}}


TOY_RECIPE = {
    "corpora": {"en-qab": generated("en", "qab", lines=6000), "en-qaa": generated("en", "qaa", lines=2000)},
    "dev": {"en-qab": generated("en", "qab", lines=40)},
    "test": {"en-qab": generated("en", "qab", lines=40)},
    "shards": 1,
    "text": {"subwords": {"size": 1200}},
    "model": {"width": 64, "encoder_layers": 2, "decoder_layers": 1},
    "stages": {
        "base": {
            "train": [
                {"objective": "mt", "corpus": "en-qab", "weight": 3},
                {"objective": "mt", "corpus": "en-qaa", "into": "qaa"},
            ],
            "batch_tokens": 500,
            "optimizer": {"rate": 0.003, "embedding_rate": 0.02},
            "stop": {"updates": 600},
        }
    },
}


MT = {"objective": "mt", "corpus": "pairs"}
EVERY_OBJECTIVE = [
    MT,
    {"objective": "mass", "corpus": "text"},
    {"objective": "ae", "corpus": "text", "weight": {"progress": {"0": 2, "1": 0}}},
    {"objective": "bt", "corpus": "text", "via": "en", "temperature": 0.9},
    {"objective": "xbt", "corpus": "pairs", "via": "qac", "into": "en"},
]


def tiny_recipe(**stage):
    return {
        "corpora": {"pairs": generated("en", "qab", lines=60), "text": generated("qac", lines=30)},
        "dev": {"dev": generated("en", "qab", lines=5)},
        "shards": 1,
        "text": {"subwords": {"size": 200}},
        "model": {"width": 16, "encoder_layers": 1, "decoder_layers": 1},
        "training": {"batch_tokens": 100, "generate_ahead": 2, "validate": {"calibrate": False}},
        "stages": {"base": {"train": [MT], "stop": {"updates": 20}} | stage},
    }


def conventions_from(lines):
    return conventions_of([tokenize(mark_row([line])[0]) for line in lines])


def weights(model):
    return load_file(model / WEIGHTS_FILE)


def script_dev_scores(monkeypatch, scores):
    remaining = iter(scores)
    monkeypatch.setattr(validation.Validation, "score", lambda *_: {"chrf": next(remaining), "scores": {}})


class Project:
    """A user's folder. `build` runs a plan's jobs in this process, which is quicker than Snakemake."""

    def __init__(self, folder):
        self.folder = folder
        self.results = folder / "results"
        self.recipe_file = folder / "recipe.yaml"

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def save(self, recipe):
        self.write(self.recipe_file.name, recipe if isinstance(recipe, str) else json.dumps(recipe))

    def plan(self, recipe, **overrides):
        self.save(recipe)
        return Plan(self.recipe_file, {"results": self.results, "data": self.folder} | overrides)

    def build(self, recipe, target="bleu_table.tsv", **overrides):
        """Make `target`, a path under the results or a job's label, and return its path."""
        plan = self.plan(recipe, **overrides)
        done = set()

        def build(job):
            if job.path not in done:
                done.add(job.path)
                for parent in job.parents:
                    build(parent)
                file = plan.call_file(job, Resources())
                run(Call.load(file), partial(make, FUNCTIONS[job.rule], file))

        wanted = plan.jobs.get(target) or labelled(plan, target)
        build(wanted)
        return self.results / wanted.path

    def cleaned(self, files, **recipe):
        """The rows and counts that cleaning leaves of one corpus."""
        overrides = {key: recipe.pop(key) for key in ("mirror",) if key in recipe}
        stages = {"only": {"train": [{"objective": "ae", "corpus": "text"}]}}
        return Rows(
            self.build(
                {"corpora": {"text": {"files": files}}, "stages": stages} | recipe, "clean text", **overrides
            )
        )

    def kinmt(self, *arguments, stdin=b""):
        """Run the command as a user does. Its output is in `.stdout` and `.stderr`, as text."""
        command = [sys.executable, "-m", "kinmt", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, input=stdin, capture_output=True)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def table(self):
        return read_table(self.results / "bleu_table.tsv")


def labelled(plan, label):
    """The job of this label that comes last in the flow of data."""
    return next(job for job in plan.jobs.values() if job.label == label)


def toy_lines(language, count, seed=0):
    """The same seed gives the same meanings in each language."""
    meanings, speaker = Meanings(Random(seed)), family(1)[language]
    return [speaker.say(meanings.sentence()) for _ in range(count)]


def random_sentences(lengths, seed=0):
    random = np.random.default_rng(seed)
    return Sentences.from_lists([random.integers(RESERVED, SUBWORDS, length).tolist() for length in lengths])


def random_model(languages=("de", "hsb"), seed=0, subwords=SUBWORDS, **design):
    """With no weight at zero, so that every path through the model matters."""
    model = Transformer(Shape(32, 2, 2, 4, 64, **design), subwords, languages)
    generator = torch.Generator().manual_seed(seed)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.3, generator=generator)
    return model


@torch.no_grad()
def logits(model, source, target, languages=("de", "hsb")):
    """Over the whole vocabulary, for padded arrays, by the plainest path."""
    memories = model.encode(torch.as_tensor(source), languages)
    states = model.decode(torch.as_tensor(target), languages, memories).transpose(0, 1)
    return states @ model.output_table.T + model.output_bias_in(languages[1])
