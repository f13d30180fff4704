# What each ingredient of sorbian-cpu adds. Each variant takes at most seven minutes of one core.
#
#   kinmt run benchmarks/ablation.yaml --config mirror=FOLDER

budget: 0.1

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
    files:
      dsb:
        - url: https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/66408_DSB_monolingual.txt.gz
          sha256: d268681081cb72d7ca988f835c541ecb67e0e46906ccbe4301cd6fffd5dae014
        - url: https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/8815_DSB_wikipedia_2021.txt.gz
          sha256: 10dda2b593f7ad075601188943a233cf1de9703a6742e011340ac4274405c62a

  near-dsb: {rewrite: {corpus: hsb-de, from: hsb, into: dsb}}
  varied-dsb: {rewrite: {corpus: hsb-de, from: hsb, into: dsb, samples: 3}}
  dsb-back: {translate: {corpus: dsb-text, into: de, with: rewritten, lines: 400000}}

dev:
  dsb-de: &devel
    files:
      dsb: &lower
        url: https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/devtest.dsb-de.tgz
        sha256: a8d07a65650bf6d53b59e58ed6e687246eb6e3ad63daeb7a86ab8824ae5ff1e7
        member: devel.dsb-de.dsb
      de: {<<: *lower, member: devel.dsb-de.de}

test:
  devel: *devel # Ingredients are chosen by this one.
  dsb-de:
    files:
      dsb: {<<: *lower, member: devel_test.dsb-de.dsb}
      de: {<<: *lower, member: devel_test.dsb-de.de}

text:
  tokenizer: moses
  truecase: true
  moses_rules: {dsb: cs}
  subwords: {size: 20000, corpora: [near-dsb, dsb-text], sample: 140000}

model: {width: 128, encoder_layers: 3, decoder_layers: 2}
training:
  batch_tokens: 2000
  dropout: 0
  subword_dropout: 0.08
  validate: {keep: 0, every: 1000000, blend: false}

stages:
  rewritten:
    train:
      - &reading {objective: mt, corpus: varied-dsb, into: de}
      - &writing {objective: mt, corpus: near-dsb, into: dsb, weight: 0.7}
    stop: {updates: 15000}

variants:
  own-source-table: {model.tie: target, training.optimizer.embedding_decay: 0.15}
  no-truecasing: {text.truecase: false}
  no-shared-spelling: {training.optimizer.share_spelling: false}
  short-units: {text.subwords.size: 4000, training.sampled_units: all, stages.rewritten.stop.updates: 13000}
  no-subword-dropout: {training.subword_dropout: 0}
  no-sampled-rewrites: {stages.rewritten.train.0.corpus: near-dsb}

  # Ways to spend two fifths more.
  more:
    stages.second: &second
      from: rewritten
      optimizer: {rate: 0.0015, embedding_rate: 0.002}
      train: [*reading, {<<: *writing, weight: 1}]
      stop: {updates: 6000}
  back-translation:
    stages.second:
      <<: *second
      train: [*reading, {<<: *writing, weight: 0.5}, {objective: mt, corpus: dsb-back, into: dsb, weight: 0.5}]
  back-translation-both-ways:
    stages.second:
      <<: *second
      train:
        - *reading
        - {<<: *writing, weight: 0.3}
        - {objective: mt, corpus: dsb-back, into: dsb, weight: 0.7}
        - {objective: mt, corpus: dsb-back, into: de, weight: 0.3}
  online:
    stages.second:
      <<: *second
      train:
        - *reading
        - {<<: *writing, weight: 0.5}
        - {objective: bt, corpus: dsb-text, via: de, weight: 0.5}
        - {objective: bt, corpus: near-dsb, via: dsb, weight: 0.3}
