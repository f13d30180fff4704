# sorbian-cpu.yaml with all the WMT21 Sorbian text and a million lines of German news, for 30 minutes on one H100.
#
#   kinmt run sorbian-gpu
#
# It has only been run with a tiny model on generated text, so its sizes are estimates. Its stages stop by
# minutes for that reason. None of the URLs has been tried. Checksums were checked against copies.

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
  hsb-text: # The rewriter learns from it too.
    license: *wmt
    files:
      hsb:
        - https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/sorbian_institute_monolingual.hsb.gz
        - https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/witaj_monolingual.hsb.gz
        - https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/web_monolingual.hsb.gz
  de-text:
    files:
      de: {url: "https://data.statmt.org/news-crawl/de/news.2020.de.shuffled.deduped.gz", take: 1000000}

  # The likeliest rewrite is for writing Lower Sorbian. Reading it needs every form that it might take.
  near-dsb: {rewrite: {corpus: hsb-de, from: hsb, into: dsb}}
  varied-dsb: {rewrite: {corpus: hsb-de, from: hsb, into: dsb, samples: 8}}

  # `lines` follows the budget, so that a short run translates no more than it can train on.
  dsb-back: {translate: {corpus: dsb-text, into: de, with: rewritten, lines: 400000}}
  dsb-back-again: {translate: {corpus: dsb-text, into: de, with: back-translated, lines: 400000}}
  de-back: {translate: {corpus: de-text, into: dsb, with: back-translated, lines: 1000000}}

dev:
  dsb-de:
    files:
      dsb: &lower
        url: https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/devtest.dsb-de.tgz
        sha256: a8d07a65650bf6d53b59e58ed6e687246eb6e3ad63daeb7a86ab8824ae5ff1e7
        member: devel.dsb-de.dsb
      de: {<<: *lower, member: devel.dsb-de.de}

test:
  dsb-de:
    files:
      dsb: {<<: *lower, member: devel_test.dsb-de.dsb}
      de: {<<: *lower, member: devel_test.dsb-de.de}

text:
  subwords: {size: 20000, corpora: [near-dsb, dsb-text, de-text], sample: 140000}

model: {width: 512, encoder_layers: 6, decoder_layers: 3, tie: target}
training:
  batch_tokens: 16000
  dropout: 0.2
  subword_dropout: 0.08
  optimizer: {warmup: 400, embedding_decay: 0.03}
  validate: {keep: 0, blend: false}
decoding: {beam: 12}

stages:
  rewritten:
    train:
      - &reading {objective: mt, corpus: varied-dsb, into: de}
      - &writing {objective: mt, corpus: near-dsb, into: dsb, weight: 0.7}
    optimizer: {rate: 0.0007, embedding_rate: 0.003}
    stop: {minutes: 5}
  back-translated:
    from: rewritten
    train:
      - *reading
      - {<<: *writing, weight: 0.55}
      - {objective: mt, corpus: dsb-back, into: dsb, weight: 0.5}
    optimizer: {rate: 0.0005, embedding_rate: 0.0018}
    stop: {minutes: 5}
  iterated:
    from: back-translated
    train:
      - *reading
      - {<<: *writing, weight: 0.55}
      - {objective: mt, corpus: dsb-back-again, into: dsb, weight: 0.55}
      - {objective: mt, corpus: de-back, into: de}
    optimizer: {rate: 0.0005, embedding_rate: 0.0018}
    stop: {minutes: 9}
