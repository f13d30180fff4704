"""Costs on this machine, from the text as it is counted and a few timed updates."""

from collections import Counter
from pathlib import Path

from kinmt.corpus.read import LocalFile, rows_of_pairs, rows_of_sides
from kinmt.model.device import best_device
from kinmt.model.settings import Shape
from kinmt.recipe import jobs
from kinmt.recipe.costs import Estimator, Size
from kinmt.recipe.job import locate
from kinmt.running.resources import usable_cores
from kinmt.training.pace import measure_pace
from kinmt.training.settings import Pace, TrainingSettings


class LocalEstimator(Estimator):
    def __init__(self, results: Path) -> None:
        super().__init__(results)
        self.on_gpu, self.cores = best_device().type == "cuda", usable_cores()
        self._counted: dict[str, Size | None] = {}

    def _pace(self, shape: Shape, vocabulary: int, settings: TrainingSettings) -> Pace:
        return measure_pace(shape, vocabulary, settings, settings.batch_size(self.on_gpu))

    def _size_of_files(self, job: jobs.Read | jobs.ReadPairs) -> Size | None:
        if job.key not in self._counted:
            self._counted[job.key] = self._count(job)
        return self._counted[job.key]

    def _count(self, job: jobs.Read | jobs.ReadPairs) -> Size | None:
        """Reading the files also checks them."""
        sides = [
            [
                LocalFile(locate(file["path"], self._results), file["sha256"], file["member"], file["take"])
                for file in side
            ]
            for side in (job.files.values() if isinstance(job, jobs.Read) else [job.files])
        ]
        if not all(file.path.exists() for side in sides for file in side):
            return None
        counts: Counter[str] = Counter()
        for row in (
            rows_of_sides(sides) if isinstance(job, jobs.Read) else rows_of_pairs(sides[0], job.languages)
        ):
            counts["lines"] += 1
            counts["characters"] += sum(map(len, row)) // len(row)
        return Size(max(1, counts["lines"]), counts["characters"])
