"""The table of scores, and the table of what cleaning removed."""

from dataclasses import dataclass
from pathlib import Path

from kinmt.corpus.clean import REASONS
from kinmt.corpus.rows import Rows
from kinmt.files import read_json, write_table

SCORES_FILE = "scores.json"
METRICS = ("bleu", "chrf", "ter", "bleu_tokenized")
_COLUMNS = ("variant", "stage", "test_set", "source", "target", *METRICS, "data", "signature")


@dataclass(frozen=True)
class ScoredTestSet:
    variant: str
    stage: str
    test_set: str
    data: str
    scores: Path


@dataclass(frozen=True)
class CleanedCorpus:
    variant: str
    corpus: str
    cleaned: Path


def write_bleu_table(out: Path, rows: list[ScoredTestSet]) -> None:
    table = [
        {"variant": row.variant, "stage": row.stage, "test_set": row.test_set, "data": row.data}
        | scores
        | {metric: f"{scores[metric]:.2f}" for metric in METRICS}
        for row in rows
        for scores in read_json(row.scores / SCORES_FILE)
    ]
    write_table(out, _COLUMNS, table)


def write_corpus_counts(out: Path, corpora: list[CleanedCorpus]) -> None:
    table = []
    for entry in corpora:
        rows = Rows(entry.cleaned)
        counts = {"read": rows.lines + sum(rows.removed.values()), "kept": rows.lines}
        removed = {reason: rows.removed.get(reason, 0) for reason in REASONS}
        table.append({"variant": entry.variant, "corpus": entry.corpus, **counts, **removed})
    write_table(out, ("variant", "corpus", "read", "kept", *REASONS), table)
