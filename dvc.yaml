# Each stage is named <stage>@<profile>, so dvc.lock remembers every profile.
# The src/ lines are each script's imports; `make deps` rewrites them.
vars:
  # A queued or temporary experiment must run its own copy of src/, not the installed one.
  - python: PYTHONPATH=src python

metrics:
  - reports/demo/metrics.json
  - reports/small/metrics.json
  - reports/paper/metrics.json

plots:
  - reports/demo/curves/train:
      x: step
  - reports/small/curves/train:
      x: step
  - reports/paper/curves/train:
      x: step

stages:
  check:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/check.py ${item}
      params: ["${item}"]
      outs:
        - data/${item}/checked
        - data/${item}/settings.json
      deps:
        - inputs/massive
        - inputs/languages.csv
        - requirements.txt
        - stages/check.py
        - src/pivotlab/analysis/accuracy.py
        - src/pivotlab/analysis/comparison.py
        - src/pivotlab/analysis/controls.py
        - src/pivotlab/analysis/features.py
        - src/pivotlab/analysis/intervals.py
        - src/pivotlab/analysis/resamples.py
        - src/pivotlab/analysis/variation.py
        - src/pivotlab/classify/benchmarks.py
        - src/pivotlab/classify/choices.py
        - src/pivotlab/classify/classifier.py
        - src/pivotlab/classify/copies.py
        - src/pivotlab/classify/copy_quality.py
        - src/pivotlab/classify/embeddings.py
        - src/pivotlab/classify/encoders.py
        - src/pivotlab/classify/examples.py
        - src/pivotlab/classify/finetuning.py
        - src/pivotlab/classify/holdout.py
        - src/pivotlab/classify/labelled.py
        - src/pivotlab/classify/layout.py
        - src/pivotlab/classify/phrase_tasks.py
        - src/pivotlab/classify/plan.py
        - src/pivotlab/classify/probe.py
        - src/pivotlab/classify/readers.py
        - src/pivotlab/classify/readers.tsv
        - src/pivotlab/classify/stand_ins.py
        - src/pivotlab/classify/strategies.py
        - src/pivotlab/classify/task_settings.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/checkpoints.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/controls.py
        - src/pivotlab/core/curves.py
        - src/pivotlab/core/downloads.py
        - src/pivotlab/core/environments.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/group.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/jobs.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/memory.py
        - src/pivotlab/core/optimizers.py
        - src/pivotlab/core/parallel.py
        - src/pivotlab/core/pool.py
        - src/pivotlab/core/recipe.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/training.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/core/worker.py
        - src/pivotlab/corpus/building.py
        - src/pivotlab/corpus/card.py
        - src/pivotlab/corpus/cleaning.py
        - src/pivotlab/corpus/conventions.py
        - src/pivotlab/corpus/formats.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/corpus/massive.py
        - src/pivotlab/corpus/opus.py
        - src/pivotlab/corpus/opus.tsv
        - src/pivotlab/corpus/own_files.py
        - src/pivotlab/corpus/phrases.py
        - src/pivotlab/corpus/public.py
        - src/pivotlab/corpus/public.tsv
        - src/pivotlab/corpus/references.py
        - src/pivotlab/corpus/shortlist.py
        - src/pivotlab/corpus/source.py
        - src/pivotlab/corpus/subwords.py
        - src/pivotlab/corpus/testsets.py
        - src/pivotlab/corpus/testsets.tsv
        - src/pivotlab/mt/adaptable.py
        - src/pivotlab/mt/adaptation.py
        - src/pivotlab/mt/adaptation_batches.py
        - src/pivotlab/mt/architecture.py
        - src/pivotlab/mt/backends.py
        - src/pivotlab/mt/batches.py
        - src/pivotlab/mt/conversion.py
        - src/pivotlab/mt/cuda.py
        - src/pivotlab/mt/decoding.py
        - src/pivotlab/mt/directions.py
        - src/pivotlab/mt/documents.py
        - src/pivotlab/mt/engine.py
        - src/pivotlab/mt/fairseq_export.py
        - src/pivotlab/mt/fairseq_import.py
        - src/pivotlab/mt/fairseq_training.py
        - src/pivotlab/mt/families.py
        - src/pivotlab/mt/layout.py
        - src/pivotlab/mt/loss.py
        - src/pivotlab/mt/mbart50.py
        - src/pivotlab/mt/models.py
        - src/pivotlab/mt/names.py
        - src/pivotlab/mt/pairs.py
        - src/pivotlab/mt/regimen.py
        - src/pivotlab/mt/sentences.py
        - src/pivotlab/mt/shards.py
        - src/pivotlab/mt/starts.py
        - src/pivotlab/mt/training.py
        - src/pivotlab/mt/vocabulary.py
        - src/pivotlab/mt/watching.py
        - src/pivotlab/remedies/backtranslation.py
        - src/pivotlab/remedies/baseline.py
        - src/pivotlab/remedies/contrastive.py
        - src/pivotlab/remedies/monolingual.py
        - src/pivotlab/remedies/multiparallel.py
        - src/pivotlab/remedies/pivot.py
        - src/pivotlab/remedies/search.py
        - src/pivotlab/remedies/settings.py
        - src/pivotlab/remedies/study.py
        - src/pivotlab/remedies/tags.py
        - src/pivotlab/remedies/validation.py
        - src/pivotlab/report/settings.py
        - src/pivotlab/scoring/blocks.py
        - src/pivotlab/scoring/comet.py
        - src/pivotlab/scoring/comet_worker.py
        - src/pivotlab/scoring/detector.py
        - src/pivotlab/scoring/detector_training.py
        - src/pivotlab/scoring/detector_training.tsv
        - src/pivotlab/scoring/directions.py
        - src/pivotlab/scoring/hypotheses.py
        - src/pivotlab/scoring/identifiers.py
        - src/pivotlab/scoring/metrics.py
        - src/pivotlab/scoring/ngrams.py
        - src/pivotlab/workflows/background.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/profile.py
        - src/pivotlab/workflows/stage.py

  encoders:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/encoders.py ${item}
      params: [model, "${item}.encoders"]
      outs:
        - data/${item}/encoders
      deps:
        - data/${item}/checked
        - requirements.txt
        - stages/encoders.py
        - src/pivotlab/classify/encoders.py
        - src/pivotlab/classify/layout.py
        - src/pivotlab/classify/plan.py
        - src/pivotlab/classify/stand_ins.py
        - src/pivotlab/classify/strategies.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/checkpoints.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  tasks:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/tasks.py ${item}
      params: ["${item}.tasks", "${item}.gap"]
      outs:
        - data/${item}/tasks
        - reports/${item}/tables/tasks.csv: {cache: false}
      deps:
        - data/${item}/checked
        - inputs/tasks
        - inputs/massive
        - inputs/languages.csv
        - requirements.txt
        - stages/tasks.py
        - src/pivotlab/classify/benchmarks.py
        - src/pivotlab/classify/choices.py
        - src/pivotlab/classify/examples.py
        - src/pivotlab/classify/labelled.py
        - src/pivotlab/classify/layout.py
        - src/pivotlab/classify/phrase_tasks.py
        - src/pivotlab/classify/plan.py
        - src/pivotlab/classify/readers.py
        - src/pivotlab/classify/readers.tsv
        - src/pivotlab/classify/strategies.py
        - src/pivotlab/classify/task_settings.py
        - src/pivotlab/classify/tasks.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/downloads.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/pool.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/corpus/cleaning.py
        - src/pivotlab/corpus/conventions.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/corpus/massive.py
        - src/pivotlab/corpus/phrases.py
        - src/pivotlab/corpus/shortlist.py
        - src/pivotlab/corpus/source.py
        - src/pivotlab/mt/sentences.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  testsets:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/testsets.py ${item}
      params: ["${item}.testsets"]
      outs:
        - data/${item}/testsets
      deps:
        - data/${item}/checked
        - inputs/testsets
        - inputs/massive
        - inputs/languages.csv
        - requirements.txt
        - stages/testsets.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/downloads.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/pool.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/corpus/cleaning.py
        - src/pivotlab/corpus/conventions.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/corpus/massive.py
        - src/pivotlab/corpus/phrases.py
        - src/pivotlab/corpus/references.py
        - src/pivotlab/corpus/shortlist.py
        - src/pivotlab/corpus/source.py
        - src/pivotlab/corpus/testsets.py
        - src/pivotlab/corpus/testsets.tsv
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  corpus:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/corpus.py ${item}
      params: ["${item}.corpus"]
      outs:
        - data/${item}/corpus
        - reports/${item}/tables/corpus.csv: {cache: false}
        - reports/${item}/tables/sources.csv: {cache: false}
      deps:
        - data/${item}/testsets
        - inputs/corpus
        - inputs/massive
        - inputs/languages.csv
        - requirements.txt
        - stages/corpus.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/downloads.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/group.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/jobs.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/pool.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/core/worker.py
        - src/pivotlab/corpus/building.py
        - src/pivotlab/corpus/card.py
        - src/pivotlab/corpus/cleaning.py
        - src/pivotlab/corpus/conventions.py
        - src/pivotlab/corpus/formats.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/corpus/massive.py
        - src/pivotlab/corpus/opus.py
        - src/pivotlab/corpus/opus.tsv
        - src/pivotlab/corpus/own_files.py
        - src/pivotlab/corpus/phrases.py
        - src/pivotlab/corpus/public.py
        - src/pivotlab/corpus/public.tsv
        - src/pivotlab/corpus/shortlist.py
        - src/pivotlab/corpus/source.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  subwords:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/subwords.py ${item}
      params: ["${item}.subwords"]
      outs:
        - data/${item}/subwords
        - data/${item}/pieces.csv
      deps:
        - data/${item}/corpus
        - requirements.txt
        - stages/subwords.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/corpus/subwords.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  detector:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/detector.py ${item}
      params: ["${item}.detector"]
      outs:
        - data/${item}/detector
        - reports/${item}/tables/detector.csv: {cache: false}
      deps:
        - data/${item}/corpus
        - data/${item}/testsets
        - inputs/languages.csv
        - requirements.txt
        - stages/detector.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/downloads.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/pool.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/corpus/conventions.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/scoring/detector.py
        - src/pivotlab/scoring/detector_training.py
        - src/pivotlab/scoring/detector_training.tsv
        - src/pivotlab/scoring/identifiers.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  train:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/train.py ${item}
      params: ["${item}.train"]
      outs:
        - data/${item}/models
        - reports/${item}/curves/train: {cache: false}
      deps:
        - data/${item}/corpus
        - data/${item}/subwords
        - envs/fairseq.txt
        - requirements.txt
        - stages/train.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/checkpoints.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/controls.py
        - src/pivotlab/core/curves.py
        - src/pivotlab/core/environments.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/group.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/jobs.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/memory.py
        - src/pivotlab/core/optimizers.py
        - src/pivotlab/core/parallel.py
        - src/pivotlab/core/recipe.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/training.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/core/worker.py
        - src/pivotlab/corpus/conventions.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/mt/architecture.py
        - src/pivotlab/mt/batches.py
        - src/pivotlab/mt/fairseq_export.py
        - src/pivotlab/mt/fairseq_import.py
        - src/pivotlab/mt/fairseq_training.py
        - src/pivotlab/mt/layout.py
        - src/pivotlab/mt/loss.py
        - src/pivotlab/mt/mbart50.py
        - src/pivotlab/mt/models.py
        - src/pivotlab/mt/names.py
        - src/pivotlab/mt/regimen.py
        - src/pivotlab/mt/starts.py
        - src/pivotlab/mt/training.py
        - src/pivotlab/mt/vocabulary.py
        - src/pivotlab/mt/watching.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  translate:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/translate.py ${item}
      params: ["${item}.translate"]
      outs:
        - data/${item}/translations
      deps:
        - data/${item}/models
        - data/${item}/testsets
        - inputs/languages.csv
        - requirements.txt
        - stages/translate.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/checkpoints.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/controls.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/group.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/jobs.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/memory.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/core/worker.py
        - src/pivotlab/corpus/conventions.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/mt/architecture.py
        - src/pivotlab/mt/backends.py
        - src/pivotlab/mt/conversion.py
        - src/pivotlab/mt/cuda.py
        - src/pivotlab/mt/decoding.py
        - src/pivotlab/mt/directions.py
        - src/pivotlab/mt/engine.py
        - src/pivotlab/mt/families.py
        - src/pivotlab/mt/layout.py
        - src/pivotlab/mt/mbart50.py
        - src/pivotlab/mt/sentences.py
        - src/pivotlab/mt/shards.py
        - src/pivotlab/mt/vocabulary.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  remedies:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/remedies.py ${item}
      params: ["${item}.remedies", "${item}.corpus", "${item}.train", "${item}.translate"]
      outs:
        - data/${item}/remedies
        - reports/${item}/tables/remedy_choices.csv: {cache: false}
        - reports/${item}/curves/remedies: {cache: false}
      deps:
        - data/${item}/models
        - data/${item}/corpus
        - data/${item}/subwords
        - data/${item}/testsets
        - inputs/corpus
        - inputs/massive
        - inputs/monolingual
        - inputs/languages.csv
        - requirements.txt
        - stages/remedies.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/checkpoints.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/controls.py
        - src/pivotlab/core/curves.py
        - src/pivotlab/core/downloads.py
        - src/pivotlab/core/environments.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/group.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/jobs.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/memory.py
        - src/pivotlab/core/optimizers.py
        - src/pivotlab/core/parallel.py
        - src/pivotlab/core/pool.py
        - src/pivotlab/core/recipe.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/training.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/core/worker.py
        - src/pivotlab/corpus/building.py
        - src/pivotlab/corpus/card.py
        - src/pivotlab/corpus/cleaning.py
        - src/pivotlab/corpus/conventions.py
        - src/pivotlab/corpus/formats.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/corpus/massive.py
        - src/pivotlab/corpus/opus.py
        - src/pivotlab/corpus/opus.tsv
        - src/pivotlab/corpus/own_files.py
        - src/pivotlab/corpus/phrases.py
        - src/pivotlab/corpus/public.py
        - src/pivotlab/corpus/public.tsv
        - src/pivotlab/corpus/shortlist.py
        - src/pivotlab/corpus/source.py
        - src/pivotlab/mt/architecture.py
        - src/pivotlab/mt/backends.py
        - src/pivotlab/mt/batches.py
        - src/pivotlab/mt/conversion.py
        - src/pivotlab/mt/cuda.py
        - src/pivotlab/mt/decoding.py
        - src/pivotlab/mt/directions.py
        - src/pivotlab/mt/engine.py
        - src/pivotlab/mt/fairseq_export.py
        - src/pivotlab/mt/fairseq_import.py
        - src/pivotlab/mt/fairseq_training.py
        - src/pivotlab/mt/families.py
        - src/pivotlab/mt/layout.py
        - src/pivotlab/mt/loss.py
        - src/pivotlab/mt/mbart50.py
        - src/pivotlab/mt/models.py
        - src/pivotlab/mt/names.py
        - src/pivotlab/mt/regimen.py
        - src/pivotlab/mt/sentences.py
        - src/pivotlab/mt/shards.py
        - src/pivotlab/mt/starts.py
        - src/pivotlab/mt/training.py
        - src/pivotlab/mt/vocabulary.py
        - src/pivotlab/mt/watching.py
        - src/pivotlab/remedies/backtranslation.py
        - src/pivotlab/remedies/baseline.py
        - src/pivotlab/remedies/contrastive.py
        - src/pivotlab/remedies/monolingual.py
        - src/pivotlab/remedies/multiparallel.py
        - src/pivotlab/remedies/pivot.py
        - src/pivotlab/remedies/search.py
        - src/pivotlab/remedies/settings.py
        - src/pivotlab/remedies/study.py
        - src/pivotlab/remedies/tags.py
        - src/pivotlab/remedies/validation.py
        - src/pivotlab/scoring/blocks.py
        - src/pivotlab/scoring/metrics.py
        - src/pivotlab/scoring/ngrams.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  score:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/score.py ${item}
      params: ["${item}.score"]
      outs:
        - reports/${item}/tables/directions.csv: {cache: false}
        - reports/${item}/tables/signatures.csv: {cache: false}
        - data/${item}/blocks.csv
      deps:
        - data/${item}/translations
        - data/${item}/remedies/translations
        - data/${item}/testsets
        - data/${item}/detector
        - envs/comet.txt
        - inputs/languages.csv
        - requirements.txt
        - stages/score.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/controls.py
        - src/pivotlab/core/downloads.py
        - src/pivotlab/core/environments.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/group.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/jobs.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/core/worker.py
        - src/pivotlab/corpus/conventions.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/corpus/references.py
        - src/pivotlab/mt/layout.py
        - src/pivotlab/scoring/blocks.py
        - src/pivotlab/scoring/comet.py
        - src/pivotlab/scoring/comet_worker.py
        - src/pivotlab/scoring/detector.py
        - src/pivotlab/scoring/directions.py
        - src/pivotlab/scoring/hypotheses.py
        - src/pivotlab/scoring/identifiers.py
        - src/pivotlab/scoring/metrics.py
        - src/pivotlab/scoring/ngrams.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  analyse:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/analyse.py ${item}
      params: ["${item}.analyse", "${item}.train.data"]
      outs:
        - reports/${item}/tables/variation.csv: {cache: false}
        - reports/${item}/tables/tiers.csv: {cache: false}
        - reports/${item}/tables/languages.csv: {cache: false}
        - reports/${item}/tables/correlations.csv: {cache: false}
        - reports/${item}/tables/regressions.csv: {cache: false}
        - reports/${item}/tables/coefficients.csv: {cache: false}
        - reports/${item}/tables/groups.csv: {cache: false}
        - reports/${item}/tables/off_target.csv: {cache: false}
        - reports/${item}/tables/seen.csv: {cache: false}
        - reports/${item}/tables/omitted.csv: {cache: false}
        - reports/${item}/tables/remedies.csv: {cache: false}
        - reports/${item}/tables/remedy_correlations.csv: {cache: false}
        - reports/${item}/tables/remedy_regressions.csv: {cache: false}
        - data/${item}/claims/translation.csv
      deps:
        - data/${item}/blocks.csv
        - reports/${item}/tables/remedy_choices.csv
        - reports/${item}/tables/directions.csv
        - reports/${item}/tables/corpus.csv
        - data/${item}/pieces.csv
        - data/${item}/models
        - inputs/seen
        - inputs/languages.csv
        - requirements.txt
        - stages/analyse.py
        - src/pivotlab/analysis/claims.py
        - src/pivotlab/analysis/claims_translation.py
        - src/pivotlab/analysis/controls.py
        - src/pivotlab/analysis/explanation.py
        - src/pivotlab/analysis/factors.py
        - src/pivotlab/analysis/features.py
        - src/pivotlab/analysis/groups.py
        - src/pivotlab/analysis/intervals.py
        - src/pivotlab/analysis/off_target.py
        - src/pivotlab/analysis/published.csv
        - src/pivotlab/analysis/published.py
        - src/pivotlab/analysis/remedies.py
        - src/pivotlab/analysis/resamples.py
        - src/pivotlab/analysis/seen.py
        - src/pivotlab/analysis/variation.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/controls.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/mt/layout.py
        - src/pivotlab/mt/regimen.py
        - src/pivotlab/workflows/background.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  translate_tasks:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/translate_tasks.py ${item}
      params: ["${item}.translate_tasks"]
      outs:
        - data/${item}/translated_tasks
        - reports/${item}/tables/translated_tasks.csv: {cache: false}
      deps:
        - data/${item}/tasks
        - data/${item}/models
        - data/${item}/detector
        - inputs/languages.csv
        - requirements.txt
        - stages/translate_tasks.py
        - src/pivotlab/classify/copies.py
        - src/pivotlab/classify/copy_quality.py
        - src/pivotlab/classify/examples.py
        - src/pivotlab/classify/layout.py
        - src/pivotlab/classify/plan.py
        - src/pivotlab/classify/strategies.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/checkpoints.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/group.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/jobs.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/memory.py
        - src/pivotlab/core/pool.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/core/worker.py
        - src/pivotlab/corpus/cleaning.py
        - src/pivotlab/corpus/conventions.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/corpus/shortlist.py
        - src/pivotlab/mt/architecture.py
        - src/pivotlab/mt/backends.py
        - src/pivotlab/mt/conversion.py
        - src/pivotlab/mt/cuda.py
        - src/pivotlab/mt/decoding.py
        - src/pivotlab/mt/engine.py
        - src/pivotlab/mt/families.py
        - src/pivotlab/mt/layout.py
        - src/pivotlab/mt/mbart50.py
        - src/pivotlab/mt/pairs.py
        - src/pivotlab/mt/sentences.py
        - src/pivotlab/mt/shards.py
        - src/pivotlab/mt/vocabulary.py
        - src/pivotlab/scoring/detector.py
        - src/pivotlab/scoring/identifiers.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  adapt:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/adapt.py ${item}
      params: ["${item}.adapt"]
      outs:
        - data/${item}/adapted_tasks
        - reports/${item}/tables/adapted_tasks.csv: {cache: false}
        - reports/${item}/curves/adapt: {cache: false}
      deps:
        - data/${item}/tasks
        - data/${item}/translated_tasks
        - data/${item}/models
        - data/${item}/detector
        - inputs/languages.csv
        - requirements.txt
        - stages/adapt.py
        - src/pivotlab/classify/adapted_copies.py
        - src/pivotlab/classify/copies.py
        - src/pivotlab/classify/copy_quality.py
        - src/pivotlab/classify/examples.py
        - src/pivotlab/classify/layout.py
        - src/pivotlab/classify/plan.py
        - src/pivotlab/classify/strategies.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/checkpoints.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/curves.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/group.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/jobs.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/memory.py
        - src/pivotlab/core/optimizers.py
        - src/pivotlab/core/parallel.py
        - src/pivotlab/core/pool.py
        - src/pivotlab/core/recipe.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/training.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/core/worker.py
        - src/pivotlab/corpus/cleaning.py
        - src/pivotlab/corpus/conventions.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/corpus/shortlist.py
        - src/pivotlab/mt/adaptable.py
        - src/pivotlab/mt/adaptation.py
        - src/pivotlab/mt/adaptation_batches.py
        - src/pivotlab/mt/architecture.py
        - src/pivotlab/mt/backends.py
        - src/pivotlab/mt/batches.py
        - src/pivotlab/mt/conversion.py
        - src/pivotlab/mt/cuda.py
        - src/pivotlab/mt/decoding.py
        - src/pivotlab/mt/documents.py
        - src/pivotlab/mt/engine.py
        - src/pivotlab/mt/families.py
        - src/pivotlab/mt/layout.py
        - src/pivotlab/mt/mbart50.py
        - src/pivotlab/mt/names.py
        - src/pivotlab/mt/pairs.py
        - src/pivotlab/mt/regimen.py
        - src/pivotlab/mt/sentences.py
        - src/pivotlab/mt/shards.py
        - src/pivotlab/mt/vocabulary.py
        - src/pivotlab/scoring/detector.py
        - src/pivotlab/scoring/identifiers.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  finetune:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/finetune.py ${item} fixed
      params: ["${item}.finetune"]
      outs:
        - data/${item}/predictions/fixed
        - reports/${item}/curves/fixed: {cache: false}
      deps:
        - data/${item}/encoders/fixed
        - data/${item}/tasks
        - data/${item}/translated_tasks
        - data/${item}/adapted_tasks
        - requirements.txt
        - stages/finetune.py
        - src/pivotlab/classify/classifier.py
        - src/pivotlab/classify/embeddings.py
        - src/pivotlab/classify/encoders.py
        - src/pivotlab/classify/ensembles.py
        - src/pivotlab/classify/examples.py
        - src/pivotlab/classify/finetuning.py
        - src/pivotlab/classify/grid.py
        - src/pivotlab/classify/holdout.py
        - src/pivotlab/classify/layout.py
        - src/pivotlab/classify/plan.py
        - src/pivotlab/classify/predictions.py
        - src/pivotlab/classify/probe.py
        - src/pivotlab/classify/runs.py
        - src/pivotlab/classify/stand_ins.py
        - src/pivotlab/classify/strategies.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/checkpoints.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/curves.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/group.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/jobs.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/memory.py
        - src/pivotlab/core/optimizers.py
        - src/pivotlab/core/recipe.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/training.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/core/worker.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  finetune_english:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/finetune.py ${item} english
      params: ["${item}.finetune"]
      outs:
        - data/${item}/predictions/english
        - reports/${item}/curves/english: {cache: false}
      deps:
        - data/${item}/predictions/fixed/pivotlab.json  # comes first, since the two share runs
        - data/${item}/encoders/english
        - data/${item}/tasks
        - data/${item}/translated_tasks
        - data/${item}/adapted_tasks
        - requirements.txt
        - stages/finetune.py
        - src/pivotlab/classify/classifier.py
        - src/pivotlab/classify/embeddings.py
        - src/pivotlab/classify/encoders.py
        - src/pivotlab/classify/ensembles.py
        - src/pivotlab/classify/examples.py
        - src/pivotlab/classify/finetuning.py
        - src/pivotlab/classify/grid.py
        - src/pivotlab/classify/holdout.py
        - src/pivotlab/classify/layout.py
        - src/pivotlab/classify/plan.py
        - src/pivotlab/classify/predictions.py
        - src/pivotlab/classify/probe.py
        - src/pivotlab/classify/runs.py
        - src/pivotlab/classify/stand_ins.py
        - src/pivotlab/classify/strategies.py
        - src/pivotlab/core/cache.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/checkpoints.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/curves.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/fingerprints.py
        - src/pivotlab/core/group.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/jobs.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/memory.py
        - src/pivotlab/core/optimizers.py
        - src/pivotlab/core/recipe.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/training.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/core/worker.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  accuracy:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/accuracy.py ${item}
      params: ["${item}.accuracy"]
      outs:
        - reports/${item}/tables/accuracy.csv: {cache: false}
        - reports/${item}/tables/methods.csv: {cache: false}
        - reports/${item}/tables/differences.csv: {cache: false}
        - reports/${item}/tables/gap.csv: {cache: false}
        - reports/${item}/tables/gap_groups.csv: {cache: false}
        - reports/${item}/tables/gap_accuracy.csv: {cache: false}
        - reports/${item}/tables/classifiers.csv: {cache: false}
        - data/${item}/claims/classification.csv
      deps:
        - data/${item}/predictions/fixed
        - data/${item}/predictions/english
        - data/${item}/tasks/pivotlab.json
        - requirements.txt
        - stages/accuracy.py
        - src/pivotlab/analysis/accuracy.py
        - src/pivotlab/analysis/claims.py
        - src/pivotlab/analysis/claims_classification.py
        - src/pivotlab/analysis/classification.py
        - src/pivotlab/analysis/comparison.py
        - src/pivotlab/analysis/gap.py
        - src/pivotlab/analysis/intervals.py
        - src/pivotlab/analysis/published.csv
        - src/pivotlab/analysis/published.py
        - src/pivotlab/classify/ensembles.py
        - src/pivotlab/classify/layout.py
        - src/pivotlab/classify/plan.py
        - src/pivotlab/classify/predictions.py
        - src/pivotlab/classify/strategies.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/stage.py

  report:
    foreach: ["${profile}"]
    do:
      cmd: ${python} stages/report.py ${item}
      outs:
        - reports/${item}/metrics.json: {cache: false}
        - reports/${item}/index.html: {cache: false}
        - reports/${item}/figures: {cache: false}
        - reports/${item}/latex: {cache: false}
        - reports/${item}/pivotlab.json: {cache: false}
        - reports/${item}/tables/samples.csv: {cache: false}
        - reports/${item}/tables/disagreements.csv: {cache: false}
        - reports/${item}/tables/claims.csv: {cache: false}
      deps:
        - reports/${item}/tables/corpus.csv
        - reports/${item}/tables/sources.csv
        - reports/${item}/tables/detector.csv
        - reports/${item}/tables/directions.csv
        - reports/${item}/tables/signatures.csv
        - reports/${item}/tables/variation.csv
        - reports/${item}/tables/tiers.csv
        - reports/${item}/tables/languages.csv
        - reports/${item}/tables/correlations.csv
        - reports/${item}/tables/regressions.csv
        - reports/${item}/tables/coefficients.csv
        - reports/${item}/tables/groups.csv
        - reports/${item}/tables/off_target.csv
        - reports/${item}/tables/seen.csv
        - reports/${item}/tables/omitted.csv
        - reports/${item}/tables/remedy_choices.csv
        - reports/${item}/tables/remedies.csv
        - reports/${item}/tables/remedy_correlations.csv
        - reports/${item}/tables/remedy_regressions.csv
        - reports/${item}/tables/tasks.csv
        - reports/${item}/tables/translated_tasks.csv
        - reports/${item}/tables/adapted_tasks.csv
        - reports/${item}/tables/accuracy.csv
        - reports/${item}/tables/methods.csv
        - reports/${item}/tables/differences.csv
        - reports/${item}/tables/gap.csv
        - reports/${item}/tables/gap_groups.csv
        - reports/${item}/tables/gap_accuracy.csv
        - reports/${item}/tables/classifiers.csv
        - data/${item}/claims/translation.csv
        - data/${item}/claims/classification.csv
        - reports/${item}/curves/train
        - data/${item}/settings.json
        - data/${item}/testsets
        - data/${item}/translations
        - data/${item}/remedies/translations
        - data/${item}/models
        - data/${item}/tasks
        - data/${item}/translated_tasks
        - data/${item}/predictions
        - data/${item}/adapted_tasks/pivotlab.json
        - data/${item}/encoders
        - inputs/languages.csv
        - requirements.txt
        - stages/report.py
        - src/pivotlab/analysis/accuracy.py
        - src/pivotlab/analysis/claims.py
        - src/pivotlab/analysis/controls.py
        - src/pivotlab/analysis/factors.py
        - src/pivotlab/analysis/features.py
        - src/pivotlab/analysis/gap.py
        - src/pivotlab/analysis/intervals.py
        - src/pivotlab/analysis/off_target.py
        - src/pivotlab/analysis/published.csv
        - src/pivotlab/analysis/published.py
        - src/pivotlab/analysis/ranking.py
        - src/pivotlab/analysis/remedies.py
        - src/pivotlab/analysis/resamples.py
        - src/pivotlab/analysis/variation.py
        - src/pivotlab/classify/ensembles.py
        - src/pivotlab/classify/examples.py
        - src/pivotlab/classify/layout.py
        - src/pivotlab/classify/plan.py
        - src/pivotlab/classify/predictions.py
        - src/pivotlab/classify/strategies.py
        - src/pivotlab/core/cells.py
        - src/pivotlab/core/cluster.py
        - src/pivotlab/core/console.py
        - src/pivotlab/core/controls.py
        - src/pivotlab/core/errors.py
        - src/pivotlab/core/files.py
        - src/pivotlab/core/hardware.py
        - src/pivotlab/core/language_table.py
        - src/pivotlab/core/languages.csv
        - src/pivotlab/core/languages.py
        - src/pivotlab/core/limits.py
        - src/pivotlab/core/manifests.py
        - src/pivotlab/core/sampling.py
        - src/pivotlab/core/settings.py
        - src/pivotlab/core/table_formats.py
        - src/pivotlab/core/tables.py
        - src/pivotlab/core/user_tables.py
        - src/pivotlab/corpus/layout.py
        - src/pivotlab/corpus/references.py
        - src/pivotlab/mt/layout.py
        - src/pivotlab/report/comparison.py
        - src/pivotlab/report/comparison_figures.py
        - src/pivotlab/report/explorer.py
        - src/pivotlab/report/figures.py
        - src/pivotlab/report/findings.py
        - src/pivotlab/report/findings_classification.py
        - src/pivotlab/report/findings_remedies.py
        - src/pivotlab/report/findings_translation.py
        - src/pivotlab/report/grids.py
        - src/pivotlab/report/latex.py
        - src/pivotlab/report/metrics.py
        - src/pivotlab/report/page.claims.html
        - src/pivotlab/report/page.classification.html
        - src/pivotlab/report/page.compare.html
        - src/pivotlab/report/page.copies.html
        - src/pivotlab/report/page.css
        - src/pivotlab/report/page.disagreements.html
        - src/pivotlab/report/page.explorer.js
        - src/pivotlab/report/page.gap.html
        - src/pivotlab/report/page.html
        - src/pivotlab/report/page.methods.html
        - src/pivotlab/report/page.parts.html
        - src/pivotlab/report/page.py
        - src/pivotlab/report/page.remedies.html
        - src/pivotlab/report/page.translation.html
        - src/pivotlab/report/remedies.py
        - src/pivotlab/report/results.py
        - src/pivotlab/report/style.py
        - src/pivotlab/report/tables.py
        - src/pivotlab/report/wording.py
        - src/pivotlab/scoring/hypotheses.py
        - src/pivotlab/workflows/entry.py
        - src/pivotlab/workflows/quotations.py
        - src/pivotlab/workflows/stage.py
