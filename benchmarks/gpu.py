"""`python -m benchmarks.gpu [MIRROR]`: the GPU tests, training and decoding speed, and `sorbian-gpu`.

It needs no network. Speed is on random sentences, with the lengths and token frequencies of text. Sockeye is
measured too if it is installed and torch has TorchScript. MIRROR is a folder with the recipe's files.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import numpy as np
import torch

from benchmarks.speed.job import BASE, Job, Size
from kinmt.decoding.search import search
from kinmt.decoding.settings import LengthCap, SearchSettings
from kinmt.model.device import best_device
from kinmt.model.settings import Shape
from kinmt.text.vocabulary import END, RESERVED
from kinmt.training.pace import per_second, random_text, trainer_on_random_text
from kinmt.training.settings import TaskSettings, TrainingSettings
from kinmt.training.trainer import Trainer

LANGUAGES = ["de", "dsb", "hsb"]
TRANSLATION = (TaskSettings("mt", "de-hsb", into="de"),)
STEP_4_ROUND = (
    *(TaskSettings("ae", language) for language in LANGUAGES),
    *(TaskSettings("bt", language, via="dsb") for language in ("de", "hsb")),
    *(TaskSettings("bt", "dsb", via=language) for language in ("de", "hsb")),
    TaskSettings("xbt", "de-hsb", via="dsb"),
)


def trainer_for(size: Size, tasks: tuple[TaskSettings, ...], lines: int, folder: Path) -> Trainer:
    settings = TrainingSettings(train=tasks, batch_tokens=size.batch_tokens, dropout=0.1)
    return trainer_on_random_text(size.shape, size.merges, settings, lines, folder)


def sockeye_pace(size: Size, lines: int, folder: Path, seconds: float) -> float:
    from benchmarks.speed.toolkits import sockeye

    for side, language in (("source", "hsb"), ("target", "de")):
        text = random_text(size.merges, lines, LANGUAGES.index(language)).to_lists()
        for name, part in (("part", text), ("few", text[:4])):
            (folder / f"{name}.{side}").write_text("".join(" ".join(map(str, ids)) + "\n" for ids in part))
    (folder / "units").write_text(" ".join(map(str, range(RESERVED, RESERVED + size.merges))))
    updates: list[tuple[float, int]] = []

    def note(tokens: int) -> None:
        updates.append((time.perf_counter(), tokens))
        if len(updates) > 20 and updates[-1][0] - updates[19][0] > seconds:
            raise TimeoutError

    try:
        sockeye.train(Job(size, 1, folder, folder, on_gpu=best_device().type == "cuda"), note)
    except TimeoutError:
        return sum(tokens for _, tokens in updates[20:]) / (updates[-1][0] - updates[19][0])
    sys.exit("Sockeye stopped early.")


def measure(base: Size, large: Size, lines: int, seconds: float, folder: Path) -> None:
    trainer = trainer_for(base, TRANSLATION, lines, folder)
    ours = per_second(lambda: sum(trainer.step() for _ in range(10)), seconds)
    print(f"Training, base: {ours:,.0f} target tokens/s", flush=True)

    trainer.model.output_bias.data[END] = -1000
    # Each search has another number of lines, so that none finds its shapes warmed up.
    sources, counts = random_text(base.merges, lines // 10, 2), count(lines // 50, 3)
    for beam in (1, 5):

        def translate(beam: int = beam) -> int:
            fresh = sources.take(np.arange(next(counts)))
            return len(
                search(trainer.model, fresh, ("hsb", "de"), SearchSettings(beam), LengthCap(1, 0)).tokens
            )

        print(
            f"Translation, base, beam {beam}: {per_second(translate, seconds / 3):,.0f} tokens/s", flush=True
        )

    trainer = trainer_for(large, STEP_4_ROUND, lines, folder)
    updates = len(trainer.tasks) * TrainingSettings().generate_ahead
    speed = per_second(lambda: sum(trainer.step() for _ in range(updates)), seconds / 3)
    print(f"Step 4 round, width {large.shape.width}: {speed:,.0f} target tokens/s", flush=True)
    if best_device().type == "cuda":
        print(f"Most GPU memory in use: {torch.cuda.max_memory_allocated() / 1e9:.1f} GB", flush=True)

    if find_spec("sockeye") and hasattr(torch.jit, "script"):
        theirs = sockeye_pace(base, lines // 2, folder, seconds)
        print(
            f"Training, base, Sockeye: {theirs:,.0f} target tokens/s; kinmt is {ours / theirs:.2f} times that"
        )


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mirror", nargs="?")
    parser.add_argument("--budget", type=float, default=1, help="of sorbian-gpu")
    parser.add_argument("--rehearse", action="store_true", help="on any device: tiny models, and a dry run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.rehearse:
            tiny = Size("tiny", Shape(16, 1, 1, 2, 32), 100, 100)
            measure(tiny, tiny, 500, 0.01, Path(scratch))
        elif best_device().type == "cuda":
            print(torch.cuda.get_device_name(), "with torch", torch.__version__, flush=True)
            python(
                "pytest",
                "--noconftest",
                "-q",
                Path(__file__).parents[1] / "tests/test_devices.py",
                "-k",
                "not cpu-",
            )
            paper = Size("paper", Shape(1024, 6, 6, 8, 4096), 50_000, 12_000)
            measure(Size("base", BASE.shape, BASE.merges, 32_000), paper, 200_000, 6, Path(scratch))
            torch.cuda.empty_cache()
        else:
            sys.exit("There is no GPU. --rehearse checks this script without one.")
    if options.mirror:
        settings = (f"mirror={options.mirror}", f"budget={options.budget}", "results=results-gpu")
        python("kinmt", "run", "sorbian-gpu", *["-n"] * options.rehearse, "--config", *settings)
