# The defaults of `compare` and `diagnose`, in the terms of params.yaml. --set changes any of them.
translate_tasks:  # with NLLB-200 distilled 600M as the `engine`
  runtime: {backend: ctranslate2, precision: int8}
  beam: {beam: 4, splitter: punctuation, protect: true}
  sampling: {top_p: 0.8, splitter: punctuation, protect: true}
adapt:
  steps: 200
  batch_tokens: 512
  accumulate: 2
  lora_rank: 8
  recipe: {learning_rate: 0.001, schedule: linear, warmup: 10, clip_norm: 1, interval: 10}
encoders:
  multilingual: minilm  # for `diagnose`; if --set names one, `compare` uses only that one too
  english: sentence-transformers/all-MiniLM-L12-v2
  names:
    labse: sentence-transformers/LaBSE
    minilm: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    roberta: FacebookAI/roberta-base
    xlmr: FacebookAI/xlm-roberta-base
    deberta: microsoft/deberta-v3-base
finetune:
  learner: finetune  # for `diagnose`; if --set names one, `compare` uses only that one too
  probe: {precision: int8, tuned_on: 2000, tuned_for: accuracy}
  seeds: [1]
  held_out: 0.1  # its loss stops the training, so the epochs are a maximum
  epochs: 30
  augmented_epochs: 30
  batch: 16
  accumulate: 2
  freeze_embeddings: true
  # Without a learning_rate, each encoder gets one that suits its size.
  recipe: {schedule: linear, warmup: 8, betas: [0.9, 0.999], epsilon: 1.0e-8, clip_norm: 1, interval: 10}
compare: {encoders: [labse, minilm], unlabelled: 2000}
leaders: {most: 2, examples: 2000, per_label: 30}
