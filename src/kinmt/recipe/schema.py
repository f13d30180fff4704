"""The recipe's keys. Settings that one package uses are defined there."""

import re
from dataclasses import dataclass, field

from kinmt.corpus.settings import CleanSettings, File, Generate
from kinmt.decoding.settings import SearchSettings
from kinmt.model.settings import ModelSettings
from kinmt.settings import Settings, narrow, setting
from kinmt.text.settings import SubwordSettings, TokenizerSettings
from kinmt.training.settings import TrainingSettings
from kinmt.transfer.settings import RewriteSettings, TransferSettings

MAIN_VARIANT = "main"
COPY_STAGE = "copy"
BEST_MODEL = "best"

# Names become file names and table cells. A dot would split a variant's path.
_NAME = re.compile(r"\w[\w-]{0,63}")


def check_name(name: str, kind: str, reserved: tuple[str, ...] = ()) -> None:
    if not _NAME.fullmatch(name):
        raise ValueError(f"{name!r} cannot name a {kind}: use up to 64 letters, digits, `-` and `_`")
    if name in reserved:
        raise ValueError(f"{name!r} is reserved, so give the {kind} another name")


@dataclass(frozen=True, kw_only=True)
class Translate(SearchSettings):
    corpus: str
    into: str
    stage: str = setting(alias="with")
    source: str | None = setting(None, alias="from")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name(self.into, "language")


@dataclass(frozen=True, kw_only=True)
class Rewrite(RewriteSettings):
    corpus: str
    source: str = setting(alias="from")
    into: str
    samples: int | None = setting(None, ge=1, le=100)
    corpora: tuple[str, ...] | None = setting(None, min_length=1)


@dataclass(frozen=True)
class Text(Settings):
    """Text that needs no model: a dev set, a test set, or the plain kind of corpus."""

    files: dict[str, tuple[File, ...]] | None = setting(None, min_length=1, max_length=2)
    generate: Generate | None = None

    def __post_init__(self) -> None:
        sources = self._sources()
        if sum(source is not None for source in sources.values()) != 1:
            raise ValueError(f"give exactly one of {', '.join(f'`{key}`' for key in sources)}")
        for language, files in (self.files or {}).items():
            check_name(language, "language")
            if not files:
                raise ValueError(f"give at least one file for {language}")

    def _sources(self) -> dict[str, object]:
        return {"files": self.files, "generate": self.generate}

    @property
    def languages(self) -> list[str]:
        return sorted(self.generate.languages if self.generate else self.files or ())


@dataclass(frozen=True)
class Corpus(Text):
    translate: Translate | None = None
    rewrite: Rewrite | None = None
    clean: CleanSettings = CleanSettings()

    def _sources(self) -> dict[str, object]:
        return super()._sources() | {"translate": self.translate, "rewrite": self.rewrite}


@dataclass(frozen=True)
class TextSettings(TokenizerSettings):
    subwords: SubwordSettings = SubwordSettings()


@dataclass(frozen=True)
class Stage(TrainingSettings):
    parent: str | None = setting(None, alias="from")
    transfer: TransferSettings | None = None
    test: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if bool(self.train) == (self.transfer is not None):
            raise ValueError("give exactly one of `train`, `transfer`")
        if self.transfer:
            if self.parent is None:
                raise ValueError("a transfer needs `from`, the stage whose model it changes")
            if narrow(self, TrainingSettings) != TrainingSettings():
                raise ValueError("a transfer does not train, so it takes only `from`, `transfer` and `test`")


@dataclass(frozen=True)
class Recipe(Settings):
    """One variant, with `clean` and `training` already merged into each corpus and stage."""

    corpora: dict[str, Corpus] = setting(min_length=1)
    stages: dict[str, Stage] = setting(min_length=1)
    dev: dict[str, Text] = field(default_factory=dict)
    test: dict[str, Text] = field(default_factory=dict)
    clean: CleanSettings = CleanSettings()
    text: TextSettings = TextSettings()
    model: ModelSettings = ModelSettings()
    training: TrainingSettings = TrainingSettings()
    decoding: SearchSettings = SearchSettings()
    best: str | None = None
    seed: int = setting(1, ge=0, lt=2**31)
    shards: int = setting(4, ge=1, le=1000)
    results: str = setting("results", min_length=1)
    data: str = "."
    mirror: str | None = None
    budget: float = setting(1.0, gt=0)

    def __post_init__(self) -> None:
        for name in self.corpora:
            check_name(name, "corpus")
        for name in self.stages:
            check_name(name, "stage", (COPY_STAGE, BEST_MODEL))
        for section, sets in (("dev", self.dev), ("test", self.test)):
            for name, text in sets.items():
                check_name(name, f"{section} set")
                if len(text.languages) != 2:
                    raise ValueError(f"{section}.{name} needs two languages, a source and its translation")
        if "{" in self.results or "}" in self.results:
            raise ValueError("`results` cannot hold braces, which Snakemake reads as wildcards")
