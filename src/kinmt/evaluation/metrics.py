"""Scores of raw text against raw references, by sacreBLEU."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from kinmt.corpus.lines import pair_lines, read_lines
from kinmt.corpus.rows import Rows
from kinmt.corpus.words import bleu_tokenizer_for
from kinmt.errors import KinmtError
from kinmt.evaluation.beer import beer as beer_score
from kinmt.evaluation.settings import JOINED_TARGET
from kinmt.evaluation.significance import resampled_sums
from kinmt.evaluation.table import SCORES_FILE
from kinmt.files import read_json, write_json
from kinmt.text.settings import TokenizerSettings
from kinmt.text.tokenizer import Tokenizer

# As in the MASS recipe, whatever the model's own tokeniser is, so that all systems are scored alike.
_MOSES = TokenizerSettings(normalize_punctuation=True)
Statistics = dict[str, np.ndarray]


def _metrics(bleu_tokenizer: str = "13a") -> dict[str, Metric]:
    try:
        bleu = BLEU(force=True, tokenize=bleu_tokenizer)
    except RuntimeError as error:
        raise KinmtError(" ".join(str(error).split())) from None
    tokenized = BLEU(tokenize="none", smooth_method="none", force=True)
    return {
        "bleu": bleu,
        "chrf": CHRF(),
        "ter": TER(),
        "bleu_tokenized": tokenized,
        "chrf++": CHRF(word_order=2),
    }


def _measure(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]], language: str, bleu_tokenizer: str | None
) -> tuple[Statistics, str]:
    """Each metric's counts [sentences, columns], and BLEU's signature."""
    metrics = _metrics(bleu_tokenizer or bleu_tokenizer_for(language, references[0]))
    tokenize = Tokenizer(_MOSES, language).tokenize
    statistics = {}
    for name, metric in metrics.items():
        texts = [
            list(map(tokenize if name == "bleu_tokenized" else str, text))
            for text in (hypotheses, *references)
        ]
        # sacreBLEU has no public way to its counts. A test holds our results to its own.
        statistics[name] = np.array(metric._extract_corpus_statistics(texts[0], texts[1:]), np.float64)
    return statistics, str(metrics["bleu"].get_signature())


def _scores(sums: Statistics) -> dict[str, list[float]]:
    """For each row of summed counts."""
    return {
        name: [metric._compute_score_from_stats(row).score for row in sums[name].tolist()]
        for name, metric in _metrics().items()
    }


def _totals(statistics: Statistics) -> dict[str, float]:
    scores = _scores({name: counts.sum(0, keepdims=True) for name, counts in statistics.items()})
    return {name: score for name, (score,) in scores.items()}


def score_files(
    hypotheses: Path, references: Sequence[Path], language: str, beer: Path | None = None
) -> dict[str, Any]:
    """`language` chooses BLEU's tokeniser, and the Moses rules for `bleu_tokenized`."""
    files = [hypotheses, *references]
    rows = list(pair_lines(list(map(read_lines, files)), list(map(str, files))))
    if not any(row[1].strip() for row in rows):
        raise KinmtError(f"{references[0]} has no text to score against.")
    output, *wanted = zip(*rows, strict=True)
    statistics, signature = _measure(output, wanted, language, None)
    scores = _totals(statistics) | ({"beer": beer_score(beer, output, wanted)} if beer else {})
    return {name: round(score, 2) for name, score in scores.items()} | {"signature": signature}


def score_test_set(
    out: Path,
    test_set: Path,
    outputs: dict[str, Path | None],
    references: dict[str, dict[str, Path]],
    bleu_tokenizers: dict[str, str],
    beer: Path | None = None,
) -> None:
    """By target language. An output is a `translate` job's, a file that was read, or else the source itself.

    `references` are further ones, by the names that the recipe gives them.
    """
    rows = Rows(test_set)
    entries = []
    for source, target in (rows.languages, rows.languages[::-1]):
        if target not in outputs:
            continue
        texts = {
            "the output": _output(outputs[target], rows, source, target),
            "the test set": rows.side(target),
        }
        texts |= {name: Rows(folder).side(target) for name, folder in references.get(target, {}).items()}
        output, *wanted = zip(*pair_lines(list(texts.values()), list(texts)), strict=True)
        statistics, signature = _measure(output, wanted, target, bleu_tokenizers.get(target))
        entries.append(_entry(out, source, target, statistics, signature))
        if beer:
            entries[-1]["scores"]["beer"] = beer_score(beer, output, wanted)
    write_json(out / SCORES_FILE, entries)


def _output(folder: Path | None, test_set: Rows, source: str, target: str) -> Any:
    if folder is None:
        return test_set.side(source)
    translated = folder / f"{source}-{target}.txt"
    return read_lines(translated) if translated.exists() else Rows(folder).side(target)


def score_joined(out: Path, scores: list[Path], source: str) -> None:
    """Several test sets out of one language, as if they were one."""
    parts = [np.load(folder / f"{source}.npz") for folder in scores]
    statistics = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    entries = [
        entry for folder in scores for entry in read_json(folder / SCORES_FILE) if entry["source"] == source
    ]
    signature = " ".join(dict.fromkeys(entry["signature"] for entry in entries))
    write_json(out / SCORES_FILE, [_entry(out, source, JOINED_TARGET, statistics, signature)])


def _entry(out: Path, source: str, target: str, statistics: Statistics, signature: str) -> dict[str, Any]:
    np.savez(out / f"{source}.npz", allow_pickle=False, **statistics)
    resampled = _scores({name: resampled_sums(counts) for name, counts in statistics.items()})
    return {
        "source": source,
        "target": target,
        "signature": signature,
        "scores": _totals(statistics),
        # chrF's first two counts are the characters of the output and of the reference, without spaces.
        "length_ratio": float(statistics["chrf"][:, 0].sum() / max(1, statistics["chrf"][:, 1].sum())),
        "resampled": resampled,
    }
