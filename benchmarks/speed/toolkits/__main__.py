"""`python -m benchmarks.speed.toolkits TOOLKIT ACTION JOB`"""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

from pydantic import TypeAdapter

from benchmarks.speed.job import Job
from kinmt.corpus.rows import in_blocks


def translate(toolkit: str, job: Job) -> None:
    """Prints output tokens per second, without loading and warming up."""
    translator = import_module(f"{__package__}.{toolkit}").translator(job)
    lines = (job.data / "test.source").read_text().splitlines()[: job.lines]
    for _ in range(3):
        translator(lines[:1])
    start = time.perf_counter()
    outputs = [
        output for block in in_blocks(lines, 1 if job.singly else len(lines)) for output in translator(block)
    ]
    seconds = time.perf_counter() - start
    (job.folder / "output").write_text("".join(f"{' '.join(output)}\n" for output in outputs))
    print(json.dumps(sum(map(len, outputs)) / seconds))


toolkit, action, description = sys.argv[1:]
job = TypeAdapter(Job).validate_json(Path(description).read_bytes())
if action == "train":
    import_module(f"{__package__}.{toolkit}").train(job)
else:
    translate(toolkit, job)
