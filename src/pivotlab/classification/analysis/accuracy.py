"""Classification accuracy and its uncertainty, from one task's per-example predictions."""

import math
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import bdtr

from pivotlab.core.intervals import (
    NOISE,
    PLAIN,
    Array,
    Estimate,
    Indices,
    Scale,
    Variance,
    jackknife,
)
from pivotlab.core.languages import ENGLISH

KEYS = ["task", "encoder", "method", "language"]
_FEW = 25  # if two methods differ on fewer examples, an exact sign test must be significant too


def accuracy(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the accuracy in percent for each task, encoder, method, language and seed."""
    marked = predictions.assign(right=100.0 * (predictions.prediction == predictions.label))
    groups = marked.groupby([*KEYS, "seed"], sort=False)
    notes = {name: (name, "last") for name in ("role", "precision") if name in predictions}
    found = groups.agg(accuracy=("right", "mean"), n=("right", "size"), **notes)
    return found.reset_index()


def source_language(predictions: pd.DataFrame) -> str:
    """Return the language of the task's training set, which is not one of its targets."""
    if "source" in predictions and len(predictions):
        return str(predictions.source.iloc[0])
    return ENGLISH


def distinct_methods(predictions: pd.DataFrame) -> pd.DataFrame:
    """Drop duplicate predictions of an encoder that ran a method in two roles, keeping the last."""
    return predictions.drop_duplicates([*KEYS, "seed", "id"], keep="last")


def _units(predictions: pd.DataFrame) -> pd.Series:
    """Return what each prediction is left out with. A task gives units to all examples or none."""
    has_units = "unit" in predictions and predictions.unit.notna().all()
    return predictions.unit if has_units else predictions.id


class Accuracies:
    """The accuracy for each value of `keys`, as vectors that can be averaged and subtracted.

    A vector holds each example's contribution to the accuracy, then the accuracy without each
    example, then the accuracy without each seed, so the difference of two vectors is paired.
    An example and its translations share an id, and are left out together. So are the examples that
    share a `unit`, which then count as one example.
    """

    def __init__(self, predictions: pd.DataFrame, keys: list[str]) -> None:
        ids, examples = pd.factorize(_units(predictions))
        seeds, runs = pd.factorize(predictions.seed)
        self.ids = list(map(str, examples))
        self._examples, self._seeds = len(examples), len(runs)
        classes, _ = pd.factorize(pd.concat([predictions.label, predictions.prediction]))
        answers = np.vstack([ids, seeds, classes.reshape(2, -1)])
        places = defaultdict(list)
        key_columns = [predictions[name].tolist() for name in keys]
        for place, key in enumerate(zip(*key_columns, strict=True)):
            places[key].append(place)
        self._keys = keys
        self._vectors = {key: self._vector(*answers[:, rows]) for key, rows in places.items()}

    def _vector(self, ids: Indices, seeds: Indices, labels: Indices, given: Indices) -> Array:
        grids = np.zeros((2, self._examples, self._seeds))  # [points or counts, example, seed]
        np.add.at(grids[0], (ids, seeds), 100.0 * (labels == given))
        np.add.at(grids[1], (ids, seeds), 1)
        totals = grids.sum(axis=(1, 2))[:, None]
        points, counts = totals - np.hstack([grids.sum(axis=2), grids.sum(axis=1)])
        left_out = points / np.where(counts > 0, counts, np.nan)
        return np.hstack([grids[0].sum(axis=1) / len(ids), left_out])

    def means(self, *keys: str) -> dict[tuple[str, ...], Array]:
        """Return a vector for each value of `keys`, macro-averaged over the other keys."""
        groups = defaultdict(list)
        for key, vector in self._vectors.items():
            groups[tuple(key[self._keys.index(name)] for name in keys)].append(vector)
        return {key: np.mean(vectors, axis=0) for key, vectors in groups.items()}

    def value(self, vector: Array) -> float:
        total = math.fsum(vector[: self._examples])
        return total if abs(total) > 1e3 * NOISE else 0.0

    def estimate(self, vector: Array, scale: Scale = PLAIN) -> Estimate:
        return self._estimate(self.value(vector), vector, scale)

    def _estimate(self, value: float, vector: Array, scale: Scale) -> Estimate:
        parts, by_example, by_seed = np.split(vector, [self._examples, 2 * self._examples])
        # Add the variance of one more example, so that a unanimous sample does not look certain.
        size = jackknife(by_example).size + (100 / self._examples) ** 2
        variances = {"examples": Variance(size, max(1, self._examples - 1))}
        if len(by_seed) > 1:
            variances["seeds"] = jackknife(by_seed)
        signs = np.sign(parts[np.abs(parts) > NOISE])
        # With one language and one seed, this sign test is McNemar's exact test.
        rarer = min(np.count_nonzero(signs > 0), np.count_nonzero(signs < 0))
        exact = min(1, 2 * bdtr(rarer, len(signs), 0.5)) if 0 < len(signs) < _FEW else 0
        return Estimate(value, variances, scale, float(exact))
