"""The table of scores, and the table of what cleaning removed."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import stdev
from typing import Any, NamedTuple

import numpy as np

from kinmt.corpus.clean import REASONS
from kinmt.corpus.rows import Rows
from kinmt.evaluation.significance import interval, p_value
from kinmt.files import read_json, write_table

SCORES_FILE = "scores.json"
METRICS = ("bleu", "chrf", "ter", "bleu_tokenized", "chrf++")
_NAMES = ("variant", "stage", "test_set", "source", "target")
_COLUMNS = (
    *_NAMES,
    *METRICS[:4],
    "data",
    "signature",
    *(f"{name}_ci" for name in METRICS[:4]),
    "p_vs_parent",
    "p_vs_main",
    "chrf++",
    "chrf++_ci",
    "length_ratio",
)


@dataclass(frozen=True)
class ScoredTestSet:
    variant: str
    stage: str
    test_set: str
    data: str
    # One for each seed, as are those of the systems that it is compared with.
    scores: list[Path]
    seeds: list[int]
    parent: list[Path] = field(default_factory=list)
    main: list[Path] = field(default_factory=list)
    # The trained models that only this system comes from, and those that only `main` comes from.
    trained: list[list[Path]] = field(default_factory=list)
    # By target language and metric.
    published: dict[str, dict[str, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class CleanedCorpus:
    variant: str
    corpus: str
    cleaned: Path


class _Runs(NamedTuple):
    """One direction of one test set, with an entry for each seed."""

    entries: list[dict[str, Any]]

    def scores(self, metric: str) -> list[float]:
        return [entry["scores"][metric] for entry in self.entries]

    def mean(self, metric: str) -> float:
        return float(np.mean(self.scores(metric)))

    def resampled(self, metric: str) -> np.ndarray:
        return np.mean([entry["resampled"][metric] for entry in self.entries], 0)


def _directions(folders: list[Path]) -> dict[tuple[str, str], _Runs]:
    runs = zip(*(read_json(folder / SCORES_FILE) for folder in folders), strict=True)
    return {(entries[0]["source"], entries[0]["target"]): _Runs(list(entries)) for entries in runs}


def trained_with(model: Path) -> str | None:
    """The release of kinmt, which earlier ones did not record."""
    return read_json(model / "training.json").get("kinmt") if (model / "training.json").exists() else None


def _trainer(model: Path) -> str:
    """What decides a model besides its settings."""
    record = read_json(model / "training.json") if (model / "training.json").exists() else {}
    return record.get("kinmt", "before 0.6.0") + " for a GPU" * record.get("gpu_defaults", False)


def table_rows(row: ScoredTestSet) -> list[dict[str, str]]:
    """One for each direction."""
    rows, baselines = [], {"p_vs_parent": _directions(row.parent), "p_vs_main": _directions(row.main)}
    releases = [sorted({_trainer(model) for model in side}) for side in row.trained]
    notes = {}
    if releases and all(releases) and releases[0] != releases[1]:
        # The difference could come from the trainer or its defaults, and not from the variant's settings.
        del baselines["p_vs_main"]
        notes["note"] = "trained with kinmt {}, but main with {}".format(*map(" and ".join, releases))
    for direction, runs in _directions(row.scores).items():
        cells = dict(zip(_NAMES, (row.variant, row.stage, row.test_set, *direction), strict=True))
        cells |= {"data": row.data, "signature": runs.entries[0]["signature"], **notes}
        cells |= {metric: f"{runs.mean(metric):.2f}" for metric in runs.entries[0]["scores"]}
        cells |= {f"{metric}_ci": f"{interval(runs.resampled(metric)):.2f}" for metric in METRICS}
        cells["length_ratio"] = f"{np.mean([entry['length_ratio'] for entry in runs.entries]):.2f}"
        for column, others in baselines.items():
            if other := others.get(direction):
                differences = runs.resampled("bleu") - other.resampled("bleu")
                cells[column] = f"{p_value(runs.mean('bleu') - other.mean('bleu'), differences):.3f}"
        if len(row.scores) > 1:
            cells["seeds"] = str(len(row.scores))
            cells |= {f"{metric}_sd": f"{stdev(runs.scores(metric)):.2f}" for metric in METRICS}
        cells |= {
            f"published_{metric}": str(score) for metric, score in row.published.get(direction[1], {}).items()
        }
        rows.append(cells)
    return rows


def write_bleu_table(out: Path, rows: list[ScoredTestSet]) -> None:
    table = [cells for row in rows for cells in table_rows(row)]
    write_table(
        out, [*_COLUMNS, *sorted({column for cells in table for column in cells} - {*_COLUMNS})], table
    )


def write_seed_table(out: Path, rows: list[ScoredTestSet]) -> None:
    table = [
        dict(zip(_NAMES, (row.variant, row.stage, row.test_set, *direction), strict=True))
        | {"seed": seed, **{metric: f"{entry['scores'][metric]:.2f}" for metric in METRICS}}
        for row in rows
        if row.seeds
        for direction, runs in _directions(row.scores).items()
        for seed, entry in zip(row.seeds, runs.entries, strict=True)
    ]
    write_table(out, (*_NAMES, "seed", *METRICS), table)


def write_corpus_counts(out: Path, corpora: list[CleanedCorpus]) -> None:
    table = []
    for entry in corpora:
        rows = Rows(entry.cleaned)
        counts = {"read": rows.lines + sum(rows.removed.values()), "kept": rows.lines}
        removed = {reason: rows.removed.get(reason, 0) for reason in REASONS}
        table.append({"variant": entry.variant, "corpus": entry.corpus, **counts, **removed})
    write_table(out, ("variant", "corpus", "read", "kept", *REASONS), table)
