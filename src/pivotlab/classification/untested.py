"""The outcome of `compare` when no target language has labels: what is kept, and what is known."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from pivotlab.classification.analysis.agreement import agreement, label_shares, source_accuracy
from pivotlab.classification.candidates import plan_for, runs_everywhere, trained_together
from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.splits import Splits
from pivotlab.classification.data.user.repeats import wording
from pivotlab.classification.data.user.task import NAME, UserTask
from pivotlab.classification.experiment import Experiment, Translations, train_and_predict
from pivotlab.classification.methods import EXISTING, Method
from pivotlab.classification.outcome import (
    Outcome,
    Results,
    common_tables,
    joined_predictions,
    quoted_engine,
)
from pivotlab.classification.serving.deployment import Deployment
from pivotlab.classification.strategies import STRATEGIES
from pivotlab.core.digests import digest

_FOLDS = 5
_ENOUGH = 1000  # no further fold is run once this many examples are scored


def conclude_untested(
    experiment: Experiment,
    results: Results,
    translations: Mapping[str, Translations],
    keepable: Sequence[Method],
    deployment: Deployment,
) -> Outcome:
    """Keep a method without evidence from the target languages, and tabulate what can be known."""
    task, predictions = experiment.task, joined_predictions(results)
    kept = usual_choice([method for method in keepable if runs_everywhere(experiment, method)])
    in_targets = predictions[predictions.language != task.source]
    if task.source in task.tests:
        in_source = predictions[predictions.language == task.source]
    else:
        # An existing classifier has probably seen the training data, so that cannot test it.
        trained = [method for method in results if method.learner != EXISTING]
        plain = [m for m in trained if m == kept or not STRATEGIES[m.strategy].centred]
        in_source = cross_validate(experiment, plain, translations)
    tables = {
        **common_tables(experiment, results, translations),
        "source_accuracy": source_accuracy(in_source, task.has_choices),
        "agreement": agreement(in_targets, str(kept)),
    }
    if not task.has_choices:
        tables["label_shares"] = label_shares(
            in_targets[in_targets.method == str(kept)], task.labels
        )
    by_language = dict.fromkeys([task.source, *task.targets], str(kept))
    deployment = replace(deployment, method=str(kept), by_language=by_language)
    return Outcome(deployment, tables, translations[quoted_engine(experiment)], experiment.notes)


def usual_choice(methods: Sequence[Method]) -> Method:
    """Return the method to keep when nothing can be measured. Of equals, it is the first.

    Accuracy in the source language does not decide, since an encoder that leads in English may
    not know the target languages at all. Centring is preferred, because it helped on dev data.
    Self-training is not, because there it did harm as often as it helped.
    """

    def place(method: Method) -> int:
        if method.learner == EXISTING:  # it is not known to read any other language
            return 0 if method.translates else 3
        return 1 if method.strategy == "zero-shot-centred" else 2

    return min(methods, key=place)


def cross_validate(
    experiment: Experiment, methods: Sequence[Method], translations: Mapping[str, Translations]
) -> pd.DataFrame:
    """Predict the source-language training examples with classifiers that did not see them."""
    task, folds = experiment.task, _folds(experiment.task)
    tables, scored = [pd.DataFrame(columns=["method", "language"])], 0
    for fold in folds if methods else []:
        for group in trained_together(methods):
            learner = experiment.learners[group[0].learner]
            settings = replace(experiment.settings.finetune, learner=learner)
            splits = _holding_out(fold, translations[group[0].engine].splits, task)
            plan, encoders = plan_for(experiment, group), experiment.encoders_for(group)
            rows = train_and_predict(plan, splits, encoders, settings).predictions
            tables += [rows[rows.method == m.strategy].assign(method=str(m)) for m in group]
        scored += len(fold)
        if scored >= _ENOUGH:
            break
    return pd.concat(tables[1:] or tables, ignore_index=True)


def _folds(task: UserTask) -> list[list[Example]]:
    """Divide the source-language examples, keeping repeats of a text together."""
    examples = task.splits()[task.planned([]).train()]
    texts = sorted({digest(wording(example)) for example in examples})
    fold_of = {text: place % _FOLDS for place, text in enumerate(texts)}
    folds: list[list[Example]] = [[] for _ in range(_FOLDS)]
    for example in examples:
        folds[fold_of[digest(wording(example))]].append(example)

    def leaves_two_labels(fold: list[Example]) -> bool:
        return len({example.label for example in set(examples) - set(fold)}) > 1

    return [fold for fold in folds if fold and leaves_two_labels(fold)]


def _holding_out(fold: list[Example], splits: Splits, task: UserTask) -> Splits:
    """Make a fold the only test set, and take it and its translations out of the training sets."""
    ids, changed = {example.id for example in fold}, dict(splits)
    for split, examples in splits.items():
        if split.split == "train":
            changed[split] = [example for example in examples if example.id not in ids]
        elif split.split == "test":
            changed[split] = []
    changed[task.planned([]).test(NAME)] = fold
    return changed
