"""Correlations and nested regressions on zero-shot scores (Tan and Monz, Tables 4 and 5)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pivotlab.analysis import intervals
from pivotlab.analysis.features import Sample
from pivotlab.analysis.intervals import Array

BLOCKS = {
    "data_size": ["src_size", "tgt_size"],
    "english": ["src_to_en", "en_to_tgt"],
    "overlap": ["overlap"],
    "linguistic": ["same_family", "same_script"],
}
REGRESSIONS = ["data_size", "english", "english+overlap", "english+overlap+linguistic"]


def correlations(samples: list[Sample]) -> pd.DataFrame:
    """Empty where the score never varies."""
    rows = []
    for sample in samples:
        table, weights = sample.table, intervals.resampled(sample.table)
        rows += [
            {**sample.key, "feature": name, "n": len(table)}
            | intervals.correlation(table[name], table.score, weights)
            for name in sample.features
        ]
    names = ["system", "metric", "feature", "pearson", "spearman", "n"]
    return pd.DataFrame(rows, columns=[*names, *intervals.columns("pearson", "spearman")])


def _models(samples: list[Sample]) -> Iterator[tuple[dict[str, object], pd.DataFrame, list[str]]]:
    """Each regression without the blocks that a sample lacks, and named by those that it has."""
    for sample in samples:
        usable = {block: [x for x in BLOCKS[block] if x in sample.features] for block in BLOCKS}
        kept = (tuple(x for x in name.split("+") if usable[x]) for name in REGRESSIONS)
        for blocks in filter(None, dict.fromkeys(kept)):
            key = {**sample.key, "features": "+".join(blocks), "n": len(sample.table)}
            yield key, sample.table, [name for block in blocks for name in usable[block]]


def regressions(samples: list[Sample]) -> pd.DataFrame:
    """Ordinary least squares, judged in sample and on each target language held out in turn.

    The intervals resample the errors of these fits, and do not fit again.
    """
    rows = []
    for key, table, features in _models(samples):
        x, y, targets = table[features].to_numpy(float), table.score.to_numpy(), table.tgt
        held_out = np.empty_like(y)
        for target in targets.unique():
            test = (targets == target).to_numpy()
            held_out[test] = predict(x[~test], y[~test], x[test])
        weights = intervals.resampled(table)
        for fit, predicted in (("in_sample", predict(x, y, x)), ("held_out_target", held_out)):
            rows.append(key | {"fit": fit} | errors(y, predicted, weights))
    names = ["system", "metric", "features", "fit", "r2", "mae", "rmse", "n"]
    return pd.DataFrame(rows, columns=[*names, *intervals.columns("r2", "mae", "rmse")])


def coefficients(samples: list[Sample]) -> pd.DataFrame:
    """The points that one unit of each feature adds, fitted again on every resample."""
    rows = []
    for key, table, features in _models(samples):
        x, y = table[features].to_numpy(float), table.score.to_numpy()
        fitted = slopes(x, y, intervals.resampled(table))
        rows += [
            key | {"feature": name} | intervals.estimate("coefficient", values)
            for name, values in zip(features, fitted.T, strict=True)
        ]
    names = ["system", "metric", "features", "feature", "coefficient", "n"]
    return pd.DataFrame(rows, columns=[*names, *intervals.columns("coefficient")])


def slopes(x: Array, y: Array, weights: Array) -> Array:
    """[resamples, features]. Not numbers where those cannot be told apart, or rows are too few."""
    design = np.column_stack([(x - x.mean(axis=0)) / x.std(axis=0), np.ones(len(y))])
    gram = np.tensordot(weights, design[:, :, None] * design[:, None], axes=1)
    solution = np.einsum("rij,rj->ri", np.linalg.pinv(gram), weights @ (design * y[:, None]))
    determined = np.linalg.matrix_rank(gram, rtol=1e-10) == design.shape[1]
    determined &= np.count_nonzero(weights, axis=1) > design.shape[1]
    return np.asarray(np.where(determined[:, None], solution[:, :-1] / x.std(axis=0), np.nan))


def predict(x: Array, y: Array, new_x: Array) -> Array:
    """Fit with an intercept. With no more rows than coefficients, any fit would be perfect."""
    if len(y) <= x.shape[1] + 1:
        return np.full(len(new_x), np.nan)
    centre = x.mean(axis=0)
    solution, *_ = np.linalg.lstsq(x - centre, y - y.mean())
    return np.asarray(y.mean() + (new_x - centre) @ solution)


def errors(y: Array, predicted: Array, weights: Array) -> dict[str, float]:
    """R², mean absolute error and root mean square error."""
    squared = intervals.mean((y - predicted) ** 2, weights)
    return (
        intervals.estimate("r2", 1 - intervals.ratio(squared, intervals.covariance(y, y, weights)))
        | intervals.estimate("mae", intervals.mean(np.abs(y - predicted), weights))
        | intervals.estimate("rmse", np.sqrt(squared))
    )
