"""Tests of the change in each figure between two runs, from their tables `left_out.csv`."""

import numpy as np
import pandas as pd

from pivotlab.analysis.intervals import Estimate, Variance, jackknife
from pivotlab.core.significance import holm

COLUMNS = ["key", "before", "after", "change", "change_low", "change_high", "p_adjusted"]


def changes(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Test each figure that both runs have, with Holm's correction over all of them.

    The runs are paired by each source of chance whose units they share, such as the test lines.
    """
    rows = []
    for key, own in before.merge(after, on=["key", "source"], suffixes=("_0", "_1")).groupby(
        "key", sort=False
    ):
        variances: dict[str, Variance] = {}
        for row in own.fillna("").itertuples():
            old, new = (
                np.array(str(text).split(), float) for text in (row.left_out_0, row.left_out_1)
            )
            parts = [new - old] if row.units_0 and row.units_0 == row.units_1 else [old, new]
            variances |= {
                f"{row.source} {n}": jackknife(x) for n, x in enumerate(parts) if len(x) > 1
            }
        values = own.value_0.iloc[0], own.value_1.iloc[0]
        estimate = Estimate(values[1] - values[0], variances)
        rows.append((key, *values, estimate.value, *estimate.interval, estimate.p()))
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(p_adjusted=holm(table.p_adjusted))
