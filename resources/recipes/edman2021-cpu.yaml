# The six steps of Edman et al. (2021) with a small model and no rewriting, in three hours.
#
#   kinmt run edman2021-cpu
#
# Its stages stop by minutes, and are sized for two cores with bf16. Only a short run of steps 1 to 4 has been
# made, which docs/findings.md reports. None of the URLs has been tried.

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
    files: {de: {url: "https://data.statmt.org/news-crawl/de/news.2010.de.shuffled.deduped.gz", take: 1000000}}
  cs-text:
    files: {cs: {url: "https://data.statmt.org/news-crawl/cs/news.2010.cs.shuffled.deduped.gz", take: 200000}}
  cs-de:
    files:
      cs: &commentary
        url: https://object.pouta.csc.fi/OPUS-News-Commentary/v16/moses/cs-de.txt.zip
        mirror_name: News-Commentary.cs-de.txt.zip
        member: "*.cs"
      de: {<<: *commentary, member: "*.de"}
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

test:
  hsb-de:
    files:
      hsb: {<<: *upper, member: devel_test.hsb-de.hsb}
      de: {<<: *upper, member: devel_test.hsb-de.de}
  dsb-de:
    files:
      dsb: {<<: *lower, member: devel_test.dsb-de.dsb}
      de: {<<: *lower, member: devel_test.dsb-de.de}

text:
  subwords: {size: 30000, corpora: [hsb-de, dsb-text], sample: 75000}
model: {width: 192, encoder_layers: 4, decoder_layers: 2, tie: target}
training:
  batch_tokens: 3000
  dropout: 0
  optimizer: {embedding_decay: 0.08}
  validate: {metric: bleu, lines: 600, keep: 0, blend: false}
decoding: {beam: 1}

stages:
  1-czech:
    train:
      - {objective: mt, corpus: cs-de, weight: 3}
      - {objective: mass, corpus: cs-text}
      - {objective: mass, corpus: de-text}
    optimizer: {rate: 0.0018, embedding_rate: 0.003}
    stop: {minutes: 4}
    test: [hsb-de]
  2-upper-sorbian:
    from: 1-czech
    train:
      - {objective: mt, corpus: hsb-de, weight: 12}
      - {objective: mass, corpus: hsb-text}
      - {objective: mass, corpus: de-text}
    subword_dropout: 0.08
    optimizer: {rate: 0.0018, embedding_rate: 0.003}
    validate: {dev: [hsb-de], lines: 300}
    stop: {minutes: 55}
    test: [hsb-de, dsb-de]
  3-transfer:
    from: 2-upper-sorbian
    transfer: {from: hsb, into: dsb}
    test: [dsb-de]
  4-online: &online
    from: 3-transfer
    train:
      # Denoising goes first: until then, the model answers a Sorbian source in German.
      - {objective: ae, corpus: dsb-text, weight: {progress: {0.15: 2, 0.2: 0.3}}}
      - {objective: ae, corpus: hsb-text, weight: {progress: {0.15: 2, 0.2: 0}}}
      - {objective: bt, corpus: dsb-text, via: de, weight: 2}
      - {objective: bt, corpus: de-text, via: dsb, weight: {progress: {0.5: 0, 0.55: 1}}}
      - {objective: bt, corpus: dsb-text, via: hsb, weight: {progress: {0.15: 0, 0.2: 1.5}}}
      - {objective: xbt, corpus: hsb-de, via: dsb, into: de, weight: {progress: {0.3: 0, 0.35: 3}}}
      - {objective: mt, corpus: hsb-de}
    generate_ahead: 6
    optimizer: {rate: 0.0006, embedding_rate: 0.002}
    validate: {dev: [dsb-de], blend: true}
    stop: {minutes: 70}
    test: [dsb-de]
  5-offline:
    from: 4-online
    train:
      - {objective: mt, corpus: dsb-bt, into: dsb, weight: 6} # Towards the real side only.
      - {objective: mt, corpus: hsb-de, weight: 3}
      - {objective: mass, corpus: dsb-text}
    optimizer: {rate: 0.0006, embedding_rate: 0.002}
    validate: {dev: [dsb-de], into: dsb, blend: true}
    stop: {minutes: 10}
    test: [dsb-de]
  6-online:
    <<: *online
    from: 5-offline
    stop: {minutes: 25}
