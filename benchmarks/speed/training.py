"""Training speed and memory, and the time to a given score."""

import math
import os
import re
import resource
import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import torch
from sacrebleu.metrics.bleu import BLEU

from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.job import BASE, SMALL, SOURCE, TARGET, Job, Size
from kinmt.corpus.lines import read_lines
from kinmt.files import read_json, write_json
from kinmt.model.device import compute_dtype
from kinmt.text.settings import TokenizerSettings
from kinmt.text.tokenizer import Tokenizer
from kinmt.text.vocabulary import Vocabulary

NATIVE_BF16 = compute_dtype(torch.device("cpu")) == torch.bfloat16
# Sockeye has no mixed precision for CPUs, so it is also tried under torch's autocast.
SOCKEYE_BF16 = (False, True) if NATIVE_BF16 else (False,)
_MEASURED_SECONDS = {"small": 20, "base": 60}
_WARM_UP_UPDATES = {"small": 10, "base": 1}
_UPDATE = re.compile(r"@ ([\d,]+)")
_PEER_MINUTES = 20
# Each is tried on the dev set, for a third of the time.
_PEER_RATES = (0.25, 0.5, 1.0)
_SHARES_OF_THE_PEERS_TIME = (1 / 10,) * NATIVE_BF16 + (1 / 6, 1 / 4, 1 / 3, 1 / 2, 1)


class Pace(NamedTuple):
    tokens_per_second: float
    updates_per_second: float
    megabytes: float
    bf16: bool


def _measure(bench: Bench, toolkit: str, size: Size, bf16: bool) -> Pace:
    job = bench.job(toolkit, size, "pace", bf16=bf16)
    shutil.rmtree(job.folder)
    job.folder.mkdir()
    process = bench.start(toolkit, "train", job)
    times, tokens = [], []
    for update in filter(None, map(_UPDATE.search, process.stdout)):
        times.append(time.perf_counter())
        tokens.append(int(update[1].replace(",", "")))
        warm = _WARM_UP_UPDATES[size.name]
        if (
            len(times) > warm
            and (seconds := times[-1] - times[warm - 1]) > _MEASURED_SECONDS[size.name] * bench.scale
        ):
            process.kill()
            usage = os.wait4(process.pid, 0)[2]
            return Pace(
                sum(tokens[warm:]) / seconds, len(tokens[warm:]) / seconds, usage.ru_maxrss / 1024, bf16
            )
    sys.exit(f"{toolkit} failed. See {job.folder / 'log'}.")


@cache
def _pace(bench: Bench, toolkit: str, size: Size) -> Pace:
    return max(
        _measure(bench, toolkit, size, bf16) for bf16 in (SOCKEYE_BF16 if toolkit == "sockeye" else (False,))
    )


def speed(bench: Bench) -> Iterator[Row]:
    for size in (SMALL, BASE):
        ours, sockeye, marian = (_pace(bench, toolkit, size) for toolkit in ("kinmt", "sockeye", "marian"))
        yield Row(
            f"Training, {size.name}: tokens/s",
            f"{ours.tokens_per_second:,.0f}",
            f"Sockeye {sockeye.tokens_per_second:,.0f}, Marian {marian.tokens_per_second:,.0f}",
            f"{ours.tokens_per_second / max(sockeye, marian).tokens_per_second:.2f}×",
        )
        yield Row(
            f"Training, {size.name}: peak MB",
            f"{ours.megabytes:,.0f}",
            f"Sockeye {sockeye.megabytes:,.0f}, Marian {marian.megabytes:,.0f}",
            f"{ours.megabytes / sockeye.megabytes:.2f} of Sockeye's",
        )


def _learn(bench: Bench, toolkit: str, job: Job) -> tuple[float, float]:
    """Greedy BLEU, and the CPU seconds of training from start to exit."""
    shutil.rmtree(job.folder)
    job.folder.mkdir()
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    bench.finish(toolkit, "train", job)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    bench.finish("ctranslate2" if toolkit == "marian" else toolkit, "translate", job)
    decode = Vocabulary.load(job.data / "subwords").decode
    detokenize = Tokenizer(TokenizerSettings(), TARGET).detokenize
    hypotheses = [
        detokenize(decode(int(subword) for subword in line.split() if subword.isdigit()))
        for line in read_lines(job.folder / "output")
    ]
    references = list(read_lines(bench.corpora / f"{job.held_out}.{SOURCE}-{TARGET}.{TARGET}.gz"))
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return BLEU().corpus_score(hypotheses, [references]).score, seconds


def _peer_score(bench: Bench, toolkit: str, pace: Pace) -> tuple[float, float]:
    """BLEU after about 20 minutes, and the CPU seconds that those updates take at today's pace.

    The score depends on the updates alone, so later runs of the benchmark use it again.
    """
    updates = round(pace.updates_per_second * _PEER_MINUTES * 60 * bench.scale)
    job = bench.job(toolkit, SMALL, "learning", corpus="whole", updates=updates, bf16=pace.bf16)
    kept = job.folder / "score.json"
    if not (kept.exists() and math.isclose(read_json(kept)["updates"], updates, rel_tol=0.1)):
        trial = replace(job, updates=updates // 3, held_out="dev")
        trials = {rate: _learn(bench, toolkit, replace(trial, rate=rate))[0] for rate in _PEER_RATES}
        bleu, _ = _learn(bench, toolkit, replace(job, rate=max(trials, key=trials.__getitem__)))
        write_json(kept, {"updates": updates, "bleu": bleu, "trials": list(trials.items())})
    score = read_json(kept)
    return score["bleu"], score["updates"] / pace.updates_per_second * bench.threads


def learning(bench: Bench) -> Iterator[Row]:
    """Each toolkit knows when it will stop, so that its rate can decay or its weights be averaged."""
    peers = {name: _peer_score(bench, name, _pace(bench, name, SMALL)) for name in ("sockeye", "marian")}
    best_bleu, best_seconds = max(peers.values())
    for share in _SHARES_OF_THE_PEERS_TIME:
        # Start-up and saving are counted too, so training stops a little early.
        job = bench.job("kinmt", SMALL, "learning")
        bleu, seconds = _learn(
            bench, "kinmt", replace(job, minutes=0.97 * share * best_seconds / 60 / bench.threads)
        )
        yield Row(
            "Learning: BLEU in CPU seconds",
            f"{bleu:.1f} in {seconds:,.0f}",
            ", ".join(
                f"{name.title()} {score:.1f} in {spent:,.0f}" for name, (score, spent) in peers.items()
            ),
            f"{'reached' if bleu >= best_bleu else 'not yet'} in 1/{best_seconds / seconds:.1f} of the time",
        )
        if bleu >= best_bleu:
            return
