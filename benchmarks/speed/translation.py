"""Lines a second from raw text to raw text, beside CTranslate2 in float32 with the same model."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from unittest import mock

from sacrebleu.metrics.bleu import BLEU

from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.job import BASE, SOURCE, TARGET
from kinmt import Translator
from kinmt.corpus.lines import read_lines
from kinmt.corpus.rows import in_blocks
from kinmt.decoding.export import export

_PAIR, _ROUNDS = f"{SOURCE}-{TARGET}", 3
# Shape, merges, updates and lines. A CPU cannot train the base shape, so its output is nonsense.
_MODELS = {
    "laptop": ({"width": 192, "encoder_layers": 4, "decoder_layers": 2, "tie": "target"}, 20_000, 600, 2000),
    "base": (vars(BASE.shape), BASE.merges, 1, 120),
}


def _model(bench: Bench, name: str) -> Path:
    shape, merges, updates, _ = _MODELS[name]
    stage = {"train": [{"objective": "mt", "corpus": "pairs", "into": TARGET}], "stop": {"updates": updates}}
    recipe = {
        "corpora": {"pairs": bench.files(f"train.{_PAIR}", SOURCE, TARGET)},
        "text": {"subwords": {"size": merges}},
        "model": shape,
        "stages": {"only": stage},
    }
    model = bench.plan(f"translation/{name}", recipe).results / "models/best"
    bench.run(bench.folder / "translation" / name, "recipe.yaml", model)
    shutil.rmtree(model.with_name("float32"), ignore_errors=True)
    export(model, model.with_name("float32"), [TARGET])
    return model


def _in_python(model: Path, lines: list[str], beam: int, block: int) -> Callable[[], list[str]]:
    translator, options = Translator(model), {"source": SOURCE, "target": TARGET, "beam": beam}
    translator.translate(lines[:1], **options)
    return lambda: [
        line for some in in_blocks(lines, block) for line in translator.translate(some, **options)
    ]


def _by_command(model: Path, lines: list[str]) -> Callable[[], list[str]]:
    command = [sys.executable, "-m", "kinmt", "translate", model, "--from", SOURCE, "--to", TARGET]
    return lambda: subprocess.check_output(command, input="\n".join(lines), text=True).splitlines()


def _in_turns(ways: list[Callable[[], list[str]]]) -> list[tuple[float, list[str]]]:
    """Median seconds, and the output."""
    seconds: list[list[float]] = [[] for _ in ways]
    outputs = [[""] for _ in ways]
    for _ in range(_ROUNDS):
        for index, way in enumerate(ways):
            start, outputs[index] = time.perf_counter(), way()
            seconds[index].append(time.perf_counter() - start)
    return list(zip(map(median, seconds), outputs, strict=True))


def speed(bench: Bench) -> Iterator[Row]:
    lines, references = (
        list(read_lines(bench.corpora / f"test.{_PAIR}.{side}.gz")) for side in (SOURCE, TARGET)
    )
    for name, (_, _, updates, count) in _MODELS.items():
        model, some = _model(bench, name), lines[: max(10, round(count * bench.scale))]
        both = (model, model.with_name("float32"))
        with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(bench.threads), CUDA_VISIBLE_DEVICES=""):
            cases = {
                "greedy": [_in_python(one, some, 1, len(some)) for one in both],
                "beam 5": [_in_python(one, some[: len(some) // 2], 5, len(some)) for one in both],
                "beam 5, singly": [_in_python(one, some[: len(some) // 8], 5, 1) for one in both],
                "beam 5, the command": [_by_command(one, some[: len(some) // 2]) for one in both],
            }
            for case, ways in cases.items():
                (ours, our_lines), (theirs, their_lines) = _in_turns(ways)
                scores = [
                    BLEU().corpus_score(out, [references[: len(out)]]).score
                    for out in (our_lines, their_lines)
                ]
                yield Row(
                    f"Translation, {name}, {case}: lines/s",
                    f"{len(our_lines) / ours:,.1f}",
                    f"CTranslate2 {len(their_lines) / theirs:,.1f}",
                    f"{theirs / ours:.2f}×" + f", BLEU {scores[0] - scores[1]:+.2f}" * (updates > 1),
                )
            (ours, _), (theirs, _) = _in_turns([_by_command(one, lines[:1]) for one in both])
        yield Row(
            f"Translation, {name}: seconds for one line", f"{ours:.2f}", f"CTranslate2 {theirs:.2f}", ""
        )
