# Each stage is named <stage>@<profile>, so dvc.lock remembers every profile.
# A stage lists the folders of src/ that it imports, which a test checks. It leaves out
# src/pivotlab/runtime, where nothing changes a result.
vars:
  # A queued or temporary experiment must run its own copy of src/, not the installed one.
  - launch: PYTHONPATH=src python stages/launch.py

metrics:  # reports/<profile>/dvc.yaml lists those of each profile that has run
  - reports/${profile}/metrics.json

plots:
  - reports/${profile}/curves/train: {x: step}

# A stage depends on its settings through the files in data/<profile>/sections. inputs/dvc.yaml
# writes them from params.yaml, with what a profile inherits and the local files that it names.
stages:
  check:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/check.py ${item}
      outs:
        - data/${item}/checked
        - data/${item}/settings.json
        - data/${item}/additions
      deps:
        - data/${item}/sections/profile.json
        - data/${item}/sections/additions.json
        - inputs/tasks
        - inputs/massive
        - inputs/engines
        - inputs/languages.csv
        - requirements.txt
        - stages/check.py
        - src/pivotlab

  encoders:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/encoders.py ${item}
      outs: ["data/${item}/encoders"]
      deps:
        - data/${item}/sections/model.json
        - data/${item}/sections/encoders.json
        - data/${item}/checked
        - requirements.txt
        - stages/encoders.py
        - src/pivotlab/classification/data/examples.py
        - src/pivotlab/classification/data/splits.py
        - src/pivotlab/classification/learners
        - src/pivotlab/classification/plan.py
        - src/pivotlab/classification/roles.py
        - src/pivotlab/classification/strategies.py
        - src/pivotlab/core
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/userfiles

  tasks:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/tasks.py ${item}
      outs:
        - data/${item}/tasks
        - reports/${item}/tables/tasks.csv: {cache: false}
      deps:
        - data/${item}/sections/tasks.json
        - data/${item}/sections/gap.json
        - data/${item}/additions/strategies.json
        - data/${item}/checked
        - inputs/tasks
        - inputs/massive
        - inputs/languages.csv
        - requirements.txt
        - stages/tasks.py
        - src/pivotlab/classification/data/benchmarks
        - src/pivotlab/classification/data/examples.py
        - src/pivotlab/classification/data/splits.py
        - src/pivotlab/classification/data/user
        - src/pivotlab/classification/plan.py
        - src/pivotlab/classification/strategies.py
        - src/pivotlab/core
        - src/pivotlab/engines/model/conventions.py
        - src/pivotlab/engines/text/punctuation.py
        - src/pivotlab/engines/text/sentences.py
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/translation/corpus
        - src/pivotlab/userfiles

  testsets:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/testsets.py ${item}
      outs: ["data/${item}/testsets"]
      deps:
        - data/${item}/sections/testsets.json
        - data/${item}/checked
        - inputs/testsets
        - inputs/massive
        - inputs/languages.csv
        - requirements.txt
        - stages/testsets.py
        - src/pivotlab/core
        - src/pivotlab/engines/model/conventions.py
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/translation/corpus
        - src/pivotlab/userfiles

  corpus:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/corpus.py ${item}
      outs:
        - data/${item}/corpus
        - reports/${item}/tables/corpus.csv: {cache: false}
        - reports/${item}/tables/sources.csv: {cache: false}
      deps:
        - data/${item}/sections/corpus.json
        - data/${item}/testsets
        - inputs/corpus
        - inputs/massive
        - inputs/languages.csv
        - requirements.txt
        - stages/corpus.py
        - src/pivotlab/core
        - src/pivotlab/engines/model/conventions.py
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/translation/corpus
        - src/pivotlab/userfiles

  subwords:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/subwords.py ${item}
      outs:
        - data/${item}/subwords
        - data/${item}/pieces.csv
      deps:
        - data/${item}/sections/subwords.json
        - data/${item}/corpus
        - requirements.txt
        - stages/subwords.py
        - src/pivotlab/core
        - src/pivotlab/engines/model/layout.py
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/translation/corpus/layout.py
        - src/pivotlab/translation/corpus/subwords.py
        - src/pivotlab/userfiles

  detector:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/detector.py ${item}
      outs:
        - data/${item}/detector
        - reports/${item}/tables/detector.csv: {cache: false}
      deps:
        - data/${item}/sections/detector.json
        - data/${item}/corpus
        - data/${item}/testsets
        - inputs/languages.csv
        - requirements.txt
        - stages/detector.py
        - src/pivotlab/core
        - src/pivotlab/engines/model/conventions.py
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/translation/corpus/layout.py
        - src/pivotlab/translation/scoring/detection
        - src/pivotlab/userfiles

  train:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/train.py ${item}
      outs:
        - data/${item}/models
        - reports/${item}/curves/train: {cache: false}
      deps:
        - data/${item}/sections/train.json
        - data/${item}/additions/loss.json
        - data/${item}/corpus
        - data/${item}/subwords
        - envs/fairseq.txt
        - requirements.txt
        - stages/train.py
        - src/pivotlab/core
        - src/pivotlab/engines/model
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/training
        - src/pivotlab/translation/corpus/layout.py
        - src/pivotlab/translation/fairseq
        - src/pivotlab/translation/train
        - src/pivotlab/translation/trainers.py
        - src/pivotlab/userfiles

  translate:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/translate.py ${item}
      outs: ["data/${item}/translations"]
      deps:
        - data/${item}/sections/translate.json
        - data/${item}/models
        - data/${item}/testsets
        - inputs/engines
        - inputs/languages.csv
        - requirements.txt
        - stages/translate.py
        - src/pivotlab/core
        - src/pivotlab/engines
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/translation/corpus/layout.py
        - src/pivotlab/translation/translate.py
        - src/pivotlab/userfiles

  remedies:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/remedies.py ${item}
      outs:
        - data/${item}/remedies
        - reports/${item}/tables/remedy_choices.csv: {cache: false}
        - reports/${item}/curves/remedies: {cache: false}
      deps:
        - data/${item}/sections/remedies.json
        - data/${item}/sections/corpus.json
        - data/${item}/sections/train.json
        - data/${item}/sections/translate.json
        - data/${item}/additions/loss.json
        - data/${item}/additions/remedies.json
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
        - src/pivotlab/core
        - src/pivotlab/engines
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/training
        - src/pivotlab/translation/corpus
        - src/pivotlab/translation/fairseq
        - src/pivotlab/translation/remedies
        - src/pivotlab/translation/scoring/metrics
        - src/pivotlab/translation/train
        - src/pivotlab/translation/trainers.py
        - src/pivotlab/translation/translate.py
        - src/pivotlab/userfiles

  score:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/score.py ${item}
      outs:
        - reports/${item}/tables/directions.csv: {cache: false}
        - reports/${item}/tables/signatures.csv: {cache: false}
        - reports/${item}/tables/significance.csv: {cache: false}
        - reports/${item}/tables/ranks.csv: {cache: false}
        - reports/${item}/tables/lengths.csv: {cache: false}
        - data/${item}/blocks.csv
        - data/${item}/sentences.csv
      deps:
        - data/${item}/sections/score.json
        - data/${item}/additions/metrics.json
        - reports/${item}/tables/remedy_choices.csv
        - data/${item}/translations
        - data/${item}/remedies
        - data/${item}/testsets
        - data/${item}/detector
        - envs/comet.txt
        - inputs/languages.csv
        - requirements.txt
        - stages/score.py
        - src/pivotlab/core
        - src/pivotlab/engines/model/conventions.py
        - src/pivotlab/engines/model/layout.py
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/translation/corpus
        - src/pivotlab/translation/scoring
        - src/pivotlab/translation/shared_directions.py
        - src/pivotlab/userfiles

  analyse:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/analyse.py ${item}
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
        - reports/${item}/tables/trained_directions.csv: {cache: false}
        - reports/${item}/tables/omitted.csv: {cache: false}
        - reports/${item}/tables/remedies.csv: {cache: false}
        - reports/${item}/tables/remedy_correlations.csv: {cache: false}
        - reports/${item}/tables/remedy_regressions.csv: {cache: false}
        - data/${item}/claims/translation.csv
      deps:
        - data/${item}/sections/analyse.json
        - data/${item}/sections/train.data.json
        - data/${item}/additions/metrics.json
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
        - src/pivotlab/core
        - src/pivotlab/engines/model/layout.py
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/translation/analysis
        - src/pivotlab/translation/scoring/metrics
        - src/pivotlab/translation/shared_directions.py
        - src/pivotlab/translation/train/own_loss.py
        - src/pivotlab/translation/train/settings.py
        - src/pivotlab/userfiles

  translate_tasks:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/translate_tasks.py ${item}
      outs:
        - data/${item}/translated_tasks
        - reports/${item}/tables/translated_tasks.csv: {cache: false}
      deps:
        - data/${item}/sections/translate_tasks.json
        - data/${item}/sections/detector.json
        - data/${item}/additions/strategies.json
        - data/${item}/tasks
        - data/${item}/models
        - data/${item}/detector
        - inputs/engines
        - inputs/languages.csv
        - requirements.txt
        - stages/translate_tasks.py
        - src/pivotlab/classification/adapt/pairs.py
        - src/pivotlab/classification/data/benchmarks
        - src/pivotlab/classification/data/examples.py
        - src/pivotlab/classification/data/splits.py
        - src/pivotlab/classification/plan.py
        - src/pivotlab/classification/strategies.py
        - src/pivotlab/classification/translate
        - src/pivotlab/core
        - src/pivotlab/engines
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/pipeline/task_models.py
        - src/pivotlab/translation/corpus/layout.py
        - src/pivotlab/translation/corpus/sources/massive.py
        - src/pivotlab/translation/corpus/sources/source.py
        - src/pivotlab/translation/scoring/detection
        - src/pivotlab/userfiles

  adapt:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/adapt.py ${item}
      outs:
        - data/${item}/adapted_tasks
        - reports/${item}/tables/adapted_tasks.csv: {cache: false}
        - reports/${item}/curves/adapt: {cache: false}
      deps:
        - data/${item}/sections/adapt.json
        - data/${item}/sections/detector.json
        - data/${item}/additions/strategies.json
        - data/${item}/tasks
        - data/${item}/translated_tasks
        - data/${item}/models
        - data/${item}/detector
        - inputs/languages.csv
        - requirements.txt
        - stages/adapt.py
        - src/pivotlab/classification/adapt
        - src/pivotlab/classification/data/benchmarks
        - src/pivotlab/classification/data/examples.py
        - src/pivotlab/classification/data/splits.py
        - src/pivotlab/classification/plan.py
        - src/pivotlab/classification/strategies.py
        - src/pivotlab/classification/translate
        - src/pivotlab/core
        - src/pivotlab/engines
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/pipeline/task_models.py
        - src/pivotlab/training
        - src/pivotlab/translation/corpus/layout.py
        - src/pivotlab/translation/corpus/sources/massive.py
        - src/pivotlab/translation/corpus/sources/source.py
        - src/pivotlab/translation/scoring/detection
        - src/pivotlab/translation/train
        - src/pivotlab/userfiles

  finetune:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/finetune.py ${item} fixed
      outs:
        - data/${item}/predictions/fixed
        - reports/${item}/curves/fixed: {cache: false}
      deps:
        - data/${item}/sections/finetune.json
        - data/${item}/additions/strategies.json
        - data/${item}/encoders/fixed
        - data/${item}/tasks
        - data/${item}/translated_tasks
        - data/${item}/adapted_tasks
        - requirements.txt
        - stages/finetune.py
        - src/pivotlab/classification/data/examples.py
        - src/pivotlab/classification/data/splits.py
        - src/pivotlab/classification/data/user
        - src/pivotlab/classification/learners
        - src/pivotlab/classification/methods.py
        - src/pivotlab/classification/plan.py
        - src/pivotlab/classification/predictions.py
        - src/pivotlab/classification/probabilities.py
        - src/pivotlab/classification/roles.py
        - src/pivotlab/classification/strategies.py
        - src/pivotlab/core
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/training
        - src/pivotlab/userfiles

  finetune_english:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/finetune.py ${item} english
      outs:
        - data/${item}/predictions/english
        - reports/${item}/curves/english: {cache: false}
      deps:
        - data/${item}/sections/finetune.json
        - data/${item}/additions/strategies.json
        - data/${item}/predictions/fixed/pivotlab.json  # comes first, since the two share runs
        - data/${item}/encoders/english
        - data/${item}/tasks
        - data/${item}/translated_tasks
        - data/${item}/adapted_tasks
        - requirements.txt
        - stages/finetune.py
        - src/pivotlab/classification/data/examples.py
        - src/pivotlab/classification/data/splits.py
        - src/pivotlab/classification/data/user
        - src/pivotlab/classification/learners
        - src/pivotlab/classification/methods.py
        - src/pivotlab/classification/plan.py
        - src/pivotlab/classification/predictions.py
        - src/pivotlab/classification/probabilities.py
        - src/pivotlab/classification/roles.py
        - src/pivotlab/classification/strategies.py
        - src/pivotlab/core
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/training
        - src/pivotlab/userfiles

  accuracy:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/accuracy.py ${item}
      outs:
        - reports/${item}/tables/accuracy.csv: {cache: false}
        - reports/${item}/tables/methods.csv: {cache: false}
        - reports/${item}/tables/differences.csv: {cache: false}
        - reports/${item}/tables/by_language.csv: {cache: false}
        - reports/${item}/tables/gap.csv: {cache: false}
        - reports/${item}/tables/gap_groups.csv: {cache: false}
        - reports/${item}/tables/gap_accuracy.csv: {cache: false}
        - reports/${item}/tables/classifiers.csv: {cache: false}
        - data/${item}/claims/classification.csv
      deps:
        - data/${item}/sections/accuracy.json
        - data/${item}/additions/strategies.json
        - data/${item}/predictions/fixed
        - data/${item}/predictions/english
        - data/${item}/tasks/pivotlab.json
        - requirements.txt
        - stages/accuracy.py
        - src/pivotlab/classification/analysis
        - src/pivotlab/classification/data/examples.py
        - src/pivotlab/classification/data/splits.py
        - src/pivotlab/classification/plan.py
        - src/pivotlab/classification/predictions.py
        - src/pivotlab/classification/probabilities.py
        - src/pivotlab/classification/strategies.py
        - src/pivotlab/core
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/userfiles

  reproduce:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/reproduce.py ${item}
      outs:
        - reports/${item}/tables/reproduction.csv: {cache: false}
        - reports/${item}/tables/nllb_claims.csv: {cache: false}
      deps:
        - data/${item}/sections/reproduce.json
        - data/${item}/settings.json
        - reports/${item}/tables/tasks.csv
        - reports/${item}/tables/accuracy.csv
        - reports/${item}/tables/methods.csv
        - reports/${item}/tables/differences.csv
        - requirements.txt
        - stages/reproduce.py
        - src/pivotlab/classification/analysis/reproduction.py
        - src/pivotlab/core
        - src/pivotlab/engines/model/conventions.py
        - src/pivotlab/pipeline/reproduction.py
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/pipeline/stage.py
        - src/pivotlab/translation/analysis
        - src/pivotlab/translation/corpus
        - src/pivotlab/translation/scoring
        - src/pivotlab/translation/shared_directions.py
        - src/pivotlab/userfiles

  report:
    foreach: ["${profile}"]
    do:
      cmd: ${launch} stages/report.py ${item}
      outs:
        - reports/${item}/metrics.json: {cache: false}
        - reports/${item}/index.html: {cache: false}
        - reports/${item}/figures: {cache: false}
        - reports/${item}/csv: {cache: false}
        - reports/${item}/latex: {cache: false}
        - reports/${item}/pivotlab.json: {cache: false}
        - reports/${item}/tables/samples.csv: {cache: false}
        - reports/${item}/tables/sentences.csv: {cache: false}
        - reports/${item}/tables/left_out.csv: {cache: false}
        - reports/${item}/tables/disagreements.csv: {cache: false}
        - reports/${item}/tables/claims.csv: {cache: false}
      deps:
        - reports/${item}/tables/corpus.csv
        - reports/${item}/tables/sources.csv
        - reports/${item}/tables/detector.csv
        - reports/${item}/tables/directions.csv
        - reports/${item}/tables/signatures.csv
        - reports/${item}/tables/significance.csv
        - reports/${item}/tables/ranks.csv
        - reports/${item}/tables/lengths.csv
        - reports/${item}/tables/variation.csv
        - reports/${item}/tables/tiers.csv
        - reports/${item}/tables/languages.csv
        - reports/${item}/tables/correlations.csv
        - reports/${item}/tables/regressions.csv
        - reports/${item}/tables/coefficients.csv
        - reports/${item}/tables/groups.csv
        - reports/${item}/tables/off_target.csv
        - reports/${item}/tables/seen.csv
        - reports/${item}/tables/trained_directions.csv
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
        - reports/${item}/tables/by_language.csv
        - reports/${item}/tables/gap.csv
        - reports/${item}/tables/gap_groups.csv
        - reports/${item}/tables/gap_accuracy.csv
        - reports/${item}/tables/classifiers.csv
        - reports/${item}/tables/reproduction.csv
        - reports/${item}/tables/nllb_claims.csv
        - data/${item}/claims/translation.csv
        - data/${item}/claims/classification.csv
        - reports/${item}/curves/train
        - data/${item}/blocks.csv
        - data/${item}/sentences.csv
        - data/${item}/settings.json
        - data/${item}/additions
        - data/${item}/testsets
        - data/${item}/translations
        - data/${item}/remedies
        - data/${item}/models
        - data/${item}/tasks
        - data/${item}/translated_tasks
        - data/${item}/predictions
        - data/${item}/adapted_tasks/pivotlab.json
        - data/${item}/encoders
        - inputs/languages.csv
        - requirements.txt
        - stages/report.py
        - src/pivotlab
