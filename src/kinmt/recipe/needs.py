"""The memory and time that a job asks a cluster for, from the size of its inputs and of its model."""

import math
from pathlib import Path

from kinmt.model.settings import ModelSettings, Shape
from kinmt.recipe.jobs import Job, Source
from kinmt.recipe.plan import Plan
from kinmt.recipe.stages import origin_of
from kinmt.training.settings import TrainingSettings

_BASE_MB, _TORCH_MB = 1_000, 3_000
# Megabytes of memory, and seconds, for each megabyte of input. Other rules stream their text quickly.
_MEMORY = {"deduplicate": 1, "word_vectors": 1, "learn_subwords": 0.5, "extend_subwords": 0.5, "score": 100}
_SECONDS = {"word_vectors": 20, "learn_subwords": 3, "extend_subwords": 3, "back_translate": 60, "score": 200}
_FIXED_MB = {
    "learn_rewriter": 8_000,
    "learn_subwords": 3_000,
    "map_vectors": 2_000,
    "build_dictionary": 1_000,
}
_MODEL_RULES = {
    "translate",
    "back_translate",
    "copy_embeddings",
    "adopt_model",
    "ensemble",
    "average_models",
    "average_checkpoints",
}
# Training goes on in another job when its time is up, and short jobs wait less in a queue.
_LONGEST_TRAINING_MINUTES = 240
_SLOW_GPU_FLOPS = 2e12
_LARGEST_DEFAULT_VOCABULARY = 32_000
_SMALL_TEXT_MB = 200


def parameters(shape: Shape, vocabulary: int) -> int:
    """Without biases and norms, which are few."""
    attention, feed_forward = 4 * shape.width**2, 2 * shape.width * shape.feed_forward
    layers = shape.encoder_layers * (attention + feed_forward) + shape.decoder_layers * (
        2 * attention + feed_forward
    )
    return layers + {"all": 1, "target": 2, "none": 3}[shape.tie] * vocabulary * shape.width


def training_megabytes(shape: Shape, vocabulary: int, batch_tokens: int) -> float:
    """Ten arrays of the weights' size, and a batch's activations."""
    activations = (
        batch_tokens
        * (shape.encoder_layers + shape.decoder_layers)
        * (20 * shape.width + 2 * shape.feed_forward)
    )
    return 4 * (10 * parameters(shape, vocabulary) + activations) / 1e6


def _megabytes(path: Path) -> float:
    return (
        sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]) if file.is_file())
        / 1e6
    )


def _input_megabytes(plan: Plan, job: Job, of_models: bool) -> float:
    models = job.arguments.get("models", [job.arguments.get("model"), job.arguments.get("start")])
    parents = [parent for parent in job.inputs if (parent in models) == of_models]
    return sum(
        _megabytes(plan.results / parent.path if isinstance(parent, Job) else parent.path)
        for parent in parents
    )


def _largest_shape(job: Job) -> Shape:
    """The largest that the job's defaults can make of it."""
    return origin_of(job).arguments.get("start", ModelSettings()).shape(2**62, True)


def _vocabulary(job: Job) -> int:
    return job.arguments["subwords"].arguments["size"] or _LARGEST_DEFAULT_VOCABULARY


def memory_mb(plan: Plan, path: str, attempt: int) -> int:
    job = plan.jobs[path]
    text, models = _input_megabytes(plan, job, False), _input_megabytes(plan, job, True)
    if job.rule == "train":
        batch_tokens = job.arguments["settings"].batch_tokens or 4_000
        need = (
            _TORCH_MB
            + text
            + max(10 * models, training_megabytes(_largest_shape(job), _vocabulary(job), batch_tokens))
        )
    elif job.rule in _MODEL_RULES:
        need = _TORCH_MB + 5 * models
    else:
        need = _BASE_MB + _FIXED_MB.get(job.rule, 0) + _MEMORY.get(job.rule, 0) * text
    return math.ceil(need * 2 ** (attempt - 1))


def minutes(plan: Plan, path: str, attempt: int) -> int:
    job = plan.jobs[path]
    if job.rule == "train":
        settings: TrainingSettings = job.arguments["settings"]
        tokens = (settings.stop.updates or math.inf) * (settings.batch_tokens or 16_000) * settings.accumulate
        training = min(
            settings.stop.minutes or math.inf,
            6 * parameters(_largest_shape(job), _vocabulary(job)) * tokens / _SLOW_GPU_FLOPS / 60,
        )
        need = min(_LONGEST_TRAINING_MINUTES, 20 + training * job.arguments["budget"])
    else:
        share = 1 / job.shard.count if job.shard and job.rule != "encode" else 1
        need = 20 + _SECONDS.get(job.rule, 2) * _input_megabytes(plan, job, False) * share / 60
    return math.ceil(need * 2 ** (attempt - 1))


def text_is_small(plan: Plan) -> bool:
    """Then preparing it takes less time than waiting in a queue. A download's size is not known."""
    files = {parent.path for job in plan.jobs.values() for parent in job.inputs if isinstance(parent, Source)}
    return (
        all(job.rule != "fetch" for job in plan.jobs.values())
        and sum(map(_megabytes, files)) < _SMALL_TEXT_MB
    )
