"""The rankings of systems, and the metrics' agreement with people, as tables and as findings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from pivotlab.core.languages import ALL, NON_ENGLISH
from pivotlab.core.varieties import language_name
from pivotlab.core.verdicts import ALL_PAIRS
from pivotlab.report.grids import Cell, Grid, plain
from pivotlab.report.wording import Finding, counted, interval, label, listed
from pivotlab.translation.scoring.metrics.registry import METRICS, OFF_TARGET, is_human, is_known

_MOST_DIRECTIONS = 30  # with more directions than this, only the means are shown
_WORDED = 2  # rankings that get a finding
_NAMED = 3  # systems or metrics in one sentence


def decimals_of(metric: str, scores: pd.Series) -> int:
    """Give a metric from elsewhere more decimals if its scores are small, as z-scores are."""
    if metric == OFF_TARGET or (metric in METRICS and METRICS[metric].counting):
        return 1
    largest = scores.abs().max()
    if largest <= 1:
        return 3
    return 2 if largest <= 25 else 1


def with_decimals(tests: pd.DataFrame, directions: pd.DataFrame) -> pd.DataFrame:
    """Turn the differences in metrics with small scores into cells that have enough decimals."""
    digits = {metric: decimals_of(metric, directions[metric]) for metric in tests.metric.unique()}
    differences = []
    for row in tests.itertuples():
        if digits[row.metric] == 1:
            differences.append(row.difference)
            continue
        figures = row.difference, row.difference_low, row.difference_high
        texts = [f"{figure:z.{digits[row.metric]}f}" for figure in figures if pd.notna(figure)]
        differences.append(Cell(*texts))
    return tests.assign(difference=differences)


def with_numbers(grid: Grid) -> Grid:
    """Mark the differences as numbers, which `with_decimals` may have turned into cells."""
    columns = [(title, is_number or title == "difference") for title, is_number in grid.columns]
    return replace(grid, columns=columns)


@dataclass(frozen=True)
class Ranking:
    """The rows of `ranks` for one direction, or for the means over a group of directions."""

    source: str
    target: str
    rows: pd.DataFrame
    leads: bool  # whether the terminal shows it, and the page does so outside a fold

    @property
    def where(self) -> str:
        if self.source == ALL:
            return "over the directions that all the systems have"
        if self.source == NON_ENGLISH:
            return "over the directions without English"
        return f"from {language_name(self.source)} into {language_name(self.target)}"

    @property
    def metric(self) -> str:
        """Choose the metric that orders the systems: people's, or else one that covers them all."""
        metrics = list(self.rows.metric.unique())
        everyone = set(self.rows.system[self.rows.metric == "chrf"])
        brought = [metric for metric in metrics if not is_known(metric)]
        for metric in [*filter(is_human, metrics), "comet", *brought, "chrf"]:
            systems = set(self.rows.system[self.rows.metric == metric])
            if systems and (is_human(metric) or systems >= everyone):
                return metric
        return str(metrics[0])

    @property
    def title(self) -> str:
        order = f", ordered by {label(self.metric)}" if self.rows.system.nunique() > 1 else ""
        return f"Scores {self.where}{order}"

    def grid(self) -> Grid:
        """Tabulate the systems best first. The other metrics have their ranks in small print."""
        main = self.metric
        by_metric: dict[str, dict[str, Any]] = {main: {}}
        for row in self.rows.itertuples():
            by_metric.setdefault(row.metric, {})[row.system] = row
        systems = list(dict.fromkeys([*by_metric[main], *self.rows.system]))
        is_ranked = len(systems) > 1
        columns = [("system", False)]
        rows = [[Cell(system)] for system in systems]
        for metric, own in by_metric.items():
            digits = decimals_of(metric, self.rows.score[self.rows.metric == metric])
            has_columns = is_ranked and metric == main
            columns.append((label(metric), True))
            if has_columns:
                columns += [("rank", True), ("cluster", True)]
            for cells, system in zip(rows, systems, strict=True):
                if system not in own:
                    cells += [Cell("")] * (3 if has_columns else 1)
                    continue
                row = own[system]
                score = f"{row.score:z.{digits}f}"
                if has_columns:
                    cells += [Cell(score), Cell(_rank_range(row)), Cell(str(row.cluster))]
                else:
                    cells.append(Cell(score, note=_rank_range(row) if is_ranked else ""))
        return Grid([], columns, rows)


def _rank_range(row: Any) -> str:
    return str(row.rank_low) if row.rank_low == row.rank_high else f"{row.rank_low}–{row.rank_high}"


def rankings(tables: Mapping[str, pd.DataFrame]) -> list[Ranking]:
    """Return the rankings to show: the means over directions, and then each of a few directions.

    A direction leads if the means do not stand for it: it has other systems, or other metrics.
    """
    if "ranks" not in tables:
        return []
    ranks = tables["ranks"]
    found = []
    for name in (ALL, NON_ENGLISH):
        rows = ranks[(ranks.src == name) & (ranks.tgt == name)]
        if len(rows):
            found.append(Ranking(name, name, rows, leads=name == ALL))
    in_means = _entries(found[0].rows) if found else set()
    single = ranks[~ranks.src.isin([ALL, NON_ENGLISH]) & (ranks.tgt != ALL)]
    by_direction = single.groupby(["src", "tgt"], sort=False)
    if by_direction.ngroups <= _MOST_DIRECTIONS:
        directions = [(*direction, rows) for direction, rows in by_direction]
        directions.sort(key=lambda direction: not any(map(is_human, direction[2].metric)))
        systems = {system for system, _ in in_means}
        for source, target, rows in directions:
            is_covered = _entries(rows) <= in_means and set(rows.system) == systems
            found.append(Ranking(source, target, rows, leads=not is_covered))
    return found


def _entries(rows: pd.DataFrame) -> set[tuple[str, str]]:
    return set(zip(rows.system, rows.metric, strict=True))


def reference_grid(by_reference: pd.DataFrame) -> Grid:
    """Tabulate the scores against each reference alone, as means if the directions are many."""
    if len(by_reference.drop_duplicates(["src", "tgt"])) <= _MOST_DIRECTIONS:
        return plain(by_reference)
    groups = by_reference.drop(columns=["src", "tgt"]).groupby(["system", "reference"], sort=False)
    return plain(groups.mean().assign(directions=groups.size()).reset_index())


def agreement_grid(agreement: pd.DataFrame) -> Grid:
    """Tabulate the agreement with the first kind of human score."""
    return plain(agreement[agreement.human == agreement.human.iloc[0]])


def ranking_findings(tables: Mapping[str, pd.DataFrame]) -> list[Finding]:
    """Word the leading rankings of three or more systems, and the agreement with people."""
    found: list[Finding] = []
    for ranking in rankings(tables):
        rows = ranking.rows[ranking.rows.metric == ranking.metric]
        if ranking.leads and len(rows) > 2 and len(found) < _WORDED:
            found.append(_clusters(ranking, rows))
    if len(tables.get("metric_agreement", ())):
        found.append(_agreement(tables["metric_agreement"]))
    return found


def _clusters(ranking: Ranking, rows: pd.DataFrame) -> Finding:
    first = next(rows.itertuples())
    highest = list(rows.system[rows.score == first.score])
    names = listed(highest) if len(highest) <= _NAMED else f"{len(highest)} systems"
    verb = "comes" if len(highest) == 1 else "come"
    finding = Finding("ranks", leads=True)
    finding.state(
        f"By {label(first.metric)} {ranking.where}, {names} {verb} first of {len(rows)}, with the "
        f"rank {_rank_range(first)}."
    )
    if rows.cluster.max() == 1:
        finding.state("The tests leave all the systems in one cluster.")
    else:
        finding.state(
            f"On these test lines and for these runs, there are {rows.cluster.max()} clusters, "
            f"and the first has {counted(int((rows.cluster == 1).sum()), 'system')}."
        )
    return finding


def _agreement(table: pd.DataFrame) -> Finding:
    human = table.human.iloc[0]
    rows = table[(table.human == human) & (table.among == ALL_PAIRS)]
    rows = rows.sort_values("agreement", ascending=False, kind="stable")
    parts = [
        f"{interval(row, 'agreement', unit='%')} of {row.pairs:,} for {label(row.metric)}"
        for row in rows.head(_NAMED).itertuples()
    ]
    finding = Finding("agreement", leads=True)
    finding.state(
        f"The share of pairs of systems that a metric orders as people's scores do "
        f"({label(human)}) is {listed(parts)}."
    )
    if len(rows) > 1:
        finding.state("The metrics are not tested against each other.")
    return finding


def unpaired_tests(tables: Mapping[str, pd.DataFrame]) -> list[Finding]:
    """Say where systems share too few scored lines for a paired test."""
    pairs = tables.get("pairs", pd.DataFrame())
    if pairs.empty or pairs.paired.all():
        return []
    metrics = list(pairs.metric[~pairs.paired].unique())
    finding = Finding("ranks", leads=True)
    finding.state(
        f"In {listed([label(metric) for metric in metrics])}, {(~pairs.paired).sum():,} of the "
        f"{pairs.metric.isin(metrics).sum():,} tests are unpaired, as the two systems were mostly "
        "scored on different lines. They hold only if those lines were chosen at random."
    )
    return [finding]
