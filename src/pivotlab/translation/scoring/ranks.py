"""Rank all systems as WMT does, with a range of ranks for each and clusters.

Every pair of systems is tested. A system's range runs from one more than the number of systems
that beat it, to the number of systems less those that it beats. A cluster ends where every system
so far beats every later one.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from pivotlab.core.verdicts import BETTER, WORSE
from pivotlab.translation.scoring.hypotheses import Direction
from pivotlab.translation.scoring.metrics.registry import lower_is_better
from pivotlab.translation.scoring.significance import PairedTests, tested_groups, with_verdicts

RANKS = ["system", "src", "tgt", "metric", "score", "rank_low", "rank_high", "cluster"]


class Ranking(NamedTuple):
    """The systems' scores in one metric, in a direction or as means over a group of directions."""

    name: Direction  # its `src` and `tgt` in the tables
    metric: str
    directions: Sequence[Direction]
    scores: dict[str, float]  # by system, best first


def rank_tables(tests: PairedTests, translators: Collection[str] = ()) -> dict[str, pd.DataFrame]:
    """Return `ranks`, with each ranking best first, and `pairs`, with the tests behind it.

    `translators` names the human translations among the systems, which enter no means.
    """
    rankings = list(_rankings(tests, translators))
    rows = []
    for ranking in rankings:
        for system, other in combinations(ranking.scores, 2):
            rows.append(tests.row(system, other, ranking.metric, ranking.name, ranking.directions))
    pairs = with_verdicts(rows)

    ranks = []
    verdicts = iter(pairs.verdict.tolist())
    for ranking in rankings:
        wins = set()
        for system, other in combinations(ranking.scores, 2):
            verdict = next(verdicts)
            if verdict == BETTER:
                wins.add((system, other))
            elif verdict == WORSE:  # a test on shared lines may go against the order of the means
                wins.add((other, system))
        places = ranges_and_clusters(list(ranking.scores), wins)
        for (system, score), place in zip(ranking.scores.items(), places, strict=True):
            ranks.append((system, *ranking.name, ranking.metric, score, *place))
    return {
        "ranks": pd.DataFrame(ranks, columns=RANKS),
        "pairs": pairs.rename(columns={"baseline": "against"}),
    }


def ranges_and_clusters(
    systems: Sequence[str], wins: Collection[tuple[str, str]]
) -> list[tuple[int, int, int]]:
    """Return each system's lowest rank number, its highest, and its cluster.

    `systems` is in order, best first, and `wins` has each system with each one that it beats.
    """
    places = []
    cluster = 1
    for count, system in enumerate(systems, 1):
        losses = sum((other, system) in wins for other in systems)
        beaten = sum((system, other) in wins for other in systems)
        places.append((1 + losses, len(systems) - beaten, cluster))
        if all((above, below) in wins for above in systems[:count] for below in systems[count:]):
            cluster += 1
    return places


def _rankings(tests: PairedTests, translators: Collection[str]) -> Iterator[Ranking]:
    """Yield each metric's rankings: over the directions that all its systems share, and in each."""
    by_metric = defaultdict[str, dict[Direction, dict[str, float]]](dict)
    for key, measured in tests.scores.items():
        for metric, scores in measured.items():
            if not math.isnan(scores.value):
                by_metric[metric].setdefault(key.direction, {})[key.system] = scores.value
    for metric, by_direction in by_metric.items():
        entered = (system for values in by_direction.values() for system in values)
        systems = dict.fromkeys(system for system in entered if system not in translators)
        shared = [name for name, values in by_direction.items() if systems.keys() <= values.keys()]
        for name, group in tested_groups(shared):
            if len(group) > 1:
                means = {
                    system: fmean(by_direction[direction][system] for direction in group)
                    for system in systems
                }
                yield Ranking(name, metric, group, _best_first(means, metric))
        for direction, values in by_direction.items():
            yield Ranking(direction, metric, [direction], _best_first(values, metric))


def _best_first(scores: Mapping[str, float], metric: str) -> dict[str, float]:
    order = sorted(scores, key=scores.__getitem__, reverse=not lower_is_better(metric))
    return {system: scores[system] for system in order}
