"""How a language takes over what the model knows of its kin."""

from dataclasses import dataclass
from typing import Literal

from kinmt.settings import Settings, setting

Method = Literal["combined", "levenshtein", "simple"]


@dataclass(frozen=True)
class VectorSettings(Settings):
    dimension: int = setting(128, ge=2, le=2048)
    epochs: int | None = setting(None, ge=1)
    window: int = setting(2, ge=1)
    negatives: int = setting(5, ge=1)
    min_count: int = setting(5, ge=1)


@dataclass(frozen=True)
class MappingSettings(Settings):
    patience: int = setting(3, ge=1)
    units: int = setting(20_000, ge=10)


@dataclass(frozen=True)
class TransferSettings(Settings):
    kin: str = setting(alias="from")
    into: str = setting()
    dictionary: Method = "combined"
    skip_frequent_in: tuple[str, ...] | None = None
    max_frequency: float = setting(1e-5, ge=0, le=1)
    protect_shared: bool = False
    corpora: tuple[str, ...] | None = setting(None, min_length=1)
    word_list: str | None = None
    vectors: VectorSettings = VectorSettings()
    mapping: MappingSettings = MappingSettings()

    def __post_init__(self) -> None:
        if self.kin == self.into:
            raise ValueError("`from` and `into` must be two languages")


@dataclass(frozen=True)
class RewriteSettings(Settings):
    words: int = setting(12_000, ge=10, le=20_000)
    rounds: int = setting(4, ge=1, le=20)
