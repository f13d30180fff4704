"""`python -m benchmarks.speed CORPORA [PART ...]` prints a Markdown table."""

import argparse
from pathlib import Path

import torch

from benchmarks.speed import scale, shards, training, translation, workflow
from benchmarks.speed.bench import ROOT, Bench

PARTS = {
    "training": training.speed,
    "translation": translation.speed,
    "shards": shards.speed,
    "scale": scale.growth,
    "overhead": workflow.overhead,
    "learning": training.learning,
    "example": workflow.example,
}

parser = argparse.ArgumentParser(description="Measures kinmt and its peers, one after another. For Linux.")
parser.add_argument("corpora", type=Path, help="a folder with the files that docs/results.md lists")
parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)} (default: all)")
parser.add_argument("--threads", type=int, default=1, help="for each toolkit")
parser.add_argument("--scale", type=float, default=1.0, help="shortens each part, for a rehearsal")
parser.add_argument("--folder", type=Path, default=ROOT / "results-bench", help="for peers, models and logs")
options = parser.parse_intermixed_args()
if not set(options.parts) <= set(PARTS):
    parser.error(f"the parts are {', '.join(PARTS)}")
if not (options.corpora / "train.hsb-de.hsb.gz").is_file():
    parser.error(f"{options.corpora} has no train.hsb-de.hsb.gz. docs/results.md lists the files.")

bench = Bench(options.corpora.absolute(), options.folder.absolute(), options.threads, options.scale)
processor = torch.cpu.get_capabilities()["cpu_name"]
precision = "native bf16" if training.NATIVE_BF16 else "fp32"
print(f"{processor}, {precision}, {bench.threads} thread(s), torch {torch.__version__}\n")
print("| Work | kinmt | Peers | Result |\n|---|---|---|---|")
for part in options.parts or PARTS:
    for row in PARTS[part](bench):
        print(f"| {' | '.join(row)} |", flush=True)
