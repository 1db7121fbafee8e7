"""Zero-shot quality against the off-target rate (Tan and Monz, Figure 3 and Table 13)."""

import pandas as pd

from pivotlab.core import intervals
from pivotlab.translation.analysis.factors import correlation_columns
from pivotlab.translation.analysis.resamples import Resamples
from pivotlab.translation.analysis.variation import KEYS, beside, is_zero_shot
from pivotlab.translation.scoring.metrics.registry import OFF_TARGET

LOW = 5  # an off-target rate below this percentage counts as low


def with_rates(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the zero-shot scores that have an off-target rate, with it in the column `rate`."""
    quality = scores[(scores.metric != OFF_TARGET) & is_zero_shot(scores)]
    return beside(quality, "rate", scores[scores.metric == OFF_TARGET], KEYS).dropna(subset="rate")


def off_target_correlations(scores: pd.DataFrame) -> pd.DataFrame:
    """Correlate score with off-target rate, overall and where it is too low to explain scores."""
    rows = []
    for (system, metric), table in with_rates(scores).groupby(["system", "metric"], sort=False):
        for group, part in {"all": table, f"below_{LOW}": table[table.rate < LOW]}.items():
            resamples = Resamples(part)
            rows.append(
                {
                    "system": system,
                    "metric": metric,
                    "group": group,
                    "n": len(part),
                    "min": part.score.min(),
                    "max": part.score.max(),
                    **correlation_columns(resamples, resamples.correlation("rate", "score")),
                }
            )
    names = ["system", "metric", "group", "pearson", "spearman", "min", "max", "n"]
    return pd.DataFrame(rows, columns=[*names, *intervals.columns("pearson", "spearman"), "reason"])
