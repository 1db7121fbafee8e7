"""Jackknife resamples of directions, leaving out each language, block of test lines and seed.

Directions that share a language are not independent, so a language is left out with all of its
directions. English is never left out. The statistics here take values and weights of the shape
[resamples, directions], whose first row is the full table.
"""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from pivotlab.core.intervals import CORRELATION, NOISE, PLAIN, Array, Estimate, Scale, jackknife
from pivotlab.core.languages import ENGLISH

FEWEST = 5  # the minimum number of languages for an interval
BLOCKS = "_blocks"  # column suffix: arrays of the score with each block of test lines left out
SEEDS = "_seeds"  # column suffix: arrays of the mean score with each training seed left out


class Resamples:
    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        sides = [set(table[side]) - {ENGLISH} for side in ("src", "tgt")]
        varied = [side for side in sides if len(side) > 1]  # a sole source or target is fixed
        languages = sorted(set().union(*varied))
        self._languages = len(languages) if len(languages) >= FEWEST else 0
        self.languages = languages[: self._languages]  # those that are left out in turn
        self._freedom = min(map(len, varied), default=1) - 1  # from the side with fewer languages
        self._blocks = _array_length(table, BLOCKS)
        self.seeds = _array_length(table, SEEDS)  # 0 if the seed was not varied
        self.weights = np.ones((1 + self._languages + self._blocks + self.seeds, len(table)))
        codes = np.array(self.languages, str)[:, None]
        for side in (table.src, table.tgt):
            self.weights[1 : 1 + len(codes)] *= codes != side.to_numpy(str)

    def __getitem__(self, column: str) -> Array:
        """Return a column's values in every resample."""
        values = np.tile(self.table[column].to_numpy(float), (len(self.weights), 1))
        _, by_block, by_seed = self.split(values)
        for suffix, part in ((BLOCKS, by_block), (SEEDS, by_seed)):
            arrays = self.table.get(column + suffix, pd.Series())
            known = arrays.notna().to_numpy()
            if len(part) and known.any():
                part[:, known] = np.stack(arrays[known]).T
        return values

    def split(self, values: Array) -> list[Array]:
        """Return views of the resamples without each language, each block and each seed."""
        return np.split(values[1:], [self._languages, self._languages + self._blocks])

    def mean(self, values: Array) -> Array:
        """Average over the directions that have a value."""
        return mean(np.nan_to_num(values), self.weights * ~np.isnan(values))

    def estimate(self, values: Array, scale: Scale = PLAIN) -> Estimate:
        """Turn a statistic's value in every resample into an estimate with its uncertainty."""
        values = np.where(np.abs(values) <= NOISE, 0, values)  # rounding must not break a tie
        by_language, by_block, by_seed = self.split(scale.forward(values))
        variances = {"languages": jackknife(by_language, self._freedom)} if self._languages else {}
        if variances and self._blocks:
            variances["lines"] = jackknife(by_block)
        if variances and self.seeds:
            variances["seeds"] = jackknife(by_seed)
        return Estimate(float(values[0]), variances, scale)

    def correlation(self, x: str, y: str) -> dict[str, Estimate]:
        """Return Pearson's and Spearman's correlations, or NaN for under three directions."""
        one, other = self[x], self[y]
        has_enough = self.weights.sum(axis=1, keepdims=True) > 2
        weights = np.where(has_enough, self.weights, 0.0)
        return {
            "pearson": self.estimate(pearson(one, other, weights), CORRELATION),
            "spearman": self.estimate(spearman(one, other, weights), CORRELATION),
        }

    def doubt(self, estimate: Estimate) -> str:
        """Return why an estimate has no interval, or an empty string if it has one."""
        if not np.isnan(estimate.interval[0]):
            return ""
        if not self._languages:
            return f"no interval from fewer than {FEWEST} languages"
        return "no interval, since the figure rests on one language or one block of lines"


def _array_length(table: pd.DataFrame, suffix: str) -> int:
    """Return the length of the arrays in the columns with this suffix, or 0 if there are none."""
    for column in table.columns[table.columns.str.endswith(suffix)]:
        known = table[column].dropna()
        if len(known):
            return len(known.iloc[0])
    return 0


def ratio(top: Array, bottom: Array) -> Array:
    """Divide, giving NaN where `bottom` is zero up to floating-point error."""
    return np.asarray(top / np.where(np.abs(bottom) > NOISE, bottom, np.nan))


def mean(x: Array, weights: Array) -> Array:
    return ratio((weights * x).sum(axis=1), weights.sum(axis=1))


def covariance(x: Array, y: Array, weights: Array) -> Array:
    return mean((x - mean(x, weights)[:, None]) * (y - mean(y, weights)[:, None]), weights)


def sd(x: Array, weights: Array) -> Array:
    variance = covariance(x, x, weights)
    return np.sqrt(np.where(variance < NOISE**2 * mean(x**2, weights), 0, variance))


def cv(x: Array, weights: Array) -> Array:
    """Return the coefficient of variation: the population standard deviation over the mean."""
    return ratio(sd(x, weights), mean(x, weights))


def pearson(x: Array, y: Array, weights: Array) -> Array:
    return ratio(covariance(x, y, weights), sd(x, weights) * sd(y, weights))


def spearman(x: Array, y: Array, weights: Array) -> Array:
    """Return Spearman's correlation. Left-out directions rank last, so they shift no other rank."""
    x_ranks = rankdata(np.where(weights > 0, x, np.inf), axis=1)
    y_ranks = rankdata(np.where(weights > 0, y, np.inf), axis=1)
    return pearson(x_ranks, y_ranks, weights)
