# What each key of a recipe means, by the class that holds it. `kinmt schema` joins this to the schema.

Recipe:
  heading: Recipe
  note: Names of corpora, stages, variants and languages are up to 64 letters, digits, `-` and `_`.
  corpora: Training text
  stages: The models to make
  dev: Parallel text that chooses each stage's best weights
  test: Parallel text that fills the table
  clean: Filters for all corpora
  text: How text is tokenised and cut into subwords
  model: The shape of new models
  training: Settings for all stages that train. A stage's own settings win
  decoding: How test sets are translated
  scoring: How translations are scored
  published: Scores to show beside ours, by `STAGE` or `VARIANT.STAGE`, test set, target language and metric
  report: What the report shows
  variants: Named changes to the recipe, by dotted path
  best: The stage that `models/best` holds. By default the last
  seed: With the same seed, CPU and threads, a run repeats bit for bit, unless a stage stops by `minutes`
  seeds: Repeats the recipe with each seed. The table gives the mean and the standard deviation
  shards: Parts of each corpus that are processed side by side. Results do not depend on it
  results: Where everything is written
  data: Where relative paths start
  mirror: A folder from which each URL is read, by its file's name
  budget: Scales every stage's stop, warm-up and schedules, and `translate.lines`

Corpus:
  heading: Corpus
  note: Give one of `files`, `file`, `generate`, `translate` and `rewrite`.
  <<: &text
    files: One or two languages, each with its files
    file: "Both sides in one file: TSV, CSV or TMX"
    languages: The languages of `file`, in the order of its columns if it has no header
    generate: Invented text
  translate: Another corpus, paired with a stage's translation of it
  rewrite: Another corpus, with one side rewritten as a close language
  clean: This corpus's own filters
  license: Its licence and credit, for model cards

DevSet: &dev
  heading: Dev set
  note: Give `files`, `file` or `generate` as for a corpus, or `sample`.
  <<: *text
  sample: Lines drawn from a corpus, which is then trained on without them
  into: Use only the direction into this language

TestSet:
  <<: *dev
  heading: Test set
  note: It also takes the keys of a dev set.
  references: Further references by language, one file for each
  systems: Other systems' output, by name and target language. Each becomes a row of the table

File:
  heading: File
  note: A path or a URL alone stands for a file with only that key.
  path: Plain, gz, bz2, xz, zip or tar
  url: In the place of `path`. A download is tried four times
  sha256: The file's checksum
  member: A name or pattern that matches one file of an archive
  take: Only this many lines from the start
  mirror_name: Its name in the mirror, if another URL ends in the same name

Sample:
  heading: Sample
  corpus: Parallel text from files
  lines: At most a quarter of the corpus
  part: Dev and test samples never meet. `dev` in a test set draws the dev set's lines

Generate:
  heading: Generated text
  languages: English, or the invented ones. qab and qac are close kin
  lines: How many sentences
  family: The seed of the invented words

SearchSettings: &search
  heading: Search
  beam: 1 is greedy. By default 5 for test sets
  length_penalty: Scores are divided by length to this power, so higher favours longer output. Its effect is small, since search ends once no open path is ahead
  temperature: Sample at this temperature instead of searching

Translate:
  <<: *search
  heading: Translated corpus
  note: It also takes the keys of [search](#search), and is greedy without them.
  corpus: What is translated
  from: Its side to translate, if it has two
  into: The language of the translation
  with: The stage that translates
  lines: At most this many, evenly spread. `budget` scales it

Rewrite:
  heading: Rewritten corpus
  corpus: What is rewritten
  from: Its side to rewrite
  into: The close language
  samples: Write each line this many times, with its words drawn from their likely rewrites. Cleaning keeps one of equal draws
  corpora: The text to learn from. By default all corpora that are not made from others
  word_list: A corpus of word pairs in both languages. Its entries are taken as right
  words: How many frequent words of each language are compared
  rounds: Of pairing words and learning spelling

CleanSettings:
  heading: Filters
  note: In a script without spaces, words are estimated from the length.
  min_words: Shorter lines go
  max_words: Longer lines go, and those of more than 40 characters for each word allowed
  max_ratio: Pairs go if one side has more than this many times the other's words. Where one language's words are much longer, they count for more. `null` keeps all
  deduplicate: Repeats of an earlier line or pair of the corpus go
  language: Lines of four words or more go if they are clearly in another of the recipe's languages
  max_removed: The run stops if the filters remove more than this share of a corpus. Empty and repeated lines do not count. By default 0.5; 1 for a `translate` corpus

TextSettings:
  heading: Text settings
  tokenizer: "By default [`reversible`](text.md), or `moses` if `moses_rules` is set. `none` splits at spaces"
  normalize_punctuation: Moses' normaliser. Output then has ASCII quotation marks
  moses_rules: "For `moses`, whose abbreviations a language uses, such as `{dsb: cs}`. Unknown languages get English ones"
  truecase: The model reads and writes a first word as it is spelt inside a sentence. Translations get their capital back. By default with the reversible tokeniser
  inline_casing: Languages whose words are lowered and tagged when they are the source
  replace: "By language, what to write for what, such as `{sr: {љ: lj}}`"
  subwords: One vocabulary for all languages

SubwordSettings:
  heading: Subwords
  type: "`unigram` is SentencePiece's model, with single digits"
  size: Merges or pieces. By default 4 × √(sampled words), from 200 to 32,000. It shrinks if the text is too small
  sample: Lines drawn from each language. By default the smallest language's, from 20,000 to 500,000
  corpora: What they are learned on. By default all corpora that need no model
  codes: Your own fastBPE codes, used as they are

ModelSettings:
  heading: Model
  note: A large model is the default on a GPU with over 3 million training tokens.
  width: By default 128; 256 with over a million training tokens; 512 if large
  encoder_layers: By default 3; 6 if large
  decoder_layers: By default 2; 3 if large
  feed_forward: By default 2 × width; 4 × width if large
  heads: By default 4, or width / 64 from 256 up
  norm: Before each sublayer, or after its residual sum
  positions: "`rotary` also has sinusoids at the input"
  tie: One table for all; one for the target and the output; or three
  activation: Of the feed-forward layers
  biases: Biases in every matrix, and gains in every norm
  language: An embedding added at every position of both sides, or a target-language token that opens the source

TrainingSettings: &training
  heading: Training
  train: The objectives
  stop: When the stage ends
  optimizer: How weights are updated
  validate: How the best weights are chosen
  batch_tokens: Target tokens in a batch, over all processes. By default 1,500; 16,000 on a GPU
  accumulate: Batches in an update. They can be of different tasks
  sampling_temperature: Without it, tasks have equal shares, which oversamples small corpora. With T, shares follow size to the power 1/T
  max_units: Longer sentences are left out of training
  dropout: By default 0; 0.1 for more than 6 epochs
  subword_dropout: The share of source units that are cut in two
  label_smoothing: The share of the target that is spread over all units
  sampled_units: "[How many units](method.md#learning-fast) are drawn to compete with a batch's own, or `all`. By default 600; `all` on a GPU"
  generate_ahead: Batches that `bt` and `xbt` translate at once
  precision: "`auto` is bf16 where the hardware has it"

Stage:
  <<: *training
  heading: Stage
  note: Give one of `train`, `transfer`, `average` and `ensemble`. With `train`, it takes all [training](#training) keys.
  from: The stage whose weights it starts from, or the path of a model folder, with a `/` in it
  model: Without `from`, this stage's shape, in the place of the recipe's `model`
  transfer: Gives a new language its kin's embeddings
  average: The mean of several weights
  ensemble: Stages that translate together
  seed: Another number gives another run of this stage
  test: The test sets to score it on. By default all

TaskSettings:
  heading: Objective
  objective: "[The method](method.md#objectives) describes each. `mt` and `xbt` need parallel text"
  corpus: What it reads
  into: Keep only this target language. Use it to train towards the real side of back-translated text
  via: The language that `bt` and `xbt` translate into first
  weight: Each direction's share of the batches
  temperature: For `bt` and `xbt`, sample the translation

WeightSchedule:
  heading: Schedule
  note: Points that are joined by straight lines. Give one of the keys.
  progress: "By share of the stage, such as `{0: 1, 0.5: 0.1}`"
  updates: By update

StopSettings:
  heading: Stop
  note: The first one reached ends the stage. The default is 10 epochs, from 1,000 to 100,000 updates.
  updates: Updates of the weights
  minutes: Of training, counted across resumes
  epochs: Passes over all of the stage's text
  patience: Validations without a new best

OptimizerSettings:
  heading: Optimiser
  type: Muon updates the layers' matrices, and leaves the rest to Adam
  rate: The peak rate of the layers' matrices. By default 0.003 × 128 / width, at most 0.003, and 0.0005 in a stage with `from`. For Adam 0.0005, and half that
  embedding_rate: The peak rate of all other weights. By default 5 × `rate`, or 2 × in a stage with `from` and `bt` or `xbt`, up to 0.004 but not below `rate`; `rate` for Adam
  weight_decay: Each update shrinks the layers' matrices by this times the rate. By default 0.2; 0 for Adam
  embedding_decay: Each update shrinks the units' embeddings by this times `embedding_rate`
  share_spelling: "[Units that are spelt alike](method.md#learning-fast) learn from each other. By default with Muon"
  warmup: Updates. By default 40; 400 for Adam
  decay: By default `linear`, to zero over the last 70% of the stage. With only `patience` to end it, `inverse_sqrt`
  plateau_patience: After this many validations without a new best, `plateau` goes back to the best weights
  plateau_factor: What it then multiplies the rate by
  clip_norm: The gradient's largest norm

ValidationSettings:
  heading: Validation
  dev: Dev sets. By default those with a direction that the stage trains
  into: Validate only into this language
  round_trip: In the place of dev sets, unless `dev` names some
  metric: chrF and BLEU are of greedy translations, made as `kinmt translate` makes them. With `moses` or `none`, BLEU is tokenised
  join: Score all sets as one. Otherwise their scores are averaged
  every: Updates. By default a fifth of the stage; 500 with only `patience`
  lines: Of each set, evenly spread
  blend: A stage with `from` also tries weights 60%, 40% and 20% of the way from its start to its best
  keep: How many of the best checkpoints are kept for an `average`

RoundTrip:
  heading: Round trip
  note: The score is the chrF or BLEU of a text after translation there and back, less the share that was copied on the way.
  corpus: Monolingual text
  via: The language to go through

TransferSettings:
  heading: Transfer
  from: The kin language
  into: The new language
  dictionary: "[How partners are chosen](method.md#vocabulary-transfer). The paper's are `levenshtein` and `simple`"
  word_list: A corpus of word pairs in both languages. Entries that are one unit on each side start the mapping, and stay partners
  skip_frequent_in: Units that are frequent in these languages keep their embeddings. By default those that the kin has parallel text with
  max_frequency: The share of a text above which a unit is frequent
  protect_shared: Units that the kin also uses keep their embeddings
  corpora: The text for the vectors. By default all corpora that are not made from others
  vectors: fastText's settings
  mapping: VecMap's settings

VectorSettings:
  heading: Vectors
  dimension: Numbers in a vector
  epochs: By default 3, and up to 50 for small texts
  window: Neighbours on each side
  negatives: Negative samples
  min_count: Rarer units get no vector

MappingSettings:
  heading: Mapping
  patience: Iterations without gain at each level of randomness. VecMap's own is 50
  units: The most frequent units that take part

Average:
  heading: Average
  best: This many of the best checkpoints of the stage in `from`. By default all that it kept
  stages: In the place of `from`, these stages' models. They must come from one start

ScoringSettings:
  heading: Scoring
  beer: The path of the official BEER program
  bleu_tokenizers: sacreBLEU's tokeniser by target language. By default it follows the references, and is `zh` for Chinese, `char` for other scripts without spaces, and `13a`
  joined: Test sets that are also scored as one, under the target `all`

JoinedTestSets:
  heading: Joined test sets
  test: The test sets
  from: Their common source language

ReportSettings:
  heading: Report
  quotes: Without quotes, the report holds no sentence and no word of the corpora, and no absolute path
