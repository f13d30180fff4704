"""What a plan's jobs will cost on this machine, from the size of its text and a few timed updates."""

from collections import Counter
from functools import cache
from typing import Any, NamedTuple

from kinmt.corpus.read import LocalFile, rows_of_pairs, rows_of_sides
from kinmt.decoding.settings import DEFAULT_BEAM
from kinmt.model.config import ModelConfig
from kinmt.model.device import best_device
from kinmt.model.settings import ModelSettings, Shape
from kinmt.recipe.jobs import Inside, Job
from kinmt.recipe.needs import parameters, training_megabytes
from kinmt.recipe.plan import Plan
from kinmt.recipe.stages import origin_of
from kinmt.running.allotment import usable_cores
from kinmt.text.subwords import default_size
from kinmt.text.vocabulary import Vocabulary
from kinmt.training.pace import Pace, measure_pace
from kinmt.training.schedule import Schedule
from kinmt.training.settings import TrainingSettings
from kinmt.training.stage import batch_tokens

_GENERATED_LINE = 40
_USUAL_VOCABULARY = 4_000
# Core-seconds for each million characters that a job reads, and for any job of the rule.
_SECONDS = {
    "tokenize": 0.5,
    "encode": 0.2,
    "clean": 0.1,
    "rewrite": 0.4,
    "learn_subwords": 0.1,
    "word_vectors": 3,
    "score": 30,
}
_FIXED_SECONDS = {"learn_rewriter": 70, "learn_subwords": 3, "map_vectors": 20, "learn_languages": 5}
_JOB_SECONDS = 0.15
# Bytes on disk for each character.
_DISK = {"read": 1, "clean": 1, "deduplicate": 1, "tokenize": 1.1, "encode": 1.2, "join_encoded": 1.2}
_TORCH_MB = 500


class Cost(NamedTuple):
    # None if it is not known: the text is not downloaded yet, or only patience ends the training.
    seconds: float | None
    megabytes: float = 0
    disk_bytes: float = 0


class Size(NamedTuple):
    lines: int
    # Of one side, on average.
    characters: float


def characters_per_unit(vocabulary: int) -> float:
    """A fit to German and Sorbian: 3.4 with 4,000 merges, and 5 with 20,000."""
    return max(1.5, 0.42 * vocabulary**0.25)


class Estimator:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._sizes: dict[str, Size | None] = {}
        sizes = [job.arguments["size"] for job in plan.jobs.values() if job.rule == "learn_subwords"]
        self._unit_length = characters_per_unit(min(filter(None, sizes), default=_USUAL_VOCABULARY))
        self.pace = cache(self._measure)

    def size(self, job: Job) -> Size | None:
        """Of the whole corpus that a job makes a part of. Reading the files also checks them."""
        if job.key not in self._sizes:
            self._sizes[job.key] = self._size(job)
        return self._sizes[job.key]

    def _size(self, job: Job) -> Size | None:
        arguments = job.arguments
        if job.rule == "generate":
            return Size(arguments["settings"].lines, arguments["settings"].lines * _GENERATED_LINE)
        if job.rule in ("read", "read_pairs"):
            return self._read(job)
        parent = next(arguments[key] for key in ("corpus", "tokenized", "shards") if key in arguments)
        if (size := self.size(parent[0] if isinstance(parent, list) else parent)) is None:
            return None
        factor = min(1, arguments.get("lines", size.lines) / size.lines) * arguments.get("samples", 1)
        return Size(round(size.lines * factor), size.characters * factor)

    def _read(self, job: Job) -> Size | None:
        files = job.arguments["files"]
        sides = [list(map(self._local, side)) for side in (files.values() if job.rule == "read" else [files])]
        if not all(file.path.exists() for side in sides for file in side):
            return None
        counts: Counter[str] = Counter()
        for row in (
            rows_of_sides(sides)
            if job.rule == "read"
            else rows_of_pairs(sides[0], job.arguments["languages"])
        ):
            counts["lines"] += 1
            counts["characters"] += sum(map(len, row)) // len(row)
        return Size(max(1, counts["lines"]), counts["characters"])

    def _local(self, file: dict[str, Any]) -> LocalFile:
        place = file["path"]
        path = self._plan.results / place.job.path / place.name if isinstance(place, Inside) else place.path
        return LocalFile(path, file["sha256"], file["member"], file["take"])

    def _units(self, corpus: Job) -> float | None:
        size = self.size(corpus)
        return size.characters / self._unit_length + size.lines if size else None

    def _epoch_units(self, job: Job) -> list[float | None]:
        corpora = job.arguments["corpora"]
        return [
            self._units(corpora[task.corpus])
            for task in job.arguments["settings"].train
            for _ in range(1 if task.into or not task.needs_pairs else 2)
        ]

    def _model(self, job: Job) -> tuple[Shape, int, TrainingSettings]:
        """The shape and vocabulary of the model that a job makes or uses, and how it was first trained."""
        job = origin_of(job)
        if job.rule == "adopt_model":
            folder = job.arguments["model"].path
            return ModelConfig.load(folder).shape, len(Vocabulary.load(folder)), TrainingSettings()
        start: ModelSettings = job.arguments["start"]
        tokens = sum(units or 1e9 for units in self._epoch_units(job))
        units = job.arguments["subwords"].arguments["size"] or default_size(int(tokens / 1.5))
        return start.shape(int(tokens), best_device().type == "cuda"), units, job.arguments["settings"]

    @staticmethod
    def _measure(shape: Shape, units: int, settings: TrainingSettings) -> Pace:
        return measure_pace(shape, units, settings, batch_tokens(settings))

    def _pace_of(self, job: Job) -> Pace:
        shape, units, first = self._model(job)
        return self.pace(
            shape,
            units,
            TrainingSettings(
                batch_tokens=first.batch_tokens,
                optimizer=first.optimizer,
                dropout=first.dropout or 0,
                sampled_units=first.sampled_units,
                precision=first.precision,
            ),
        )

    def cost(self, job: Job) -> Cost:
        """Seconds of the whole machine."""
        if job.rule == "train":
            return self._training(job)
        if job.rule in ("translate", "back_translate"):
            units = self._units(job.arguments.get("test_set", job))
            settings, is_test = job.arguments["settings"], job.rule == "translate"
            rows = (settings.beam or (DEFAULT_BEAM if is_test else 1)) * (
                2 if is_test and not job.arguments["into"] else 1
            )
            share = 1 / job.shard.count if job.shard else 1
            model = job.arguments["model"]
            members = model.arguments["models"] if model.rule == "ensemble" else [model]
            seconds_a_unit = sum(1 / self._pace_of(member).translating for member in members)
            return Cost(units and units * share * rows * seconds_a_unit)
        if job.rule in ("publish_model", "copy_embeddings", "adopt_model", "average_checkpoints"):
            return Cost(_JOB_SECONDS, disk_bytes=4 * parameters(*self._model(job)[:2]))
        characters = 0.0
        if job.rule in _SECONDS | _DISK:
            many = job.arguments.get("corpora") or (
                job.arguments["shards"] if job.rule == "learn_subwords" else None
            )
            sizes = [
                self.size(corpus)
                for corpus in {c.key: c for c in many or [job.arguments.get("test_set", job)]}.values()
            ]
            characters = (
                2 * sum(size.characters for size in sizes if size) / (job.shard.count if job.shard else 1)
            )
        seconds = _JOB_SECONDS + _SECONDS.get(job.rule, 0) * characters / 1e6
        return Cost(
            seconds / min(usable_cores(), 4) + _FIXED_SECONDS.get(job.rule, 0),
            disk_bytes=_DISK.get(job.rule, 0) * characters,
        )

    def _training(self, job: Job) -> Cost:
        settings: TrainingSettings = job.arguments["settings"]
        shape, vocabulary, _ = self._model(job)
        epoch, update_units = self._epoch_units(job), batch_tokens(settings) * settings.accumulate
        schedule = Schedule(settings, sum(filter(None, epoch)) / update_units, job.arguments["budget"])
        limits = [schedule.total_seconds] if schedule.total_seconds else []
        if schedule.total_updates and (settings.stop.updates or None not in epoch):
            pace = self._pace_of(job)
            generating = sum(task.generates for task in settings.train) / len(settings.train)
            dev_units = sum(
                min(self._units(dev["encoded"]) or 1e9, 25 * settings.validate.lines)
                for dev in job.arguments["dev"]
            )
            units = schedule.total_updates * update_units
            schedule.updates = schedule.total_updates
            limits.append(
                units / pace.training
                + (units * generating + schedule.validations_due * dev_units) / pace.translating
            )
        megabytes = _TORCH_MB + training_megabytes(shape, vocabulary, batch_tokens(settings))
        return Cost(
            min(limits, default=None),
            megabytes,
            4 * parameters(shape, vocabulary) * (1 + settings.validate.keep),
        )
