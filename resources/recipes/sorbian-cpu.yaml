# German and Lower Sorbian with no parallel text between them, on a laptop.
#
#   kinmt run sorbian-cpu --config budget=0.1    # a first model
#   kinmt run sorbian-cpu                        # about three hours on two cores without bf16
#
# It rewrites the Upper Sorbian side of a parallel corpus as Lower Sorbian, trains on that, and
# back-translates both languages twice. `kinmt init` writes the same method for your own text.
# The checksums were checked against copies of the files. The URLs have not been tried.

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
  de-text:
    files: {de: {url: "https://data.statmt.org/news-crawl/de/news.2010.de.shuffled.deduped.gz", take: 1300000}}

  # The likeliest rewrite is for writing Lower Sorbian. Reading it needs every form that it might take.
  near-dsb: {rewrite: {corpus: hsb-de, from: hsb, into: dsb}}
  varied-dsb: {rewrite: {corpus: hsb-de, from: hsb, into: dsb, samples: 3}}

  # The German that is most like what the dev set's Lower Sorbian says.
  de-text-chosen: {select: {corpus: de-text, like: dsb-de, with: rewritten, lines: 80000}}
  # `lines` follows the budget, so that a short run translates no more than it can train on.
  dsb-into-de: {translate: {corpus: dsb-text, into: de, with: rewritten, lines: 400000}}
  de-into-dsb: {translate: {corpus: de-text-chosen, into: dsb, with: rewritten}}
  dsb-into-de-2: {translate: {corpus: dsb-text, into: de, with: back-translated, lines: 400000}}
  de-into-dsb-2: {translate: {corpus: de-text-chosen, into: dsb, with: back-translated}}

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
  subwords: {size: 20000, corpora: [near-dsb, dsb-text], sample: 140000}

model: {width: 192, encoder_layers: 4, decoder_layers: 2, tie: target}
training:
  batch_tokens: 5000
  dropout: 0
  subword_dropout: 0.08
  optimizer: {embedding_decay: 0.08}
  validate: {keep: 0, blend: false}
decoding: {beam: 12}

stages:
  rewritten:
    train:
      - &reading {objective: mt, corpus: varied-dsb, into: de}
      - &writing {objective: mt, corpus: near-dsb, into: dsb, weight: 0.6}
    optimizer: {rate: 0.0018, embedding_rate: 0.003}
    stop: {updates: 2500}
  # Back-translated text has small weights. With more, a short run learns its own early mistakes.
  back-translated:
    from: rewritten
    train:
      - *reading
      - {<<: *writing, weight: 0.9}
      - {objective: mt, corpus: dsb-into-de, into: dsb, weight: 0.3}
      - {objective: mt, corpus: de-into-dsb, into: de, weight: 0.15}
    optimizer: {rate: 0.0015, embedding_rate: 0.0024}
    stop: {updates: 1500}
  iterated:
    from: back-translated
    train:
      - *reading
      - {<<: *writing, weight: 0.9}
      - {objective: mt, corpus: dsb-into-de-2, into: dsb, weight: 0.45}
      - {objective: mt, corpus: de-into-dsb-2, into: de, weight: 0.5}
    optimizer: {rate: 0.0012, embedding_rate: 0.002}
    stop: {updates: 5000}
