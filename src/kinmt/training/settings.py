"""What a stage trains on, how, and for how long."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from kinmt.settings import Settings, setting
from kinmt.training.objectives import OBJECTIVES, Objective

if TYPE_CHECKING:
    ObjectiveName = str
else:
    ObjectiveName = Literal[tuple(OBJECTIVES)]

# Over the width: 0.0001 for NLLB-600M.
_FINE_TUNING_RATE = 0.1024
Direction = tuple[str, str]
METRIC_NAMES = {"chrf": "chrF", "bleu": "BLEU", "perplexity": "perplexity"}


def metric_of(validation: dict[str, Any]) -> str:
    """Of an entry in a stage's history."""
    return next(metric for metric in METRIC_NAMES if metric in validation)


@dataclass(frozen=True)
class WeightSchedule(Settings):
    """Schedule

    Points that are joined by straight lines. Give one of the keys.
    """

    updates: dict[int, float] | None = setting("By update", None, min_length=1)
    progress: dict[float, float] | None = setting(
        "By share of the stage, such as `{0: 1, 0.5: 0.1}`", None, min_length=1
    )

    def __post_init__(self) -> None:
        if (self.updates is None) == (self.progress is None):
            raise ValueError("give either `updates` or `progress`, such as {progress: {0: 1, 0.5: 0.1}}")
        if any(at < 0 or weight < 0 for at, weight in (self.updates or self.progress or {}).items()):
            raise ValueError("points and weights cannot be negative")
        if self.progress and max(self.progress) > 1:
            raise ValueError("`progress` runs from 0 to 1")


@dataclass(frozen=True)
class Route:
    """One task's languages: the corpus side that it reads, the model's source, and the target."""

    reads: str
    source: str
    target: str


@dataclass(frozen=True)
class TaskSettings(Settings):
    """Objective"""

    objective: ObjectiveName = setting(
        "[The method](method.md#objectives) describes each. `mt` and `xbt` need parallel text"
    )
    corpus: str = setting("What it reads")
    into: str | None = setting(
        "Keep only this target language. Use it to train towards the real side of back-translated text", None
    )
    via: str | None = setting("The language that `bt` and `xbt` translate into first", None)
    weight: float | WeightSchedule = setting("Each direction's share of the batches", 1.0)
    loss_weight: float | WeightSchedule = setting("What its loss is multiplied by. At 0 it is skipped", 1.0)
    batch_tokens: int | None = setting("In the place of the stage's", None, ge=16)
    temperature: float | None = setting("For `bt` and `xbt`, sample the translation", None, gt=0)

    def __post_init__(self) -> None:
        if self.kind.generates and self.via is None:
            raise ValueError(f"{self.objective} needs `via`, the language to translate through")
        if not self.kind.generates and (self.via or self.temperature):
            raise ValueError(f"{self.objective} translates nothing first, so remove `via` and `temperature`")
        for key in ("weight", "loss_weight"):
            if isinstance(getattr(self, key), int | float) and getattr(self, key) < 0:
                raise ValueError(f"`{key}` cannot be negative")

    @property
    def kind(self) -> Objective:
        return OBJECTIVES[self.objective]

    def routes(self, corpus_languages: list[str]) -> list[Route]:
        """One for each side of the corpus that can be the target."""
        sides = sorted(corpus_languages)
        pairs = zip(reversed(sides) if self.kind.needs_pairs else sides, sides, strict=True)
        return [
            Route(reads, self.via or reads, target)
            for reads, target in pairs
            if self.into in (None, target) and self.via not in (reads, target)
        ]


@dataclass(frozen=True)
class StopSettings(Settings):
    """Stop

    The first one reached ends the stage. The default is 10 epochs, from 1,000 to 100,000 updates.
    """

    updates: int | None = setting("Updates of the weights", None, ge=1)
    minutes: float | None = setting("Of training, counted across resumes", None, gt=0)
    epochs: float | None = setting("Passes over all of the stage's text", None, gt=0)
    patience: int | None = setting("Validations without a new best", None, ge=1)

    @property
    def end_is_known(self) -> bool:
        return bool(self.updates or self.minutes or self.epochs or not self.patience)


@dataclass(frozen=True)
class OptimizerSettings(Settings):
    """Optimiser"""

    type: Literal["muon", "adam"] | None = setting(
        "By default Muon, which updates the layers' matrices and leaves the rest to Adam. A pretrained model "
        "has [its own defaults](pretrained.md#fine-tuning)",
        None,
    )
    rate: float | None = setting(
        "The peak rate of the layers' matrices. By default 0.003 × 128 / width, at most 0.003, and 0.0005 "
        "in a stage with `from`. For Adam 0.0005, and half that",
        None,
        gt=0,
    )
    embedding_rate: float | None = setting(
        "The peak rate of all other weights. By default 5 × `rate`, or 2 × in a stage with `from` and `bt` "
        "or `xbt`, up to 0.004 but not below `rate`; `rate` for Adam",
        None,
        gt=0,
    )
    warmup: int | None = setting("Updates. By default 40; 400 for Adam", None, ge=0)
    decay: Literal["linear", "inverse_sqrt", "plateau"] | None = setting(
        "By default `linear`, to zero over the last 70% of the stage. With only `patience` to end it, "
        "`inverse_sqrt`",
        None,
    )
    plateau_patience: int = setting(
        "After this many validations without a new best, `plateau` goes back to the best weights", 8, ge=1
    )
    plateau_factor: float = setting("What it then multiplies the rate by", 0.9, gt=0, le=1)
    clip_norm: float = setting("The gradient's largest norm", 1.0, gt=0)
    weight_decay: float | None = setting(
        "Each update shrinks the layers' matrices by this times the rate. By default 0.2; 0 for Adam",
        None,
        ge=0,
        le=10,
    )
    embedding_decay: float = setting(
        "Each update shrinks the units' embeddings by this times `embedding_rate`", 0.0, ge=0, le=10
    )
    share_spelling: bool | None = setting(
        "[Units that are spelt alike](method.md#learning-fast) learn from each other. By default with Muon",
        None,
    )

    @property
    def is_muon(self) -> bool:
        return self.type != "adam"

    @property
    def decay_of_weights(self) -> float:
        return 0.2 * self.is_muon if self.weight_decay is None else self.weight_decay

    @property
    def shares_spelling(self) -> bool:
        return self.is_muon if self.share_spelling is None else self.share_spelling


@dataclass(frozen=True)
class RoundTrip(Settings):
    """Round trip

    The score is the chrF or BLEU of a text after translation there and back, less the share that was copied
    on the way.
    """

    corpus: str = setting("Monolingual text")
    via: str = setting("The language to go through")


@dataclass(frozen=True)
class ValidationSettings(Settings):
    """Validation"""

    dev: tuple[str, ...] | None = setting(
        "Dev sets. By default those with a direction that the stage trains", None
    )
    into: str | None = setting("Validate only into this language", None)
    every: int | None = setting(
        "Updates. By default a fifth of the stage; 500 with only `patience`", None, ge=1
    )
    lines: int = setting("Of each set, evenly spread", 1000, ge=1)
    blend: bool = setting(
        "A stage with `from` also tries weights 60%, 40% and 20% of the way from its start to its best", True
    )
    metric: Literal["chrf", "bleu", "perplexity"] = setting(
        "chrF and BLEU are of greedy translations, made as `kinmt translate` makes them. With `moses` or "
        "`none`, BLEU is tokenised",
        "chrf",
    )
    calibrate: bool | None = setting(
        "Whether a weak model may [copy unknown words and be made to write more](method.md#calibration). By "
        "default with `metric: chrf`",
        None,
    )
    join: bool = setting("Score all sets as one. Otherwise their scores are averaged", False)
    round_trip: RoundTrip | None = setting("In the place of dev sets, unless `dev` names some", None)
    keep: int = setting("How many of the best checkpoints are kept for an `average`", 4, ge=0, le=100)

    def __post_init__(self) -> None:
        if self.round_trip and (self.metric == "perplexity" or self.join):
            raise ValueError("a round trip is scored by its own chrF or BLEU, so remove `metric` and `join`")

    @property
    def calibrates(self) -> bool:
        return self.metric == "chrf" if self.calibrate is None else self.calibrate


@dataclass(frozen=True)
class TrainingSettings(Settings):
    """Training"""

    train: tuple[TaskSettings, ...] = setting("The objectives", ())
    stop: StopSettings = setting("When the stage ends", StopSettings())
    optimizer: OptimizerSettings = setting("How weights are updated", OptimizerSettings())
    validate: ValidationSettings = setting("How the best weights are chosen", ValidationSettings())
    batch_tokens: int | None = setting(
        "Target tokens in a batch, over all processes. By default 1,500; 16,000 on a GPU", None, ge=16
    )
    accumulate: int = setting("Batches in an update. They can be of different tasks", 1, ge=1, le=10_000)
    sampling_temperature: float | None = setting(
        "Without it, tasks have equal shares, which oversamples small corpora. With T, shares follow size "
        "to the power 1/T",
        None,
        ge=1,
    )
    subword_dropout: float = setting("The share of source units that are cut in two", 0.0, ge=0, lt=1)
    joined_pairs: float = setting(
        "The share of `mt`'s pairs that run on into another, which teaches longer sentences",
        0.0,
        ge=0,
        le=1,
    )
    max_units: int = setting("Longer sentences are left out of training", 128, ge=2, le=500)
    dropout: float | None = setting("By default 0; 0.1 for more than 6 epochs", None, ge=0, lt=1)
    attention_dropout: float = setting("The share of attention's weights that is dropped", 0.0, ge=0, lt=1)
    label_smoothing: float = setting("The share of the target that is spread over all units", 0.1, ge=0, lt=1)
    sampled_units: int | Literal["all"] | None = setting(
        "[How many units](method.md#learning-fast) are drawn to compete with a batch's own, or `all`. By "
        "default 600; `all` on a GPU",
        None,
    )
    generate_ahead: int = setting("Batches that `bt` and `xbt` translate at once", 8, ge=1)
    precision: Literal["auto", "bf16", "fp16", "fp32"] = setting(
        "`auto` is bf16 where the hardware has it, and fp16 on a T4 or a V100", "auto"
    )

    def __post_init__(self) -> None:
        if isinstance(self.sampled_units, int) and self.sampled_units < 1:
            raise ValueError("`sampled_units` is a number from 1 up, or `all`")

    def batch_size(self, on_gpu: bool) -> int:
        return self.batch_tokens or (16_000 if on_gpu else 1_500)

    def for_timing(self) -> "TrainingSettings":
        """Only what changes the pace of an update, so that one timing serves stages that are alike."""
        same = {
            key: getattr(self, key) for key in ("batch_tokens", "optimizer", "sampled_units", "precision")
        }
        return TrainingSettings(dropout=self.dropout or 0, **same)


def for_fine_tuning(settings: TrainingSettings, width: int) -> TrainingSettings:
    """A pretrained model goes on as it was trained: with Adam, dropout and a whole softmax."""
    optimizer = settings.optimizer
    if optimizer.type != "muon":
        warmup = 100 if optimizer.warmup is None else optimizer.warmup
        optimizer = replace(
            optimizer, type="adam", rate=optimizer.rate or _FINE_TUNING_RATE / width, warmup=warmup
        )
    return replace(
        settings,
        optimizer=optimizer,
        batch_tokens=settings.batch_tokens or 2_000,
        dropout=0.1 if settings.dropout is None else settings.dropout,
        sampled_units=settings.sampled_units or "all",
    )


class Pace(NamedTuple):
    """Target units a second."""

    training: float
    translating: float
