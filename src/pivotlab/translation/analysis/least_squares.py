"""Ordinary least squares on directions, fitted afresh in every jackknife resample.

A fit needs only the sums of products of its columns. These are collected target by target, so that
holding a target out is one subtraction, and no array holds every direction for every resample.
"""

import numpy as np

from pivotlab.core.intervals import Array, Indices
from pivotlab.translation.analysis.resamples import Resamples, ratio


class Regression:
    """The regression of `scores`, of the shape [versions, directions], on some features."""

    def __init__(self, resamples: Resamples, features: list[str], scores: Array) -> None:
        self._resamples = resamples
        x = np.stack([resamples[name] for name in features], axis=-1)
        deviations = x[0].std(axis=0)
        self._units = np.where(deviations > 0, deviations, 1)  # a constant feature gets no slope
        z_scores = (x - x[0].mean(axis=0)) / self._units
        y = scores[..., None]
        # [versions, directions, columns], where the columns are 1, the features and the score
        self._columns = np.concatenate([np.ones_like(y), z_scores, y], axis=-1)
        self._targets = list(resamples.table.groupby("tgt").indices.values())
        self._sums = np.asarray(sum(map(self._products, self._targets)))

    def slopes(self) -> tuple[Array, Array]:
        """Return the change in score per unit of each feature, and the rank of the features.

        The slopes have the shape [resamples, features].
        """
        slopes, _, rank = _solve(self._sums)
        return slopes / self._units, rank

    def errors(self, held_out: bool) -> tuple[Array, Array]:
        """Return the mean absolute and the mean squared error in every resample.

        With `held_out`, each target's scores are predicted from a fit to all other targets.
        """
        resamples, weights = self._resamples, _error_weights(self._sums)
        absolute, squared = np.zeros((2, len(self._sums)))
        for rows in self._targets:
            if held_out:
                weights = _error_weights(self._sums - self._products(rows))
            by_language, by_block, by_seed = resamples.split(weights)
            by_version = np.concatenate([weights[:1], by_block, by_seed])
            columns = self._columns[:, rows]
            # einsum starts none of BLAS's threads, which cost more than they save here.
            without = np.einsum("lc,cd->ld", by_language, columns[0].T.copy())
            errors = resamples.join(
                np.einsum("vc,vdc->vd", by_version, columns),
                np.where(resamples.kept(rows), without, 0),
            )
            absolute += np.abs(errors).sum(axis=1)
            squared += np.square(errors).sum(axis=1)
        counts = self._sums[:, 0, 0]
        return ratio(absolute, counts), ratio(squared, counts)

    def _products(self, rows: Indices) -> Array:
        """Sum the products of the columns for one target: [resamples, columns, columns]."""
        columns = self._columns[:, rows]
        return self._resamples.total_into_target(rows, columns[..., None] * columns[..., None, :])


def _solve(sums: Array) -> tuple[Array, Array, Array]:
    """Return each resample's slopes, its intercept, and the rank of its features.

    With no more directions than coefficients any fit would be perfect, so the slopes are NaN.
    """
    count = sums[:, :1, :1]
    means = sums[:, :1, 1:] / np.maximum(count, 1)  # [resamples, 1, features + 1]
    spread = sums[:, 1:, 1:] / np.maximum(count, 1) - means.mT * means
    sizes, axes = np.linalg.eigh(spread[:, :-1, :-1])
    varies = sizes > 1e-10  # a combination of features that never varies gets no slope
    inverse = (axes * (varies / np.where(varies, sizes, 1))[:, None]) @ axes.mT
    slopes = np.where(count > sums.shape[1] - 1, inverse @ spread[:, :-1, -1:], np.nan)[..., 0]
    return slopes, means[:, 0, -1] - (means[:, 0, :-1] * slopes).sum(axis=1), varies.sum(axis=1)


def _error_weights(sums: Array) -> Array:
    """Return the weights that turn a direction's columns into its score less the predicted one."""
    slopes, intercepts, _ = _solve(sums)
    return np.column_stack([-intercepts, -slopes, np.ones_like(intercepts)])
