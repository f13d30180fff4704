"""How a language takes over what the model knows of its kin."""

from dataclasses import dataclass
from typing import Literal

from kinmt.settings import Settings, setting

Method = Literal["combined", "levenshtein", "simple"]


@dataclass(frozen=True)
class VectorSettings(Settings):
    """Vectors"""

    dimension: int = setting("Numbers in a vector", 128, ge=2, le=2048)
    epochs: int | None = setting("By default 3, and up to 50 for small texts", None, ge=1)
    window: int = setting("Neighbours on each side", 2, ge=1)
    negatives: int = setting("Negative samples", 5, ge=1)
    min_count: int = setting("Rarer units get no vector", 5, ge=1)


@dataclass(frozen=True)
class MappingSettings(Settings):
    """Mapping"""

    patience: int = setting(
        "Iterations without gain at each level of randomness. VecMap's own is 50", 3, ge=1
    )
    units: int = setting("The most frequent units that take part", 20_000, ge=10)


@dataclass(frozen=True)
class TransferSettings(Settings):
    """Transfer"""

    kin: str = setting("The kin language", alias="from")
    into: str = setting("The new language")
    dictionary: Method = setting(
        "[How partners are chosen](method.md#vocabulary-transfer). The paper's are `levenshtein` and "
        "`simple`",
        "combined",
    )
    skip_frequent_in: tuple[str, ...] | None = setting(
        "Units that are frequent in these languages keep their embeddings. By default those that the kin "
        "has parallel text with",
        None,
    )
    max_frequency: float = setting("The share of a text above which a unit is frequent", 1e-5, ge=0, le=1)
    protect_shared: bool | None = setting(
        "Units that the kin also uses keep their embeddings. By default unless it uses them under "
        "a twentieth as often",
        None,
    )
    corpora: tuple[str, ...] | None = setting(
        "The text for the vectors. By default all corpora that are not made from others", None, min_length=1
    )
    word_list: str | None = setting(
        "A corpus of word pairs in both languages. Entries that are one unit on each side start the "
        "mapping, and stay partners",
        None,
    )
    vectors: VectorSettings = setting("fastText's settings", VectorSettings())
    mapping: MappingSettings = setting("VecMap's settings", MappingSettings())

    def __post_init__(self) -> None:
        if self.kin == self.into:
            raise ValueError("`from` and `into` must be two languages")


@dataclass(frozen=True)
class RewriteSettings(Settings):
    words: int = setting("How many frequent words of each language are compared", 12_000, ge=10, le=20_000)
    rounds: int = setting("Of pairing words and learning spelling", 4, ge=1, le=20)
