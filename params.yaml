# Every setting is described in docs/settings.md.
profile: demo  # demo, small, replay, paper or one that you add below
model: default  # the encoder for translate-test: roberta, deberta, xlmr, a hub id or a folder
jobs:  # where the work runs; changing it reruns nothing
  cluster: local  # or slurm

# Phrases from Unicode CLDR in 41 languages. It shows the method, not the papers' numbers.
demo:
  testsets: {valid: cldr, test: cldr, lines: 10}
  corpus:
    sources: [cldr]
    tiers: {high: 2400, medium: 900, low: 300, extremely_low: 120}
    valid_pairs: 10
  subwords: {size: 3000, sample_pairs: 20000, temperature: 5, coverage: 1.0}
  train:
    models:
      tiny: {encoder_layers: 1, decoder_layers: 1, width: 80, feed_forward: 192, heads: 4, dropout: 0}
    data: {steps: 1200, batch_tokens: 700, temperature: 5, watched: 100, loss: cross_entropy, tag: source}
    recipe: {optimizer: muon, learning_rate: 0.01, schedule: linear, warmup: 40, clip_norm: 1, interval: 300, patience: 5}
  translate:
    runtime: {backend: ctranslate2, precision: float32}
    decoding: {beam: 1, splitter: null}
  remedies:
    run: [pivot, backtranslation]  # or all
    contrastive: {weights: [0.1, 0.3, 0.5, 0.9]}
    backtranslation:
      lines: 100
      pairs: 5000
      steps: [240]
      share: 0.5
      recipe: {optimizer: muon, learning_rate: 0.004, schedule: linear, warmup: 10, clip_norm: 1, interval: 120}
    multiparallel:
      steps: [100, 300]
      share: 0.5
      recipe: {optimizer: muon, learning_rate: 0.002, schedule: linear, warmup: 10, clip_norm: 1, interval: 100}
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
    steps: 70
    batch_tokens: 400
    recipe: {learning_rate: 0.001, schedule: linear, warmup: 10, clip_norm: 1, interval: 10}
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
    learner: probe  # or finetune, with the settings below `probe`
    seeds: [1, 2, 3]
    gap_seeds: [1, 2, 3]
    probe: {sample: 0.8, precision: int8}
    held_out: 0.1
    epochs: 30
    augmented_epochs: 30
    batch: 16
    freeze_embeddings: true
    dropout: 0
    recipe: {learning_rate: 0.0001, schedule: linear, warmup: 4, betas: [0.9, 0.999], epsilon: 1.0e-8, clip_norm: 1, interval: 5}
  accuracy: {with_english: false}
  report:
    note: >-
      The demo's texts are short phrases put together from Unicode CLDR, such as "Germany and 3
      weeks ago". It shows the papers' methods at work, not their numbers.

# Both papers' effects on real text, on a laptop: MASSIVE's requests to a voice assistant.
small:
  testsets:
    valid: massive
    test: massive
    lines: 200
    languages: [de, fr, ru, hi, ar, sv, it, pl, kn, af, ro, am, no, is, ca, ur]
  corpus:
    sources: [massive]
    massive: {labelled: 1500}
    tiers: {high: 9000, medium: 6000, low: 4000, extremely_low: 2500}
    length_ratio: null
    valid_pairs: 100
  subwords: {size: 6000, sample_pairs: 80000, temperature: 2, coverage: 1.0, algorithm: bpe}
  train:
    seeds: [1, 2, 3]
    models:
      small: {encoder_layers: 2, decoder_layers: 2, width: 128, feed_forward: 256, heads: 4, dropout: 0.03}
    data: {steps: 11000, batch_tokens: 1000, temperature: 2, watched: 200, loss: cross_entropy, tag: source}
    recipe: {optimizer: muon, learning_rate: 0.005, schedule: linear, warmup: 100, clip_norm: 1, interval: 1000}
  translate:
    runtime: {backend: ctranslate2, precision: float32}
    decoding: {beam: 3, max_length_ratio: 2, splitter: null}
  remedies:
    run: [pivot, backtranslation]  # or all
    valid: {directions: 60, lines: 50}
    contrastive: {weights: [0.1, 0.3, 0.5]}
    backtranslation:
      lines: 2000
      pairs: 80000
      steps: [2500]
      share: 0.7
      recipe: {optimizer: muon, learning_rate: 0.0025, schedule: linear, warmup: 20, clip_norm: 1, interval: 500}
    multiparallel:
      steps: [50, 200]
      share: 0.2
      recipe: {optimizer: muon, learning_rate: 0.001, schedule: linear, warmup: 10, clip_norm: 1, interval: 100}
  detector: {lines: 4000}
  score: {references: raw}
  analyse: {labels: paper}
  tasks:
    massive:
      languages: [de, ru, hi, kn, am, is]
      methods:  # an example is one sentence, so there are no documents to adapt to
        - zero-shot
        - translate-train-official
        - translate-train-beam
        - translate-train
        - translate-test-official
        - translate-test
        - translate-test-domain
        - translate-test-roundtrip
        - ensemble
      train: 1500  # the examples that corpus.massive.labelled keeps from the engine
      test: 1000
      gap: true
  gap:
    groups: {high_resource: [de, ru, hi], low_resource: [kn, am, is]}
  translate_tasks:
    engine: small
    runtime: {backend: ctranslate2, precision: float32}
    beam: {beam: 4, max_length_ratio: 2, splitter: null}
    sampling: {top_p: 0.8, max_length_ratio: 2, splitter: null}
  adapt:
    steps: 150
    batch_tokens: 1000
    recipe: {learning_rate: 0.0001, schedule: linear, warmup: 10, clip_norm: 1, interval: 25}
  encoders:
    multilingual: labse  # the stronger one, with which the claims are judged
    english: minilm
    rivals: [labse, multilingual-minilm]  # each also runs every strategy by itself
    names:
      labse: sentence-transformers/LaBSE
      minilm: sentence-transformers/all-MiniLM-L12-v2
      multilingual-minilm: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
      roberta: FacebookAI/roberta-base
      xlmr: FacebookAI/xlm-roberta-base
      deberta: microsoft/deberta-v3-base
  finetune:
    learner: probe  # or finetune, with the settings below `probe`
    seeds: [1, 2, 3]
    gap_seeds: [1, 2, 3]
    probe: {sample: 0.8, precision: int8}
    held_out: 0.1
    epochs: 30
    augmented_epochs: 30
    batch: 16
    accumulate: 2
    freeze_embeddings: true
    recipe: {learning_rate: 0.0001, schedule: linear, warmup: 8, betas: [0.9, 0.999], epsilon: 1.0e-8, clip_norm: 1, interval: 10}
  accuracy: {with_english: false}
  report:
    quotes: false  # this report is in git, and the test sets' text stays out of it
    note: >-
      The text is MASSIVE's: short, lower-case requests to a voice assistant. Every language
      translates the same English lines, so the languages share their English training lines,
      although no training pair lacks English. The translation model has 1.4 million parameters and
      is also the classification study's engine. It never saw the labelled examples, in any
      language. The "official" translations are MASSIVE's human ones, and give the ceiling. The
      transfer gap sets LaBSE beside the much smaller English MiniLM, so its share for weaker
      English is not that of a matched pair.

# The papers' own figures, as far as stored outputs of NLLB allow. It needs no GPU.
replay:
  tasks:
    xnli-500: {methods: [translate-test, translate-test-google]}
    xcopa:
      methods: [zero-shot, translate-test-official, translate-test]
      train_on: [siqa, copa]
      train: 1500  # of each set; COPA's dev set has only 500
  translate_tasks:
    engine: stored-nllb
  encoders:
    multilingual: FacebookAI/xlm-roberta-large
    english: FacebookAI/roberta-large
    classifier: FacebookAI/roberta-large-mnli
  finetune:
    seeds: [1]
    batch: 16
    epochs: 3
    freeze_embeddings: true
    dropout: 0
    predict_in_float32: false
    recipe: {learning_rate: 1.5e-5, schedule: linear, warmup: 25, betas: [0.9, 0.98], epsilon: 1.0e-6, clip_norm: 1, interval: 20, checkpoint_seconds: 420}
  accuracy: {with_english: true}
  reproduce: {accuracy: true, nllb: [3.3B, 54B]}
  report:
    quotes: false  # this report is in git, and the test sets' text stays out of it
    note: >-
      No translation model runs here. The translations of XNLI and XCOPA are those that Liu et al.
      (2025) stored, and NLLB's scores are those that Koishekenov et al. (2023) published.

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
    data: {steps: 200000, batch_tokens: 215040, accumulate: 42, temperature: 5, label_smoothing: 0.1, loss: cross_entropy, tag: source}
    recipe: {learning_rate: 0.0005, schedule: inverse_sqrt, warmup: 4000, betas: [0.9, 0.98], epsilon: 1.0e-9, interval: 2000, patience: 10, checkpoint_seconds: 900}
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
      recipe: {learning_rate: 0.0002, schedule: linear, warmup: 200, interval: 1000, checkpoint_seconds: 900}
    multiparallel:
      steps: [200, 1000]
      share: 1.0
      batch_tokens: 8192
      accumulate: 2
      recipe: {learning_rate: 3.0e-5, schedule: linear, warmup: 20, interval: 200, checkpoint_seconds: 900}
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
    beam: {beam: 4, splitter: rules}  # spaCy's sentencizer, since the paper splits with spaCy
    sampling: {top_p: 0.8, splitter: rules}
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
