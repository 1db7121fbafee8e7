"""Compares each zero-shot remedy with its baseline and with pivoting, on the same directions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pivotlab.core import intervals
from pivotlab.core.intervals import RATE, SPREAD, Estimate
from pivotlab.core.verdicts import AHEAD, lead_verdict
from pivotlab.translation.analysis.controls import scored_controls
from pivotlab.translation.analysis.factors import correlations, regressions
from pivotlab.translation.analysis.features import Background, Labels, samples
from pivotlab.translation.analysis.off_target import LOW
from pivotlab.translation.analysis.resamples import Resamples, ratio
from pivotlab.translation.analysis.training import is_non_english
from pivotlab.translation.analysis.variation import KEYS, LEADS, beside, score_scale
from pivotlab.translation.scoring.metrics.registry import OFF_TARGET, lower_is_better

PIVOT = "pivot"
_ESTIMATES = [
    "zero_shot",
    "gain",
    "over_pivot",
    "gap_closed",
    OFF_TARGET,
    "supervised_change",
    "sd",
    "cv",
    "on_target",
    "cv_change",
    *LEADS,
]


def remedy_tables(
    scores: pd.DataFrame, systems: pd.DataFrame, background: Background, labels: Labels
) -> dict[str, pd.DataFrame]:
    """Return the remedies' tables. `systems` has a row for the baseline and for each remedy.

    Correlations and regressions use the paper's features, so they are comparable to the baseline's.
    """
    columns = ["system", "metric", *_ESTIMATES, *intervals.columns(*_ESTIMATES)]
    table = pd.DataFrame(list(_rows(scores, systems)), columns=columns)
    found = list(samples(scores[scores.system.isin(remedy_names(systems))], background, labels))
    return {
        "remedies": table.merge(systems.astype({"system": table.system.dtype})),
        "remedy_correlations": correlations(found),
        "remedy_regressions": regressions(found),
    }


def chosen_remedies(choices: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each system in `remedy_choices`, with its setting and what that costs.

    If the seeds chose different settings, the row names them all, and has the highest costs.
    """
    chosen = choices[choices.chosen.astype(bool)]
    chosen = chosen.drop(columns=["chosen", "zero_shot", "supervised", "seed"], errors="ignore")
    systems = chosen.fillna({"setting": ""}).groupby(["system", "baseline"], sort=False)
    settings = systems.setting.agg(lambda names: " or ".join(names.unique()))
    return systems.max().assign(setting=settings).reset_index()


def remedy_names(systems: pd.DataFrame) -> list[str]:
    return list(systems.system[systems.system != systems.baseline])


def _rows(scores: pd.DataFrame, systems: pd.DataFrame) -> Iterator[dict[str, object]]:
    """Yield a row per metric and system. Differences are paired by direction and by resample.

    The effects cover every direction without English, as the test in `significance` does.
    """
    ours = scores[scores.system.isin(systems.system)]
    for metric, rows in ours[ours.metric != OFF_TARGET].groupby("metric", sort=False):
        for system, baseline in zip(systems.system, systems.baseline, strict=True):
            table = rows[rows.system == system]
            table = beside(table, "rate", ours[ours.metric == OFF_TARGET], KEYS)
            for name, other in (("base", baseline), ("pivot", PIVOT)):
                table = beside(table, name, rows[rows.system == other], ["src", "tgt"])
            supervised = Resamples(table[~is_non_english(table)])
            change = supervised.mean(supervised["score"] - supervised["base"])
            estimates = zero_shot_estimates(table[is_non_english(table)])
            estimates["supervised_change"] = supervised.estimate(change)
            row: dict[str, object] = {"system": system, "metric": metric}
            for name, estimate in estimates.items():
                row.update(estimate.columns(name))
            yield row


def zero_shot_estimates(table: pd.DataFrame) -> dict[str, Estimate]:
    """Estimate a remedy's effects from its `score`, off-target `rate`, `base` and `pivot`."""
    resamples = Resamples(table)
    estimate, mean, cv = resamples.estimate, resamples.mean, resamples.cv
    own, base, pivot, rate = (resamples[name] for name in ("score", "base", "pivot", "rate"))
    gain, gap = mean(own - base), mean(pivot - base)
    found = {
        "zero_shot": estimate(mean(own), score_scale(table)),
        "gain": estimate(gain),
        "over_pivot": estimate(mean(own - pivot)),
        OFF_TARGET: estimate(mean(rate), RATE),
        "sd": estimate(resamples.sd(own), SPREAD),
        "cv": estimate(cv(own), SPREAD),
        "cv_change": estimate(cv(own) - cv(base)),
        "on_target": estimate(mean(np.where(np.isnan(rate), np.nan, 100 * (rate < LOW))), RATE),
    }
    for control in scored_controls(table):
        found[f"over_{control}"] = estimate(mean(own - resamples[control]))
    # A share of the gap is meaningful only if the pivot leads, by its whole interval if any.
    lead = estimate(-gap if any(map(lower_is_better, table.metric.unique())) else gap)
    if lead_verdict(lead.value, lead.interval[0]) == AHEAD:
        found["gap_closed"] = estimate(100 * ratio(gain, gap))
    return found
