"""The findings on the remedies for poor zero-shot translation."""

from typing import Any

import pandas as pd

from pivotlab.core.controls import UNRELATED
from pivotlab.core.verdicts import ONE_MODEL, TWO_RUNS, UNCLEAR
from pivotlab.report.results import Results, anchor, first_row
from pivotlab.report.translation.evidence import (
    remedy_group,
    shown_effects,
    why_no_verdict,
)
from pivotlab.report.translation.findings import CONTROL_WORDS, correlations
from pivotlab.report.wording import (
    SIGNED,
    Finding,
    chance,
    cite,
    in_prose,
    interval,
    label,
    number,
)
from pivotlab.translation.analysis.off_target import LOW
from pivotlab.translation.analysis.remedies import PIVOT


def remedies(results: Results) -> list[Finding]:
    """Give each remedy's effect in the main metric. The one with the largest gain leads."""
    if "remedies" not in results:
        return []
    table = shown_effects(results, results.metrics[0]).dropna(subset="zero_shot")
    is_baseline = table.system == table.baseline
    ranked = table[~is_baseline].sort_values("gain", ascending=False, kind="stable")
    rows = list(ranked.itertuples())
    found = [_effect(results, row) for row in rows]

    if rows and pd.notna(rows[0].gain):
        found[0].leads = True
        if len(rows) > 1 and pd.notna(rows[1].gain):
            found[0].state(
                f"No remedy scores higher. Next is {in_prose(rows[1].system)}, with "
                f"{number(rows[1], 'gain', '+')}."
            )

    baseline = table[is_baseline].dropna(subset="off_target")
    rated = [row for row in rows if pd.notna(row.off_target)]
    if len(baseline) and rated:
        direct = [row for row in rated if row.system != PIVOT and row.off_target < LOW]
        lowest = min(direct or rated, key=lambda row: row.off_target)
        found += _symptom(results, first_row(baseline), lowest)
    return found


def _effect(results: Results, row: Any) -> Finding:
    """Word one remedy's row of `remedies`, with the verdict that `significance` has on its gain."""
    finding, remedy = Finding(anchor("remedies", row.metric)), in_prose(row.system)
    score, metric = number(row, "zero_shot"), label(row.metric)
    kind = remedy_group(results, row.baseline)
    if pd.isna(row.gain):
        finding.state(f"With {remedy}, the {kind} score is {score} {metric}.")
        return finding

    text = f"With {remedy}, the {kind} score changes by {number(row, 'gain', '+')} {metric}"
    test = results.zero_shot_test(row.system, row.baseline, row.metric)
    if test is None:
        finding.state(f"{text}. That is not tested.")
    else:
        # A remedy that only decodes differently has the baseline's weights, and so the same seed.
        scope = TWO_RUNS if getattr(row, "updates", 0) else ONE_MODEL
        seeds = results.seeds(row.system)
        scope = "in these directions" if seeds > 1 else f"in these directions, {scope}"
        finding.state(f"{text}, which {chance(test.verdict, scope)}.", [cite("significance", test)])
        if test.verdict == UNCLEAR:
            finding.state(why_no_verdict(results, test))

    gain = interval(row, "gain", "+")
    finding.detail(
        f"The system “{row.system}” scores {score}, a change of {gain} from “{row.baseline}”."
    )
    if pd.notna(row.over_unrelated):
        finding.detail(
            f"Its lead over {CONTROL_WORDS[UNRELATED]} is {row.over_unrelated:{SIGNED}}."
        )
    if row.system != PIVOT:
        if row.gain > 0 and pd.notna(row.gap_closed):
            share = interval(row, "gap_closed", unit="%")
            finding.detail(f"It gains {share} of what pivoting through English gains.")
        change = interval(row, "supervised_change", "+")
        finding.detail(f"The directions with English change by {change}.")
    if getattr(row, "synthetic_pairs", 0) or getattr(row, "real_pairs", 0):
        finding.detail("Unlike its baseline, it was trained on pairs without English.")
    return finding


def _symptom(results: Results, before: Any, after: Any) -> list[Finding]:
    """Report on Tan and Monz's view that directions differ even without off-target output."""
    finding, remedy = Finding(anchor("symptom", after.metric)), in_prose(after.system)
    if after.off_target >= LOW:
        finding.state(
            f"No remedy brings off-target output below {LOW}%, so none tells whether directions "
            f"would still differ without it. The lowest rate is {after.off_target:.1f}%, with "
            f"{remedy}."
        )
        return [finding]
    finding.state(
        f"With {remedy}, {after.off_target:.1f}% of the {remedy_group(results, after.baseline)} "
        "output is off target, against "
        f"{before.off_target:.1f}% without. The coefficient of variation of the directions' scores "
        f"goes from {before.cv:.2f} to {after.cv:.2f}, a change of "
        f"{interval(after, 'cv_change', '+')}."
    )
    remaining = correlations(results, "remedy_correlations", after.system, after.metric)
    return [finding, remaining] if remaining else [finding]
