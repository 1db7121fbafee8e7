"""Scores within a language family or script against across them (Tan and Monz, Tables 6 and 12)."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from pivotlab.core import intervals
from pivotlab.core.intervals import Array
from pivotlab.core.languages import TIERS
from pivotlab.translation.analysis import controls
from pivotlab.translation.analysis.controls import Effect
from pivotlab.translation.analysis.factors import BLOCKS
from pivotlab.translation.analysis.features import Sample
from pivotlab.translation.analysis.resamples import Resamples
from pivotlab.translation.analysis.variation import ANY

_COLUMNS = [
    "system",
    "metric",
    "feature",
    "side",
    "tier",
    "same",
    "different",
    "difference",
    "t",
    "p",
    "n_same",
    "n_different",
    *intervals.columns("difference"),
    *controls.COLUMNS,
    "reason",
]


def group_tests(samples: list[Sample]) -> pd.DataFrame:
    """Test for family and script effects over all directions, then per source and target tier."""
    rows = []
    for sample in samples:
        if not sample.features:
            continue
        table = sample.table
        parts: dict[tuple[str, str], pd.DataFrame] = {("both", ANY): table}
        for side in ("src", "tgt"):
            for tier in TIERS:
                parts[side, tier] = table[table[f"{side}_tier"] == tier]
        for feature in BLOCKS["linguistic"]:
            for (side, name), part in parts.items():
                if feature in sample.features and part[feature].nunique() == 2:
                    key = {**sample.key, "feature": feature, "side": side, "tier": name}
                    rows.append({**key, **_compare(part, feature)})
    return pd.DataFrame(rows, columns=_COLUMNS)


def group_effect(resamples: Resamples, feature: str) -> Effect:
    """Return the mean score of the directions that have the feature minus that of the others."""
    values = resamples[feature]

    def difference(scores: Array) -> Array:
        inside, outside = (np.where(values == side, scores, np.nan) for side in (1, 0))
        return resamples.mean(inside) - resamples.mean(outside)

    return Effect.measure(resamples, difference)


def _compare(table: pd.DataFrame, feature: str) -> dict[str, object]:
    """Compare both groups. Welch's two-sided test assumes independence; the interval does not."""
    table = table.dropna(subset=feature)
    inside, resamples = table[feature].to_numpy() == 1, Resamples(table)
    same, different = table.score[inside], table.score[~inside]
    effect = group_effect(resamples, feature)
    t, p = _welch(same, different)
    return {
        "same": same.mean(),
        "different": different.mean(),
        "n_same": len(same),
        "n_different": len(different),
        "t": t,
        "p": p,
        **effect.estimate.columns("difference"),
        **effect.columns(),
        "reason": resamples.doubt(effect.estimate) or None,
    }


def _welch(one: pd.Series, other: pd.Series) -> tuple[float, float]:
    """Return Welch's t and its two-sided p. scipy.stats has it too, but is slow to import."""
    counts = np.array([len(one), len(other)])
    variances = np.array([one.var(), other.var()]) / counts  # of the two means
    if not variances.sum() > 0:  # also true for a group of one, whose variance is NaN
        return np.nan, np.nan
    t = (one.mean() - other.mean()) / np.sqrt(variances.sum())
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return t, 2 * stdtr(freedom, -abs(t))
