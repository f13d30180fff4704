"""How translations are scored and reported."""

from dataclasses import dataclass, field
from typing import Literal

from kinmt.settings import Settings, setting

JOINED_TARGET = "all"
# Under the results folder. It is not an input of the report, so that a changed comment reruns nothing.
RECIPE_COPY = "work/recipe.yaml"

Metric = Literal["bleu", "chrf", "chrf++", "ter", "bleu_tokenized", "beer"]
BleuTokenizer = Literal["13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none"]


@dataclass(frozen=True)
class JoinedTestSets(Settings):
    test: tuple[str, ...] = setting(min_length=2)
    source: str = setting(alias="from")


@dataclass(frozen=True)
class ScoringSettings(Settings):
    beer: str | None = None
    bleu_tokenizers: dict[str, BleuTokenizer] = field(default_factory=dict)
    joined: dict[str, JoinedTestSets] = field(default_factory=dict)


@dataclass(frozen=True)
class ReportSettings(Settings):
    quotes: bool = True
