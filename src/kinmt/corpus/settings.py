"""Where text comes from, and which lines are kept."""

from dataclasses import dataclass
from typing import Literal

from kinmt.settings import Settings, setting


@dataclass(frozen=True)
class File(Settings):
    path: str | None = None
    url: str | None = setting(None, pattern=r"^https?://")
    sha256: str | None = setting(None, pattern=r"^[0-9a-fA-F]{64}$")
    member: str | None = None
    take: int | None = setting(None, ge=1)
    mirror_name: str | None = setting(None, pattern=r"^[^/\\.][^/\\]*$")

    def __post_init__(self) -> None:
        if (self.path is None) == (self.url is None):
            raise ValueError("give either `path` or `url`")


@dataclass(frozen=True)
class Generate(Settings):
    languages: tuple[Literal["en", "qaa", "qab", "qac"], ...] = setting(min_length=1, max_length=2)
    lines: int = setting(ge=1)
    family: int = setting(1, ge=0)

    def __post_init__(self) -> None:
        if len(set(self.languages)) < len(self.languages):
            raise ValueError("name each language once")


@dataclass(frozen=True)
class CleanSettings(Settings):
    min_words: int = setting(1, ge=1)
    max_words: int = setting(100, ge=1)
    max_ratio: float | None = setting(3.0, ge=1)
    deduplicate: bool = True
    language: bool = False
    max_removed: float | None = setting(None, gt=0, le=1)
