# Edman, Üstün, Toral and van Noord (WMT 2021) at full size: the six steps, and every row of tables 2 to 7.
#
#   kinmt run edman2021 results/models/best    # the six steps alone: up to five days of a GPU
#   kinmt run edman2021 --profile slurm        # all variants
#
# None of the URLs has been tried, and the recipe has only been run with a tiny model on generated text.
# Files with a checksum were checked against copies. docs/method.md says where kinmt differs from the paper.

corpora:
  hsb-de:
    license: &wmt CC BY-NC-SA, by the Sorbian Institute, Witaj and LMU Munich
    files:
      hsb:
        - url: https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/train.hsb-de.hsb.gz
          sha256: bb40fcd8727dae78fb09ec4b1138f6928967639d8144be723c57eddb2e5f32ff
        - url: https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/train2021.hsb-de.hsb.gz
          sha256: 65df5eb8570aaba83bb11f974bb3b792a4c8731e5755faa8877c0397bcbdda86
      de:
        - url: https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/train.hsb-de.de.gz
          sha256: 46c4fe2a1578af13c260f2617307ad398a18731bba46f880a4a0b4f6502859e4
        - url: https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/train2021.hsb-de.de.gz
          sha256: c8a4382a6fe3f8c32907fdc4a0a2399f3ac0247002ac8884e3eb1e44c59c65c0
  dsb-text:
    license: *wmt
    files: {dsb: "https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/mono.dsb.gz"}
  hsb-text:
    license: *wmt
    files:
      hsb:
        - https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/sorbian_institute_monolingual.hsb.gz
        - https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/witaj_monolingual.hsb.gz
        - https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/web_monolingual.hsb.gz
  de-text:
    files:
      de:
        - {url: "https://data.statmt.org/news-crawl/de/news.2010.de.shuffled.deduped.gz", take: 500000}
        - {url: "https://data.statmt.org/news-crawl/de/news.2011.de.shuffled.deduped.gz", take: 500000}
        - {url: "https://data.statmt.org/news-crawl/de/news.2018.de.shuffled.deduped.gz", take: 1000000}
        - {url: "https://data.statmt.org/news-crawl/de/news.2019.de.shuffled.deduped.gz", take: 1000000}
        - {url: "https://data.statmt.org/news-crawl/de/news.2020.de.shuffled.deduped.gz", take: 1000000}
  cs-text:
    files:
      cs:
        - {url: "https://data.statmt.org/news-crawl/cs/news.2010.cs.shuffled.deduped.gz", take: 250000}
        - {url: "https://data.statmt.org/news-crawl/cs/news.2011.cs.shuffled.deduped.gz", take: 250000}
        - {url: "https://data.statmt.org/news-crawl/cs/news.2018.cs.shuffled.deduped.gz", take: 500000}
        - {url: "https://data.statmt.org/news-crawl/cs/news.2019.cs.shuffled.deduped.gz", take: 500000}
        - {url: "https://data.statmt.org/news-crawl/cs/news.2020.cs.shuffled.deduped.gz", take: 500000}
  cs-de:
    files:
      cs:
        - &europarl
          url: https://object.pouta.csc.fi/OPUS-Europarl/v8/moses/cs-de.txt.zip
          mirror_name: Europarl.cs-de.txt.zip
          member: "*.cs"
        - &commentary
          url: https://object.pouta.csc.fi/OPUS-News-Commentary/v16/moses/cs-de.txt.zip
          mirror_name: News-Commentary.cs-de.txt.zip
          member: "*.cs"
        - &news # It holds the cs–de dev and test sets, which cleaning removes.
          url: https://object.pouta.csc.fi/OPUS-WMT-News/v2019/moses/cs-de.txt.zip
          mirror_name: WMT-News.cs-de.txt.zip
          member: "*.cs"
      de:
        - &europarl-de {<<: *europarl, member: "*.de"}
        - &commentary-de {<<: *commentary, member: "*.de"}
        - &news-de {<<: *news, member: "*.de"}
  dsb-bt: {translate: {corpus: dsb-text, into: de, with: 4-online}}

dev:
  hsb-de:
    files:
      hsb: &upper
        url: https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/devtest.tar.gz
        sha256: a8d86e122d237fa5c3f1b8c7a9ce0e9a34aa8e33227ecf879cb743c5fc72867c
        member: devel.hsb-de.hsb
      de: {<<: *upper, member: devel.hsb-de.de}
  dsb-de:
    files:
      dsb: &lower
        url: https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/devtest.dsb-de.tgz
        sha256: a8d07a65650bf6d53b59e58ed6e687246eb6e3ad63daeb7a86ab8824ae5ff1e7
        member: devel.dsb-de.dsb
      de: {<<: *lower, member: devel.dsb-de.de}
  cs-de:
    files:
      cs: &czech {url: "http://data.statmt.org/wmt20/translation-task/dev.tgz", member: dev/newstest2012.cs}
      de: {<<: *czech, member: dev/newstest2012.de}

test:
  cs-de:
    files:
      cs: {<<: *czech, member: dev/newstest2013.cs}
      de: {<<: *czech, member: dev/newstest2013.de}
  hsb-de:
    files:
      hsb: {<<: *upper, member: devel_test.hsb-de.hsb}
      de: {<<: *upper, member: devel_test.hsb-de.de}
  dsb-de:
    files:
      dsb: {<<: *lower, member: devel_test.dsb-de.dsb}
      de: {<<: *lower, member: devel_test.dsb-de.de}

text:
  tokenizer: moses
  normalize_punctuation: true
  moses_rules: {hsb: cs, dsb: cs}
  subwords: {type: bpe, size: 50000, sample: 145198, corpora: [cs-text, de-text, dsb-text, hsb-text]}

model:
  width: 1024
  encoder_layers: 6
  decoder_layers: 6
  heads: 8
  feed_forward: 4096
  norm: post
  positions: learned
  tie: target
  activation: gelu
  biases: true

training:
  batch_tokens: 3000
  max_units: 100
  dropout: 0.1
  attention_dropout: 0.1
  label_smoothing: 0
  sampled_units: all
  optimizer: {type: adam, rate: 1e-4, warmup: 4000, decay: inverse_sqrt, clip_norm: 5}
  validate: {metric: bleu, every: 3125, lines: 3003, into: de, blend: false, keep: 0}
  stop: {minutes: 1440, patience: 11}

decoding: {beam: 1}

stages:
  1-czech:
    train:
      - &mass-cs {objective: mass, corpus: cs-text}
      - &mass-de {objective: mass, corpus: de-text}
      - &mt-cs {objective: mt, corpus: cs-de, batch_tokens: &both-sides 1500} # The 3,000 count both sides.
    test: [cs-de]
  2-upper-sorbian:
    from: 1-czech
    train:
      - *mass-de
      - &mass-hsb {objective: mass, corpus: hsb-text}
      - &mt-hsb {objective: mt, corpus: hsb-de, batch_tokens: *both-sides}
    test: [hsb-de, dsb-de]
  3-transfer:
    from: 2-upper-sorbian
    transfer:
      from: hsb
      into: dsb
      dictionary: levenshtein
      protect_shared: false
      corpora: [de-text, dsb-text, hsb-text]
      skip_frequent_in: [de]
      vectors: {dimension: 512, epochs: 10, window: 5, negatives: 10}
      mapping: {patience: 50}
    test: [dsb-de]
  4-online: &online
    from: 3-transfer
    train:
      # The paper counts rounds of nine updates.
      - {objective: ae, corpus: de-text, loss_weight: &fading {updates: {0: 1, 900000: 0.1, 2700000: 0}}}
      - {objective: ae, corpus: dsb-text, loss_weight: *fading}
      - {objective: ae, corpus: hsb-text, loss_weight: *fading}
      - {objective: bt, corpus: de-text, via: dsb}
      - {objective: bt, corpus: dsb-text, via: de}
      - {objective: bt, corpus: dsb-text, via: hsb}
      - {objective: bt, corpus: hsb-text, via: dsb}
      - {objective: xbt, corpus: hsb-de, via: dsb, batch_tokens: *both-sides}
    validate: {dev: [dsb-de]}
    test: [dsb-de]
  5-offline:
    from: 4-online
    train:
      - *mass-de
      - &mass-dsb {objective: mass, corpus: dsb-text}
      - *mass-hsb
      # Both ways, as published. `into: dsb` keeps to real targets.
      - {objective: mt, corpus: dsb-bt, batch_tokens: *both-sides}
      - *mt-hsb
    validate: {dev: [dsb-de]}
    test: [dsb-de]
  6-online:
    <<: *online
    from: 5-offline

variants:
  paracrawl:
    corpora.cs-de.files:
      cs:
        - *europarl
        - *commentary
        - *news
        - &paracrawl
          url: https://object.pouta.csc.fi/OPUS-MultiParaCrawl/v7.1/moses/cs-de.txt.zip
          mirror_name: MultiParaCrawl.cs-de.txt.zip
          member: "*.cs"
      de: [*europarl-de, *commentary-de, *news-de, {<<: *paracrawl, member: "*.de"}]
    stages.1-czech.stop: {minutes: 2880, patience: 11}

  # Table 3: one multilingual stage in the place of steps 1 and 2.
  multilingual-transfer: &multilingual
    <<: &to-step-4 {stages.5-offline: null, stages.6-online: null}
    stages.1-czech: null
    stages.2-upper-sorbian:
      train: [*mass-cs, *mass-de, *mass-dsb, *mass-hsb, *mt-cs, *mt-hsb]
      stop: {minutes: 2880, patience: 11}
  multilingual:
    <<: [*multilingual, &untransferred {stages.3-transfer: null, stages.4-online.from: 2-upper-sorbian}]

  # Tables 5 and 6.
  no-transfer: {<<: [*to-step-4, *untransferred]}
  simple-transfer: {<<: *to-step-4, stages.3-transfer.transfer.dictionary: simple}

  # Table 7. Its last row is the main system's step 5, with other published scores.
  offline-first:
    corpora.dsb-bt.translate.with: 3-transfer
    stages.5-offline.from: 3-transfer
    stages.4-online.from: 5-offline
    stages.6-online: null
  online-first: {stages.6-online: null}

  bpe-20k: {<<: *to-step-4, text.subwords.size: 20000}
  bpe-40k: {<<: *to-step-4, text.subwords.size: 40000}
  bpe-60k: {<<: *to-step-4, text.subwords.size: 60000}
  bpe-80k: {<<: *to-step-4, text.subwords.size: 80000}

# The paper does not say which split it scored.
published:
  1-czech: {cs-de: {cs: {bleu_tokenized: 15.05}, de: {bleu_tokenized: 16.16}}}
  2-upper-sorbian:
    hsb-de: {hsb: {bleu_tokenized: 52.14}, de: {bleu_tokenized: 51.57}}
    dsb-de: {de: {bleu_tokenized: 3.15}}
  multilingual.2-upper-sorbian:
    cs-de: {cs: {bleu_tokenized: 11.56}, de: {bleu_tokenized: 14.36}}
    hsb-de: {hsb: {bleu_tokenized: 49.22}, de: {bleu_tokenized: 49.14}}
  3-transfer: {dsb-de: {de: {bleu_tokenized: 21.27}}}
  4-online: {dsb-de: {dsb: {bleu_tokenized: 22.46}, de: {bleu_tokenized: 30.04}}}
  5-offline: {dsb-de: {dsb: {bleu_tokenized: 24.92}, de: {bleu_tokenized: 28.48}}}
  6-online: {dsb-de: {dsb: {bleu_tokenized: 23.22}, de: {bleu_tokenized: 31.34}}}
  paracrawl.4-online: {dsb-de: {dsb: {bleu_tokenized: 23.03}, de: {bleu_tokenized: 30.70}}}
  paracrawl.5-offline: {dsb-de: {dsb: {bleu_tokenized: 23.62}, de: {bleu_tokenized: 24.92}}}
  paracrawl.6-online: {dsb-de: {dsb: {bleu_tokenized: 22.95}, de: {bleu_tokenized: 32.06}}}
  multilingual.4-online: {dsb-de: {dsb: {bleu_tokenized: 19.70}, de: {bleu_tokenized: 25.29}}}
  multilingual-transfer.4-online: {dsb-de: {dsb: {bleu_tokenized: 20.30}, de: {bleu_tokenized: 28.14}}}
  no-transfer.4-online: {dsb-de: {dsb: {bleu_tokenized: 19.25}, de: {bleu_tokenized: 26.00}}}
  simple-transfer.3-transfer: {dsb-de: {de: {bleu_tokenized: 19.00}}}
  simple-transfer.4-online: {dsb-de: {dsb: {bleu_tokenized: 22.64}, de: {bleu_tokenized: 29.98}}}
  offline-first.5-offline: {dsb-de: {dsb: {bleu_tokenized: 21.74}, de: {bleu_tokenized: 22.74}}}
  offline-first.4-online: {dsb-de: {dsb: {bleu_tokenized: 21.88}, de: {bleu_tokenized: 30.14}}}
  online-first.5-offline: {dsb-de: {dsb: {bleu_tokenized: 24.64}, de: {bleu_tokenized: 27.89}}}
