"""How text is tokenised and cut into subwords."""

import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from kinmt.files import read_json, write_json
from kinmt.settings import Settings, setting

TEXT_FILE = "text.json"
# A pretrained vocabulary is trimmed to this. OPUS-MT's stay whole; NLLB-600M loses a third of its size.
MOST_PIECES = 66_000
TokenizerName = Literal["reversible", "moses", "none"]


@dataclass(frozen=True)
class TokenizerSettings(Settings):
    # Not a recipe's default. Keys leave this value out, so Moses' stored artefacts keep theirs.
    tokenizer: TokenizerName = "moses"
    normalize_punctuation: bool = False
    moses_rules: dict[str, str] = field(default_factory=dict)

    @property
    def is_reversible(self) -> bool:
        """Such a model also has markers, and its languages' conventions."""
        return self.tokenizer == "reversible"


@dataclass(frozen=True)
class SubwordSettings(Settings):
    """Subwords"""

    type: Literal["bpe", "unigram"] = setting("`unigram` is SentencePiece's model, with single digits", "bpe")
    size: int | None = setting(
        "Merges or pieces. By default 4 × √(sampled words), from 200 to 32,000. It shrinks if the text is "
        "too small",
        None,
        ge=1,
        le=500_000,
    )
    sample: int | None = setting(
        "Lines drawn from each language. By default the smallest language's, from 20,000 to 500,000",
        None,
        ge=1,
    )
    corpora: tuple[str, ...] | None = setting(
        "What they are learned on. By default all corpora that need no model", None, min_length=1
    )
    codes: str | None = setting("Your own fastBPE codes, used as they are", None)

    def __post_init__(self) -> None:
        if self.codes is not None and (self.size or self.sample):
            raise ValueError("`codes` are used as they are, so remove `size` and `sample`")
        if self.codes is not None and self.type != "bpe":
            raise ValueError("`codes` are merges, so they need `type: bpe`")


@dataclass(frozen=True)
class TextFormat:
    """How a model's text is written, as its folder records it."""

    # `pieces` are a pretrained model's.
    subwords: Literal["bpe", "unigram", "pieces"]
    tokenizer: TokenizerSettings
    inline_casing: tuple[str, ...] = ()
    replace: dict[str, dict[str, str]] = field(default_factory=dict)
    truecase: bool = False

    @property
    def has_conventions(self) -> bool:
        return self.tokenizer.is_reversible or self.subwords == "pieces"

    def save(self, folder: Path) -> None:
        write_json(folder / TEXT_FILE, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> "TextFormat":
        stored = read_json(folder / TEXT_FILE)
        tokenizer, cased = TokenizerSettings(**stored["tokenizer"]), tuple(stored.get("inline_casing", ()))
        return cls(
            stored["subwords"], tokenizer, cased, stored.get("replace", {}), stored.get("truecase", False)
        )


def default_size(sampled_words: int) -> int:
    return min(32_000, max(200, int(round(4 * math.sqrt(sampled_words), -2))))


def characters_per_subword(vocabulary: int) -> float:
    """A fit to German and Sorbian: 3.4 with 4,000 merges, and 5 with 20,000."""
    return max(1.5, 0.42 * vocabulary**0.25)
