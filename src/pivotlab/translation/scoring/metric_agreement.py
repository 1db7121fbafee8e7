"""How often each metric orders a pair of systems as people's scores do.

This is the pairwise accuracy of Kocmi et al. (2021), over the pairs of every direction. A pair that
people's scores tie is left out, and one that only the metric ties counts as a disagreement.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv

from pivotlab.core.verdicts import ALL_PAIRS, LEVEL, SEPARATED, UNCLEAR
from pivotlab.translation.scoring.hypotheses import Direction, DirectionSet, Key
from pivotlab.translation.scoring.metrics.registry import OFF_TARGET, is_human, lower_is_better
from pivotlab.translation.scoring.significance import LineScores

METRIC_AGREEMENT = [
    "metric",
    "human",
    "among",
    "pairs",
    "agreement",
    "agreement_low",
    "agreement_high",
]
_RESAMPLES = 2000

Array = NDArray[np.float64]
Pair = tuple[Key, Key]


def metric_agreement(
    scores: Mapping[Key, Mapping[str, LineScores]],
    sets: Mapping[Direction, DirectionSet],
    pairs: pd.DataFrame,
) -> pd.DataFrame:
    """Compare every automatic metric with each kind of human score, in percent of the pairs."""
    metrics = list(dict.fromkeys(metric for measured in scores.values() for metric in measured))
    automatic = [metric for metric in metrics if not is_human(metric) and metric != OFF_TARGET]
    resamples = _Resamples(scores, sets)
    rows = []
    for human in filter(is_human, metrics):
        tests = pairs[(pairs.metric == human) & (pairs.directions == 1)]
        for among, chosen in ((ALL_PAIRS, tests), (SEPARATED, tests[tests.verdict != UNCLEAR])):
            rated = [
                (Key(row.system, row.src, row.tgt), Key(row.against, row.src, row.tgt))
                for row in chosen.itertuples()
            ]
            for metric in automatic:
                compared = [
                    (one, other)
                    for one, other in rated
                    if metric in scores[one].keys() & scores[other].keys()
                    and scores[one][human].value != scores[other][human].value
                ]
                if compared:
                    figures = resamples.agreement(compared, metric, human)
                    rows.append((metric, human, among, len(compared), *figures))
    return pd.DataFrame(rows, columns=METRIC_AGREEMENT)


class _Resamples:
    """A bootstrap of systems and of test lines together. Resample 0 is the sample itself."""

    def __init__(
        self, scores: Mapping[Key, Mapping[str, LineScores]], sets: Mapping[Direction, DirectionSet]
    ) -> None:
        self._scores = scores
        self._sets = sets
        self._rng = np.random.default_rng(0)
        systems = list(dict.fromkeys(key.system for key in scores))
        self._system_counts = dict(zip(systems, self._draw(len(systems)).T, strict=True))
        self._line_counts: dict[str, NDArray[np.float32]] = {}  # by `text_id`
        self._resampled: dict[tuple[Key, str], Array] = {}

    def _draw(self, units: int) -> NDArray[np.float32]:
        """Return how often each resample holds each unit: [1 + resamples, units]."""
        counts = self._rng.multinomial(units, np.full(units, 1 / units), _RESAMPLES)
        return np.vstack([np.ones(units), counts]).astype(np.float32)

    def _score(self, key: Key, metric: str) -> Array:
        """Return a score in every resample, from what each line adds to it. Higher is better."""
        if (key, metric) not in self._resampled:
            own, text_id = self._scores[key][metric], self._sets[key.direction].text_id
            if text_id not in self._line_counts:
                self._line_counts[text_id] = self._draw(len(own.left_out))
            shares = (own.left_out.mean() - own.left_out).astype(np.float32)
            shifts = (self._line_counts[text_id] @ shares).astype(float)
            shifts[0] = 0
            sign = -1 if lower_is_better(metric) else 1
            self._resampled[key, metric] = sign * (own.value + shifts)
        return self._resampled[key, metric]

    def agreement(self, pairs: Sequence[Pair], metric: str, human: str) -> list[float]:
        """Return the percentage of pairs in the same order, and the ends of its interval.

        A bootstrap sees no doubt where all of a few pairs agree, so the interval is widened to
        hold the exact binomial one.
        """
        agreeing, counted = np.zeros((2, 1 + _RESAMPLES))
        for one, other in pairs:
            by_metric = self._score(one, metric) - self._score(other, metric)
            by_people = self._score(one, human) - self._score(other, human)
            times = self._system_counts[one.system] * self._system_counts[other.system]
            agreeing += times * (by_metric * by_people > 0)
            counted += times
        shares = agreeing[counted > 0] / counted[counted > 0]
        low, high = np.quantile(shares, [LEVEL / 2, 1 - LEVEL / 2])
        right, wrong = agreeing[0], len(pairs) - agreeing[0]
        low = min(low, betaincinv(right, wrong + 1, LEVEL / 2) if right else 0)
        high = max(high, betaincinv(right + 1, wrong, 1 - LEVEL / 2) if wrong else 1)
        return [100 * float(share) for share in (shares[0], low, high)]
