"""Formats the summary of results that a command prints in the terminal."""

from collections.abc import Mapping, Sequence
from textwrap import fill

import pandas as pd

from pivotlab.classification.analysis.gap import SOURCES
from pivotlab.core.controls import CONTROLS
from pivotlab.core.intervals import columns
from pivotlab.core.languages import ALL
from pivotlab.report.grids import as_text, plain
from pivotlab.report.translation.comparison_findings import mean_scores, overall
from pivotlab.report.translation.comparison_ranks import (
    agreement_grid,
    rankings,
    reference_grid,
    with_decimals,
)
from pivotlab.report.wording import label
from pivotlab.translation.shared_directions import directions_differ

_RANKS = (
    "A range has the ranks that the corrected tests of all pairs allow. Those in other metrics\n"
    "are in brackets. Every system of a cluster beats every system of the clusters below."
)


def summary(tables: Mapping[str, pd.DataFrame], findings: Sequence[str]) -> str:
    """Format a command's main tables, followed by its findings."""
    if "ranking" in tables:
        shown = ["language", "method", "accuracy", *columns("accuracy"), "macro_f1"]
        shown += ["difference", "verdict", "seconds_per_1000"]
        blocks = [_grid(tables["ranking"][shown].dropna(axis="columns", how="all"))]
    elif "source_accuracy" in tables:
        titles = {
            "source_accuracy": "In the source language",
            "agreement": "Agreement with the kept method, which is not accuracy",
        }
        blocks = [
            f"{title}\n{_grid(tables[name].dropna(axis='columns', how='all'))}"
            for name, title in titles.items()
            if len(tables[name])
        ]
    elif "gap" in tables:
        blocks = [_grid(_by_source(tables["gap"]))]
    elif "significance" in tables and "regressions" not in tables:
        blocks = _systems(tables)
    else:
        blocks = _directions(tables)
    wrapped = (
        fill(finding, 100, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
        for finding in findings
    )
    return "\n\n".join([*blocks, "\n".join(wrapped)])


def _grid(table: pd.DataFrame) -> str:
    return as_text(plain(table))


def _systems(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Format the systems' rankings, their signatures, and the tests against the baseline."""
    scores, tests = tables["directions"], overall(tables["significance"])
    signatures = tables["signatures"].drop_duplicates(["metric", "signature"]).itertuples()
    leading = [ranking for ranking in rankings(tables) if ranking.leads]
    blocks = [f"{ranking.title}\n{as_text(ranking.grid())}" for ranking in leading]
    means = mean_scores(scores)
    has_means = any(ranking.source == ALL for ranking in leading)
    if not leading or ("directions" in means and not has_means):
        blocks.insert(0, _grid(means))
    if leading and scores.system[~scores.system.isin(CONTROLS)].nunique() > 1:
        blocks.append(_RANKS)
    if "by_reference" in tables:
        blocks.append(
            f"Against each reference alone\n{as_text(reference_grid(tables['by_reference']))}"
        )
    if len(tables.get("metric_agreement", ())):
        grid = agreement_grid(tables["metric_agreement"])
        blocks.append(f"Pairs of systems that a metric orders as people do\n{as_text(grid)}")
    blocks.append("\n".join(f"{label(row.metric)}: {row.signature}" for row in signatures))
    shown = [
        "system",
        "baseline",
        "metric",
        "difference",
        *columns("difference"),
        "p_adjusted",
        "verdict",
    ]
    if directions_differ(scores):
        shown.insert(2, "directions")
    if len(tests):
        blocks.append(_grid(with_decimals(tests, scores)[shown]))
    return blocks


def _by_source(gap: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the transfer gap with a row for each language and source."""
    rows = []
    for row in gap.to_dict("records"):
        for source in (*SOURCES, "total"):
            figures = [row[name] for name in (source, *columns(source))]
            rows.append((row["language"], label(source), *figures))
    return pd.DataFrame(rows, columns=["language", "source", "points", *columns("points")])


def _directions(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Format the mean scores and each regression's R² as text tables."""
    title = "Mean scores"
    if directions_differ(tables["directions"]):
        title += " over the directions that the systems share"
    parts = {title: (tables["variation"], "group", "mean")}
    if "regressions" in tables and len(tables["regressions"]):
        parts["R² of zero-shot scores"] = (tables["regressions"], "fit", "r2")
    blocks = []
    for title, (table, across, value) in parts.items():
        keys = [key for key in ("system", "metric", "features") if key in table]
        named = table.assign(**{key: table[key].map(label) for key in (*keys[1:], across)})
        grid = named.pivot_table(value, keys, across, sort=False).rename_axis(columns=None)
        if len(grid):
            text = grid.reset_index().to_string(index=False, na_rep="", float_format="%.2f")
            blocks.append(f"{title}\n{text}")
    return blocks
