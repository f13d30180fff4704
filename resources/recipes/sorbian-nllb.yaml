# Lower Sorbian on top of NLLB-200, for a GPU with 16 GB, and then distilled into a model for a CPU.
#
#   kinmt run sorbian-nllb
#
# It is outside the rules of Edman et al.'s task, since NLLB has seen other text. NLLB's licence forbids
# commercial use. The recipe has only been run with a tiny stand-in for NLLB on generated text, so its sizes
# are estimates, and none of the URLs has been tried. docs/pretrained.md explains it.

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

  near-dsb: {rewrite: {corpus: hsb-de, from: hsb, into: dsb}}
  dsb-back: {translate: {corpus: dsb-text, into: de, with: rewritten, lines: 150000}}
  de-back: {translate: {corpus: de-text, into: dsb, with: rewritten, lines: 150000}}

  # What the small model learns from: real text of each language, with the large model's translation.
  dsb-taught: {translate: {corpus: dsb-text, into: de, with: back-translated, lines: 150000}}
  de-taught: {translate: {corpus: de-text, into: dsb, with: back-translated, lines: 500000}}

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

kin: {dsb: cs}

text:
  subwords: {size: 20000, corpora: [near-dsb, dsb-text, de-text], sample: 140000}
training:
  validate: {keep: 0, blend: false}

stages:
  nllb: {from: "hf:facebook/nllb-200-distilled-600M"}
  rewritten:
    from: nllb
    train:
      - &both-ways {objective: mt, corpus: near-dsb}
    stop: {minutes: 15}
  back-translated:
    from: rewritten
    train:
      - *both-ways
      - {objective: mt, corpus: dsb-back, into: dsb}
      - {objective: mt, corpus: de-back, into: de}
    stop: {minutes: 20}
  distilled:
    model: {width: 256, encoder_layers: 6, decoder_layers: 2, tie: target}
    train:
      - {objective: mt, corpus: dsb-taught}
      - {objective: mt, corpus: de-taught}
      - {<<: *both-ways, weight: 0.5}
    stop: {minutes: 15}
