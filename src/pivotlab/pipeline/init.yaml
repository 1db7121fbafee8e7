# Every setting is described in pivotlab's docs/settings.md.
profile: mine
jobs:  # where the work runs; changing it reruns nothing
  cluster: local  # or slurm

# A small translation model on your own text. It trains in minutes on two cores.
#   inputs/corpus/          English with each other language, such as de/train.en and de/train.de
#   inputs/testsets/valid/  the same sentences in every language, as en.txt, de.txt and so on
#   inputs/testsets/test/   other sentences, in the same way
mine:
  additions: []  # Python files with a loss, a remedy or a metric of your own
  testsets:
    languages: [de, fr, ru]  # besides English; one outside EC40 needs a tier in inputs/languages.csv
    valid: files
    test: files
    lines: 200  # of the test set are translated and scored; null for all
  corpus:
    sources: [files]
    # The most pairs that a language gets, by its tier in EC40. `quotas: {de: 50000}` sets one's own.
    tiers: {high: 20000, medium: 20000, low: 20000, extremely_low: 20000}
    length_ratio: 2.5
    valid_pairs: 100
  subwords: {size: 2000, sample_pairs: 40000, temperature: 2, coverage: 0.9995, algorithm: bpe}
  train:
    seeds: [1, 2, 3]
    models:
      tiny: {encoder_layers: 2, decoder_layers: 1, width: 96, feed_forward: 192, heads: 4, dropout: 0}
    data:
      steps: 1500
      batch_tokens: 700
      temperature: 5
      loss: cross_entropy
      label_smoothing: 0.1
      tag: source  # or decoder: where the target language's tag goes
      watched: 100
    recipe: {optimizer: muon, learning_rate: 0.01, schedule: linear, warmup: 50, clip_norm: 1, interval: 300}
  translate:
    decoding: {beam: 1, max_length_ratio: 2, splitter: null}
  remedies:
    run: []  # such as [pivot, contrastive]

# Another profile needs only what differs. Run it with `dvc exp run -S profile=longer`.
# longer:
#   extends: mine
#   train:
#     data: {steps: 6000}
