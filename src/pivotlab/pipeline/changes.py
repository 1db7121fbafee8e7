"""Tests of the change in each figure between two runs, from their tables `left_out.csv`."""

import numpy as np
import pandas as pd

from pivotlab.core.intervals import Estimate, Variance, jackknife
from pivotlab.core.verdicts import LEVEL, UNCLEAR, holm

# The columns of `left_out.csv`, and the values of its column `source`.
LEFT_OUT = ["key", "value", "source", "units", "left_out"]
SCOPE = "scope"  # a row whose `units` name the directions or languages that the mean covers
LANGUAGES, LINES, EXAMPLES, SEEDS = "languages", "lines", "examples", "seeds"  # sources of chance

COLUMNS = ["key", "before", "after", "change", "change_low", "change_high", "p_adjusted", "verdict"]

BEYOND_NOISE = "beyond noise"  # significant, by a test that covers every training that differs
THESE_RUNS = "these runs"  # significant, but another training seed alone could do the same
INCOMPARABLE = "incomparable"  # the two means cover different directions or languages

_WITHOUT_TRANSLATION = ".zero-shot"  # ends the key of the strategy that needs no engine


def changes(before: pd.DataFrame, after: pd.DataFrame, same_engine: bool = False) -> pd.DataFrame:
    """Test each figure that both runs have, with Holm's correction over all of them.

    The runs are paired by each source of chance whose units they share, such as the test lines.
    `same_engine` says that the classifiers of both runs got their translations from one model.
    """
    rows = []
    both = before.merge(after, on=["key", "source"], suffixes=("_before", "_after"))
    for column in ("units_before", "units_after", "left_out_before", "left_out_after"):
        both[column] = both[column].astype(object).fillna("")
    for key, own in both.groupby("key", sort=False):
        old, new = own.value_before.iloc[0], own.value_after.iloc[0]
        covered = own[own.source.isin([SCOPE, LANGUAGES])]
        if (covered.units_before != covered.units_after).any():
            rows.append((key, old, new, np.nan, np.nan, np.nan, np.nan, INCOMPARABLE))
            continue
        variances = _variances(own)
        seeds_varied = all(f"{SEEDS} {run}" in variances for run in ("before", "after"))
        covers_training = seeds_varied and (same_engine or key.endswith(_WITHOUT_TRANSLATION))
        estimate = Estimate(new - old, variances)
        if_significant = BEYOND_NOISE if covers_training else THESE_RUNS
        rows.append((key, old, new, new - old, *estimate.interval, estimate.p(), if_significant))
    table = pd.DataFrame(rows, columns=COLUMNS)
    table["p_adjusted"] = holm(table.p_adjusted)
    stands = (table.p_adjusted < LEVEL) | (table.verdict == INCOMPARABLE)
    return table.assign(verdict=table.verdict.where(stands, UNCLEAR))


def _variances(figure: pd.DataFrame) -> dict[str, Variance]:
    """Return the variance of a figure's change from each source that has several units."""
    variances = {}
    for row in figure.itertuples():
        old = np.array(str(row.left_out_before).split(), float)
        new = np.array(str(row.left_out_after).split(), float)
        is_paired = (
            row.units_before and row.units_before == row.units_after and len(old) == len(new)
        )
        parts = {"paired": new - old} if is_paired else {"before": old, "after": new}
        for name, values in parts.items():
            if len(values) > 1:
                variances[f"{row.source} {name}"] = jackknife(values)
    return variances
