"""Macro-F1 and its uncertainty, and precision and recall for each class."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from pivotlab.classification.analysis.accuracy import Accuracies
from pivotlab.core.intervals import PLAIN, Array, Estimate, Indices, Scale

CLASSES = ["label", "precision", "recall", "f1", "n", "predicted", "tested"]
UNTESTED = "untested"


class MacroF1s(Accuracies):
    """Vectors like those of `Accuracies`, for macro-F1 averaged over seeds.

    A vector keeps each example's contribution to the accuracy, for the exact sign test. Macro-F1
    is no sum over examples, so its value comes last. As in scikit-learn, the mean runs over the
    classes that occur as a label or as a prediction.
    """

    def _vector(self, ids: Indices, seeds: Indices, labels: Indices, given: Indices) -> Array:
        values, without_example = [], []
        for seed in np.unique(seeds):
            own = seeds == seed
            value, without = _macro_f1(labels[own], given[own])
            values.append(value)
            without_example.append(np.full(self._examples, value))
            without_example[-1][ids[own]] = without
        without_seed = (sum(values) - np.array(values)) / max(1, len(values) - 1)
        parts = super()._vector(ids, seeds, labels, given)[: self._examples]
        return np.hstack([parts, np.mean(without_example, axis=0), without_seed, np.mean(values)])

    def value(self, vector: Array) -> float:
        return round(float(vector[-1]), 10)

    def estimate(self, vector: Array, scale: Scale = PLAIN) -> Estimate:
        return self._estimate(self.value(vector), vector[:-1], scale)


def _macro_f1(labels: Indices, predictions: Indices) -> tuple[float, Array]:
    """Return macro-F1 in percent, and its value without each example in turn."""
    right, size = labels == predictions, int(max(labels.max(), predictions.max())) + 1
    hits = np.bincount(labels[right], minlength=size)
    mentions = np.bincount(np.hstack([labels, predictions]), minlength=size)

    def f1(hits: Indices, mentions: Indices) -> Array:
        return 200 * hits / np.maximum(mentions, 1)

    scores = f1(hits, mentions)
    total, count = scores.sum(), np.count_nonzero(mentions)
    # An example touches its label's class and, if it is wrong, its prediction's.
    sums, counts = np.full(len(labels), total), np.full(len(labels), count)
    for touched, lost in ((labels, 1 + right), (predictions, 1 - right)):
        left = mentions[touched] - lost
        sums += f1(hits[touched] - (lost == 2), left) - scores[touched]
        counts -= left == 0
    return total / count, sums / np.maximum(counts, 1)


def by_class(predictions: pd.DataFrame, trained: Collection[str] = ()) -> pd.DataFrame:
    """Return each class's precision, recall and F1 in percent, with the lowest F1 first.

    A class that is predicted or among the `trained` labels, but is no example's label, is untested.
    It has no recall, and comes last.
    """
    labels = sorted({*trained, *predictions.label, *predictions.prediction})

    def count(occurrences: pd.Series) -> pd.Series:
        return occurrences.value_counts().reindex(labels, fill_value=0)

    hits = count(predictions.label[predictions.label == predictions.prediction])
    table = pd.DataFrame(
        {"n": count(predictions.label), "predicted": count(predictions.prediction)}
    )
    table["precision"] = 100 * hits / table.predicted
    table["recall"] = 100 * hits / table.n
    table["f1"] = 200 * hits / (table.n + table.predicted)
    table["is_untested"] = table.n == 0
    table["tested"] = np.where(table.is_untested, UNTESTED, "yes")
    table = table.rename_axis("label").reset_index()
    order = ["is_untested", "f1", "n", "label"]
    return table.sort_values(order, ascending=[True, True, False, True])[CLASSES]


METRICS = {"accuracy": Accuracies, "macro_f1": MacroF1s}
