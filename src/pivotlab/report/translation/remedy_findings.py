"""The findings on the zero-shot remedies, in the main metric."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pivotlab.report.results import Results
from pivotlab.report.translation.findings import factors
from pivotlab.report.wording import SIGNED, interval, label, number
from pivotlab.translation.analysis.off_target import LOW
from pivotlab.translation.analysis.remedies import PIVOT


def remedies(results: Results) -> Iterator[str]:
    metric = results.metrics[0]
    table = results.rows("remedies", metric=metric).dropna(subset="zero_shot")
    rows = list(table[table.system != table.baseline].itertuples())
    yield from (_effect(row, metric) for row in rows)
    before = table[table.system == table.baseline].dropna(subset="off_target")
    rated = [row for row in rows if pd.notna(row.off_target)]
    if len(before) and rated:
        direct = [row for row in rated if row.system != PIVOT and row.off_target < LOW]
        yield _symptom(results, before.iloc[0], min(direct or rated, key=lambda x: x.off_target))


def _effect(row: Any, metric: str) -> str:
    text = f"With {row.system}, zero-shot {label(metric)} is {number(row, 'zero_shot')}"
    if pd.isna(row.gain):
        return f"{text}."
    text += f", a gain of {interval(row, 'gain', '+')} over {row.baseline}."
    if pd.notna(row.over_unrelated):
        text += f" Its lead over unrelated lines is {row.over_unrelated:{SIGNED}}."
    if row.system == PIVOT:
        return text
    if row.gain > 0 and pd.notna(row.gap_closed):
        text += f" That is {interval(row, 'gap_closed', unit='%')} of the way to the pivot."
    return f"{text} Supervised directions change by {interval(row, 'supervised_change', '+')}."


def _symptom(results: Results, before: Any, after: Any) -> str:
    """Report on Tan and Monz's view that directions differ even without off-target output."""
    if after.off_target >= LOW:
        return (
            f"No remedy brings off-target output below {LOW}%, so none shows whether it is only a "
            f"symptom. The lowest is {after.system}, at {after.off_target:.1f}%."
        )
    text = (
        f"With {after.system}, {after.off_target:.1f}% of the output is off target, against "
        f"{before.off_target:.1f}%. The directions' coefficient of variation goes from "
        f"{before.cv:.2f} to {after.cv:.2f}, a change of {interval(after, 'cv_change', '+')}."
    )
    return " ".join([text, *factors(results, after.system, after.metric, "remedy_")])
