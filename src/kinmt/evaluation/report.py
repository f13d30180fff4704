"""One offline page about a whole run."""

import json
import platform
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from itertools import islice, product
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from ruamel.yaml import YAML, ScalarToken

from kinmt import __version__
from kinmt.corpus.clean import REASONS
from kinmt.corpus.fetch import public_url
from kinmt.corpus.lines import read_lines
from kinmt.corpus.rows import Rows
from kinmt.evaluation.charts import Axis, graph, line_chart
from kinmt.evaluation.diagnosis import advice, diagnose, nearness
from kinmt.evaluation.table import CleanedCorpus
from kinmt.evaluation.verdict import warnings_about
from kinmt.files import digest, read_json, read_table
from kinmt.running.job_files import JobFiles
from kinmt.status import time_in_words
from kinmt.training.settings import METRIC_NAMES, metric_of

_SAMPLES, _WORDS = 5, 60
_LIBRARIES = ("torch", "sacrebleu", "sacremoses", "tokenizers", "sentencepiece", "numpy")


@dataclass(frozen=True)
class StageNode:
    name: str
    does: str
    parents: list[str]
    teachers: list[str]
    model: Path


@dataclass(frozen=True)
class StageOutput:
    name: str
    translations: Path


@dataclass(frozen=True)
class Sampled:
    name: str
    test_set: Path
    stages: list[StageOutput]


def write_report(
    out: Path,
    table: Path,
    best: str,
    budget: float,
    stages: list[StageNode],
    corpora: list[CleanedCorpus],
    quotes: bool,
    samples: list[Sampled],
    word_lists: dict[str, Path],
    files: dict[str, Path],
    times: list[tuple[str, str, str]],
    recipe: str,
) -> None:
    """`times` has each job's rule, its label, and its output's path under the results."""
    rows, results = read_table(table), table.parent
    by_direction = defaultdict(list)
    for row in rows:
        by_direction[row["test_set"], row["source"], row["target"]].append(row)
    headlines = [row for row in rows if (row["variant"], row["stage"]) == ("main", best)]
    highest = [float(row["bleu"]) + float(row["bleu_ci"]) for row in rows]
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html").render(
        best=best,
        headlines=headlines,
        warnings=warnings_about(headlines, rows),
        reasons_for=list(_explanations(headlines, samples, corpora, word_lists)),
        generated=any(row["data"] == "generated" for row in rows),
        quotes=quotes,
        graph=graph(stages),
        scores=by_direction,
        bleu_axis=Axis.over(highest, 0, 100),
        curves={stage.name: charts for stage in stages if (charts := list(_curves(stage.model)))},
        corpora=[(corpus, Rows(corpus.cleaned)) for corpus in corpora],
        reasons=REASONS,
        samples=[sample for sampled in samples for sample in _samples(sampled)] if quotes else [],
        word_lists={name: _words(path) for name, path in word_lists.items()} if quotes else {},
        times=_seconds(results, times),
        time_in_words=time_in_words,
        recipe=_without_secrets(recipe, quotes),
        budget=budget,
        versions={"kinmt": __version__, "Python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        checksums=[(name if quotes else _public_path(name), digest(path)) for name, path in files.items()],
    )
    out.write_text(page, encoding="utf-8")


def _explanations(
    rows: list[dict[str, str]],
    tests: list[Sampled],
    corpora: list[CleanedCorpus],
    word_lists: dict[str, Path],
) -> Iterator[dict[str, Any]]:
    near = max((nearness(path / "words.tsv") for path in word_lists.values() if path.is_dir()), default=None)
    text = [corpus.cleaned for corpus in corpora if corpus.variant == "main"]
    for row, test in product(rows, tests):
        if row["test_set"] == test.name and (found := diagnose(test.test_set, row["source"], text)):
            remedies = advice(found, (row["source"], row["target"]), float(row["length_ratio"]), near)
            yield {"row": row, "found": found, "near": near, "advice": list(remedies)}


def _public_path(text: str) -> str:
    """An absolute path may name a person or a project."""
    return f"…/{PurePosixPath(text).name}" if text.startswith(("/", "~")) else text


def _without_secrets(recipe: str, quotes: bool) -> str:
    """YAML's own scanner says where each value ends. What is left of a URL after that is in a comment."""
    parts, done = [], 0
    for token in YAML(typ="safe", pure=True).scan(recipe):
        if isinstance(token, ScalarToken):
            value = token.value
            public = public_url(value) if "://" in value else value if quotes else _public_path(value)
            if public != value:
                parts += [recipe[done : token.start_mark.index], json.dumps(public, ensure_ascii=False)]
                done = token.end_mark.index
    return re.sub(r"https?://[^\s\"]+", lambda url: public_url(url[0]), "".join(parts) + recipe[done:])


def _curves(model: Path) -> Iterator[dict[str, Any]]:
    record = read_json(model / "training.json") if (model / "training.json").exists() else {}
    if record.get("losses"):
        yield line_chart("Training loss", record["losses"])
    if entries := [entry for entry in record.get("validations", ()) if "blend" not in entry]:
        series = {
            name: [[entry["update"], entry["scores"][name]] for entry in entries]
            for name in entries[0]["scores"]
        }
        yield line_chart(f"Dev {METRIC_NAMES[metric_of(entries[0])]}", series)


def _samples(sampled: Sampled) -> Iterator[dict[str, Any]]:
    """Evenly spread lines, not chosen ones."""
    rows = Rows(sampled.test_set)
    chosen = np.unique(((np.arange(_SAMPLES) + 0.5) * rows.lines / _SAMPLES).astype(int))
    for source, target in (rows.languages, rows.languages[::-1]):
        files = {stage.name: stage.translations / f"{source}-{target}.txt" for stage in sampled.stages}
        if outputs := {name: list(read_lines(file)) for name, file in files.items() if file.exists()}:
            sources, references = list(rows.side(source)), list(rows.side(target))
            lines = [
                (sources[n], references[n], {name: text[n] for name, text in outputs.items()}) for n in chosen
            ]
            yield {"name": sampled.name, "source": source, "target": target, "lines": lines}


def _words(path: Path) -> list[tuple[str, str]]:
    """The most frequent that change, of a transfer's dictionary or a rewriter."""
    pairs = (tuple(row.values())[:2] for row in read_table(path / "words.tsv" if path.is_dir() else path))
    return list(islice(((old, new) for old, new in pairs if old != new), _WORDS))


def _seconds(results: Path, times: list[tuple[str, str, str]]) -> list[tuple[str, float]]:
    seconds: defaultdict[str, float] = defaultdict(float)
    for rule, label, name in times:
        for start, end in JobFiles(results, name).spans():
            seconds[label if rule == "train" else rule.replace("_", " ")] += end - start
    least = sum(seconds.values()) / 200
    return sorted(
        ((name, spent) for name, spent in seconds.items() if spent > least), key=lambda row: -row[1]
    )
