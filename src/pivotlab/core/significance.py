"""The significance level, the correction for many tests, and the verdicts of every comparison."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEVEL = 0.05
BETTER, WORSE, UNCLEAR = "better", "worse", "cannot tell"


def holm(p_values: Sequence[float] | ArrayLike) -> NDArray[np.float64]:
    """Apply Holm's correction to p-values. A NaN does not count as a test, and stays NaN."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def verdict(difference: float, p_adjusted: float) -> str:
    return (BETTER if difference > 0 else WORSE) if p_adjusted < LEVEL else UNCLEAR
