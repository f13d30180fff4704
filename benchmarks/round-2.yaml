# Qader's round 2 with a small model. docs/findings.md has its data and says which findings held.
#
#   kinmt run benchmarks/round-2.yaml --config data=FOLDER
#
# The recipe itself is 7lang. It takes a third of each shuffled corpus, so that there is time to see it twice.

corpora:
  en-de: {files: {en: {path: train.en-de.en.gz, take: 39739}, de: {path: train.en-de.de.gz, take: 39739}}}
  en-fr: {files: {en: {path: train.en-fr.en.gz, take: 33086}, fr: {path: train.en-fr.fr.gz, take: 33086}}}
  en-es: {files: {en: {path: train.en-es.en.gz, take: 22245}, es: {path: train.en-es.es.gz, take: 22245}}}
  en-it: {files: {en: {path: train.en-it.en.gz, take: 21154}, it: {path: train.en-it.it.gz, take: 21154}}}
  en-el: {files: {en: {path: train.en-el.en.gz, take: 18384}, el: {path: train.en-el.el.gz, take: 18384}}}
  en-sv: {files: {en: {path: train.en-sv.en.gz, take: 14505}, sv: {path: train.en-sv.sv.gz, take: 14505}}}
  en-ar: {files: {en: {path: train.en-ar.en.gz, take: 8949}, ar: {path: train.en-ar.ar.gz, take: 8949}}}

dev:
  dev-de: {files: {en: dev.en-de.en.gz, de: dev.en-de.de.gz}, into: de}
  dev-fr: {files: {en: dev.en-fr.en.gz, fr: dev.en-fr.fr.gz}, into: fr}
  dev-es: {files: {en: dev.en-es.en.gz, es: dev.en-es.es.gz}, into: es}
  dev-it: {files: {en: dev.en-it.en.gz, it: dev.en-it.it.gz}, into: it}
  dev-el: {files: {en: dev.en-el.en.gz, el: dev.en-el.el.gz}, into: el}
  dev-sv: {files: {en: dev.en-sv.en.gz, sv: dev.en-sv.sv.gz}, into: sv}
  dev-ar: {files: {en: dev.en-ar.en.gz, ar: dev.en-ar.ar.gz}, into: ar}

test:
  test-de: {files: {en: test.en-de.en.gz, de: test.en-de.de.gz}, into: de}
  test-fr: {files: {en: test.en-fr.en.gz, fr: test.en-fr.fr.gz}, into: fr}
  test-es: {files: {en: test.en-es.en.gz, es: test.en-es.es.gz}, into: es}
  test-it: {files: {en: test.en-it.en.gz, it: test.en-it.it.gz}, into: it}
  test-el: {files: {en: test.en-el.en.gz, el: test.en-el.el.gz}, into: el}
  test-sv: {files: {en: test.en-sv.en.gz, sv: test.en-sv.sv.gz}, into: sv}
  test-ar: {files: {en: test.en-ar.en.gz, ar: test.en-ar.ar.gz}, into: ar}
  tico-fr: {files: {en: tico19.en-fr.en.gz, fr: tico19.en-fr.fr.gz}, into: fr}
  tico-es: {files: {en: tico19.en-es.en.gz, es: tico19.en-es.es.gz}, into: es}
  tico-ar: {files: {en: tico19.en-ar.en.gz, ar: tico19.en-ar.ar.gz}, into: ar}

scoring:
  joined:
    test-all: {from: en, test: [test-de, test-fr, test-es, test-it, test-el, test-sv, test-ar]}

text: {tokenizer: moses, inline_casing: [en], subwords: {type: unigram, size: 24000}}
model: {width: 128, encoder_layers: 3, decoder_layers: 2, language: token}

training:
  batch_tokens: 1000
  accumulate: 2
  sampling_temperature: 1
  validate: {metric: perplexity, join: true, lines: 500, blend: false}

stages:
  base:
    train:
      - &into-de {objective: mt, corpus: en-de, into: de}
      - &into-fr {objective: mt, corpus: en-fr, into: fr}
      - &into-es {objective: mt, corpus: en-es, into: es}
      - &into-it {objective: mt, corpus: en-it, into: it}
      - &into-el {objective: mt, corpus: en-el, into: el}
      - &into-sv {objective: mt, corpus: en-sv, into: sv}
      - &into-ar {objective: mt, corpus: en-ar, into: ar}
    stop: {epochs: 2}

variants:
  7lang-ov:
    training.sampling_temperature: null
    stages.ft-sv:
      <<: &fine-tuning # At a flat rate, as in the paper. A rate that fell to zero would leave nothing to average.
        from: base
        optimizer: {decay: plateau}
        validate: {every: 30}
        stop: {epochs: 3}
      train: [*into-sv]
      test: [test-sv]
    stages.avg-sv: {from: ft-sv, average: {best: 4}, test: [test-sv]}
    stages.ft-ar: {<<: *fine-tuning, train: [*into-ar], validate: {every: 15}, test: [test-ar, tico-ar]}
    stages.avg-ar: {from: ft-ar, average: {best: 4}, test: [test-ar, tico-ar]}
  5lang:
    text.subwords.corpora: [en-de, en-fr, en-es, en-it, en-sv]
    stages.base.train: [*into-de, *into-fr, *into-es, *into-it, *into-sv]
    stages.base.test: [test-de, test-fr, test-es, test-it, test-sv, tico-fr, tico-es]
    stages.ft-de: {<<: *fine-tuning, train: [*into-de], validate: {every: 60}, stop: {epochs: 1.5}, test: [test-de]}
    stages.avg-de: {from: ft-de, average: {best: 4}, test: [test-de]}

  # More passes than the others get, since two over one small corpus are too few updates to learn from.
  1lang-de:
    text.subwords: {type: unigram, size: 12000, corpora: [en-de]}
    stages.base: {train: [*into-de], stop: {epochs: 6}, test: [test-de]}
  1lang-sv:
    text.subwords: {type: unigram, size: 8000, corpora: [en-sv]}
    stages.base: {train: [*into-sv], stop: {epochs: 8}, test: [test-sv]}
  1lang-ar:
    text.subwords: {type: unigram, size: 6000, corpora: [en-ar]}
    stages.base: {train: [*into-ar], stop: {epochs: 12}, test: [test-ar, tico-ar]}

  raw:
    text.tokenizer: none
    text.inline_casing: null
    clean: {max_ratio: null}
