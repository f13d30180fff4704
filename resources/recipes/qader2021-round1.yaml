# Qader's round 1 systems for the Covid-19 MLIA task, English into five languages, at full size.
#
#   kinmt run qader2021-round1 --profile slurm
#
# The task's corpus has no public link. A small public health corpus from OPUS stands in for it, so the scores
# cannot be compared with the published ones. If you have the real files, copy this recipe, and write each
# entry of `corpora`, `dev` and `test` as {files: {en: FILE, de: FILE}}, keeping `into`.
#
# None of the URLs has been tried, and the recipe has only been run with a tiny model on generated text.

corpora:
  en-de:
    files:
      en: &de {url: "https://object.pouta.csc.fi/OPUS-ELRC_2922/v1/moses/de-en.txt.zip", member: "*.en"}
      de: {<<: *de, member: "*.de"}
  en-fr:
    files:
      en: &fr {url: "https://object.pouta.csc.fi/OPUS-ELRC_2922/v1/moses/en-fr.txt.zip", member: "*.en"}
      fr: {<<: *fr, member: "*.fr"}
  en-es:
    files:
      en: &es {url: "https://object.pouta.csc.fi/OPUS-ELRC_2922/v1/moses/en-es.txt.zip", member: "*.en"}
      es: {<<: *es, member: "*.es"}
  en-it:
    files:
      en: &it {url: "https://object.pouta.csc.fi/OPUS-ELRC_2922/v1/moses/en-it.txt.zip", member: "*.en"}
      it: {<<: *it, member: "*.it"}
  en-sv:
    files:
      en: &sv {url: "https://object.pouta.csc.fi/OPUS-ELRC_2922/v1/moses/en-sv.txt.zip", member: "*.en"}
      sv: {<<: *sv, member: "*.sv"}

dev:
  dev-de: {sample: {corpus: en-de, lines: 200}, into: de}
  dev-fr: {sample: {corpus: en-fr, lines: 200}, into: fr}
  dev-es: {sample: {corpus: en-es, lines: 200}, into: es}
  dev-it: {sample: {corpus: en-it, lines: 200}, into: it}
  dev-sv: {sample: {corpus: en-sv, lines: 200}, into: sv}

test:
  test-de: {sample: {corpus: en-de, lines: 200}, into: de}
  test-fr: {sample: {corpus: en-fr, lines: 200}, into: fr}
  test-es: {sample: {corpus: en-es, lines: 200}, into: es}
  test-it: {sample: {corpus: en-it, lines: 200}, into: it}
  test-sv: {sample: {corpus: en-sv, lines: 200}, into: sv}

text: {tokenizer: none, subwords: {type: unigram, size: 70000}}

model:
  width: 512
  encoder_layers: 6
  decoder_layers: 6
  heads: 8
  feed_forward: 2048
  norm: post
  positions: sinusoidal
  biases: true
  language: token

# The paper gives no stopping rule, and its batches are 80 sentences.
training:
  batch_tokens: 600
  accumulate: 4
  sampling_temperature: 1
  max_units: 120
  dropout: 0.1
  sampled_units: all
  optimizer: {type: adam, rate: 2e-4, warmup: 5000, decay: inverse_sqrt}
  validate: {metric: bleu, every: 4000, join: true, lines: 4000}
  stop: {patience: 10, updates: 1000000}

stages:
  base:
    train:
      - &into-de {objective: mt, corpus: en-de, into: de}
      - &into-fr {objective: mt, corpus: en-fr, into: fr}
      - &into-es {objective: mt, corpus: en-es, into: es}
      - &into-it {objective: mt, corpus: en-it, into: it}
      - &into-sv {objective: mt, corpus: en-sv, into: sv}

variants:
  bilingual-de:
    text.subwords: {type: unigram, size: 50000, corpora: [en-de]}
    stages.base: {train: [*into-de], test: [test-de]}
  bilingual-fr:
    text.subwords: {type: unigram, size: 50000, corpora: [en-fr]}
    stages.base: {train: [*into-fr], test: [test-fr]}

published:
  base:
    test-de: {de: {bleu: 29.5, chrf: 58.4}}
    test-fr: {fr: {bleu: 49.0, chrf: 70.5}}
    test-es: {es: {bleu: 47.6, chrf: 69.8}}
    test-it: {it: {bleu: 28.4, chrf: 57.2}}
    test-sv: {sv: {bleu: 30.4, chrf: 58.9}}
  bilingual-de.base: {test-de: {de: {bleu: 26.7, chrf: 55.6}}}
  bilingual-fr.base: {test-fr: {fr: {bleu: 48.9, chrf: 70.3}}}
