# Qader's round 2 systems for the Covid-19 MLIA task, English into seven languages, at full size.
#
#   kinmt run qader2021-round2 --profile slurm
#
# The task's corpus has no public link. A small public health corpus from OPUS stands in for it, so the scores
# cannot be compared with the published ones. If you have the real files, copy this recipe, and write each
# entry of `corpora`, `dev` and `test` as {files: {en: FILE, de: FILE}}, keeping `into`.
#
# None of the URLs has been tried, and the recipe has only been run with a tiny model on generated text.
# The recipe itself is 7lang. For BEER, add `beer: beer_2.0/beer` under `scoring`.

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
  en-el:
    files:
      en: &el {url: "https://object.pouta.csc.fi/OPUS-ELRC_2922/v1/moses/el-en.txt.zip", member: "*.en"}
      el: {<<: *el, member: "*.el"}
  en-ar:
    files:
      en: &ar {url: "https://object.pouta.csc.fi/OPUS-ELRC_2922/v1/moses/ar-en.txt.zip", member: "*.en"}
      ar: {<<: *ar, member: "*.ar"}

dev:
  dev-de: {sample: {corpus: en-de, lines: 200}, into: de}
  dev-fr: {sample: {corpus: en-fr, lines: 200}, into: fr}
  dev-es: {sample: {corpus: en-es, lines: 200}, into: es}
  dev-it: {sample: {corpus: en-it, lines: 200}, into: it}
  dev-sv: {sample: {corpus: en-sv, lines: 200}, into: sv}
  dev-el: {sample: {corpus: en-el, lines: 200}, into: el}
  dev-ar: {sample: {corpus: en-ar, lines: 200}, into: ar}

test:
  test-de: {sample: {corpus: en-de, lines: 200}, into: de}
  test-fr: {sample: {corpus: en-fr, lines: 200}, into: fr}
  test-es: {sample: {corpus: en-es, lines: 200}, into: es}
  test-it: {sample: {corpus: en-it, lines: 200}, into: it}
  test-sv: {sample: {corpus: en-sv, lines: 200}, into: sv}
  test-el: {sample: {corpus: en-el, lines: 200}, into: el}
  test-ar: {sample: {corpus: en-ar, lines: 200}, into: ar}
  # The paper reports the dev sets too.
  dev-de: {sample: {corpus: en-de, lines: 200, part: dev}, into: de}
  dev-fr: {sample: {corpus: en-fr, lines: 200, part: dev}, into: fr}
  dev-es: {sample: {corpus: en-es, lines: 200, part: dev}, into: es}
  dev-it: {sample: {corpus: en-it, lines: 200, part: dev}, into: it}
  dev-sv: {sample: {corpus: en-sv, lines: 200, part: dev}, into: sv}
  dev-el: {sample: {corpus: en-el, lines: 200, part: dev}, into: el}
  dev-ar: {sample: {corpus: en-ar, lines: 200, part: dev}, into: ar}

scoring:
  joined:
    all-dev: {from: en, test: &all-dev [dev-de, dev-fr, dev-es, dev-it, dev-sv, dev-el, dev-ar]}

clean: {max_ratio: 3}
text: {tokenizer: moses, inline_casing: [en], subwords: {type: unigram, size: 40000}}

model:
  width: 512
  encoder_layers: 6
  decoder_layers: 6
  heads: 8
  feed_forward: 2048
  norm: pre
  positions: sinusoidal
  biases: true
  language: token

# The paper gives the rate and the warm-up. The rest is Sockeye 2's defaults, which have no stopping rule.
training:
  batch_tokens: 1024
  accumulate: 4
  sampling_temperature: 1 # By size. Without it, languages get equal shares, which is oversampling.
  max_units: 95
  dropout: 0.1
  sampled_units: all
  optimizer: {type: adam, rate: 3e-4, warmup: 2000, decay: plateau, clip_norm: 1e9}
  validate: {every: 4000, metric: perplexity, join: true, lines: 4000, blend: false}
  stop: {patience: 32, updates: 1000000}

stages:
  base:
    train:
      - &into-de {objective: mt, corpus: en-de, into: de}
      - &into-fr {objective: mt, corpus: en-fr, into: fr}
      - &into-es {objective: mt, corpus: en-es, into: es}
      - &into-it {objective: mt, corpus: en-it, into: it}
      - &into-sv {objective: mt, corpus: en-sv, into: sv}
      - &into-el {objective: mt, corpus: en-el, into: el}
      - &into-ar {objective: mt, corpus: en-ar, into: ar}

variants:
  7lang-ov:
    training.sampling_temperature: null
    stages.ft-el: {from: base, train: [*into-el], test: [test-el]}
    stages.avg-el: {from: ft-el, average: {best: 4}, test: [test-el]}
  5lang:
    <<: &five
      text.subwords.corpora: [en-de, en-fr, en-es, en-it, en-sv]
      stages.base:
        train: [*into-de, *into-fr, *into-es, *into-it, *into-sv]
        test: [dev-de, dev-fr, dev-es, dev-it, dev-sv, test-de, test-fr, test-es, test-it, test-sv]
    stages.ft-de: {from: base, train: [*into-de], test: [test-de]}
    stages.avg-de: {from: ft-de, average: {best: 4}, test: [test-de]}
    stages.ft-es: {from: base, train: [*into-es], test: [test-es]}
    stages.avg-es: {from: ft-es, average: {best: 4}, test: [test-es]}
  5lang-ov:
    <<: *five
    training.sampling_temperature: null
    stages.ft-it: {from: base, train: [*into-it], test: [test-it]}
    stages.avg-it: {from: ft-it, average: {best: 4}, test: [test-it]}
    stages.ft-sv: {from: base, train: [*into-sv], test: [test-sv]}
    stages.avg-sv: {from: ft-sv, average: {best: 4}, test: [test-sv]}

  1lang-de:
    text.subwords.corpora: [en-de]
    stages.base: {train: [*into-de], test: [dev-de, test-de]}
  1lang-fr:
    text.subwords.corpora: [en-fr]
    stages.base: {train: [*into-fr], test: [dev-fr, test-fr]}
  1lang-es:
    text.subwords.corpora: [en-es]
    stages.base: {train: [*into-es], test: [dev-es, test-es]}
    stages.avg-es: {from: base, average: {best: 4}, test: [test-es]}
  1lang-it:
    text.subwords.corpora: [en-it]
    stages.base: {train: [*into-it], test: [dev-it, test-it]}
  1lang-sv:
    text.subwords.corpora: [en-sv]
    stages.base: {train: [*into-sv], test: [dev-sv, test-sv]}
  1lang-el:
    text.subwords.corpora: [en-el]
    stages.base: {train: [*into-el], test: [dev-el, test-el]}
  1lang-ar:
    text.subwords.corpora: [en-ar]
    stages.base: {train: [*into-ar], test: [dev-ar, test-ar]}

  # SentencePiece alone, at each size. raw-40k against the recipe itself shows what preprocessing adds.
  raw-40k: &raw
    text.tokenizer: none
    text.inline_casing: null
    clean: {max_ratio: null}
    stages.base.test: *all-dev
  raw-16k: {<<: *raw, text.subwords.size: 16000}
  raw-20k: {<<: *raw, text.subwords.size: 20000}
  raw-30k: {<<: *raw, text.subwords.size: 30000}
  raw-50k: {<<: *raw, text.subwords.size: 50000}

published:
  base:
    all-dev: {all: {bleu: 43.2}}
    dev-de: {de: {bleu: 38.9}}
    dev-fr: {fr: {bleu: 57.3}}
    dev-es: {es: {bleu: 55.5}}
    dev-it: {it: {bleu: 47.4}}
    dev-el: {el: {bleu: 44.5}}
    dev-sv: {sv: {bleu: 17.7}}
    dev-ar: {ar: {bleu: 25.5}}
    test-de: {de: {bleu: 38.6, ter: 50.0, beer: 65.8}}
    test-fr: {fr: {bleu: 55.8, ter: 35.7, beer: 73.9}}
    test-es: {es: {bleu: 55.3, ter: 34.4, beer: 74.8}}
    test-el: {el: {bleu: 43.2, ter: 44.8, beer: 66.5}}
    test-ar: {ar: {bleu: 22.0, ter: 67.4, beer: 55.8}}
  1lang-de.base:
    dev-de: {de: {bleu: 41.2}}
    test-de: {de: {bleu: 39.7, ter: 50.1, beer: 65.9}}
  1lang-fr.base:
    dev-fr: {fr: {bleu: 58.9}}
    test-fr: {fr: {bleu: 57.2, ter: 34.9, beer: 74.5}}
  1lang-es.base: {dev-es: {es: {bleu: 57.0}}}
  1lang-it.base:
    dev-it: {it: {bleu: 45.4}}
    test-it: {it: {bleu: 45.3, ter: 44.1, beer: 67.8}}
  1lang-el.base:
    dev-el: {el: {bleu: 42.4}}
    test-el: {el: {bleu: 41.2, ter: 47.3, beer: 64.8}}
  1lang-sv.base:
    dev-sv: {sv: {bleu: 16.1}}
    test-sv: {sv: {bleu: 16.7, ter: 78.9, beer: 45.4}}
  1lang-ar.base:
    dev-ar: {ar: {bleu: 23.8}}
    test-ar: {ar: {bleu: 19.1, ter: 73.8, beer: 53.0}}
  5lang.base:
    dev-de: {de: {bleu: 40.0}}
    dev-fr: {fr: {bleu: 58.1}}
    dev-es: {es: {bleu: 56.1}}
    dev-it: {it: {bleu: 47.6}}
    dev-sv: {sv: {bleu: 17.9}}
    test-sv: {sv: {bleu: 17.7, ter: 75.6, beer: 47.0}}
  5lang-ov.base:
    dev-de: {de: {bleu: 38.3}}
    dev-fr: {fr: {bleu: 57.0}}
    dev-es: {es: {bleu: 55.3}}
    dev-it: {it: {bleu: 48.1}}
    dev-sv: {sv: {bleu: 21.9}}
    test-it: {it: {bleu: 48.0, ter: 40.9, beer: 69.8}}
    test-sv: {sv: {bleu: 21.8, ter: 71.5, beer: 49.4}}
  7lang-ov.base:
    dev-de: {de: {bleu: 37.6}}
    dev-fr: {fr: {bleu: 56.3}}
    dev-es: {es: {bleu: 54.5}}
    dev-it: {it: {bleu: 47.6}}
    dev-el: {el: {bleu: 45.7}}
    dev-sv: {sv: {bleu: 18.8}}
    dev-ar: {ar: {bleu: 28.9}}
    test-el: {el: {bleu: 44.2, ter: 44.1, beer: 67.0}}
    test-sv: {sv: {bleu: 18.3, ter: 74.9, beer: 47.4}}
    test-ar: {ar: {bleu: 25.1, ter: 64.7, beer: 57.6}}
  5lang.avg-de: {test-de: {de: {bleu: 40.3, ter: 48.4, beer: 66.8}}}
  5lang.ft-de: {test-de: {de: {bleu: 39.8, ter: 48.9, beer: 66.5}}}
  1lang-es.avg-es: {test-es: {es: {bleu: 56.6, ter: 33.7, beer: 75.2}}}
  5lang.avg-es: {test-es: {es: {bleu: 56.0, ter: 33.8, beer: 75.1}}}
  5lang-ov.avg-it: {test-it: {it: {bleu: 48.9, ter: 40.3, beer: 70.2}}}
  7lang-ov.avg-el: {test-el: {el: {bleu: 44.7, ter: 43.8, beer: 67.2}}}
  5lang-ov.avg-sv: {test-sv: {sv: {bleu: 22.0, ter: 71.7, beer: 49.2}}}
  raw-16k.base: {all-dev: {all: {bleu: 36.7}}}
  raw-30k.base: {all-dev: {all: {bleu: 38.4}}}
  raw-40k.base: {all-dev: {all: {bleu: 39.0}}}
  raw-50k.base: {all-dev: {all: {bleu: 39.0}}}
