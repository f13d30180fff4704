"""The recipe's keys. Settings that one package uses are defined there."""

import re
from dataclasses import dataclass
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
UPDATE_STAGE, UPDATE_TEST_SET = "updated", "added"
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
    """Translated corpus

    It also takes the keys of [search](#search), and is greedy without them.
    """

    corpus: str = setting("What is translated")
    into: str = setting("The language of the translation")
    stage: str = setting("The stage that translates", alias="with")
    source: str | None = setting("Its side to translate, if it has two", None, alias="from")
    lines: int | None = setting("At most this many, evenly spread. `budget` scales it", None, ge=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name(self.into, "language")

    def direction(self, sides: list[str]) -> tuple[str, str]:
        sources = [side for side in sides if side != self.into and self.source in (None, side)]
        if len(sources) != 1:
            raise ValueError("Set `from` to the side to translate, and `into` to another language.")
        return sources[0], self.into

    def languages(self, sides: list[str]) -> list[str]:
        return sorted(self.direction(sides))

    def __str__(self) -> str:
        return f"{self.corpus}, translated by the stage {self.stage}"


@dataclass(frozen=True, kw_only=True)
class Rewrite(RewriteSettings):
    """Rewritten corpus"""

    corpus: str = setting("What is rewritten")
    source: str = setting("Its side to rewrite", alias="from")
    into: str = setting("The close language")
    samples: int | None = setting(
        "Write each line this many times, with its words drawn from their likely rewrites. Cleaning keeps "
        "one of equal draws",
        None,
        ge=1,
        le=100,
    )
    word_list: str | None = setting(
        "A corpus of word pairs in both languages. Its entries are taken as right", None
    )
    corpora: tuple[str, ...] | None = setting(
        "The text to learn from. By default all corpora that are not made from others", None, min_length=1
    )
    paired: bool = setting(
        "Pair that side with its own rewrite, where it is itself the language to translate from and into",
        False,
    )

    def languages(self, sides: list[str]) -> list[str]:
        if self.paired and self.source in sides and self.source != self.into:
            return sorted((self.source, self.into))
        if self.source not in sides or self.into in sides:
            raise ValueError("Set `from` to the side to rewrite, and `into` to another language.")
        return sorted(self.into if side == self.source else side for side in sides)

    def __str__(self) -> str:
        return f"{self.corpus}, with {self.source} rewritten"


@dataclass(frozen=True, kw_only=True)
class Select(Settings):
    """Selected corpus"""

    corpus: str = setting("Monolingual text to choose from")
    like: str = setting(
        "A sample of what you want to translate: a corpus, or else a dev set, but never a test set"
    )
    lines: int = setting("How many to take. `budget` scales it", ge=1)
    stage: str | None = setting(
        "The stage that first translates the sample from its other language. A dev set needs one",
        None,
        alias="with",
    )

    def languages(self, sides: list[str]) -> list[str]:
        if len(sides) != 1:
            raise ValueError("Select from monolingual text.")
        return sides

    def __str__(self) -> str:
        return f"the lines of {self.corpus} that are most like {self.like}"


@dataclass(frozen=True)
class Text(Settings):
    """Text that needs no model."""

    files: dict[str, tuple[File, ...]] | None = setting(
        "One or two languages, each with its files", None, min_length=1, max_length=2
    )
    file: tuple[File, ...] | None = setting(
        "Both sides in one file: TSV, CSV, TMX, or what is reviewed in PO or XLIFF", None, min_length=1
    )
    columns: tuple[str, str] | None = setting(
        "The languages of `file`, in the order of its columns if it has no header", None, alias="languages"
    )
    generate: Generate | None = setting("Invented text", None)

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
    """Corpus

    Give one of `files`, `file`, `generate`, `translate`, `rewrite` and `select`.
    """

    translate: Translate | None = setting("Another corpus, paired with a stage's translation of it", None)
    rewrite: Rewrite | None = setting("Another corpus, with one side rewritten as a close language", None)
    select: Select | None = setting("The lines of another corpus that are most like a sample", None)
    clean: CleanSettings = setting("This corpus's own filters", CleanSettings())
    license: str | None = setting("Its licence and credit, for model cards", None)

    def _sources(self) -> dict[str, object]:
        return super()._sources() | {
            "translate": self.translate,
            "rewrite": self.rewrite,
            "select": self.select,
        }

    @property
    def derivation(self) -> Translate | Rewrite | Select | None:
        """How it is made from another `corpus`. Each kind gives the new `languages`, and words for cards."""
        return self.translate or self.rewrite or self.select


@dataclass(frozen=True)
class Sample(Settings):
    """Sample"""

    corpus: str = setting("Parallel text from files")
    lines: int = setting("At most a quarter of the corpus", 500, ge=1, le=100_000)
    part: Literal["dev", "test"] | None = setting(
        "Dev and test samples never meet. `dev` in a test set draws the dev set's lines", None
    )


@dataclass(frozen=True)
class DevSet(Text):
    """Dev set

    Give `files`, `file` or `generate` as for a corpus, or `sample`.
    """

    sample: Sample | None = setting("Lines drawn from a corpus, which is then trained on without them", None)
    into: str | None = setting("Use only the direction into this language", None)

    def _sources(self) -> dict[str, object]:
        return super()._sources() | {"sample": self.sample}


@dataclass(frozen=True)
class TestSet(DevSet):
    """Test set

    It also takes the keys of a dev set.
    """

    references: dict[str, tuple[File, ...]] = setting("Further references by language, one file for each", {})
    systems: dict[str, dict[str, tuple[File, ...]]] = setting(
        "Other systems' output, by name and target language. Each becomes a row of the table", {}
    )


@dataclass(frozen=True)
class TextSettings(Settings):
    """Text settings"""

    tokenizer: TokenizerName | None = setting(
        "By default [`reversible`](text.md), or `moses` if `moses_rules` is set. `none` splits at spaces",
        None,
    )
    normalize_punctuation: bool = setting("Moses' normaliser. Output then has ASCII quotation marks", False)
    moses_rules: dict[str, str] = setting(
        "For `moses`, whose abbreviations a language uses, such as `{dsb: cs}`. Unknown languages get "
        "English ones",
        {},
    )
    subwords: SubwordSettings = setting("One vocabulary for all languages", SubwordSettings())
    truecase: bool | None = setting(
        "The model reads and writes a first word as it is spelt inside a sentence. Translations get their "
        "capital back. By default with the reversible tokeniser",
        None,
    )
    inline_casing: tuple[str, ...] = setting(
        "Languages whose words are lowered and tagged when they are the source", ()
    )
    replace: dict[str, dict[str, str]] = setting(
        "By language, what to write for what, such as `{sr: {љ: lj}}`", {}
    )

    def __post_init__(self) -> None:
        for old, new in (rule for rules in self.replace.values() for rule in rules.items()):
            if not old or "\n" in new:
                raise ValueError("a rule of `replace` needs some text to find, and cannot add a line end")


@dataclass(frozen=True)
class Average(Settings):
    """Average"""

    best: int | None = setting(
        "This many of the best checkpoints of the stage in `from`. By default all that it kept",
        None,
        ge=1,
        le=100,
    )
    stages: tuple[str, ...] | None = setting(
        "In the place of `from`, these stages' models. They must come from one start", None, min_length=2
    )


@dataclass(frozen=True)
class Stage(TrainingSettings):
    """Stage

    Give one of `train`, `transfer`, `average` and `ensemble`. With `train`, it takes all
    [training](#training) keys. With none of them, it is the model in `from` as it is.
    """

    parent: str | None = setting(
        "The stage whose weights it starts from; the path of a model folder, with a `/` in it; or a "
        "[pretrained model](pretrained.md), as `hf:NAME` or `hf:NAME@REVISION`",
        None,
        alias="from",
    )
    model: ModelSettings | None = setting(
        "Without `from`, this stage's shape, in the place of the recipe's `model`", None
    )
    transfer: TransferSettings | None = setting("Gives a new language its kin's embeddings", None)
    average: Average | None = setting("The mean of several weights", None)
    ensemble: tuple[str, ...] | None = setting("Stages that translate together", None, min_length=2)
    seed: int = setting("Another number gives another run of this stage", 0, ge=0, lt=2**31)
    test: tuple[str, ...] | None = setting("The test sets to score it on. By default all", None)

    def __post_init__(self) -> None:
        super().__post_init__()
        kinds = [kind for kind in STAGE_KINDS if getattr(self, kind)]
        if len(kinds) != 1 and (kinds or not self.base_model):
            raise ValueError(f"give exactly one of {', '.join(f'`{kind}`' for kind in STAGE_KINDS)}")
        if self.model and (self.parent or not self.train):
            raise ValueError("only a stage that trains a new model takes `model`, so remove it")
        if self.train:
            return
        if narrow(self, TrainingSettings) != TrainingSettings() or self.seed:
            keys = "".join(f", `{kind}`" for kind in kinds)
            raise ValueError(f"this stage does not train, so it takes only `from`{keys} and `test`")
        if self.members and (self.parent or (self.average and self.average.best)):
            raise ValueError("a stage that combines other stages takes no `from` and no `best`")
        if not self.members and self.parent is None:
            raise ValueError(f"`{kinds[0]}` needs `from`, the stage whose model it changes")

    @property
    def members(self) -> tuple[str, ...]:
        return self.ensemble or (self.average and self.average.stages) or ()

    @property
    def base_model(self) -> str | None:
        """The folder or the pretrained model that `from` gives. No stage's name holds these marks."""
        return self.parent if self.parent and {"/", ".", ":"} & set(self.parent) else None


@dataclass(frozen=True)
class Update(Settings):
    """Update

    It adds the stage `updated`, which goes on from the best one and becomes the best. No other stage is
    trained again.
    """

    corpora: dict[str, Corpus] = setting("Parallel text that came later, such as corrections", min_length=1)
    updates: int = setting("How long it trains. A quarter of them are on the new text", 400, ge=1)
    held_out: int = setting("Lines of the first corpus that become the test set `added`", 0, ge=0)

    def __post_init__(self) -> None:
        for name, corpus in self.corpora.items():
            if len(corpus.languages) != 2:
                raise ValueError(f"{name} must be parallel text from files")


@dataclass(frozen=True)
class Recipe(Settings):
    """Recipe

    Names of corpora, stages, variants and languages are up to 64 letters, digits, `-` and `_`.
    """

    corpora: dict[str, Corpus] = setting("Training text", min_length=1)
    stages: dict[str, Stage] = setting("The models to make", min_length=1)
    dev: dict[str, DevSet] = setting("Parallel text that chooses each stage's best weights", {})
    test: dict[str, TestSet] = setting("Parallel text that fills the table", {})
    clean: CleanSettings = setting("Filters for all corpora", CleanSettings())
    text: TextSettings = setting("How text is tokenised and cut into subwords", TextSettings())
    kin: dict[str, str] = setting(
        "For each language that a pretrained model lacks, the one that it starts from, as in `{dsb: cs}`", {}
    )
    model: ModelSettings = setting("The shape of new models", ModelSettings())
    training: TrainingSettings = setting(
        "Settings for all stages that train. A stage's own settings win", TrainingSettings()
    )
    decoding: SearchSettings = setting("How test sets are translated", SearchSettings())
    scoring: ScoringSettings = setting("How translations are scored", ScoringSettings())
    published: dict[str, dict[str, dict[str, dict[Metric, float]]]] = setting(
        "Scores to show beside ours, by `STAGE` or `VARIANT.STAGE`, test set, target language and metric", {}
    )
    report: ReportSettings = setting("What the report shows", ReportSettings())
    update: Update | None = setting("Text that the finished model is to learn too", None)
    best: str | None = setting("The stage that `models/best` holds. By default the last", None)
    seed: int = setting(
        "With the same seed, CPU and threads, a run repeats bit for bit, unless a stage stops by `minutes`",
        1,
        ge=0,
        lt=2**31,
    )
    seeds: tuple[Annotated[int, Field(ge=0, lt=2**31)], ...] | None = setting(
        "Repeats the recipe with each seed. The table gives the mean and the standard deviation",
        None,
        min_length=1,
        max_length=100,
    )
    shards: int = setting(
        "Jobs that share the translation of a corpus. Results do not depend on it", 4, ge=1, le=1000
    )
    results: str = setting("Where everything is written", "results", min_length=1)
    data: str = setting("Where relative paths start", ".")
    mirror: str | None = setting("A folder from which each URL is read, by its file's name", None)
    budget: float = setting(
        "Scales every stage's stop, warm-up and schedules, and the `lines` of `translate` and `select`",
        1.0,
        gt=0,
    )

    @property
    def added(self) -> set[str]:
        """The corpora that only the update reads."""
        return set(self.update.corpora if self.update else ())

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
