# Steps 1 to 4 of edman2021-cpu, much shorter, with each dictionary. docs/findings.md has the scores, and
# docs/results.md the data.
#
#   kinmt run benchmarks/step-4.yaml --config data=FOLDER

corpora:
  cs-de: {files: {cs: train.cs-de.cs.gz, de: train.cs-de.de.gz}}
  hsb-de: {files: {hsb: train.hsb-de.hsb.gz, de: train.hsb-de.de.gz}}
  cs-text: {files: {cs: mono.cs.gz}}
  de-text:
    files:
      de:
        - mono.de.gz
        - {path: federal-law.de.gz, take: 60000}
        - {path: bundestag.de.gz, take: 60000}
        - {path: wikipedia.de.gz, take: 60000}
  hsb-text: {files: {hsb: mono.hsb.gz}}
  dsb-text: {files: {dsb: mono.dsb.gz}}

dev:
  hsb-de: {files: {hsb: dev.hsb-de.hsb.gz, de: dev.hsb-de.de.gz}}
  dsb-de: {files: {dsb: dev.dsb-de.dsb.gz, de: dev.dsb-de.de.gz}}

test:
  hsb-de: {files: {hsb: test.hsb-de.hsb.gz, de: test.hsb-de.de.gz}}
  dsb-de: {files: {dsb: test.dsb-de.dsb.gz, de: test.dsb-de.de.gz}}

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
    stop: {updates: 150}
    test: []
  2-upper-sorbian:
    from: 1-czech
    train:
      - {objective: mt, corpus: hsb-de, weight: 12}
      - {objective: mass, corpus: hsb-text}
      - {objective: mass, corpus: de-text}
    subword_dropout: 0.08
    optimizer: {rate: 0.0018, embedding_rate: 0.003}
    validate: {dev: [hsb-de], lines: 300}
    stop: {updates: 2400}
    test: [hsb-de, dsb-de]
  3-transfer:
    from: 2-upper-sorbian
    transfer: {from: hsb, into: dsb}
    test: [dsb-de]
  4-online:
    from: 3-transfer
    train:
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
    stop: {updates: 600}
    test: [dsb-de]

variants:
  simple: {stages.3-transfer.transfer.dictionary: simple, stages.4-online: null}
  levenshtein: {stages.3-transfer.transfer.dictionary: levenshtein, stages.4-online: null}
