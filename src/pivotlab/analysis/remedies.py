"""Each remedy against its baseline and against the pivot, on the same directions."""

from collections.abc import Iterator

import pandas as pd

from pivotlab.analysis import intervals
from pivotlab.analysis.factors import correlations, regressions
from pivotlab.analysis.features import Background, Labels, samples
from pivotlab.analysis.off_target import LOW
from pivotlab.analysis.variation import OFF_TARGET, is_zero_shot

PIVOT = "pivot"
_ESTIMATES = [
    *("zero_shot", "gain", "over_pivot", "gap_closed", OFF_TARGET, "supervised_change"),
    *("sd", "cv", "on_target"),
]


def remedy_tables(
    scores: pd.DataFrame, systems: pd.DataFrame, background: Background, labels: Labels
) -> dict[str, pd.DataFrame]:
    """`systems` has a row for the baseline and for each remedy, with what is known of them.

    The factors are the paper's, so that they can be compared with the baseline's.
    """
    columns = ["system", "metric", *_ESTIMATES, *intervals.columns(*_ESTIMATES)]
    table = pd.DataFrame(list(_rows(scores, systems)), columns=columns)
    found = list(samples(scores[scores.system.isin(remedy_names(systems))], background, labels))
    return {
        "remedies": table.merge(systems.astype({"system": table.system.dtype})),
        "remedy_correlations": correlations(found),
        "remedy_regressions": regressions(found),
    }


def remedy_names(systems: pd.DataFrame) -> list[str]:
    return list(systems.system[systems.system != systems.baseline])


def _rows(scores: pd.DataFrame, systems: pd.DataFrame) -> Iterator[dict[str, object]]:
    """A difference is paired: both sides have the same directions, and the same resamples."""
    ours = scores[scores.system.isin(systems.system)]
    for metric in ours.metric[ours.metric != OFF_TARGET].unique():
        for system, baseline in zip(systems.system, systems.baseline, strict=True):
            sides = {"own": (system, metric), "base": (baseline, metric)}
            sides |= {"pivot": (PIVOT, metric), "rate": (system, OFF_TARGET)}
            table = pd.concat({x: _column(ours, *key) for x, key in sides.items()}, axis=1)
            table = table.dropna(subset="own").reset_index()
            row = _zero_shot(table[is_zero_shot(table)])
            supervised = table[~is_zero_shot(table)]
            change = _mean(supervised.own - supervised.base, intervals.resampled(supervised))
            yield (
                {"system": system, "metric": metric}
                | row
                | intervals.estimate("supervised_change", change)
            )


def _column(scores: pd.DataFrame, system: str, metric: str) -> pd.Series:
    rows = scores[(scores.system == system) & (scores.metric == metric)]
    return rows.set_index(["src", "tgt"]).score


def _mean(values: pd.Series, weights: intervals.Array) -> intervals.Array:
    """Over the directions that have a value."""
    return intervals.mean(values.fillna(0).to_numpy(float), weights * values.notna().to_numpy())


def _zero_shot(table: pd.DataFrame) -> dict[str, float]:
    weights, own = intervals.resampled(table), table.own.to_numpy()
    gain, gap = (_mean(side - table.base, weights) for side in (table.own, table["pivot"]))
    values = {
        "zero_shot": intervals.mean(own, weights),
        "gain": gain,
        "over_pivot": _mean(table.own - table["pivot"], weights),
        OFF_TARGET: _mean(table.rate, weights),
        "sd": intervals.covariance(own, own, weights) ** 0.5,
        "cv": intervals.cv(own, weights),
        "on_target": _mean(100.0 * (table.rate < LOW).where(table.rate.notna()), weights),
    }
    if (gap > 0).mean() >= 0.975:  # a share of a gap that may be none would say nothing
        values["gap_closed"] = 100 * intervals.ratio(gain, gap)
    return {
        x: y for name, draws in values.items() for x, y in intervals.estimate(name, draws).items()
    }
