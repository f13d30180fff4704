# German and Lower Sorbian with no parallel text between them: Upper Sorbian, transfer, back-translation.
#
#   kinmt run sorbian-short
#
# The text is from the WMT shared tasks, by the Sorbian Institute, Witaj and LMU, under CC BY-NC-SA.
# The checksums were checked against copies of the files. The URLs themselves have not been tried.

corpora:
  hsb-de:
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
    files:
      dsb:
        - url: https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/66408_DSB_monolingual.txt.gz
          sha256: d268681081cb72d7ca988f835c541ecb67e0e46906ccbe4301cd6fffd5dae014
        - url: https://github.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/raw/refs/heads/main/8815_DSB_wikipedia_2021.txt.gz
          sha256: 10dda2b593f7ad075601188943a233cf1de9703a6742e011340ac4274405c62a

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
  dsb-de:
    files:
      dsb: {<<: *lower, member: devel_test.dsb-de.dsb}
      de: {<<: *lower, member: devel_test.dsb-de.de}

text: {subwords: {size: 8000}}
model: {width: 256, encoder_layers: 3, decoder_layers: 2}

stages:
  kin:
    train: [{objective: mt, corpus: hsb-de}]
    stop: {updates: 4000}
  transferred:
    from: kin
    transfer: {from: hsb, into: dsb}
  online:
    from: transferred
    train:
      - {objective: ae, corpus: dsb-text}
      - {objective: bt, corpus: dsb-text, via: de}
      - {objective: xbt, corpus: hsb-de, via: dsb}
    stop: {updates: 1000}
