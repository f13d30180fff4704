# Steps 1 and 2 of Edman et al. (2021) against one multilingual stage, with a small model. docs/findings.md
# has the scores, and docs/results.md the data.
#
#   kinmt run benchmarks/pretraining.yaml --config data=FOLDER

corpora:
  cs-de: {files: {cs: train.cs-de.cs.gz, de: train.cs-de.de.gz}}
  hsb-de: {files: {hsb: train.hsb-de.hsb.gz, de: train.hsb-de.de.gz}}
  cs-text: {files: {cs: mono.cs.gz}}
  de-text: {files: {de: mono.de.gz}}
  hsb-text: {files: {hsb: mono.hsb.gz}}
  dsb-text: {files: {dsb: mono.dsb.gz}}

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

variants:
  # One stage in the place of steps 1 and 2, with as many updates of each task, and Lower Sorbian's too.
  multilingual:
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
