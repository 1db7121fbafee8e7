"""Jackknife resamples of directions, leaving out each language and each block of test lines.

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


class Resamples:
    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        sides = [set(table[side]) - {ENGLISH} for side in ("src", "tgt")]
        varied = [side for side in sides if len(side) > 1]  # a sole source or target is fixed
        languages = sorted(set().union(*varied))
        self._languages = len(languages) if len(languages) >= FEWEST else 0
        self.languages = languages[: self._languages]  # those that are left out in turn
        self._freedom = min(map(len, varied), default=1) - 1  # from the side with fewer languages
        known = table.get(f"score{BLOCKS}", pd.Series()).dropna()
        self._blocks = len(known.iloc[0]) if len(known) else 0
        self.weights = np.ones((1 + self._languages + self._blocks, len(table)))
        codes = np.array(self.languages, str)[:, None]
        for side in (table.src, table.tgt):
            self.weights[1 : 1 + len(codes)] *= codes != side.to_numpy(str)

    def __getitem__(self, column: str) -> Array:
        """Return a column's values in every resample."""
        values = np.tile(self.table[column].to_numpy(float), (len(self.weights), 1))
        blocks = self.table.get(column + BLOCKS, pd.Series())
        known = blocks.notna().to_numpy()
        if self._blocks and known.any():
            values[-self._blocks :, known] = np.stack(blocks[known]).T
        return values

    def mean(self, values: Array) -> Array:
        """Average over the directions that have a value."""
        return mean(np.nan_to_num(values), self.weights * ~np.isnan(values))

    def estimate(self, values: Array, scale: Scale = PLAIN) -> Estimate:
        """Turn a statistic's value in every resample into an estimate with its uncertainty."""
        values = np.where(np.abs(values) <= NOISE, 0, values)  # rounding must not break a tie
        by_language, by_block = np.split(scale.forward(values[1:]), [self._languages])
        variances = {"languages": jackknife(by_language, self._freedom)} if self._languages else {}
        if variances and self._blocks:
            variances["lines"] = jackknife(by_block)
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
