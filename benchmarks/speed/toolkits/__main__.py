"""`python -m benchmarks.speed.toolkits TOOLKIT ACTION JOB`"""

import sys
from importlib import import_module
from pathlib import Path

from pydantic import TypeAdapter

from benchmarks.speed.job import Job


def translate(toolkit: str, job: Job) -> None:
    """Greedily, from tokens to tokens."""
    translator = import_module(f"{__package__}.{toolkit}").translator(job)
    outputs = translator((job.data / f"{job.held_out}.source").read_text().splitlines())
    (job.folder / "output").write_text("".join(f"{' '.join(output)}\n" for output in outputs))


toolkit, action, description = sys.argv[1:]
job = TypeAdapter(Job).validate_json(Path(description).read_bytes())
if action == "train":
    import_module(f"{__package__}.{toolkit}").train(job)
else:
    translate(toolkit, job)
