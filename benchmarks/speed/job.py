"""What every toolkit is asked to do, in the same words."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kinmt.model.settings import Shape

Translate = Callable[[list[str]], list[list[str]]]
SOURCE, TARGET = "hsb", "de"


@dataclass(frozen=True)
class Size:
    name: str
    shape: Shape
    merges: int
    batch_tokens: int


SMALL = Size("small", Shape(128, 3, 2, 4, 256), 4_000, 1_000)
BASE = Size("base", Shape(512, 6, 6, 8, 2048), 32_000, 4_000)


@dataclass(frozen=True)
class Job:
    size: Size
    threads: int
    # The prepared text, and the folder for this toolkit's model.
    data: Path
    folder: Path

    # Training ends after `updates`, or for kinmt alone after `minutes`.
    updates: int = 1_000_000
    minutes: float | None = None
    # Learning uses the whole corpus; measuring speed needs only a part.
    corpus: str = "part"
    bf16: bool = False
    on_gpu: bool = False
    # A peer's rate is this over the width.
    rate: float = 0.5
    # What is translated afterwards.
    held_out: str = "test"

    def subwords(self, name: str = "units") -> list[str]:
        return (self.data / name).read_text().split()
