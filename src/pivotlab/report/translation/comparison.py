"""The report's tables that set systems side by side."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

import pandas as pd
import regex

from pivotlab.core.controls import CONTROLS
from pivotlab.report.grids import Grid, folded, plain, with_citations
from pivotlab.report.results import Results
from pivotlab.report.translation.comparison_findings import main_metric, mean_scores, overall
from pivotlab.report.translation.comparison_ranks import (
    Ranking,
    agreement_grid,
    rankings,
    reference_grid,
    with_decimals,
    with_numbers,
)
from pivotlab.translation.scoring.metrics.registry import FAULTS, OFF_TARGET, is_known

_SHOWN = 5  # directions at each end, for each system
_TOKEN = regex.compile(
    r"\s+|(?:(?![\p{Han}\p{Hira}\p{Kana}\p{Thai}\p{Khmr}\p{Laoo}\p{Mymr}])\w)+|\X"
)
_TEST = ["difference", "difference_low", "difference_high", "p_adjusted", "verdict"]


@dataclass(frozen=True)
class SystemTables:
    """The systems' scores, tests and faults, as `score` finds them."""

    results: Results

    @property
    def metric(self) -> str:
        return main_metric(self.results["significance"])

    def scores(self) -> Grid:
        """Tabulate each system's mean scores, best first and controls last."""
        table = mean_scores(self.results["directions"])
        if "src" not in table:
            table = table.sort_values("chrf", ascending=False)
        is_control = table.system.isin(CONTROLS)
        return plain(pd.concat([table[~is_control], table[is_control]]))

    def tests(self) -> Grid:
        """Tabulate each system's test over all its directions, with the largest lead first."""
        table = with_citations("significance", overall(self.results["significance"]))
        order = table[table.metric == self.metric].set_index("system").difference
        table = table.sort_values("system", key=lambda names: -names.map(order), kind="stable")
        shown = ["difference", "p_adjusted", "verdict"]
        if self.results.directions_differ:
            shown.insert(0, "directions")
        table = with_decimals(table, self.results["directions"])
        return with_numbers(folded(table, ["system"], "metric", shown))

    @cached_property
    def rankings(self) -> list[Ranking]:
        """Return the rankings, unless they would only repeat one system's scores."""
        ranks = self.results.rows("ranks")
        if ranks.empty or (ranks.system.nunique() == 1 and all(map(is_known, ranks.metric))):
            return []
        return rankings(self.results)

    def agreement(self) -> Grid:
        return agreement_grid(self.results["metric_agreement"])

    def references(self) -> Grid:
        return reference_grid(self.results["by_reference"])

    def groups(self) -> Grid:
        """Tabulate the tests of means over groups of directions."""
        table = self.results.rows("significance", metric=self.metric)
        table = with_citations("significance", table[table.directions > 1])
        return plain(table[["system", "src", "tgt", "directions", *_TEST]])

    def directions(self) -> Grid:
        """Tabulate each system's directions with the largest gains and losses."""
        table = self.results.rows("significance", metric=self.metric, directions=1)
        groups = table.sort_values("difference", ascending=False).groupby("system", sort=False)
        ends = pd.concat(pd.concat([rows.head(_SHOWN), rows.tail(_SHOWN)]) for _, rows in groups)
        table = with_citations("significance", ends.drop_duplicates())
        return plain(table[["system", "src", "tgt", *_TEST]])

    def lengths(self) -> Grid:
        return folded(self.results.rows("lengths", metric="chrf"), ["system"], "words", ["score"])

    def faults(self) -> Grid:
        table = self.results["directions"]
        table = table[~table.system.isin(CONTROLS)]
        table = table.assign(off_target_lines=table[OFF_TARGET] * table.lines / 100)
        sums = table.groupby("system", sort=False)[["lines", *FAULTS, "off_target_lines"]].sum(
            min_count=1
        )
        sums = sums.dropna(axis=1, how="all").round().astype("Int64").astype(object)
        return plain(sums.rename(columns={"copied": "copies"}).reset_index())


def _tokens(text: object) -> list[str]:
    """Split a text into words or, in a script without spaces, letters. An empty cell has none."""
    return list(_TOKEN.findall(text)) if isinstance(text, str) else []


def marked(text: object, other: object) -> list[tuple[str, bool]]:
    """Split a text into stretches, each with whether the other text lacks it."""
    ours, theirs = _tokens(text), _tokens(other)
    steps = SequenceMatcher(None, ours, theirs, autojunk=len(ours) > 1000).get_opcodes()
    return [
        ("".join(ours[start:end]), step != "equal") for step, start, end, *_ in steps if end > start
    ]
