"""`kinmt init`"""

import json
import math
import re
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kinmt.corpus.finding import Found, find_corpora, likeness
from kinmt.errors import KinmtError
from kinmt.recipe.drafting import Draft, from_kin, from_parallel_text
from kinmt.recipe.needs import parameters
from kinmt.recipe.plan import Plan
from kinmt.recipe.validation import choices

_ROLES = {
    "train": "parallel text",
    "text": "monolingual text",
    "dev": "dev set",
    "test": "test set",
    "words": "word list",
}
_PLAIN = re.compile(r"(?!(?:true|false|null)$)[a-z/][\w./-]*", re.IGNORECASE)
_LEAST_LIKENESS = 0.4
_FEWEST_PAIRS = 20
_WIDTHS = (128, 192, 256, 384, 512)
# For each parameter, the units that a model must see, and that its text must have, to be worth its width.
_SEEN_PER_PARAMETER, _TEXT_PER_PARAMETER = 5, 0.7
_UNITS_PER_WIDTH = 32
_MOST_EPOCHS = 60
_BACK_TRANSLATION_SHARE = 0.07
_LEAST_TRAINING_SHARE = 0.3


def main(options: Namespace) -> None:
    if not options.folder.is_dir():
        raise KinmtError(f"{options.folder} is not a folder.")
    if not 0 < options.hours < 10_000:
        raise KinmtError("--hours must be above 0, and below 10000.")
    if options.output.exists():
        raise KinmtError(f"{options.output} exists already. Move it, or name another file with --output.")
    found, others = find_corpora(options.folder)
    for corpus in found:
        kind = f"{_ROLES[corpus.role]:17}{'-'.join(corpus.languages):9}"
        print(f"{kind}{corpus.size[0]:>11,} lines  {corpus.name}")
    if others:
        print(f"Not understood: {', '.join(path.name for path in others)}")
    draft = _choose_method([corpus for corpus in found if corpus.size[0]], options)
    print(f"\nMethod: {draft.method}.")
    if unused := [corpus for corpus in found if corpus not in draft.used]:
        print(f"It does not use {', '.join(corpus.name for corpus in unused)}.")

    settings, seconds = _size(draft, options.folder, 3600 * options.hours)
    options.output.write_text("".join(_lines(draft, settings)), encoding="utf-8")
    print(f"\nWrote {options.output}, for about {seconds / 60:.0f} minutes on this machine. Next:\n")
    print(f"    kinmt run {options.output}")


def _choose_method(found: list[Found], options: Namespace) -> Draft:
    found = [corpus for corpus in found if corpus.role != "train" or corpus.size[0] >= _FEWEST_PAIRS]
    parallel = [corpus for corpus in found if corpus.role == "train"]
    if not parallel:
        raise KinmtError(
            f"{options.folder} has no parallel text of {_FEWEST_PAIRS} lines or more, even of a relative. "
            "Name its sides train.xx-yy.xx and train.xx-yy.yy, or one file train.xx-yy.tsv or .tmx."
        )
    paired = sorted({language for corpus in parallel for language in corpus.languages})
    alone = sorted({corpus.languages[0] for corpus in found if corpus.role == "text"} - set(paired))
    if options.language not in (None, *alone):
        raise KinmtError(
            f"--language is for one with only monolingual text. {choices(options.language, alone)}"
        )
    if options.kin not in (None, *paired):
        raise KinmtError(f"--kin is for a language with parallel text. {choices(options.kin, paired)}")
    if not alone:
        return from_parallel_text(found)
    if len(alone) > 1 and not options.language:
        raise KinmtError(f"{' and '.join(alone)} have no parallel text. Choose one with --language.")
    new = options.language or alone[0]
    training = [corpus for corpus in found if corpus.role in ("train", "text")]
    closeness, kin = (
        (1, options.kin) if options.kin else max((likeness(training, new, other), other) for other in paired)
    )
    if closeness < _LEAST_LIKENESS:
        raise KinmtError(
            f"{new} has no parallel text, and is not spelt like any language that has. "
            "Move its text away, or name its relative with --kin. For another script, add `text.replace`."
        )
    partners = [corpus for corpus in parallel if kin in corpus.languages]
    (hub,) = set(max(partners, key=lambda corpus: corpus.size).languages) - {kin}
    return from_kin(found, new, kin, hub)


def _size(draft: Draft, folder: Path, seconds: float) -> tuple[dict[str, Any], float]:
    """Fit the model, the back-translation and the stops to the time. Returns other settings, and the time."""
    # Here, so that faults in the folder are reported before torch loads.
    from kinmt.commands.estimate import CHARACTERS_PER_UNIT, Estimator
    from kinmt.model.device import best_device
    from kinmt.model.settings import ModelSettings
    from kinmt.training.pace import measure_pace
    from kinmt.training.settings import TrainingSettings

    on_gpu = best_device().type == "cuda"
    pairs = [corpus for corpus in draft.used if corpus.role == "train"]
    text_units = 2 * sum(corpus.size[1] for corpus in pairs) / CHARACTERS_PER_UNIT
    languages = len({language for corpus in pairs for language in corpus.languages})
    most_units = int(
        max(300, round(min(1.2 * languages * math.sqrt(text_units / (languages - 1)), 32_000), -2))
    )

    def shape(width: int) -> Any:
        return ModelSettings(width=width).shape(int(text_units), on_gpu)

    # With more units than this, a narrow model spends most of its time on its output layer.
    vocabularies = {width: min(most_units, _UNITS_PER_WIDTH * width * (languages - 1)) for width in _WIDTHS}
    counts = {width: parameters(shape(width), vocabularies[width]) for width in _WIDTHS}
    pace = measure_pace(shape(_WIDTHS[1]), vocabularies[_WIDTHS[1]], TrainingSettings(dropout=0), 16_000)
    work = seconds * pace.training * counts[_WIDTHS[1]]
    width = max(
        (
            w
            for w, n in counts.items()
            if work / n >= _SEEN_PER_PARAMETER * n and text_units >= _TEXT_PER_PARAMETER * n
        ),
        default=_WIDTHS[0],
    )
    speed_up = counts[_WIDTHS[1]] / counts[width]
    epochs = seconds * pace.training * speed_up / text_units
    dropout = 0.0 if epochs < 6 else 0.1 if epochs < 25 else 0.2
    seconds_of_training = seconds * min(1, _MOST_EPOCHS / epochs)

    # Small batches start fast, but their noise holds a longer run back.
    batch_tokens = int(
        min(16_000, max(1_000, round(0.7 * math.sqrt(min(epochs, _MOST_EPOCHS) * text_units), -2)))
    )

    translated = [entry["translate"] for entry in draft.sections["corpora"].values() if "translate" in entry]
    texts = [corpus.size for corpus in draft.used if corpus.role == "text"]
    for translate in translated:
        line_units = (
            sum(characters for _, characters in texts)
            / sum(lines for lines, _ in texts)
            / CHARACTERS_PER_UNIT
            + 1
        )
        lines = _BACK_TRANSLATION_SHARE * seconds * pace.translating * speed_up / line_units / len(translated)
        translate["lines"] = int(max(100, round(lines, -2)))
    subwords: dict[str, Any] = {"size": vocabularies[width]} | (
        {"corpora": draft.subword_corpora} if draft.subword_corpora else {}
    )
    settings = {
        "data": str(folder),
        "text": {"subwords": subwords},
        "model": {key: getattr(shape(width), key) for key in ("width", "encoder_layers", "decoder_layers")},
        "training": {"batch_tokens": batch_tokens, "dropout": dropout, "validate": {"lines": 300, "keep": 0}},
    }
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "recipe.yaml").write_text("".join(_lines(draft, settings)), encoding="utf-8")
        plan = Plan(Path(scratch, "recipe.yaml"), {"results": scratch})
        estimator = Estimator(plan)
        rest = sum(estimator.cost(job).seconds or 0 for job in plan.jobs.values() if job.rule != "train")
    seconds_of_training = min(seconds_of_training, max(seconds - rest, _LEAST_TRAINING_SHARE * seconds))
    for name, share in draft.shares.items():
        draft.sections["stages"][name]["stop"] = {
            "minutes": max(0.1, round(share * seconds_of_training / 60, 1))
        }
    return settings, rest + seconds_of_training


def _flow(value: Any) -> str:
    """One line of YAML, with quotation marks only where they may be needed."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return (
        value if isinstance(value, str) and _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
    )


def _lines(draft: Draft, settings: dict[str, Any]) -> Iterator[str]:
    yield f"# Method: {draft.method}.\n"
    yield "# `kinmt plan` checks it, `kinmt run` runs it, and `kinmt schema --markdown` lists every key.\n\n"
    yield from (f"{key}: {_flow(value)}\n" for key, value in settings.items())
    for section, entries in draft.sections.items():
        yield f"\n{section}:\n" * bool(entries)
        for name, entry in entries.items():
            if comment := draft.comments.get((section, name)):
                yield f"  # {comment}\n"
            if section != "stages":
                yield f"  {name}: {_flow(entry)}\n"
                continue
            yield f"  {name}:\n"
            for key, value in entry.items():
                tasks = [f"      - {_flow(task)}\n" for task in value] if key == "train" else []
                yield "".join([f"    {key}:\n", *tasks]) if tasks else f"    {key}: {_flow(value)}\n"
