"""`python -m benchmarks.languages FOLDER...`: what `kinmt init` and `kinmt run` make of each, on one core."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from kinmt.files import read_table
from kinmt.recipe.load import load_recipes

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folders", nargs="+", type=Path)
parser.add_argument("--hours", default="0.5")
parser.add_argument("--results", type=Path, default=Path("results-languages"))
options = parser.parse_args()
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

print("| Folder | Minutes | Direction | BLEU | Copying | chrF | Copying |\n|---|---|---|---|---|---|---|")
for folder in options.folders:
    (place := options.results / folder.name).mkdir(parents=True)
    start = time.monotonic()
    with (place / "log").open("w") as log:
        for command in (
            ["init", folder.absolute(), "--hours", options.hours],
            ["run", "recipe.yaml", "--cores=1"],
        ):
            subprocess.run(
                [sys.executable, "-m", "kinmt", *command], cwd=place, stdout=log, stderr=log, check=True
            )
    minutes, rows = (time.monotonic() - start) / 60, read_table(place / "results/bleu_table.tsv")
    last = list(load_recipes(place / "recipe.yaml")["main"].stages)[-1]
    for ours, copied in zip(
        *([row for row in rows if row["stage"] == stage] for stage in (last, "copy")), strict=True
    ):
        scores = " | ".join(
            f"{float(row[metric]):.1f}" for metric in ("bleu", "chrf") for row in (ours, copied)
        )
        print(f"| {folder.name} | {minutes:.0f} | {ours['source']}→{ours['target']} | {scores} |", flush=True)
