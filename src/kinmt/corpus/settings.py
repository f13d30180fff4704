"""Where text comes from, and which lines are kept."""

from dataclasses import dataclass
from typing import Literal

from kinmt.settings import Settings, setting


@dataclass(frozen=True)
class File(Settings):
    """File

    A path or a URL alone stands for a file with only that key.
    """

    path: str | None = setting("Plain, gz, bz2, xz, zip or tar", None)
    url: str | None = setting(
        "In the place of `path`. A download is tried four times", None, pattern=r"^https?://"
    )
    sha256: str | None = setting("The file's checksum", None, pattern=r"^[0-9a-fA-F]{64}$")
    member: str | None = setting("A name or pattern that matches one file of an archive", None)
    take: int | None = setting("Only this many lines from the start", None, ge=1)
    mirror_name: str | None = setting(
        "Its name in the mirror, if another URL ends in the same name", None, pattern=r"^[^/\\.][^/\\]*$"
    )

    def __post_init__(self) -> None:
        if (self.path is None) == (self.url is None):
            raise ValueError("give either `path` or `url`")


@dataclass(frozen=True)
class Generate(Settings):
    """Generated text"""

    languages: tuple[Literal["en", "qaa", "qab", "qac"], ...] = setting(
        "English, or the invented ones. qab and qac are close kin", min_length=1, max_length=2
    )
    lines: int = setting("How many sentences", ge=1)
    family: int = setting("The seed of the invented words", 1, ge=0)
    drifted: bool = setting(
        "qac has its own word order and past tense, which only back-translation can teach. Set it alike in "
        "all text with qac",
        False,
    )

    def __post_init__(self) -> None:
        if len(set(self.languages)) < len(self.languages):
            raise ValueError("name each language once")


@dataclass(frozen=True)
class CleanSettings(Settings):
    """Filters

    In a script without spaces, words are estimated from the length.
    """

    min_words: int = setting("Shorter lines go", 1, ge=1)
    max_words: int = setting(
        "Longer lines go, and those of more than 40 characters for each word allowed", 100, ge=1
    )
    max_ratio: float | None = setting(
        "Pairs go if one side has more than this many times the other's words. Where one language's words "
        "are much longer, they count for more. `null` keeps all",
        3.0,
        ge=1,
    )
    deduplicate: bool = setting("Repeats of an earlier line or pair of the corpus go", True)
    language: bool = setting(
        "Lines of four words or more go if they are clearly in another of the recipe's languages", False
    )
    max_removed: float | None = setting(
        "The run stops if the filters remove more than this share of a corpus. Empty and repeated lines do "
        "not count. By default 0.5; 1 for a `translate` corpus",
        None,
        gt=0,
        le=1,
    )
