# Every setting is described in docs/settings.md.
profile: demo  # demo, small or paper
model: default  # the encoder for translate-test: roberta, deberta, xlmr, a hub id or a folder
jobs:  # where the work runs; changing it reruns nothing
  cluster: local  # or slurm

# Phrases from Unicode CLDR in 41 languages. It shows the method, not the papers' numbers.
demo:
  testsets: {valid: cldr, test: cldr, lines: 10}
  corpus:
    sources: [cldr]
    tiers: {high: 4000, medium: 1200, low: 300, extremely_low: 120}
    valid_pairs: 10
  subwords: {size: 3000, sample_pairs: 20000, temperature: 5, coverage: 1.0}
  train:
    models:
      tiny: {encoder_layers: 2, decoder_layers: 2, width: 96, feed_forward: 256, heads: 4, dropout: 0}
    data: {steps: 1200, batch_tokens: 768, temperature: 5, watched: 100}
    # On a CPU, so narrow a model trains faster in float32 than in bfloat16.
    recipe: {optimizer: muon, learning_rate: 0.006, schedule: linear, warmup: 50, clip_norm: 1, interval: 200, patience: 5, precision: float32}
  translate:
    runtime: {backend: ctranslate2, precision: float32}
    decoding: {beam: 2, splitter: null}
  remedies:
    run: [pivot, backtranslation]  # or all
    contrastive: {weights: [0.1, 0.3, 0.5, 0.9]}
    backtranslation:
      lines: 100
      pairs: 8000
      steps: [400]
      share: 0.5
      recipe: {optimizer: muon, learning_rate: 0.0025, schedule: linear, warmup: 20, clip_norm: 1, interval: 200, precision: float32}
    multiparallel:
      steps: [100, 300]
      share: 0.5
      recipe: {optimizer: muon, learning_rate: 0.002, schedule: linear, warmup: 10, clip_norm: 1, interval: 100, precision: float32}
  detector: {lines: 1000}
  score: {references: raw}
  analyse: {labels: paper}
  tasks:
    continent: {languages: [de, hi, am], train: 200, test: 100, methods: [zero-shot, translate-test]}
    mention: {languages: [de, am], train: 160, test: 100, gap: true}
    spoken: {languages: [de, hi, am], train: 80, test: 60, methods: [zero-shot, translate-test]}
  gap:
    groups: {related: [de], low_resource: [am]}
  translate_tasks:
    engine: tiny
    runtime: {backend: ctranslate2, precision: float32}
    beam: {beam: 4, splitter: null}
    sampling: {top_p: 0.8, splitter: null}
  adapt:
    steps: 100
    batch_tokens: 400
    recipe: {learning_rate: 0.001, schedule: linear, warmup: 10, clip_norm: 1, interval: 10, precision: float32}
  encoders:
    multilingual: multilingual-minilm
    english: minilm
    stand_ins: true
    names:
      minilm: sentence-transformers/all-MiniLM-L12-v2
      multilingual-minilm: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
      roberta: FacebookAI/roberta-base
      xlmr: FacebookAI/xlm-roberta-base
      deberta: microsoft/deberta-v3-xsmall
  finetune:
    seeds: [1]
    batch: 16
    epochs: 2
    freeze_embeddings: true
    dropout: 0
    recipe: {learning_rate: 0.0001, schedule: linear, warmup: 4, betas: [0.9, 0.999], epsilon: 1.0e-8, clip_norm: 1, interval: 5}
  accuracy: {with_english: false}
  report:
    note: >-
      The demo's texts are short phrases put together from Unicode CLDR, such as "Germany and 3
      weeks ago". It shows the papers' methods at work, not their numbers.

# Real public data on a laptop.
small:
  testsets: {valid: ntrex, test: flores, lines: 16}
  corpus:
    sources: [tatoeba, tico19, hornmt]
    tiers: {high: 10000, medium: 2000, low: 200, extremely_low: 100}
    valid_pairs: 20
  subwords: {size: 6000, sample_pairs: 100000, temperature: 1.2, algorithm: bpe}
  train:
    models:
      small: {encoder_layers: 3, decoder_layers: 2, width: 128, feed_forward: 256, heads: 4, dropout: 0}
    data: {steps: 7000, batch_tokens: 1500, accumulate: 2, temperature: 1.2, join: 48, names: 0.5, watched: 200}
    recipe: {optimizer: muon, learning_rate: 0.005, schedule: linear, warmup: 100, clip_norm: 1, interval: 500, patience: 10}
  translate:
    runtime: {backend: ctranslate2, precision: float32}
    decoding: {beam: 2, no_repeat_ngram: 3, max_length_ratio: 1.5, splitter: null}
  remedies:
    run: all
    contrastive: {weights: [0.1, 0.3, 0.5]}
    backtranslation:
      lines: 500
      pairs: 20000
      steps: [600]
      share: 0.4
      recipe: {optimizer: muon, learning_rate: 0.001, schedule: linear, warmup: 20, clip_norm: 1, interval: 300}
    multiparallel:
      steps: [50, 200]
      share: 0.2
      recipe: {optimizer: muon, learning_rate: 0.001, schedule: linear, warmup: 10, clip_norm: 1, interval: 100}
  detector: {lines: 2000}
  score: {references: raw}
  analyse: {labels: paper, min_pairs: 100}
  tasks:
    sib200:
      languages: [de, fr, ro, es]
      methods: [zero-shot, translate-train, translate-test, translate-test-roundtrip, ensemble, ensemble-translations]
      train: 350
      gap: true
    xcopa:
      methods: [zero-shot, translate-test-official]
      train_on: [copa, openbookqa]
      train: 150
    xstorycloze:
      languages: [es]
      methods: [zero-shot, translate-test, translate-test-domain, translate-test-document]
      train_on: [copa, openbookqa]
      train: 150
      test: 100
  gap:
    groups: {related: [de, fr, ro]}
  translate_tasks:
    engine: google/flan-t5-base
    runtime: {backend: ctranslate2, precision: int8}
    beam: {beam: 4}
    sampling: {top_p: 0.8}
  adapt:
    steps: 60
    batch_tokens: 256
    accumulate: 2
    lora_rank: 8
    recipe: {learning_rate: 0.002, schedule: linear, warmup: 5, clip_norm: 1, interval: 10}
  encoders:
    multilingual: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    english: sentence-transformers/all-MiniLM-L12-v2
    names:
      roberta: FacebookAI/roberta-base
      xlmr: FacebookAI/xlm-roberta-base
      deberta: microsoft/deberta-v3-base
  finetune:
    seeds: [1]
    batch: 16
    accumulate: 2
    epochs: 4
    freeze_embeddings: true
    recipe: {learning_rate: 0.0001, schedule: linear, warmup: 8, betas: [0.9, 0.999], epsilon: 1.0e-8, clip_norm: 1, interval: 10}
  accuracy: {with_english: false}
  report:
    quotes: false  # this report is in git, and the test sets' text stays out of it
    note: >-
      The translation model has 1.6 million parameters and saw about 110,000 mostly short pairs,
      so its scores on FLORES-200 are very low. Flan-T5, which translates the tasks, cannot spell
      Spanish, and was adapted for only 60 updates. Multiple choice has 300 training examples and
      stays near chance. This profile shows the pipeline on real data, not the papers' numbers.

# The papers' experiments, for GPUs or a cluster. First run `make comet`.
paper:
  testsets: {valid: ntrex, test: flores}
  corpus:
    sources: [opus]  # or [ec40], with the released files in inputs/corpus/
    tiers: {high: 5000000, medium: 1000000, low: 100000, extremely_low: 50000}
    quotas: {ha: 334000, kab: 18448}
    length_ratio: 1.5
  subwords: {size: 64000, sample_pairs: 5000000, temperature: 5, coverage: 0.9995}
  train:
    trainer: pivotlab  # or fairseq, after `make fairseq`
    models:
      mt-big: {encoder_layers: 6, decoder_layers: 6, width: 1024, feed_forward: 4096, heads: 16}
      mt-large: {encoder_layers: 12, decoder_layers: 12, width: 1024, feed_forward: 4096, heads: 16}
    finetuned:
      mbart50: {checkpoint: facebook/mbart-large-50}
    data: {steps: 200000, batch_tokens: 215040, accumulate: 42, temperature: 5, label_smoothing: 0.1}
    recipe: {learning_rate: 0.0005, schedule: inverse_sqrt, warmup: 4000, betas: [0.9, 0.98], epsilon: 1.0e-9, interval: 2000, patience: 10}
  translate:
    pretrained:
      m2m100-418m: facebook/m2m100_418M
      m2m100-1.2b: facebook/m2m100_1.2B
    runtime: {backend: ctranslate2, precision: float32, batch_tokens: 16384}
    decoding: {beam: 5, length_penalty: 1.0, splitter: null}
  remedies:  # not the paper's, and these sizes are untried
    run: []  # or all
    valid: {directions: 200, lines: 100}
    contrastive: {weights: [0.1, 0.3, 0.5]}
    backtranslation:
      lines: 500000
      pairs: 4000000
      steps: [5000]
      share: 0.5
      recipe: {learning_rate: 0.0002, schedule: linear, warmup: 200, interval: 1000}
    multiparallel:
      steps: [200, 1000]
      share: 1.0
      batch_tokens: 8192
      accumulate: 2
      recipe: {learning_rate: 3.0e-5, schedule: linear, warmup: 20, interval: 200}
  detector: {model: lid218e}
  score:
    references: raw  # or retokenised, as the paper's were
    spbleu: flores200
    comet: {checkpoint: Unbabel/wmt22-comet-da}
  analyse: {labels: paper}
  tasks:
    xnli: {gap: true}
    pawsx: {gap: true}
    marc: {gap: true}
    xcopa: {gap: true}
    xstorycloze: {gap: true}
    exams: {gap: false}  # it has no English test set, so OpenBookQA stands in
    openbookqa: {gap: true}
  gap:
    groups:
      related: [de, nl, fr, es, it]
      unrelated: [tr, vi, ja, fi, ar]
      low_resource: [mg, om, jv, ug, or]
  translate_tasks:
    engine: facebook/nllb-200-3.3B
    runtime: {backend: ctranslate2, precision: float32, batch_tokens: 8192}
    beam: {beam: 4}
    sampling: {top_p: 0.8}
  adapt:  # for one GPU of 80 GB; docs/paper.md has the settings for smaller ones
    steps: 25000
    batch_tokens: 32000
    accumulate: 32
    checkpointing: true
    processes: 1
    lora_rank: null
    recipe: {learning_rate: 5.0e-5, schedule: inverse_sqrt, warmup: 4000, interval: 100, checkpoint_seconds: 1800}
  encoders:
    multilingual: xlmr
    english: roberta
    compared: [xlmr, roberta, deberta]
    gap: {multilingual: xlmr, monolingual: roberta}
    names:
      roberta: FacebookAI/roberta-large
      xlmr: FacebookAI/xlm-roberta-large
      deberta: microsoft/deberta-v3-large
  finetune:
    seeds: [1, 2, 3, 4, 5]
    gap_seeds: [1]
    batch: 64
    accumulate: 4
    epochs: 2
    augmented_epochs: 1
    max_tokens: 256
    recipe: {learning_rate: 6.0e-6, schedule: linear, warmup: 50, betas: [0.9, 0.999], epsilon: 1.0e-8, clip_norm: 1, interval: 200, checkpoint_seconds: 900}
  accuracy: {with_english: true}
  report:
    note: >-
      The translation study follows Tan and Monz, on a corpus drawn afresh. The classification
      study follows Artetxe et al.
