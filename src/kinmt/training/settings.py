"""What a stage trains on, how, and for how long."""

from dataclasses import dataclass
from typing import Any, Literal

from kinmt.settings import Settings, setting

Direction = tuple[str, str]
METRIC_NAMES = {"chrf": "chrF", "bleu": "BLEU", "perplexity": "perplexity"}


def metric_of(validation: dict[str, Any]) -> str:
    """Of an entry in a stage's history."""
    return next(metric for metric in METRIC_NAMES if metric in validation)


@dataclass(frozen=True)
class WeightSchedule(Settings):
    """Points of a piecewise linear weight, placed by update or by share of the stage."""

    updates: dict[int, float] | None = setting(None, min_length=1)
    progress: dict[float, float] | None = setting(None, min_length=1)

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
    objective: Literal["mt", "mass", "ae", "bt", "xbt"]
    corpus: str
    into: str | None = None
    via: str | None = None
    weight: float | WeightSchedule = 1.0
    temperature: float | None = setting(None, gt=0)

    def __post_init__(self) -> None:
        if self.generates and self.via is None:
            raise ValueError(f"{self.objective} needs `via`, the language to translate through")
        if not self.generates and (self.via or self.temperature):
            raise ValueError("only bt and xbt take `via` and `temperature`")
        if isinstance(self.weight, int | float) and self.weight < 0:
            raise ValueError("`weight` cannot be negative")

    @property
    def generates(self) -> bool:
        return self.objective in ("bt", "xbt")

    @property
    def needs_pairs(self) -> bool:
        return self.objective in ("mt", "xbt")

    def routes(self, corpus_languages: list[str]) -> list[Route]:
        """One for each side of the corpus that can be the target."""
        sides = sorted(corpus_languages)
        pairs = zip(reversed(sides) if self.needs_pairs else sides, sides, strict=True)
        return [
            Route(reads, self.via or reads, target)
            for reads, target in pairs
            if self.into in (None, target) and self.via not in (reads, target)
        ]


@dataclass(frozen=True)
class StopSettings(Settings):
    """The stage ends at whichever comes first."""

    updates: int | None = setting(None, ge=1)
    minutes: float | None = setting(None, gt=0)
    epochs: float | None = setting(None, gt=0)
    patience: int | None = setting(None, ge=1)

    @property
    def end_is_known(self) -> bool:
        return bool(self.updates or self.minutes or self.epochs or not self.patience)


@dataclass(frozen=True)
class OptimizerSettings(Settings):
    type: Literal["muon", "adam"] = "muon"
    rate: float | None = setting(None, gt=0)
    embedding_rate: float | None = setting(None, gt=0)
    warmup: int | None = setting(None, ge=0)
    decay: Literal["linear", "inverse_sqrt", "plateau"] | None = None
    plateau_patience: int = setting(8, ge=1)
    plateau_factor: float = setting(0.9, gt=0, le=1)
    clip_norm: float = setting(1.0, gt=0)
    weight_decay: float | None = setting(None, ge=0, le=10)
    embedding_decay: float = setting(0.0, ge=0, le=10)
    share_spelling: bool | None = None

    @property
    def decay_of_weights(self) -> float:
        return 0.2 * (self.type == "muon") if self.weight_decay is None else self.weight_decay

    @property
    def shares_spelling(self) -> bool:
        return self.type == "muon" if self.share_spelling is None else self.share_spelling


@dataclass(frozen=True)
class RoundTrip(Settings):
    corpus: str
    via: str


@dataclass(frozen=True)
class ValidationSettings(Settings):
    dev: tuple[str, ...] | None = None
    into: str | None = None
    every: int | None = setting(None, ge=1)
    lines: int = setting(1000, ge=1)
    blend: bool = True
    metric: Literal["chrf", "bleu", "perplexity"] = "chrf"
    join: bool = False
    round_trip: RoundTrip | None = None
    keep: int = setting(4, ge=0, le=100)

    def __post_init__(self) -> None:
        if self.round_trip and (self.metric == "perplexity" or self.join):
            raise ValueError("a round trip is scored by its own chrF or BLEU, so remove `metric` and `join`")


@dataclass(frozen=True)
class TrainingSettings(Settings):
    train: tuple[TaskSettings, ...] = ()
    stop: StopSettings = StopSettings()
    optimizer: OptimizerSettings = OptimizerSettings()
    validate: ValidationSettings = ValidationSettings()
    batch_tokens: int | None = setting(None, ge=16)
    accumulate: int = setting(1, ge=1, le=10_000)
    sampling_temperature: float | None = setting(None, ge=1)
    subword_dropout: float = setting(0.0, ge=0, lt=1)
    max_units: int = setting(128, ge=2, le=500)
    dropout: float | None = setting(None, ge=0, lt=1)
    label_smoothing: float = setting(0.1, ge=0, lt=1)
    sampled_units: int | Literal["all"] | None = None
    generate_ahead: int = setting(8, ge=1)
    precision: Literal["auto", "bf16", "fp32"] = "auto"

    def __post_init__(self) -> None:
        if isinstance(self.sampled_units, int) and self.sampled_units < 1:
            raise ValueError("`sampled_units` is a number from 1 up, or `all`")
