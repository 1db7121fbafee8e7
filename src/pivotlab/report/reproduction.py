"""The papers' published figures beside ours, as tables and as findings."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from pivotlab.core.published import CLAUSE_SEPARATOR, MINUS
from pivotlab.report.grids import Cell, Grid, plain
from pivotlab.report.results import Results
from pivotlab.report.wording import Finding, interval, listed

_ARTETXE = "Artetxe et al."


@dataclass(frozen=True)
class ReproductionTables:
    results: Results

    @cached_property
    def differences(self) -> list[str]:
        """List each way in which a run differs from the paper's once. The tables number them."""
        cells = self.results["reproduction"].differences
        return list(dict.fromkeys(clause for cell in cells for clause in _clauses(cell)))

    def figures(self, paper: str) -> Grid:
        table = self.results.rows("reproduction", paper=paper)
        numbers = []
        for cell in table.differences:
            places = sorted(self.differences.index(clause) + 1 for clause in _clauses(cell))
            numbers.append(Cell(" ".join(map(str, places))))
        shown = table.drop(columns="paper").assign(
            method=table.method.map(Cell), differences=numbers
        )
        return plain(shown, "accuracy" if paper == _ARTETXE else None)


def _clauses(cell: object) -> list[str]:
    """Split a cell of the column `differences`, which is empty if a run is like the paper's."""
    return cell.split(CLAUSE_SEPARATOR) if isinstance(cell, str) and cell else []


def reproduced(results: Results) -> list[Finding]:
    """Word each task's accuracies beside the published ones."""
    if "reproduction" not in results:
        return []
    table = results.rows("reproduction", paper=_ARTETXE).dropna(subset="published")
    table = table[~table.method.str.contains(MINUS)]
    found = []
    for task, rows in table.groupby("task", sort=False):
        finding = Finding("reproduction", leads=True)
        ours = [f"{row.method} gets {row.ours:.1f}%" for row in rows.itertuples()]
        theirs = [f"{published:.1f}%" for published in rows.published]
        finding.state(
            f"On the task “{task}”, {listed(ours)} right. {_ARTETXE} published {listed(theirs)}."
        )
        finding.detail(f"Ours: {_with_intervals(rows)}.")
        found.append(finding)
    return found


def _with_intervals(rows: pd.DataFrame) -> str:
    accuracies = rows.rename(columns=lambda name: name.replace("ours", "accuracy"))
    return listed([interval(row, "accuracy", unit="%") for row in accuracies.itertuples()])
