"""The report's tables that set systems side by side."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import pandas as pd
import regex

from pivotlab.core.controls import CONTROLS
from pivotlab.report.grids import Grid, folded, plain
from pivotlab.report.results import Results
from pivotlab.report.translation.comparison_findings import main_metric, mean_scores, overall
from pivotlab.translation.scoring.metrics.registry import FAULTS, OFF_TARGET

_SHOWN = 5  # directions at each end, for each system
_TOKEN = regex.compile(
    r"\s+|(?:(?![\p{Han}\p{Hira}\p{Kana}\p{Thai}\p{Khmr}\p{Laoo}\p{Mymr}])\w)+|\X"
)
_TEST = ["difference", "difference_low", "difference_high", "p_adjusted", "verdict"]


@dataclass(frozen=True)
class Systems:
    results: Results

    @property
    def metric(self) -> str:
        return main_metric(self.results["significance"])

    def scores(self) -> Grid:
        """Tabulate each system's mean scores, best first and controls last."""
        table = mean_scores(self.results["directions"])
        if "src" not in table:
            table = table.sort_values("chrf", ascending=False)
        return plain(table.sort_values("system", key=lambda x: x.isin(CONTROLS), kind="stable"))

    def tests(self) -> Grid:
        table = overall(self.results["significance"])
        order = table[table.metric == self.metric].set_index("system").difference
        table = table.sort_values("system", key=lambda x: -x.map(order), kind="stable")
        shown = ["difference", "p_adjusted", "verdict"]
        if self.results.directions_differ:
            shown.insert(0, "directions")
        return folded(table, ["system"], "metric", shown)

    def groups(self) -> Grid:
        table = self.results.rows("significance", metric=self.metric)
        return plain(table[table.directions > 1][["system", "src", "tgt", "directions", *_TEST]])

    def directions(self) -> Grid:
        """Tabulate each system's directions with the largest gains and losses."""
        table = self.results.rows("significance", metric=self.metric, directions=1)
        groups = table.sort_values("difference", ascending=False).groupby("system", sort=False)
        ends = [pd.concat([x.head(_SHOWN), x.tail(_SHOWN)]).drop_duplicates() for _, x in groups]
        return plain(pd.concat(ends)[["system", "src", "tgt", *_TEST]])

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


def _tokens(text: str) -> list[str]:
    return list(_TOKEN.findall(text))


def marked(text: object, other: object) -> list[tuple[str, bool]]:
    """Split a text into stretches, each with whether the other text lacks it."""
    ours, theirs = (_tokens(x if isinstance(x, str) else "") for x in (text, other))
    steps = SequenceMatcher(None, ours, theirs, autojunk=len(ours) > 1000).get_opcodes()
    return [
        ("".join(ours[start:end]), step != "equal") for step, start, end, *_ in steps if end > start
    ]
