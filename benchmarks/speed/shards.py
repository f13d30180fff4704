"""Raw text to shards, beside plain sacremoses calls and fastBPE."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sacremoses import MosesTokenizer

from benchmarks.speed.bench import Bench, Row
from kinmt.corpus.clean import decode_entities, normalize
from kinmt.corpus.rows import Rows
from kinmt.files import concatenate
from kinmt.recipe.plan import Plan
from kinmt.text.bpe import CODES_FILE
from kinmt.text.encoded import open_sentences
from kinmt.text.vocabulary import Vocabulary

_MERGES = 16_000
_SAMPLED_LINES = 70_000


@contextmanager
def _on_cores(count: int) -> Iterator[None]:
    usable = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(usable)[:count])
    yield
    os.sched_setaffinity(0, usable)


def _ours(bench: Bench, cores: int) -> tuple[float, Plan]:
    """Through Snakemake, from compressed files, with all cleaning."""
    corpora = {f"{language}-text": bench.files("mono", language) for language in ("cs", "de", "dsb", "hsb")}
    corpora |= {
        f"{language}-de": bench.files(f"train.{language}-de", language, "de") for language in ("cs", "hsb")
    }
    recipe = {
        "corpora": corpora,
        "test": {"dsb-de": bench.files("test.dsb-de", "dsb", "de")},
        "shards": 1,
        "text": {"tokenizer": "moses", "subwords": {"size": _MERGES, "sample": _SAMPLED_LINES}},
        "stages": {"all": {"train": [{"objective": "ae", "corpus": name} for name in corpora]}},
    }
    shutil.rmtree(bench.folder / "shards", ignore_errors=True)
    plan = bench.plan("shards", recipe)
    targets = [plan.results / job.path for job in plan.jobs.values() if job.rule == "encode"]
    start = time.perf_counter()
    with _on_cores(cores):
        bench.run(bench.folder / "shards", "recipe.yaml", *targets, "--cores", cores)
    return time.perf_counter() - start, plan


def _theirs(bench: Bench, plan: Plan) -> float:
    """From the lines that we cleaned. fastBPE learns codes but applies ours, to compare the output."""
    made = {(job.rule, job.label.split()[-1]): plan.results / job.path for job in plan.jobs.values()}
    fast, folder = bench.fastbpe(), bench.folder / "shards"
    subwords = made["learn_subwords", "subwords"]
    pieces = Vocabulary.load(subwords).pieces()
    seconds = 0.0
    samples: dict[str, Path] = {}
    for (rule, name), cleaned in made.items():
        for language in Rows(cleaned).languages if rule == "clean" else ():
            lines = [normalize(decode_entities(line)) for line in Rows(cleaned).side(language)]
            start = time.perf_counter()
            tokenize = MosesTokenizer(language).tokenize
            words = [tokenize(line, escape=False, return_str=True) + "\n" for line in lines]
            (folder / "words").write_text("".join(words))
            command = [fast, "applybpe", folder / "pieces", folder / "words", subwords / CODES_FILE]
            subprocess.run(command, check=True, capture_output=True)
            seconds += time.perf_counter() - start

            samples[language] = folder / f"sample.{language}"
            samples[language].write_text("".join(words[:_SAMPLED_LINES]))
            ours = [
                [pieces[subword] for subword in ids]
                for ids in open_sentences(made["encode", name], language).to_lists()
            ]
            if ours != [line.split() for line in (folder / "pieces").read_text().split("\n")[:-1]]:
                sys.exit(f"Our pieces for {language} in {name} differ from those in {folder / 'pieces'}.")
    concatenate(samples.values(), folder / "sample")
    start = time.perf_counter()
    subprocess.run([fast, "learnbpe", str(_MERGES), folder / "sample"], check=True, capture_output=True)
    return seconds + time.perf_counter() - start


def speed(bench: Bench) -> Iterator[Row]:
    ours, plan = _ours(bench, 1)
    with _on_cores(1):
        theirs = _theirs(bench, plan)
    yield Row(
        "Raw text to shards, one core: seconds",
        f"{ours:.1f}",
        f"sacremoses and fastBPE {theirs:.1f}",
        f"{theirs / ours:.2f}×",
    )
    on_two = _ours(bench, 2)[0]
    yield Row("Raw text to shards, two cores: seconds", f"{on_two:.1f}", "", f"{ours / on_two:.2f}× one core")
