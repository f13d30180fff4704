"""How translations are scored and reported."""

from dataclasses import dataclass
from typing import Literal

from kinmt.settings import Settings, setting

JOINED_TARGET = "all"

Metric = Literal["bleu", "chrf", "chrf++", "ter", "bleu_tokenized", "beer"]
BleuTokenizer = Literal["13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none"]


@dataclass(frozen=True)
class JoinedTestSets(Settings):
    """Joined test sets"""

    test: tuple[str, ...] = setting("The test sets", min_length=2)
    source: str = setting("Their common source language", alias="from")


@dataclass(frozen=True)
class ScoringSettings(Settings):
    """Scoring"""

    beer: str | None = setting("The path of the official BEER program", None)
    bleu_tokenizers: dict[str, BleuTokenizer] = setting(
        "sacreBLEU's tokeniser by target language. By default it follows the references, and is `zh` for "
        "Chinese, `char` for other scripts without spaces, and `13a`",
        {},
    )
    joined: dict[str, JoinedTestSets] = setting(
        "Test sets that are also scored as one, under the target `all`", {}
    )


@dataclass(frozen=True)
class ReportSettings(Settings):
    """Report"""

    quotes: bool = setting(
        "Without quotes, the report holds no sentence and no word of the corpora, and no absolute path", True
    )
