"""A published model: its files, and a card that says what it learned from and how well."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kinmt.corpus.rows import Rows
from kinmt.corpus.seen import SEEN_FILE, join_hashes
from kinmt.evaluation.publish import publish_folder
from kinmt.evaluation.table import ScoredTestSet, table_rows, trained_with
from kinmt.evaluation.verdict import warnings_about
from kinmt.model.config import CARD_FILE, ModelConfig
from kinmt.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Credit:
    corpus: str
    cleaned: Path
    origin: str
    license: str | None = None


def publish_model(
    out: Path,
    model: Path,
    name: str,
    data: list[Credit],
    hashes: list[Path],
    scores: list[ScoredTestSet],
    baselines: list[ScoredTestSet],
    base: str | None = None,
    pretrained: Sequence[str] = (),
) -> None:
    publish_folder(out, model)
    join_hashes(out, hashes)
    config = ModelConfig.load(model)
    rows = [cells for row in scores for cells in table_rows(row)]
    warnings = warnings_about(rows, [cells for row in baselines for cells in table_rows(row)])
    trained = [direction for direction, _ in config.directions if direction[0] != direction[1]]
    tested = [(row["source"], row["target"]) for row in rows]
    examples = [direction for direction in tested if direction in trained] or trained or tested
    source, target = next(iter(examples), (config.languages[0], config.languages[-1]))
    kind = f"An ensemble of {1 + len(config.others)} transformers" if config.others else "A transformer"
    shapes = dict.fromkeys(
        f"width {shape.width} and {shape.encoder_layers} + {shape.decoder_layers} layers"
        for shape in (member.shape for member in (config, *config.others))
    )
    lines = [
        f"# {_text(name)}",
        "",
        f"{kind} for {_text(', '.join(sorted(config.languages)))}{_trained_with(model)}. "
        f"It has {len(Vocabulary.load(model)):,} subword units, with {', and '.join(shapes)}.",
        "",
        *(line for warning in warnings for line in (f"**Warning:** {_text(warning)}", "")),
        *([f"It translates {_text(', '.join(map('→'.join, trained)))}.", ""] if trained else []),
        *(
            _text(f"From {way[0]} into {way[1]}, it {calibration}.") + "\n"
            for way, calibration in config.directions.calibrations.items()
        ),
        f"    kinmt translate THIS_FOLDER --from {source} --to {target} < input.txt",
        "",
        "## Data",
        "",
        *([f"It goes on from the model {_text(base)}, whose own data counts too.", ""] if base else []),
        *(
            f"It comes from the pretrained {_text(one)}. That model's text is not known, and may include the "
            "test sets.\n"
            for one in pretrained
        ),
        *_table(("Corpus", "Languages", "Lines", "From", "Licence"), map(_credit_cells, data)),
        "",
        "The licences are as the recipe gives them, and may bind the model too.",
        f"A model can repeat its training text, and `{SEEN_FILE}` can confirm that a given line was in it.",
        "",
        "## Scores",
        "",
    ]
    if rows:
        lines += _table(
            ("Test set", "Direction", "BLEU", "chrF", "chrF++", "TER"),
            (
                (
                    row["test_set"],
                    f"{row['source']}→{row['target']}",
                    *(f"{row[m]} ± {row[m + '_ci']}" for m in ("bleu", "chrf", "chrf++", "ter")),
                )
                for row in rows
            ),
        )
        lines += [
            "",
            f"sacreBLEU (`{rows[0]['signature']}`), with 95% intervals. Other directions were not tested.",
        ]
    else:
        lines.append("It was not tested.")
    (out / CARD_FILE).write_text("\n".join(lines) + "\n", encoding="utf-8")


def _trained_with(model: Path) -> str:
    """Not this release, which may only be publishing weights that an earlier one trained."""
    return f", trained with kinmt {release}" if (release := trained_with(model)) else ""


def _credit_cells(credit: Credit) -> Sequence[str]:
    rows, terms = Rows(credit.cleaned), credit.license or "not stated"
    return credit.corpus, ", ".join(rows.languages), f"{rows.lines:,}", credit.origin, terms


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    return [f"| {' | '.join(map(_text, row))} |" for row in (header, ["---"] * len(header), *rows)]


def _text(text: str) -> str:
    """Never Markdown or HTML."""
    return re.sub(r"[\\`*\[\]<>|&]|(?<!\w)_", r"\\\g<0>", " ".join(text.split()))
