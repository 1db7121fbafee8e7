"""Jackknife resamples of directions, leaving out each language, block of test lines and seed.

Directions that share a language are not independent, so a language is left out with all of its
directions. English is never left out.

A statistic has a value for each resample: the full table first, then the table without each
language, each block and each seed. Leaving out a block or a seed changes the scores, so a column
has the shape [versions, directions], in that order. Leaving out a language changes no score. A sum
without it is the full sum less that over its directions, which takes one pass for all languages.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pivotlab.core.intervals import (
    CORRELATION,
    NOISE,
    PLAIN,
    SPREAD,
    Array,
    Estimate,
    Indices,
    Scale,
    jackknife,
)
from pivotlab.core.languages import ENGLISH

FEWEST = 5  # the minimum number of languages for an interval
BLOCKS = "_blocks"  # column suffix: arrays of the score with each block of test lines left out
SEEDS = "_seeds"  # column suffix: arrays of the mean score with each training seed left out


class Resamples:
    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        sides = [set(table[side].unique()) - {ENGLISH} for side in ("src", "tgt")]
        varied = [side for side in sides if len(side) > 1]  # a sole source or target is fixed
        languages = sorted(set().union(*varied))
        self._languages = len(languages) if len(languages) >= FEWEST else 0
        self.languages = languages[: self._languages]  # those that are left out in turn
        self._freedom = min(map(len, varied), default=1) - 1  # from the side with fewer languages
        self._blocks = _array_length(table, BLOCKS)
        self.seeds = _array_length(table, SEEDS)  # 0 if the seed was not varied
        # The resample that leaves out each direction's source, and its target; 0 if none does.
        index = pd.Index(self.languages, dtype=object)
        self._without_source = 1 + index.get_indexer(table.src)
        self._without_target = 1 + index.get_indexer(table.tgt)

    def __getitem__(self, column: str) -> Array:
        """Return a column's values: [versions, directions]."""
        versions = 1 + self._blocks + self.seeds
        values = np.tile(self.table[column].to_numpy(float), (versions, 1))
        by_block, by_seed = np.split(values[1:], [self._blocks])
        for suffix, part in ((BLOCKS, by_block), (SEEDS, by_seed)):
            if len(part) and column + suffix in self.table:
                arrays = self.table[column + suffix]
                known = arrays.notna().to_numpy()
                if known.any():
                    part[:, known] = np.array(arrays[known].tolist()).T
        return values

    def split(self, values: Array) -> list[Array]:
        """Return a statistic's values without each language, each block and each seed."""
        return np.split(values[1:], [self._languages, self._languages + self._blocks])

    @staticmethod
    def join(by_version: Array, by_language: Array) -> Array:
        """Put a statistic's values for the versions and without each language into one order."""
        return np.concatenate([by_version[:1], by_language, by_version[1:]])

    def kept(self, rows: Indices) -> NDArray[np.bool_]:
        """Say which of some directions remain without each language: [languages, rows]."""
        resample = np.arange(1, 1 + self._languages)[:, None]
        sources, targets = self._without_source[rows], self._without_target[rows]
        return np.asarray((sources != resample) & (targets != resample))

    def total(self, values: Array) -> Array:
        """Sum over the directions, in every resample."""
        totals, length = values.sum(axis=1), 1 + self._languages
        as_source = np.bincount(self._without_source, values[0], length)
        as_target = np.bincount(self._without_target, values[0], length)
        return self.join(totals, totals[0] - (as_source + as_target)[1:])

    def total_into_target(self, rows: Indices, values: Array) -> Array:
        """Sum arrays [versions, rows, ...] over one target's directions, in every resample."""
        totals = values.sum(axis=1)
        left_out = np.zeros((1 + self._languages, *totals.shape[1:]))
        left_out[self._without_source[rows]] = values[0]
        left_out[self._without_target[rows[0]]] = totals[0]
        return self.join(totals, totals[0] - left_out[1:])

    def mean(self, values: Array) -> Array:
        """Average over the directions that have a value, in every resample."""
        known = ~np.isnan(values)
        return ratio(self.total(np.where(known, values, 0)), self.total(known.astype(float)))

    def covariance(self, x: Array, y: Array) -> Array:
        # Centring keeps the products small, so that subtracting them loses no precision.
        x, y = x - self.mean(x)[0], y - self.mean(y)[0]
        return self.mean(x * y) - self.mean(x) * self.mean(y)

    def variance(self, values: Array) -> Array:
        """Return the population variance, which is exactly zero where only rounding is left."""
        variance = self.covariance(values, values)
        rounding = NOISE * variance[0] + NOISE**2 * self.mean(values**2)
        return np.where(variance <= rounding, 0, variance)

    def sd(self, values: Array) -> Array:
        return np.sqrt(self.variance(values))

    def cv(self, values: Array) -> Array:
        """Return the coefficient of variation: the population standard deviation over the mean."""
        return ratio(self.sd(values), self.mean(values))

    def pearson(self, x: Array, y: Array) -> Array:
        return ratio(self.covariance(x, y), self.sd(x) * self.sd(y))

    def spearman(self, x: Array, y: Array) -> Array:
        """Return Spearman's correlation, with the directions ranked afresh in every resample."""
        versions = [(_Ranks(one), _Ranks(other)) for one, other in zip(x, y, strict=True)]
        none = np.empty(0, np.intp)
        by_version = [_rank_correlation(*ranks, none) for ranks in versions]
        by_language = [_rank_correlation(*versions[0], rows) for rows in self._left_out()]
        return self.join(np.array(by_version), np.array(by_language))

    def _left_out(self) -> list[Indices]:
        """Return the places in the table of each language's directions."""
        resamples = np.concatenate([self._without_source, self._without_target])
        rows = np.tile(np.arange(len(self.table)), 2)[np.argsort(resamples)]
        counts = np.bincount(resamples, minlength=1 + self._languages)
        return np.split(rows, np.cumsum(counts)[:-1])[1:]

    def estimate(self, values: Array, scale: Scale = PLAIN) -> Estimate:
        """Turn a statistic's value in every resample into an estimate with its uncertainty."""
        values = np.where(np.abs(values) <= NOISE, 0, values)  # rounding must not break a tie
        if scale is SPREAD and not values.all():  # zero has no logarithm, and so no interval
            return Estimate(float(values[0]))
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
        has_enough = self.total(np.ones_like(one)) > 2
        pearson = np.where(has_enough, self.pearson(one, other), np.nan)
        spearman = np.where(np.isnan(pearson), np.nan, self.spearman(one, other))
        return {
            "pearson": self.estimate(pearson, CORRELATION),
            "spearman": self.estimate(spearman, CORRELATION),
        }

    def doubt(self, estimate: Estimate) -> str:
        """Return why an estimate has no interval, or an empty string if it has one."""
        if not np.isnan(estimate.interval[0]):
            return ""
        if not self._languages:
            return f"no interval from fewer than {FEWEST} languages"
        return "no interval, since the figure rests on one language or one block of lines"


class _Ranks:
    """Values that are sorted once, and can then be ranked without any of them by counting."""

    def __init__(self, values: Array) -> None:
        _, self._levels, self._counts = np.unique(values, return_inverse=True, return_counts=True)

    def without(self, rows: Indices) -> Array:
        """Return each rank less the mean rank, and 0 for `rows`. Ties share their mean rank."""
        counts = self._counts - np.bincount(self._levels[rows], minlength=len(self._counts))
        ranks = (np.cumsum(counts) - (counts + counts.sum()) / 2)[self._levels]
        ranks[rows] = 0
        return np.asarray(ranks)


def _rank_correlation(one: _Ranks, other: _Ranks, left_out: Indices) -> float:
    x, y = one.without(left_out), other.without(left_out)
    # `x @ y` would start BLAS's threads, which cost more than they save here.
    xy, xx, yy = (np.einsum("i,i", *pair) for pair in ((x, y), (x, x), (y, y)))
    return float(xy / np.sqrt(xx * yy)) if xx and yy else np.nan


def _array_length(table: pd.DataFrame, suffix: str) -> int:
    """Return the length of the arrays in the columns with this suffix, or 0 if there are none."""
    for column in table.columns:
        if column.endswith(suffix):
            known = table[column].dropna()
            if len(known):
                return len(known.iloc[0])
    return 0


def ratio(top: Array, bottom: Array) -> Array:
    """Divide, giving NaN where `bottom` is zero up to floating-point error."""
    return np.asarray(top / np.where(np.abs(bottom) > NOISE, bottom, np.nan))
