"""Paired tests between systems, in each direction and over groups of directions.

Each system's score is computed once with every test line left out in turn. The differences of
those values give the jackknife's interval. The test is approximate randomisation in closed form,
which unlike a simulation has p-values small enough for thousands of corrections.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, stdtrit

from pivotlab.core.languages import ALL, ENGLISH, NON_ENGLISH
from pivotlab.core.verdicts import LEVEL, holm, verdict
from pivotlab.translation.scoring.hypotheses import Key
from pivotlab.translation.scoring.metrics.registry import lower_is_better
from pivotlab.translation.scoring.testsets import Direction, DirectionSet

SIGNIFICANCE = [
    "system",
    "baseline",
    "src",
    "tgt",
    "metric",
    "difference",
    "difference_low",
    "difference_high",
    "p",
    "p_adjusted",
    "verdict",
    "directions",
]
_SIGNS = np.array(list(product((-1, 1), repeat=8)))


@dataclass(frozen=True)
class LineScores:
    """A system's score in one direction, and what each line contributes to it."""

    value: float
    left_out: NDArray[np.float64]  # the score without each line
    texts: NDArray[np.uint32]  # a checksum of each line of the output


def significance(
    scores: Mapping[Key, Mapping[str, LineScores]],
    sets: Mapping[Direction, DirectionSet],
    baseline: str,
) -> pd.DataFrame:
    """Compare every system with the baseline, by every metric, in the directions that both have.

    Holm's correction covers the whole table. If there are means over directions, they get half of
    the significance level and the single directions the other half.
    """
    pairs = defaultdict[tuple[str, str], dict[Direction, tuple[LineScores, LineScores]]](dict)
    for (system, source, target), own in scores.items():
        other = scores.get((baseline, source, target), {}) if system != baseline else {}
        for metric in (name for name in own if name in other):
            pairs[system, metric][source, target] = own[metric], other[metric]
    rows = []
    for (system, metric), paired in pairs.items():
        for name, directions in [*_groups(list(paired)), *((x, [x]) for x in paired)]:
            found = paired_test([(sets[x].lines, *paired[x]) for x in directions])
            rows.append((system, baseline, *name, metric, *found, np.nan, "", len(directions)))
    table = pd.DataFrame(rows, columns=SIGNIFICANCE)
    families = table.p.groupby(table.directions > 1)
    table["p_adjusted"] = (families.transform(holm) * families.ngroups).clip(upper=1)
    gains = table.difference * np.where(table.metric.map(lower_is_better), -1, 1)
    return table.assign(verdict=list(map(verdict, gains, table.p_adjusted)))


def paired_test(pairs: Sequence[tuple[str, LineScores, LineScores]]) -> tuple[float, ...]:
    """Return the mean difference over directions, the ends of its interval, and its p-value.

    Each pair names its test lines. A line is left out of all the directions that have it.
    """
    by_lines = defaultdict(list)
    for lines, *pair in pairs:
        by_lines[lines].append(pair)
    shares, variance, differing = [], 0.0, 0
    for group in by_lines.values():
        mean = sum(one.value - other.value for one, other in group) / len(pairs)
        left_out = np.sum([one.left_out - other.left_out for one, other in group], 0) / len(pairs)
        count = len(left_out)
        variance += (count - 1) * float(np.var(left_out))
        # A score is not quite a sum over lines. With few lines that would make p too small, so
        # their shares are divided by two fewer.
        shares.append((mean + (count - 1) * (left_out.mean() - left_out)) / max(1, count - 2))
        differing += np.any([one.texts != other.texts for one, other in group], axis=0).sum()
    difference = sum(one.value - other.value for _, one, other in pairs) / len(pairs)
    if not (freedom := sum(len(own) - 1 for own in shares)):
        return difference, np.nan, np.nan, np.nan
    margin = math.sqrt(variance) * stdtrit(freedom, 1 - LEVEL / 2)
    p = max(_swapped(np.concatenate(shares), difference), min(1, 2.0 ** (1 - differing)))
    return difference, difference - margin, difference + margin, p


def _swapped(shares: NDArray[np.float64], difference: float) -> float:
    """Return the chance of so large a difference if each line's share of it had a random sign.

    The largest shares take every sign, as one runaway line can outweigh all others. The sum of
    the rest is normal.
    """
    shares = np.sort(np.abs(shares))[::-1]
    largest, rest = shares[: _SIGNS.shape[1]], shares[_SIGNS.shape[1] :]
    sums, spread = _SIGNS[:, : len(largest)] @ largest, math.sqrt(rest @ rest)
    return min(1, 2 * float(ndtr((sums - abs(difference) + 1e-9) / (spread or 1e-12)).mean()))


def _groups(directions: list[Direction]) -> Iterator[tuple[Direction, list[Direction]]]:
    """Yield all directions, then those out of, into and without English, unless they are all."""
    groups = {
        (ENGLISH, ALL): [x for x in directions if x[0] == ENGLISH],
        (ALL, ENGLISH): [x for x in directions if x[1] == ENGLISH],
        (NON_ENGLISH, NON_ENGLISH): [x for x in directions if ENGLISH not in x],
    }
    if len(directions) > 1:
        yield (ALL, ALL), directions
    yield from ((x, y) for x, y in groups.items() if 1 < len(y) < len(directions))
