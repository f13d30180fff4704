# The six steps of Edman et al. (2021) and their three ablations, with a small model. docs/findings.md says
# which findings held, and docs/results.md has the data.
#
#   kinmt run benchmarks/six-steps.yaml --config data=FOLDER

corpora:
  cs-de: {files: {cs: train.cs-de.cs.gz, de: train.cs-de.de.gz}}
  hsb-de: {files: {hsb: train.hsb-de.hsb.gz, de: train.hsb-de.de.gz}}
  cs-text: {files: {cs: mono.cs.gz}}
  de-text: {files: {de: mono.de.gz}}
  hsb-text: {files: {hsb: mono.hsb.gz}}
  dsb-text: {files: {dsb: mono.dsb.gz}}
  dsb-bt: {translate: {corpus: dsb-text, into: de, with: 4-online, lines: 20000}}

dev:
  cs-de: {files: {cs: dev.cs-de.cs.gz, de: dev.cs-de.de.gz}}
  hsb-de: {files: {hsb: dev.hsb-de.hsb.gz, de: dev.hsb-de.de.gz}}
  dsb-de: {files: {dsb: dev.dsb-de.dsb.gz, de: dev.dsb-de.de.gz}}

test:
  cs-de: {files: {cs: test.cs-de.cs.gz, de: test.cs-de.de.gz}}
  hsb-de: {files: {hsb: test.hsb-de.hsb.gz, de: test.hsb-de.de.gz}}
  dsb-de: {files: {dsb: test.dsb-de.dsb.gz, de: test.dsb-de.de.gz}}

text:
  tokenizer: moses
  normalize_punctuation: true
  moses_rules: {hsb: cs, dsb: cs}
  subwords: {type: bpe, size: 20000}

model: {width: 128, encoder_layers: 3, decoder_layers: 2}
training: {batch_tokens: 1500, validate: {metric: bleu, lines: 600, keep: 0}}
decoding: {beam: 1} # Greedy, as in the paper's code.

stages:
  1-czech:
    train:
      - {objective: mt, corpus: cs-de, weight: 3}
      - {objective: mass, corpus: cs-text}
      - {objective: mass, corpus: de-text}
    validate: {dev: [cs-de], into: de, lines: 200}
    stop: {updates: 500}
    test: [cs-de]

  2-upper-sorbian:
    from: 1-czech
    train:
      - {objective: mt, corpus: hsb-de, weight: 10}
      - {objective: mass, corpus: hsb-text}
      - {objective: mass, corpus: de-text}
    optimizer: {rate: 0.003}
    validate: {dev: [hsb-de], into: de, blend: false}
    stop: {updates: 2000}
    test: [hsb-de, dsb-de]

  3-transfer:
    from: 2-upper-sorbian
    transfer: {from: hsb, into: dsb, dictionary: levenshtein}
    test: [dsb-de]

  4-online: &online
    from: 3-transfer
    train:
      - {objective: ae, corpus: de-text, weight: &fading {progress: {0: 0.5, 0.3: 0.1, 1: 0}}}
      - {objective: ae, corpus: dsb-text, weight: *fading}
      - {objective: ae, corpus: hsb-text, weight: *fading}
      - {objective: bt, corpus: de-text, via: dsb}
      - {objective: bt, corpus: dsb-text, via: de, weight: 4}
      - {objective: bt, corpus: dsb-text, via: hsb}
      - {objective: bt, corpus: hsb-text, via: dsb, weight: 0.5}
      - {objective: xbt, corpus: hsb-de, via: dsb, into: de, weight: 4}
      - {objective: xbt, corpus: hsb-de, via: dsb, into: hsb, weight: 0.5}
    batch_tokens: 1000
    generate_ahead: 4
    validate: {dev: [dsb-de], into: de, every: 200}
    stop: {updates: 400}
    test: [dsb-de]

  5-offline:
    from: 4-online
    train:
      - {objective: mt, corpus: dsb-bt, into: dsb, weight: 8} # Towards the real side only.
      - {objective: mt, corpus: hsb-de, weight: 3}
      - {objective: mass, corpus: de-text, weight: 0.5}
      - {objective: mass, corpus: dsb-text}
      - {objective: mass, corpus: hsb-text, weight: 0.5}
    validate: {dev: [dsb-de], into: dsb, every: 150}
    stop: {updates: 300}
    test: [dsb-de]

  6-online:
    <<: *online
    from: 5-offline
    validate: {dev: [dsb-de], every: 200}

variants:
  no-transfer:
    <<:
      - &to-step-4 {stages.5-offline: null, stages.6-online: null}
      - &untransferred {stages.3-transfer: null, stages.4-online.from: 2-upper-sorbian}
  simple-transfer: {<<: *to-step-4, stages.3-transfer.transfer.dictionary: simple}

  # One stage in the place of steps 1 and 2, with as many updates of each task, and Lower Sorbian's too.
  multilingual-transfer: &multilingual
    <<: *to-step-4
    stages.1-czech: null
    stages.2-upper-sorbian:
      train:
        - {objective: mt, corpus: cs-de, weight: 2}
        - {objective: mt, corpus: hsb-de, weight: 10}
        - {objective: mass, corpus: cs-text, weight: 0.7}
        - {objective: mass, corpus: de-text, weight: 1.7}
        - {objective: mass, corpus: hsb-text}
        - {objective: mass, corpus: dsb-text}
      validate: {dev: [hsb-de], into: de}
      stop: {updates: 2590}
      test: [hsb-de, dsb-de]
  multilingual: {<<: [*multilingual, *untransferred]}

  offline-first:
    corpora.dsb-bt.translate.with: 3-transfer
    stages.5-offline.from: 3-transfer
    stages.4-online.from: 5-offline
    stages.6-online: null
