"""Output tokens per second, from tokens to tokens, with untrained models that write to a fixed length."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.job import BASE, SMALL, Size
from benchmarks.speed.training import SOCKEYE_BF16

# Enough for several seconds of greedy search, batched and singly. Beam search gets a third.
_LINES = {"small": (2000, 150), "base": (450, 24)}


def _speed(bench: Bench, toolkit: str, size: Size, beam: int, singly: bool, bf16: bool = False) -> float:
    trainer = "marian" if toolkit == "ctranslate2" else toolkit
    job = bench.job(trainer, size, "translation", updates=1)
    if not any(job.folder.glob("model*")):
        bench.finish(trainer, "train", replace(job, size=replace(size, batch_tokens=200)))
    lines = max(1, round(_LINES[size.name][singly] * bench.scale / (1 if beam == 1 else 3)))
    job = replace(job, beam=beam, singly=singly, lines=lines, forced_length=True, bf16=bf16)
    return float(bench.finish(toolkit, "translate", job))


def speed(bench: Bench) -> Iterator[Row]:
    for size, singly, beam in product((SMALL, BASE), (False, True), (1, 5)):
        ours, ctranslate2 = (
            _speed(bench, toolkit, size, beam, singly) for toolkit in ("kinmt", "ctranslate2")
        )
        sockeye = max(_speed(bench, "sockeye", size, beam, singly, bf16) for bf16 in SOCKEYE_BF16)
        yield Row(
            f"Translation, {size.name}, {'singly' if singly else 'batched'}, beam {beam}: units/s",
            f"{ours:,.0f}",
            f"Sockeye {sockeye:,.0f}, CTranslate2 {ctranslate2:,.0f}",
            f"{ours / sockeye:.2f}×, {ours / ctranslate2:.2f}×",
        )
