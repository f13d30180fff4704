"""The recipe's keys. Settings that one package uses are defined there."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from kinmt.corpus.settings import CleanSettings, File, Generate
from kinmt.decoding.settings import SearchSettings
from kinmt.evaluation.settings import Metric, ReportSettings, ScoringSettings
from kinmt.evaluation.verdict import COPY_STAGE
from kinmt.model.settings import ModelSettings
from kinmt.settings import Settings, narrow, setting
from kinmt.text.settings import SubwordSettings, TokenizerName
from kinmt.training.settings import TrainingSettings
from kinmt.transfer.settings import RewriteSettings, TransferSettings

MAIN_VARIANT = "main"
BEST_MODEL = "best"
STAGE_KINDS = ("train", "transfer", "average", "ensemble")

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
    lines: int | None = setting(None, ge=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name(self.into, "language")


@dataclass(frozen=True, kw_only=True)
class Rewrite(RewriteSettings):
    corpus: str
    source: str = setting(alias="from")
    into: str
    samples: int | None = setting(None, ge=1, le=100)
    word_list: str | None = None
    corpora: tuple[str, ...] | None = setting(None, min_length=1)


@dataclass(frozen=True)
class Text(Settings):
    """Text that needs no model."""

    files: dict[str, tuple[File, ...]] | None = setting(None, min_length=1, max_length=2)
    file: tuple[File, ...] | None = setting(None, min_length=1)
    columns: tuple[str, str] | None = setting(None, alias="languages")
    generate: Generate | None = None

    def __post_init__(self) -> None:
        sources = self._sources()
        if sum(source is not None for source in sources.values()) != 1:
            raise ValueError(f"give exactly one of {', '.join(f'`{key}`' for key in sources)}")
        if (self.file is None) != (self.columns is None) or (self.columns and len(self.languages) < 2):
            raise ValueError(
                "`file` goes with its two `languages`, as in {file: pairs.tsv, languages: [hsb, de]}"
            )
        for language in self.languages:
            check_name(language, "language")
            if self.files and not self.files[language]:
                raise ValueError(f"give at least one file for {language}")

    def _sources(self) -> dict[str, object]:
        return {"files": self.files, "file": self.file, "generate": self.generate}

    @property
    def languages(self) -> list[str]:
        return sorted(set(self.generate.languages if self.generate else self.files or self.columns or ()))


@dataclass(frozen=True)
class Corpus(Text):
    translate: Translate | None = None
    rewrite: Rewrite | None = None
    clean: CleanSettings = CleanSettings()
    license: str | None = None

    def _sources(self) -> dict[str, object]:
        return super()._sources() | {"translate": self.translate, "rewrite": self.rewrite}

    @property
    def is_derived(self) -> bool:
        return bool(self.translate or self.rewrite)


@dataclass(frozen=True)
class Sample(Settings):
    corpus: str
    lines: int = setting(500, ge=1, le=100_000)
    part: Literal["dev", "test"] | None = None


@dataclass(frozen=True)
class DevSet(Text):
    sample: Sample | None = None
    into: str | None = None

    def _sources(self) -> dict[str, object]:
        return super()._sources() | {"sample": self.sample}


@dataclass(frozen=True)
class TestSet(DevSet):
    references: dict[str, tuple[File, ...]] = field(default_factory=dict)
    systems: dict[str, dict[str, tuple[File, ...]]] = field(default_factory=dict)


@dataclass(frozen=True)
class TextSettings(Settings):
    tokenizer: TokenizerName | None = None
    normalize_punctuation: bool = False
    moses_rules: dict[str, str] = field(default_factory=dict)
    subwords: SubwordSettings = SubwordSettings()
    truecase: bool | None = None
    inline_casing: tuple[str, ...] = ()
    replace: dict[str, dict[str, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for old, new in (rule for rules in self.replace.values() for rule in rules.items()):
            if not old or "\n" in new:
                raise ValueError("a rule of `replace` needs some text to find, and cannot add a line end")


@dataclass(frozen=True)
class Average(Settings):
    best: int | None = setting(None, ge=1, le=100)
    stages: tuple[str, ...] | None = setting(None, min_length=2)


@dataclass(frozen=True)
class Stage(TrainingSettings):
    parent: str | None = setting(None, alias="from")
    model: ModelSettings | None = None
    transfer: TransferSettings | None = None
    average: Average | None = None
    ensemble: tuple[str, ...] | None = setting(None, min_length=2)
    seed: int = setting(0, ge=0, lt=2**31)
    test: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        kinds = [kind for kind in STAGE_KINDS if getattr(self, kind)]
        if len(kinds) != 1:
            raise ValueError(f"give exactly one of {', '.join(f'`{kind}`' for kind in STAGE_KINDS)}")
        if self.model and (self.parent or not self.train):
            raise ValueError("only a stage that trains a new model takes `model`, so remove it")
        if self.train:
            return
        if narrow(self, TrainingSettings) != TrainingSettings() or self.seed:
            raise ValueError(f"this stage does not train, so it takes only `from`, `{kinds[0]}` and `test`")
        if self.members and (self.parent or (self.average and self.average.best)):
            raise ValueError("a stage that combines other stages takes no `from` and no `best`")
        if not self.members and self.parent is None:
            raise ValueError(f"`{kinds[0]}` needs `from`, the stage whose model it changes")

    @property
    def members(self) -> tuple[str, ...]:
        return self.ensemble or (self.average and self.average.stages) or ()

    @property
    def base_model(self) -> str | None:
        """The folder that `from` gives. No stage's name holds a slash or a dot."""
        return self.parent if self.parent and {"/", "."} & set(self.parent) else None


@dataclass(frozen=True)
class Recipe(Settings):
    """One variant, with `clean` and `training` already merged into each corpus and stage."""

    corpora: dict[str, Corpus] = setting(min_length=1)
    stages: dict[str, Stage] = setting(min_length=1)
    dev: dict[str, DevSet] = field(default_factory=dict)
    test: dict[str, TestSet] = field(default_factory=dict)
    clean: CleanSettings = CleanSettings()
    text: TextSettings = TextSettings()
    model: ModelSettings = ModelSettings()
    training: TrainingSettings = TrainingSettings()
    decoding: SearchSettings = SearchSettings()
    scoring: ScoringSettings = ScoringSettings()
    # By stage, test set, target language and metric.
    published: dict[str, dict[str, dict[str, dict[Metric, float]]]] = field(default_factory=dict)
    report: ReportSettings = ReportSettings()
    best: str | None = None
    seed: int = setting(1, ge=0, lt=2**31)
    seeds: tuple[Annotated[int, Field(ge=0, lt=2**31)], ...] | None = setting(
        None, min_length=1, max_length=100
    )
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
        for section in ("dev", "test"):
            for name, text in getattr(self, section).items():
                check_name(name, f"{section} set")
                if not text.sample and len(text.languages) != 2:
                    raise ValueError(f"{section}.{name} needs two languages, a source and its translation")
        for name in (system for test_set in self.test.values() for system in test_set.systems):
            check_name(name, "system", (COPY_STAGE, *self.stages))
        for name in self.scoring.joined:
            check_name(name, "joined test set", tuple(self.test))
        if self.seeds and (self.seed != 1 or len(set(self.seeds)) < len(self.seeds)):
            raise ValueError("give either `seed` or `seeds`, and each seed once")
        if "{" in self.results or "}" in self.results:
            raise ValueError("`results` cannot hold braces, which Snakemake reads as wildcards")
