"""Published results in the shape of our tables: those of both papers, and two values for MASSIVE.

Tan and Monz's Table 3 is only an image, their Tables 9 to 11 repeat one set of numbers, and the R²
and RMSE of their Tables 4 and 5 cannot come from one fit. Artetxe et al.'s Figure 2 is only an
image. None of those is quoted. The cells of Tan and Monz's Table 12 are listed as BLEU, although
the caption of their Table 6 says spBLEU: they average 7.0, which is mT-large's zero-shot BLEU.
"""

from functools import cache
from pathlib import Path

import pandas as pd

MARK = " (published)"
_KEYS = ["system", "metric", "group", "feature", "side", "tier"]


@cache
def _figures() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_suffix(".csv"), keep_default_na=False)


def published(name: str, metrics: list[str]) -> pd.DataFrame:
    """Return the published rows that correspond to our table `name`, marked as published."""
    figures = _figures()
    rows = figures[(figures.ours == name) & figures.metric.isin(metrics)]
    wide = rows.pivot_table("value", _KEYS, "statistic", sort=False).reset_index()
    return wide.assign(system=wide.system + MARK)


def figure(name: str, **wanted: str | list[str]) -> float:
    """Return the mean of the published values for our table `name` that match the filters."""
    rows = _figures()
    for column, values in {"ours": name, **wanted}.items():
        rows = rows[rows[column].isin([values] if isinstance(values, str) else values)]
    return float(rows.value.mean())
