"""Paired tests between systems, in each direction and over groups of directions.

Each system's score is computed once with every test line left out in turn. The differences of
those values give the jackknife's interval. The test is approximate randomisation in closed form,
which unlike a simulation has p-values small enough for thousands of corrections.

A system with several training seeds is represented by their mean. The variance between its seeds
is then added to the interval, and a t-test that includes it must be significant too.

Scores that were made elsewhere may lack lines. Two systems are then compared on the lines that both
have or, if those are few, each on its own lines. A t-test must then be significant too.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from pivotlab.core.intervals import Estimate, Variance
from pivotlab.core.languages import ALL, ENGLISH, NON_ENGLISH
from pivotlab.core.verdicts import holm, verdict
from pivotlab.translation.scoring.hypotheses import Direction, DirectionSet, Key
from pivotlab.translation.scoring.metrics.registry import lower_is_better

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
    "seeds",
]
_ENUMERATED = 8  # lines for which the test tries every combination of signs
_SIGNS = np.array(list(product((-1, 1), repeat=_ENUMERATED)))


@dataclass(frozen=True)
class LineScores:
    """A system's score in one direction, and what each line contributes to it."""

    value: float
    left_out: NDArray[np.float64]  # the score without each line
    checksums: NDArray[np.uint32]  # of each line of the output
    by_seed: tuple[float, ...] = ()  # each training seed's `value`, if there are several
    # If the score was made elsewhere: the score of each line, which is NaN where there is none.
    segments: NDArray[np.float64] | None = None

    @classmethod
    def of_segments(cls, segments: NDArray[np.float64]) -> Self:
        """Average the scores of single lines. Lines count as equal where their scores are."""
        is_scored = ~np.isnan(segments)
        count, total = is_scored.sum(), segments[is_scored].sum()
        left_out = np.where(is_scored, (total - segments) / max(1, count - 1), total / count)
        checksums = (segments + 0.0).astype(np.float32).view(np.uint32)  # -0.0 + 0.0 is 0.0
        return cls(float(total / count), left_out, checksums, segments=segments)

    @classmethod
    def mean(cls, seeds: Sequence[Self]) -> Self:
        """Average the scores of one system's training seeds."""
        if len(seeds) == 1:
            return seeds[0]
        values = tuple(seed.value for seed in seeds)
        left_out = np.mean([seed.left_out for seed in seeds], axis=0)
        checksums = np.array([seed.checksums for seed in seeds]).sum(axis=0).astype(np.uint32)
        return cls(fmean(values), left_out, checksums, values)

    @property
    def seeds(self) -> NDArray[np.float64]:
        return np.array(self.by_seed or [self.value])


class PairedScores(NamedTuple):
    """A system's and the baseline's scores in one direction."""

    system: LineScores
    baseline: LineScores
    text_id: str  # equal for the directions that translate the same lines
    scored_lines: int | None = None  # if some lines have no score: how many the test rests on
    is_paired: bool = True

    @classmethod
    def of(cls, system: LineScores, baseline: LineScores, text_id: str) -> Self:
        """Keep to the lines that both have, if those are at least half of the lines of either."""
        if system.segments is None or baseline.segments is None:
            return cls(system, baseline, text_id)
        ours, theirs = ~np.isnan(system.segments), ~np.isnan(baseline.segments)
        shared = ours & theirs
        if shared.all():
            return cls(system, baseline, text_id)
        fewest = int(min(ours.sum(), theirs.sum()))
        if shared.sum() < max(2, fewest / 2):
            return cls(system, baseline, text_id, fewest, is_paired=False)
        system = LineScores.of_segments(np.where(shared, system.segments, np.nan))
        baseline = LineScores.of_segments(np.where(shared, baseline.segments, np.nan))
        return cls(system, baseline, text_id, int(shared.sum()))


class PairedTest(NamedTuple):
    """A row of a table of tests, before the correction."""

    system: str
    baseline: str
    src: str
    tgt: str
    metric: str
    difference: float
    difference_low: float
    difference_high: float
    p: float
    directions: int
    seeds: int  # the number of training seeds of the side that has fewer
    paired: bool

    def reversed(self) -> Self:
        return self._replace(
            system=self.baseline,
            baseline=self.system,
            difference=0 - self.difference,  # unlike a negation, this leaves no -0.0
            difference_low=0 - self.difference_high,
            difference_high=0 - self.difference_low,
        )


class PairedTests:
    """Tests any two systems, and keeps the results, since several tables hold the same test."""

    def __init__(
        self, scores: Mapping[Key, Mapping[str, LineScores]], sets: Mapping[Direction, DirectionSet]
    ) -> None:
        self.scores = scores
        self._sets = sets
        self._done: dict[tuple[object, ...], PairedTest] = {}

    def row(
        self, system: str, baseline: str, metric: str, name: Direction, group: Sequence[Direction]
    ) -> PairedTest:
        """Test the mean difference over a group of directions, whose `src` and `tgt` are `name`."""
        subject = metric, name, tuple(group)
        if (system, baseline, subject) in self._done:
            return self._done[system, baseline, subject]
        if (baseline, system, subject) in self._done:
            return self._done[baseline, system, subject].reversed()
        pairs = [
            PairedScores.of(
                self.scores[Key(system, *direction)][metric],
                self.scores[Key(baseline, *direction)][metric],
                self._sets[direction].text_id,
            )
            for direction in group
        ]
        seeds = min(len(pairs[0].system.seeds), len(pairs[0].baseline.seeds))
        paired = all(pair.is_paired for pair in pairs)
        result = paired_test(pairs)
        test = PairedTest(system, baseline, *name, metric, *result, len(pairs), seeds, paired)
        self._done[system, baseline, subject] = test
        return test


def significance(
    tests: PairedTests, baseline: str, translators: Collection[str] = ()
) -> pd.DataFrame:
    """Compare every system with the baseline, by every metric, in the directions that both have.

    `translators` names the human translations among the systems, which are left out.
    """
    shared = defaultdict[tuple[str, str], list[Direction]](list)
    for key, by_metric in tests.scores.items():
        if key.system == baseline or key.system in translators:
            continue
        baseline_by_metric = tests.scores.get(Key(baseline, *key.direction), {})
        for metric in by_metric:
            if metric in baseline_by_metric:
                shared[key.system, metric].append(key.direction)
    rows = []
    for (system, metric), directions in shared.items():
        for name, group in tested_groups(directions):
            rows.append(tests.row(system, baseline, metric, name, group))
    return with_verdicts(rows)[SIGNIFICANCE]


def with_verdicts(rows: Sequence[PairedTest]) -> pd.DataFrame:
    """Tabulate tests and judge them. Holm's correction covers them all, as `_adjusted` says."""
    table = pd.DataFrame(rows, columns=list(PairedTest._fields))
    table["p_adjusted"] = _adjusted(table)
    gains = table.difference * np.where(table.metric.map(lower_is_better), -1, 1)
    table["verdict"] = list(map(verdict, gains, table.p_adjusted))
    return table[[*SIGNIFICANCE, "paired"]]


def _adjusted(tests: pd.DataFrame) -> pd.Series:
    """Correct the p-values, with an equal share of the significance level for each family of tests.

    The families are the means over directions, and the single directions. A test over a few seeds
    cannot reach a very small p. So with several seeds, the main question is a third family: each
    system's zero-shot mean in spBLEU, or else in chrF++.
    """
    main_metric = "spbleu" if "spbleu" in set(tests.metric) else "chrf"
    is_main = (tests.seeds > 1) & (tests.src == NON_ENGLISH) & (tests.metric == main_metric)
    families = tests.p.groupby([tests.directions > 1, is_main])
    return (families.transform(holm) * families.ngroups).clip(upper=1)


def tested_groups(directions: list[Direction]) -> list[tuple[Direction, list[Direction]]]:
    """Return the groups of directions to test, each with its `src` and `tgt` in the table.

    They are all directions together; those out of, into and without English; and each one alone.
    A group that would repeat another is left out.
    """
    groups = []
    if len(directions) > 1:
        groups.append(((ALL, ALL), directions))
    by_english = {
        (ENGLISH, ALL): [(source, target) for source, target in directions if source == ENGLISH],
        (ALL, ENGLISH): [(source, target) for source, target in directions if target == ENGLISH],
        (NON_ENGLISH, NON_ENGLISH): [pair for pair in directions if ENGLISH not in pair],
    }
    for name, members in by_english.items():
        if 1 < len(members) < len(directions):
            groups.append((name, members))
    return groups + [(direction, [direction]) for direction in directions]


def paired_test(pairs: Sequence[PairedScores]) -> tuple[float, float, float, float]:
    """Return the mean difference over directions, the ends of its interval, and its p-value.

    A test line is left out of all the directions that translate it at once.
    """
    by_text = defaultdict(list)
    for pair in pairs:
        by_text[pair.text_id].append(pair)
    shares = []  # what each line contributes to the difference
    variance = 0.0
    differing_lines = 0
    for group in by_text.values():
        mean = sum(pair.system.value - pair.baseline.value for pair in group) / len(pairs)
        left_out_differences = [pair.system.left_out - pair.baseline.left_out for pair in group]
        left_out = np.sum(left_out_differences, axis=0) / len(pairs)
        lines = len(left_out)
        variance += (lines - 1) * float(np.var(left_out))
        # A score is not quite a sum over lines. With few lines that would make p too small, so
        # the jackknife's pseudo-values are divided by two fewer than there are lines.
        pseudo_values = mean + (lines - 1) * (left_out.mean() - left_out)
        shares.append(pseudo_values / max(1, lines - 2))
        differs = [pair.system.checksums != pair.baseline.checksums for pair in group]
        differing_lines += np.any(differs, axis=0).sum()
    difference = sum(pair.system.value - pair.baseline.value for pair in pairs) / len(pairs)
    degrees_of_freedom = sum(len(text_shares) - 1 for text_shares in shares)
    scored_lines = [pair.scored_lines for pair in pairs if pair.scored_lines]
    if scored_lines:
        degrees_of_freedom = min(scored_lines) - 1
    if degrees_of_freedom == 0:
        return difference, np.nan, np.nan, np.nan
    # Two of all the ways to swap the differing lines give the observed difference again.
    lowest_p = min(1, 2.0 ** (1 - differing_lines))
    p = max(_randomisation_p(np.concatenate(shares), difference), lowest_p)
    variances = {"lines": Variance(variance, degrees_of_freedom)}
    # Seeds are paired, since a remedy starts from the baseline's model of the same seed.
    by_seed = np.mean([pair.system.seeds - pair.baseline.seeds for pair in pairs], axis=0)
    if len(by_seed) > 1:
        variances["seeds"] = Variance(np.var(by_seed, ddof=1) / len(by_seed), len(by_seed) - 1)
    if len(by_seed) > 1 or scored_lines:
        p = max(p, Estimate(difference, variances).p())
    return difference, *Estimate(difference, variances).interval, p


def _randomisation_p(shares: NDArray[np.float64], difference: float) -> float:
    """Return the chance of so large a difference if each line's share of it had a random sign.

    The largest shares take every combination of signs, as one runaway line can outweigh all
    others. The sum of the rest is taken to be normally distributed.
    """
    shares = np.sort(np.abs(shares))[::-1]
    largest, rest = shares[:_ENUMERATED], shares[_ENUMERATED:]
    sums = _SIGNS[:, : len(largest)] @ largest
    deviation = math.sqrt(rest @ rest) or 1e-12
    chances = ndtr((sums - abs(difference) + 1e-9) / deviation)  # 1e-9 makes a tie count
    return min(1, 2 * float(chances.mean()))
