"""The verdicts that result tables store, the rules that reach them, and the limits for warnings."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

ALARMING = 20  # warn if a higher percentage of translations is copied or in the wrong language
FITTED = 80  # warn if a classifier's accuracy on its own training examples is lower

LEVEL = 0.05  # the significance level of every test

UNCLEAR = "cannot tell"
BETTER, WORSE = "better", "worse"  # one system or method against another
FIRST = "first"  # the top-ranked method, which the others are tested against
POSITIVE, NEGATIVE = "positive", "negative"  # a correlation, or a source of the transfer gap
AHEAD, NOT_SHOWN = "ahead", "not shown"  # a lead over a trivial baseline

# One training run says nothing about the seed. These words limit a verdict to what was tested.
# The pairs of systems on which a metric is compared with people: all, or those that have a verdict.
ALL_PAIRS, SEPARATED = "all pairs", "separated pairs"
TWO_RUNS = "on these test lines, for these two runs"
ONE_MODEL = "for this model"
ONE_SEED = "on these test examples, for these training runs"


def holm(p_values: Sequence[float] | ArrayLike) -> NDArray[np.float64]:
    """Apply Holm's correction to p-values. A NaN does not count as a test, and stays NaN."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def verdict(difference: float, p_adjusted: float) -> str:
    """Judge a system or method by its difference from another, where higher is better."""
    if p_adjusted < LEVEL:
        return BETTER if difference > 0 else WORSE
    return UNCLEAR


def sign_verdict(value: float, p_adjusted: float) -> str:
    """Judge whether a value is above or below zero."""
    if p_adjusted < LEVEL:
        return POSITIVE if value > 0 else NEGATIVE
    return UNCLEAR


def lead_verdict(lead: float, lead_low: float) -> str:
    """Judge a lead over a trivial baseline by its interval, or by its value if it has none.

    This is not corrected for multiple tests. It serves only to warn where a lead is not shown.
    """
    lowest = lead if math.isnan(lead_low) else lead_low
    return AHEAD if lowest > 0 else NOT_SHOWN
