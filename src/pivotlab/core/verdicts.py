"""The levels at which a difference counts and a fault is warned of, and the verdicts' words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

ALARMING = 20  # warn if more of a translated set is copied or in the wrong language
FITTED = 80  # warn if a classifier's accuracy on its own training examples is lower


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
