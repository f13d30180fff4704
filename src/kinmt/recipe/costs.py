"""What a job costs, from its rule's `cost`, the size of its text and the shape of its model."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kinmt.corpus.rows import Rows
from kinmt.decoding.settings import DEFAULT_BEAM
from kinmt.model.config import ModelConfig
from kinmt.model.settings import ModelSettings, Shape
from kinmt.recipe import jobs
from kinmt.recipe.job import Job, Source
from kinmt.text.settings import MOST_PIECES, characters_per_subword, default_size
from kinmt.text.vocabulary import Vocabulary
from kinmt.training.schedule import Schedule
from kinmt.training.settings import Pace, TrainingSettings, for_fine_tuning

_START_SECONDS, _START_MB, _TORCH_MB = 0.3, 200, 500
_GENERATED_LINE, _USUAL_LINE, _COMPRESSION = 40, 100, 3
_USUAL_VOCABULARY = 4_000
_MB_FOR_A_THREAD, _PRODUCTS_FOR_A_THREAD, _MOST_THREADS = 3, 200_000_000, 16
# A cluster's nodes are not known, so a job asks for this much more than the estimate.
_TIME_MARGIN, _SPARE_MINUTES, _MEMORY_MARGIN, _SPARE_MB, _CUDA_MB = 5, 20, 1.5, 700, 2_000
_MODEST_GPU_FLOPS, _DECODING_SHARE = 1e13, 0.1
# Training goes on in another job when its time is up, and short jobs wait less in a queue.
_LONGEST_TRAINING_MINUTES = 240


class Estimate(NamedTuple):
    # None if it is not known: the text is not downloaded yet, or only patience ends the training.
    seconds: float | None
    megabytes: float
    disk_megabytes: float = 0


class Size(NamedTuple):
    lines: int
    # Of one side, on average.
    characters: float


def _texts(job: Job) -> list[jobs.Text]:
    return [parent for parent in job.parents if isinstance(parent, jobs.Text)]


def _model_in(job: Job) -> jobs.Model | None:
    return next((parent for parent in job.parents if isinstance(parent, jobs.Model)), None)


class Estimator:
    """For a cluster's node with a modest GPU. It reads no corpus and loads no torch."""

    on_gpu, cores = True, 1

    def __init__(self, results: Path) -> None:
        self._results = results
        self.pace = cache(self._pace)

    def _pace(self, shape: Shape, vocabulary: int, settings: TrainingSettings) -> Pace:
        training = _MODEST_GPU_FLOPS / 6 / shape.parameters(vocabulary)
        return Pace(training, _DECODING_SHARE * training)

    def _size_of_files(self, job: jobs.Read | jobs.ReadPairs) -> Size | None:
        """Counted once they are read, and until then guessed."""
        try:
            rows = Rows(self._results / job.path)
            return Size(max(1, rows.lines), rows.path.stat().st_size / len(rows.languages))
        except OSError:
            fetched = (file for parent in job.parents for file in (self._results / parent.path).glob("*"))
            files = filter(Path.exists, [*job.source_files, *fetched])
            characters = _COMPRESSION * sum(file.stat().st_size for file in files) / 2
            return Size(1 + int(characters / _USUAL_LINE), characters) if characters else None

    def size(self, job: jobs.Text) -> Size | None:
        """Of the whole corpus that a job makes, or makes a shard of."""
        if isinstance(job, jobs.Generate):
            return Size(job.settings.lines, job.settings.lines * _GENERATED_LINE)
        if isinstance(job, jobs.Read | jobs.ReadPairs):
            return self._size_of_files(job)
        if (size := self.size(_texts(job)[0])) is None:
            return None
        share = min(1, job.arguments.get("lines", size.lines) / size.lines)
        factor = share * (job.arguments.get("samples") or 1)
        return Size(max(1, round(size.lines * factor)), size.characters * factor)

    def text_megabytes(self, job: Job) -> float:
        sizes = map(self.size, [job] if isinstance(job, jobs.Text) else _texts(job))
        return 2 * sum(size.characters for size in sizes if size) / 1e6

    def _tokens(self, corpus: jobs.Text, subwords: int | None) -> float | None:
        size = self.size(corpus)
        return size and size.characters / characters_per_subword(subwords or _USUAL_VOCABULARY) + size.lines

    def _epoch_tokens(self, job: jobs.Train) -> list[float | None]:
        return [
            self._tokens(job.corpora[task.corpus], job.subwords.size)
            for task in job.settings.train
            for _ in range(2 if task.kind.needs_pairs and not task.into else 1)
        ]

    def _model(self, job: Job) -> tuple[Shape, int, TrainingSettings]:
        """The shape and vocabulary of the model that a job makes or uses, and how it was first trained."""
        while parent := _model_in(job):
            job = parent
        if isinstance(job, jobs.ImportModel):
            return job.shape, MOST_PIECES, for_fine_tuning(TrainingSettings(), job.shape.width).for_timing()
        if isinstance(job, jobs.AdoptModel) and isinstance(job.model, Source):
            folder = job.model.path
            return ModelConfig.load(folder).shape, len(Vocabulary.load(folder)), TrainingSettings()
        assert isinstance(job, jobs.Train) and isinstance(job.start, ModelSettings)
        tokens = int(sum(tokens or 1e9 for tokens in self._epoch_tokens(job)))
        vocabulary = job.subwords.size or default_size(int(tokens / 1.5))
        return job.start.shape(tokens, self.on_gpu), vocabulary, job.settings.for_timing()

    def estimate(self, job: Job) -> Estimate:
        if isinstance(job, jobs.Train):
            return self._training(job)
        text, cost = self.text_megabytes(job), job.cost
        seconds = cost.seconds + (_START_SECONDS + cost.seconds_per_mb * text) / min(self.cores, 4)
        if not isinstance(job, jobs.Model | jobs.Translate | jobs.BackTranslate | jobs.PublishModel):
            return Estimate(
                seconds, _START_MB + cost.memory + cost.memory_per_mb * text, cost.disk_per_mb * text
            )
        model = job if isinstance(job, jobs.Model) else _model_in(job) or job
        members = [self._model(member) for member in getattr(model, "models", [model])]
        weights = sum(4 * shape.parameters(vocabulary) for shape, vocabulary, _ in members) / 1e6
        if not isinstance(job, jobs.Translate | jobs.BackTranslate):
            return Estimate(seconds, _TORCH_MB + 4 * weights, weights)
        if isinstance(job, jobs.Translate):
            corpus, passes = job.test_set, (job.settings.beam or DEFAULT_BEAM) * (1.0 if job.into else 2.0)
        else:
            corpus, passes = job, (job.settings.beam or 1) / job.shard.count
        tokens = self._tokens(corpus, members[0][1])
        seconds = sum(1 / self.pace(*member).translating for member in members)
        return Estimate(tokens and tokens * passes * seconds, _TORCH_MB + 4 * weights)

    def _training(self, job: jobs.Train) -> Estimate:
        settings, (shape, vocabulary, timed) = job.settings, self._model(job)
        epoch, batch_tokens = self._epoch_tokens(job), settings.batch_size(self.on_gpu)
        schedule = Schedule(
            settings, sum(filter(None, epoch)) / batch_tokens / settings.accumulate, job.budget
        )
        limits = [schedule.total_seconds] if schedule.total_seconds else []
        if schedule.total_updates and (settings.stop.updates or None not in epoch):
            pace, schedule.updates = self.pace(shape, vocabulary, timed), schedule.total_updates
            tokens = schedule.total_updates * batch_tokens * settings.accumulate
            generated = tokens * sum(task.kind.generates for task in settings.train) / len(settings.train)
            for dev in job.dev:
                most = 25 * settings.validate.lines
                generated += schedule.validations_due * min(
                    self._tokens(dev["encoded"], vocabulary) or most, most
                )
            limits.append(tokens / pace.training + generated / pace.translating)
        megabytes = _TORCH_MB + self.text_megabytes(job) + shape.training_megabytes(vocabulary, batch_tokens)
        disk = 4 * shape.parameters(vocabulary) * (1 + settings.validate.keep) / 1e6
        return Estimate(min(limits, default=None), megabytes, disk)

    def threads(self, job: Job) -> int:
        """As many as have enough text, or enough of an update. Other jobs can then use the other cores."""
        if isinstance(job, jobs.Train):
            work = self._model(job)[0].parameters(0) * job.settings.batch_size(False)
            return min(_MOST_THREADS, 1 + work // _PRODUCTS_FOR_A_THREAD)
        if isinstance(job, jobs.MapVectors):
            return min(_MOST_THREADS, 1 + (job.new.subwords.size or job.settings.units) // _USUAL_VOCABULARY)
        return min(_MOST_THREADS, 1 + int(self.text_megabytes(job) / _MB_FOR_A_THREAD))

    def memory_mb(self, job: Job, attempt: int) -> int:
        spare = _SPARE_MB + _CUDA_MB * job.uses_gpu
        return math.ceil((spare + _MEMORY_MARGIN * self.estimate(job).megabytes) * 2 ** (attempt - 1))

    def minutes(self, job: Job, attempt: int) -> int:
        seconds = self.estimate(job).seconds
        minutes = (
            _LONGEST_TRAINING_MINUTES if seconds is None else _SPARE_MINUTES + _TIME_MARGIN * seconds / 60
        )
        if isinstance(job, jobs.Train):
            stop = (job.settings.stop.minutes or math.inf) * job.budget
            minutes = min(minutes, _SPARE_MINUTES + stop, _LONGEST_TRAINING_MINUTES)
        return math.ceil(minutes * 2 ** (attempt - 1))
