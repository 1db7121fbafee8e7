"""95% intervals from resampling languages.

Directions that share a language are not independent, so the languages are drawn with replacement,
and a direction weighs the product of how often its two were drawn. English always counts once.
Each statistic takes weights [1 + draws, directions], whose first row is the table as it stands.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pivotlab.core.languages import ENGLISH

Array = NDArray[np.float64]

DRAWS = 1000
FEWEST = 5  # languages; with fewer there is no interval
_NOISE = 1e-12  # at most this is what rounding leaves of zero


def resampled(table: pd.DataFrame) -> Array:
    languages = sorted({*table.src, *table.tgt} - {ENGLISH})
    if (count := len(languages)) < FEWEST:
        return np.ones((1, len(table)))
    times = np.ones((1 + DRAWS, count + 1))
    times[1:, :count] = np.random.default_rng(0).multinomial(count, [1 / count] * count, DRAWS)
    place = pd.Index([*languages, ENGLISH])
    source, target = (times.take(place.get_indexer(x), axis=1) for x in (table.src, table.tgt))
    return np.asarray(source * target)


def estimate(name: str, values: Array) -> dict[str, float]:
    """A statistic's value and its percentile interval, as three columns."""
    values = np.where(np.abs(values) <= _NOISE, 0, values)  # or a tie could count as a win
    draws = values[1:][np.isfinite(values[1:])]
    usable = np.isfinite(values[0]) and len(draws) >= DRAWS / 2
    low, high = np.percentile(draws, [2.5, 97.5]) if usable else (np.nan, np.nan)
    return {name: float(values[0]), f"{name}_low": float(low), f"{name}_high": float(high)}


def columns(*names: str) -> list[str]:
    return [f"{name}_{end}" for name in names for end in ("low", "high")]


def ratio(top: Array, bottom: Array) -> Array:
    """Not a number where `bottom` is zero, or is what rounding has left of zero."""
    return np.asarray(top / np.where(np.abs(bottom) > _NOISE, bottom, np.nan))


def mean(x: Array, weights: Array) -> Array:
    return ratio(np.einsum("...n,...n", weights, x), weights.sum(axis=1))


def covariance(x: Array, y: Array, weights: Array) -> Array:
    centred = x - mean(x, weights)[:, None]
    return mean(centred * (centred if y is x else y - mean(y, weights)[:, None]), weights)


def cv(x: Array, weights: Array) -> Array:
    """The population standard deviation over the mean."""
    return ratio(np.sqrt(covariance(x, x, weights)), mean(x, weights))


def pearson(x: Array, y: Array, weights: Array) -> Array:
    varies = np.ptp(x) > 0 and np.ptp(y) > 0
    spread = np.sqrt(covariance(x, x, weights) * covariance(y, y, weights))
    return ratio(covariance(x, y, weights), spread * varies)


def spearman(x: Array, y: Array, weights: Array) -> Array:
    return pearson(_ranks(x, weights), _ranks(y, weights), weights)


def _ranks(x: Array, weights: Array) -> Array:
    """As if each value stood there as often as it weighs. Ties share their middle rank."""
    _, level, sizes = np.unique(x, return_inverse=True, return_counts=True)
    totals = np.add.reduceat(weights[:, np.argsort(x)], sizes.cumsum() - sizes, axis=1)
    return np.asarray((totals.cumsum(axis=1) - totals / 2)[:, level])


def correlation(x: pd.Series, y: pd.Series, weights: Array) -> dict[str, float]:
    """Not numbers for two points, which always lie on a line."""
    pair = x.to_numpy(float), y.to_numpy(float), weights * (len(x) > 2)
    return estimate("pearson", pearson(*pair)) | estimate("spearman", spearman(*pair))
