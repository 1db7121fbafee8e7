"""Published results in the shape of our tables: those of both papers, and two values for MASSIVE.

Tan and Monz's Table 3 is only an image, their Tables 9 to 11 repeat one set of numbers, and the R²
and RMSE of their Tables 4 and 5 cannot come from one fit. Artetxe et al.'s Figure 2 is only an
image. None of those is quoted. The cells of Tan and Monz's Table 12 are listed as BLEU, although
the caption of their Table 6 says spBLEU: they average 7.0, which is mT-large's zero-shot BLEU.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import pandas as pd

MARK = " (published)"
REPRODUCTION = [
    "paper",
    "table",
    "task",
    "method",
    "published",
    "ours",
    "ours_low",
    "ours_high",
    "differences",
]
CLAUSE_SEPARATOR = "; "  # between the ways in which a run differs from the paper's
MINUS = ", less "  # between the two methods in the name of a row that holds their difference
STORED_NLLB = "stored-nllb"  # the engine that looks up published translations by NLLB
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
    return float(_matching(name, wanted).value.mean())


def table_of(name: str, **wanted: str) -> str:
    """Return the paper's table that has a figure, such as "Table 4", or "" if none has it."""
    sources = _matching(name, wanted).source
    return "".join(sources.iloc[0].partition("Table")[1:]) if len(sources) else ""


def _matching(name: str, wanted: Mapping[str, str | list[str]]) -> pd.DataFrame:
    rows = _figures()
    for column, values in {"ours": name, **wanted}.items():
        rows = rows[rows[column].isin([values] if isinstance(values, str) else values)]
    return rows


def reproduction_row(
    paper: str,
    table: str,
    task: str,
    method: str,
    published: float,
    ours: tuple[float, float, float],
    differences: Iterable[str],
) -> dict[str, object]:
    """Return a row of the table `reproduction`. `ours` is a figure and the ends of its interval."""
    clauses = CLAUSE_SEPARATOR.join(dict.fromkeys(differences))
    cells = paper, table, task, method, published, *ours, clauses
    return dict(zip(REPRODUCTION, cells, strict=True))
