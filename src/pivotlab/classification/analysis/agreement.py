"""What can be measured without labels in the target languages. None of it is accuracy there."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from pivotlab.classification.analysis.choice import ALL, Ranking
from pivotlab.classification.analysis.f1 import METRICS
from pivotlab.core.intervals import PERCENT, columns

SOURCE_ACCURACY = [
    "language",
    "method",
    *(x for name in METRICS for x in (name, *columns(name))),
    "n",
]
AGREEMENT = ["language", "method", "kept", "agreement", *columns("agreement"), "n"]
LABEL_SHARES = ["language", "label", "share", "training_share"]


def source_accuracy(predictions: pd.DataFrame, has_choices: bool) -> pd.DataFrame:
    """Score each method on its predictions in the source language."""
    rows = []
    for (language, method), of_method in predictions.groupby(["language", "method"], sort=False):
        row = {"language": language, "method": method, "n": of_method.id.nunique()}
        for metric in ["accuracy"] if has_choices else METRICS:
            ranking = Ranking(of_method, language, metric)
            row |= ranking.scores.estimate(ranking.vectors[method], PERCENT).columns(metric)
        rows.append(row)
    return pd.DataFrame(rows, columns=SOURCE_ACCURACY)


def agreement(predictions: pd.DataFrame, kept: str) -> pd.DataFrame:
    """Give the percentage of unlabelled texts on which each other method repeats the kept one."""
    keys = ["language", "id", "seed"]
    of_kept = predictions[predictions.method == kept].set_index(keys).prediction.rename("label")
    others = predictions[predictions.method != kept].drop(columns="label").join(of_kept, on=keys)
    rows = []
    for language in [ALL, *others.language.unique()] if len(others) else []:
        ranking = Ranking(others, language, "accuracy")
        texts = others if language == ALL else others[others.language == language]
        for method, vector in ranking.vectors.items():
            estimate = ranking.scores.estimate(vector, PERCENT).columns("agreement")
            row = {"language": language, "method": method, "kept": kept, "n": texts.id.nunique()}
            rows.append(row | estimate)
    return pd.DataFrame(rows, columns=AGREEMENT)


def label_shares(predictions: pd.DataFrame, training_labels: Sequence[str]) -> pd.DataFrame:
    """Set each label's share of one method's predictions beside its share of the training data."""
    trained = Counter(training_labels)
    rows = []
    for language, of_language in predictions.groupby("language", sort=False):
        predicted = Counter(of_language.prediction)
        for label in sorted(predicted | trained, key=lambda label: -predicted[label]):
            share = 100 * predicted[label] / predicted.total()
            training_share = 100 * trained[label] / trained.total() if trained else None
            rows.append((language, label, share, training_share))
    return pd.DataFrame(rows, columns=LABEL_SHARES)
