"""The rows, figures and phrases that a translation finding shares with the table behind it."""

from typing import Any

import numpy as np
import pandas as pd

from pivotlab.core import intervals
from pivotlab.core.claims import COLUMNS, SHOWN
from pivotlab.core.verdicts import BETTER, UNCLEAR
from pivotlab.report.grids import Cell
from pivotlab.report.results import Results, select
from pivotlab.report.translation.comparison_ranks import decimals_of
from pivotlab.report.wording import counted, decimals, label
from pivotlab.translation.analysis.factors import BLOCKS
from pivotlab.translation.analysis.remedies import PIVOT
from pivotlab.translation.scoring.metrics.registry import lower_is_better

_SHORTFALLS = 5  # languages to list for each system


def score_cell(results: Results, row: Any, column: str, sign: str = "") -> Cell:
    """Format a figure in the units of the row's metric. Small scores, as 0.85, get more digits."""
    low, high = (getattr(row, name, np.nan) for name in intervals.columns(column))
    digits = decimals_of(row.metric, results["directions"][row.metric])
    if digits == 1:
        digits = decimals(column, low, high)
    figures = [getattr(row, column)] if pd.isna(low) else [getattr(row, column), low, high]
    return Cell(*(f"{figure:{sign}z,.{digits}f}" for figure in figures))


def control_r(row: Any, control: str) -> str:
    """Word a control's correlation with a feature of the system in a row of `correlations`."""
    value = getattr(row, control)
    if row.feature in BLOCKS["english"]:  # the control has such scores of its own too
        return f"the {label(row.feature)} of {row.system} (cross r = {value:.2f})"
    return f"the {label(row.feature)} (r = {value:.2f})"


def shown_claim(results: Results, row: Any) -> str:
    """Quote why a claim on a row of `correlations` is shown in spite of a control, if one is."""
    claims = results.rows("claims").reindex(columns=COLUMNS)
    notes = select(claims, model=row.system, feature=row.feature, verdict=SHOWN).note.dropna()
    return " ".join(
        f"The test of the paper's claim on the {label(row.feature)} allows for that. {note}"
        for note in notes
    )


def shortfalls(results: Results, system: str, metric: str) -> pd.DataFrame:
    """Return the rows of `english_centric` that fall furthest short of their expected score."""
    table = results.rows("english_centric", system=system, metric=metric).dropna(subset="expected")
    table = table.assign(difference=table.score - table.expected)
    ranked = table.sort_values("difference", ascending=not lower_is_better(metric), kind="stable")
    return ranked.head(_SHORTFALLS)


def remedy_group(results: Results, baseline: str) -> str:
    """Name the directions on which the remedies are measured: all those without English."""
    return "zero-shot" if results.training.is_english_centric(baseline) else "non-English"


def shown_effects(results: Results, metric: str) -> pd.DataFrame:
    """Return the rows of `remedies`, with a share of the gap only where both gains are clear."""
    table = results.rows("remedies", metric=metric).reset_index(drop=True)
    for row in table.itertuples():
        own = results.zero_shot_test(row.system, row.baseline, metric)
        pivot = results.zero_shot_test(PIVOT, row.baseline, metric)
        if not (own and own.verdict != UNCLEAR and pivot and pivot.verdict == BETTER):
            table.loc[row.Index, ["gap_closed", *intervals.columns("gap_closed")]] = np.nan
    return table


def why_no_verdict(results: Results, test: Any) -> str:
    """Give the reason for the "cannot tell" in a remedy's row of `significance`."""
    basis = counted(int(results["directions"].lines.max()), "line")
    if results.seeds(test.system) > 1:
        basis += f" and {results.seeds(test.system)} seeds"
    if pd.isna(test.p_adjusted):
        return f"There is no test from {basis}."
    return (
        f"The test rests on {basis}, and its p is {test.p_adjusted:.2f} after correction for all "
        "tests between systems."
    )
