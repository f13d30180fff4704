# The default recipe, and a tour of the format (docs/reference.md has every key).
#
# It runs the six steps of Edman et al. (2021) on generated text, so it needs no download. English is the
# hub. qaa is a distant relative, qab a close one, and qac the language with no parallel text at all.
# It has `drifted` from qab in its grammar, so that transfer leaves something for steps 4 to 6 to teach.

corpora:
  # With real data, write {files: {en: train.en.gz, qab: train.qab.gz}}. A file can also be a URL.
  en-qaa: {generate: {languages: [en, qaa], lines: 6000}}
  en-qab: {generate: {languages: [en, qab], lines: 20000}}
  en-text: {generate: {languages: [en], lines: 10000}}
  qac-text: {generate: {languages: [qac], lines: 20000, drifted: true}}
  # Offline back-translation: qac-text, paired with what the stage `online` makes of it.
  qac-bt: {translate: {corpus: qac-text, into: en, with: online}}

# Dev sets choose each stage's best weights. Test sets fill the table. Neither is ever trained on.
dev:
  en-qaa: {generate: {languages: [en, qaa], lines: 100}}
  en-qab: {generate: {languages: [en, qab], lines: 100}}
  en-qac: {generate: {languages: [en, qac], lines: 200, drifted: true}}
test:
  en-qac: {generate: {languages: [en, qac], lines: 300, drifted: true}}

# Pieces that each corpus is cut into, to be processed side by side. Results do not depend on it.
shards: 1

text: {subwords: {type: bpe, size: 3000}}
model: {width: 64, encoder_layers: 2, decoder_layers: 2}

# Shared by the stages that train. A stage can override any of it.
training: {batch_tokens: 600, dropout: 0, optimizer: {rate: 0.0005}}

stages:
  # 1. Pretrain on the distant relative. mt runs both ways, and mass on each side, unless `into` names one.
  distant:
    train:
      - {objective: mt, corpus: en-qaa, weight: 2}
      - {objective: mass, corpus: en-qaa}
    optimizer: &from-scratch {rate: 0.003, embedding_rate: 0.02}
    stop: {updates: 200}

  # 2. Go on with the close relative.
  kin:
    from: distant
    train:
      - {objective: mt, corpus: en-qab, weight: 8}
      - {objective: mass, corpus: en-qab}
    optimizer: *from-scratch
    stop: {updates: 1200}

  # 3. Give each qac unit the embedding of its qab partner. See results/dictionaries/transferred.tsv.
  transferred:
    from: kin
    transfer: {from: qab, into: qac, vectors: {dimension: 32, window: 3}}

  # 4. Denoising, online back-translation, and back-translation across the parallel text.
  online: &online
    from: transferred
    train:
      - {objective: ae, corpus: qac-text, weight: {progress: {0: 1, 0.5: 0.1}}}
      - {objective: bt, corpus: qac-text, via: en}
      - {objective: bt, corpus: en-text, via: qac}
      - {objective: xbt, corpus: en-qab, via: qac, into: en}
      - {objective: mt, corpus: en-qab}
    stop: {updates: 400}

  # 5. Train on the back-translated text, towards its real side only.
  offline:
    from: online
    train:
      - {objective: mt, corpus: qac-bt, into: qac, weight: 3}
      - {objective: mt, corpus: en-qab, into: en}
      - {objective: mass, corpus: qac-text}
    stop: {updates: 150}

  # 6. Step 4 again.
  final:
    <<: *online
    from: offline
    stop: {updates: 300}

# Variants change settings by their dotted path, and share every stage that they leave alone.
variants:
  no-transfer: {stages.online.from: kin, stages.offline: null, stages.final: null}
