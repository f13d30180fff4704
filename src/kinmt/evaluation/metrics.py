"""Scores of raw text against raw references, by sacreBLEU."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from kinmt.corpus.lines import pair_lines, read_lines
from kinmt.corpus.rows import Rows
from kinmt.errors import KinmtError
from kinmt.evaluation.table import SCORES_FILE
from kinmt.files import write_json
from kinmt.text.settings import TokenizerSettings
from kinmt.text.tokenizer import Tokenizer

# As in the MASS recipe, whatever the model's own tokeniser is, so that all systems are scored alike.
_MOSES = TokenizerSettings(normalize_punctuation=True)


def score(hypotheses: Sequence[str], references: Sequence[str], language: str) -> dict[str, Any]:
    """`language` chooses the Moses rules for `bleu_tokenized`, which is scored as multi-bleu.perl does."""
    if len(hypotheses) != len(references):
        raise KinmtError(f"There are {len(hypotheses)} hypotheses but {len(references)} references.")
    bleu = BLEU(force=True)
    tokenize = Tokenizer(_MOSES, language).tokenize
    tokenized = BLEU(tokenize="none", smooth_method="none", force=True).corpus_score(
        [tokenize(line) for line in hypotheses], [[tokenize(line) for line in references]]
    )
    return {
        "bleu": round(bleu.corpus_score(hypotheses, [references]).score, 2),
        "chrf": round(CHRF().corpus_score(hypotheses, [references]).score, 2),
        "ter": round(TER().corpus_score(hypotheses, [references]).score, 2),
        "bleu_tokenized": round(tokenized.score, 2),
        "signature": str(bleu.get_signature()),
    }


def score_files(hypotheses: Path, reference: Path, language: str) -> dict[str, Any]:
    pairs = list(
        pair_lines([read_lines(hypotheses), read_lines(reference)], [str(hypotheses), str(reference)])
    )
    if not any(line.strip() for _, line in pairs):
        raise KinmtError(f"{reference} has no text to score against.")
    return score([line for line, _ in pairs], [line for _, line in pairs], language)


def score_test_set(out: Path, test_set: Path, translations: Path | None) -> None:
    """Both directions. Without `translations`, the untranslated source is scored."""
    rows = Rows(test_set)
    scores = []
    for source, target in (rows.languages, rows.languages[::-1]):
        lines = (
            rows.side(source) if translations is None else read_lines(translations / f"{source}-{target}.txt")
        )
        scores.append(
            {"source": source, "target": target, **score(list(lines), list(rows.side(target)), target)}
        )
    write_json(out / SCORES_FILE, scores)
