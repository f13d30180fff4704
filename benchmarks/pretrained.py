"""`python -m benchmarks.pretrained [PIECES]`: the peak memory of one update of NLLB-600M's shape."""

import resource
import sys
import tempfile
import time
from pathlib import Path

from kinmt.model.settings import Shape
from kinmt.text.settings import MOST_PIECES
from kinmt.training.pace import trainer_on_random_text
from kinmt.training.settings import TaskSettings, TrainingSettings, for_fine_tuning

shape = Shape(1024, 12, 12, 16, 4096, positions="learned", biases=True, language="both_tokens")
pieces = int(sys.argv[1]) if sys.argv[1:] else MOST_PIECES
settings = for_fine_tuning(TrainingSettings((TaskSettings("mt", "a-b", into="b"),)), shape.width)
with tempfile.TemporaryDirectory() as folder:
    trainer, start = trainer_on_random_text(shape, pieces, settings, 5_000, Path(folder)), time.monotonic()
    tokens = trainer.step()
print(
    f"{len(trainer.optimizer.masters) / 1e6:.0f} million weights in {trainer.model.embedding.dtype}: "
    f"{tokens:,} target tokens in {time.monotonic() - start:.0f} s, "
    f"with a peak of {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB"
)
