"""Each rule's job: its typed arguments, its cost and its version. `workflow/rules` has the rules."""

from typing import Any

from kinmt.corpus import settings as corpus_settings
from kinmt.corpus.rows import Shard
from kinmt.decoding.settings import SearchSettings
from kinmt.evaluation.settings import BleuTokenizer
from kinmt.model.settings import ModelSettings, Shape
from kinmt.recipe.job import Cost, Job, Source, Unkeyed
from kinmt.text.settings import TokenizerSettings
from kinmt.training.settings import TrainingSettings
from kinmt.transfer.settings import MappingSettings, Method, RewriteSettings, VectorSettings

Languages = tuple[str, str]
Replacements = dict[str, dict[str, str]]
# The fields of a dataclass that the function declares, with jobs in the place of paths.
Record = dict[str, Any]


class Text(Job):
    """Its output is a corpus, made from its first input that is one."""

    cost = Cost(disk_per_mb=1)


class Model(Job):
    """Its output is a model folder."""


class Fetch(Job):
    url: str
    sha256: str | None


class Generate(Text):
    settings: corpus_settings.Generate
    sample: str


class Read(Text):
    files: dict[str, list[Record]]


class ReadPairs(Text):
    files: list[Record]
    languages: Languages


class Replace(Text):
    corpus: Text
    rules: Replacements


class HoldOut(Text):
    corpus: Text
    lines: int
    section: str


class LearnLanguages(Job):
    corpora: list[Text]
    cost = Cost(seconds=5)


class Clean(Text):
    corpus: Text
    held_out: list[Text]
    settings: corpus_settings.CleanSettings
    languages: LearnLanguages | None
    keep_spaces: bool
    cost = Cost(seconds_per_mb=0.12, memory_per_mb=1, disk_per_mb=1)


class HashLines(Job):
    corpus: Clean
    cost = Cost(seconds_per_mb=0.05, memory_per_mb=0.2)


class Tokenize(Text):
    corpus: Text
    settings: TokenizerSettings
    cost = Cost(seconds_per_mb=0.5, disk_per_mb=1.1)


class LearnSubwords(Job):
    corpora: list[Tokenize]
    tokenizer: TokenizerSettings
    seed: int
    size: int | None
    sample: int | None
    codes: Source | None
    kind: str
    inline_casing: tuple[str, ...]
    replace: Replacements
    truecase: bool
    is_cached, cost = True, Cost(seconds=3, seconds_per_mb=0.1, memory=2_000, memory_per_mb=0.5)


class ImportModel(Model):
    repository: Record
    shape: Shape
    languages: dict[str, str]
    replace: Replacements


class ExtendSubwords(Job):
    corpora: list[Tokenize]
    model: Source | ImportModel
    new_languages: list[str]
    replace: Replacements
    seed: int
    size: int | None
    is_cached, cost = True, LearnSubwords.cost


class Encode(Text):
    tokenized: Tokenize
    subwords: LearnSubwords | ExtendSubwords
    cost = Cost(seconds_per_mb=0.2, disk_per_mb=1.2)


class Train(Model):
    start: Model | ModelSettings
    settings: TrainingSettings
    corpora: dict[str, Encode]
    dev: list[Record]
    subwords: LearnSubwords | ExtendSubwords
    languages: list[str]
    seed: int
    budget: float
    is_cached = True
    uses_gpu = True


class AdoptModel(Model):
    model: Source | ImportModel
    subwords: LearnSubwords | ExtendSubwords
    test_sets: dict[str, Text]


class AverageCheckpoints(Model):
    model: Model
    best: int


class AverageModels(Model):
    models: list[Model]


class Ensemble(Model):
    models: list[Model]


class WordVectors(Job):
    corpora: list[Encode]
    language: str
    subwords: LearnSubwords | ExtendSubwords
    settings: VectorSettings
    is_cached, cost = True, Cost(seconds_per_mb=3, memory_per_mb=1)


class MapVectors(Job):
    new: WordVectors
    kin: WordVectors
    settings: MappingSettings
    seed: int
    word_list: Clean | None = None
    languages: Languages | None = None
    is_cached, cost = True, Cost(seconds=20, memory=1_500)


class BuildDictionary(Job):
    vectors: MapVectors
    method: Method
    others: dict[str, list[Encode]]
    subwords: LearnSubwords | ExtendSubwords
    max_frequency: float
    word_list: Clean | None = None
    languages: Languages | None = None
    cost = Cost(seconds=1, memory=700)


class CopyEmbeddings(Model):
    model: Model
    dictionary: BuildDictionary
    kin: str
    into: str
    corpora: dict[str, list[Encode]]
    protect_shared: bool | None
    version = 2


class BackTranslate(Text):
    corpus: Text
    model: Model
    languages: Languages
    settings: SearchSettings
    seed: int
    shard: Shard
    lines: int | None = None
    is_cached = True
    uses_gpu = True


class JoinTranslated(Text):
    shards: list[BackTranslate]


class Select(Text):
    corpus: Clean
    sample: Text
    language: str
    lines: int
    cost = Cost(seconds_per_mb=0.2, memory=2_000, disk_per_mb=1)


class LearnRewriter(Job):
    corpora: list[Clean]
    languages: Languages
    texts: dict[str, list[Clean]]
    settings: RewriteSettings
    word_list: Clean | None = None
    is_cached, version, cost = True, 8, Cost(seconds=70, memory=5_000)


class Rewrite(Text):
    corpus: Clean
    rewriter: LearnRewriter
    languages: Languages
    samples: int | None
    seed: int
    paired: bool = False
    cost = Cost(seconds_per_mb=0.4, disk_per_mb=1)


class Translate(Job):
    test_set: Text
    model: Model
    settings: SearchSettings
    seed: int
    into: str | None
    is_cached, version = True, 5
    uses_gpu = True


class Score(Job):
    test_set: Text
    outputs: dict[str, Translate | Text | None]
    references: dict[str, dict[str, Text]]
    bleu_tokenizers: dict[str, BleuTokenizer]
    beer: Source | None
    is_cached, version, cost = True, 3, Cost(seconds_per_mb=30, memory_per_mb=100)


class ScoreJoined(Job):
    scores: list[Job]
    source: str


class BleuTable(Job):
    rows: list[Record]
    makes_folder = False


class SeedTable(BleuTable):
    pass


class CorpusCounts(Job):
    corpora: list[Record]
    makes_folder = False


class WriteReport(Job):
    table: BleuTable
    best: str
    budget: float
    stages: list[Record]
    corpora: list[Record]
    quotes: bool
    samples: list[Record]
    word_lists: dict[str, Job]
    files: Record
    times: list[list[str]]
    recipe: Unkeyed
    makes_folder = False


class PublishModel(Job):
    model: Model
    name: str
    data: list[Record]
    hashes: list[HashLines | Source]
    scores: list[Record]
    baselines: list[Record]
    base: str | None
    pretrained: list[str] | None = None


class PublishTranslations(Job):
    translations: dict[str, Translate]


class PublishDictionary(Job):
    dictionary: BuildDictionary
    makes_folder = False


class PublishRewriter(Job):
    folder: LearnRewriter
