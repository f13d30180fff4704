"""How text is tokenised and cut into subwords."""

from dataclasses import dataclass, field
from typing import Literal

from kinmt.settings import Settings, setting


@dataclass(frozen=True)
class TokenizerSettings(Settings):
    tokenizer: Literal["moses", "none"] = "moses"
    normalize_punctuation: bool = False
    moses_rules: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SubwordSettings(Settings):
    type: Literal["bpe"] = "bpe"
    size: int | None = setting(None, ge=1, le=500_000)
    sample: int | None = setting(None, ge=1)
    corpora: tuple[str, ...] | None = setting(None, min_length=1)
    codes: str | None = None

    def __post_init__(self) -> None:
        if self.codes is not None and (self.size or self.sample):
            raise ValueError("`codes` are used as they are, so remove `size` and `sample`")
