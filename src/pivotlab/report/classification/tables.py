"""The report's versions of the tables of Artetxe et al.: strategies as rows, tasks as columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pivotlab.classification.analysis.gap import TESTS
from pivotlab.core import intervals
from pivotlab.core.published import published
from pivotlab.core.verdicts import UNCLEAR
from pivotlab.report.grids import Cell, Grid, folded, plain, with_citations
from pivotlab.report.results import Results, select
from pivotlab.report.wording import SIGNED

_TEST, _TRAIN = "translate-test", "translate-train"
_AVERAGE = "average"
_NOTABLE = 5  # the percentage of fallback translations from which the page warns


@dataclass(frozen=True)
class PaperTable:
    name: str  # names the table's LaTeX file
    title: str
    methods: list[str]
    baseline: str
    role: str | None  # show only the encoder with this role, or all encoders if None
    published_encoder: str | None


PAPER_TABLES = [
    PaperTable(
        "main",
        "Main results (Artetxe et al., Table 4)",
        ["zero-shot", _TRAIN, _TEST, f"{_TEST}-roundtrip-document"],
        "zero-shot",
        None,
        None,
    ),
    PaperTable(
        "engines",
        "Translate-test with different engines (Table 1)",
        [f"{_TEST}-official", _TEST, f"{_TEST}-domain", f"{_TEST}-document"],
        _TEST,
        "english",
        "RoBERTa",
    ),
    PaperTable(
        "training_data",
        "Translate-test with different training data (Table 2)",
        [_TEST, f"{_TEST}-roundtrip", f"{_TEST}-roundtrip-document"],
        _TEST,
        "english",
        "RoBERTa",
    ),
    PaperTable(
        "translate_train",
        "Translate-train with different translations (Table 3)",
        ["zero-shot", f"{_TRAIN}-official", f"{_TRAIN}-beam", _TRAIN],
        "zero-shot",
        "multilingual",
        "XLM-R",
    ),
]


def in_order(methods: Iterable[str]) -> list[str]:
    """Order the distinct methods: zero-shot, translate-train, translate-test, then the rest."""
    present = dict.fromkeys(methods)
    known = (
        method for layout in (PAPER_TABLES[3], *PAPER_TABLES[1:3]) for method in layout.methods
    )
    return [method for method in dict.fromkeys([*known, *present]) if method in present]


@dataclass(frozen=True)
class ClassificationTables:
    """The tables on the strategies, for the pages of the pipeline and of `compare`."""

    results: Results

    @cached_property
    def published(self) -> pd.DataFrame:
        """Return published accuracies on our tasks, and the average if ours are the paper's."""
        names = {"system": "encoder", "group": "method", "feature": "task"}
        table = published("methods", ["accuracy"]).rename(columns=names)
        ours = {*self.results["methods"].task}
        return table[table.task.isin(ours) | (ours | {_AVERAGE} == set(table.task))]

    @cached_property
    def _differences(self) -> pd.DataFrame:
        return with_citations("differences", self.results["differences"])

    def layouts(self) -> list[PaperTable]:
        """Return the main table, and the others that have results besides their baseline."""
        main, *others = PAPER_TABLES
        found = [main] if len(self._ours(main)) else []
        for layout in others:
            if set(self._ours(layout).method) - {layout.baseline}:
                found.append(layout)
        return found

    def fallbacks(self) -> dict[str, float]:
        """Return the percentage of documents that fell back to the unadapted engine, if notable."""
        table = self.results.rows("adapted_tasks", way="document")
        shares = table.groupby("name", sort=False).by_sentence.mean() if len(table) else {}
        return {task: share for task, share in shares.items() if share >= _NOTABLE}

    def _ours(self, layout: PaperTable) -> pd.DataFrame:
        table = self.results["methods"]
        if layout.role:
            table = select(table, role=layout.role)
        methods = layout.methods
        if layout is PAPER_TABLES[0]:  # it also shows any strategy that the paper lacks
            known = {method for other in PAPER_TABLES for method in other.methods}
            single = table[table.role != "ensemble"].method.unique()
            methods = methods + [method for method in single if method not in known]
        return pd.concat([select(table, method=method) for method in methods])

    def _tasks(self, table: pd.DataFrame) -> list[str]:
        return [task for task in self.results["methods"].task.unique() if task in set(table.task)]

    def accuracy(self, layout: PaperTable) -> Grid:
        """Tabulate our accuracies with their spread over seeds, and then the published ones."""
        ours, theirs = self._ours(layout), self.published
        tasks = self._tasks(ours)
        theirs = pd.concat([select(theirs, method=method) for method in layout.methods])
        if layout.published_encoder:
            theirs = theirs[theirs.encoder.str.startswith(layout.published_encoder)]
        elif len(tasks) > 1:
            means = ours.groupby(["method", "encoder"], sort=False).accuracy.agg(["mean", "size"])
            complete = means[means["size"] == len(tasks)]["mean"].rename("accuracy")
            ours = pd.concat([ours, complete.reset_index().assign(task=_AVERAGE)])
            if len(complete):
                tasks.append(_AVERAGE)
        cells = {
            (row.method, row.encoder, row.task): Cell(
                f"{row.accuracy:.1f}", sd="" if pd.isna(row.sd) else f"{row.sd:.1f}"
            )
            for row in pd.concat([ours, theirs[theirs.task.isin(tasks)]]).itertuples()
        }
        return _by_task(cells, tasks)

    def differences(self, layout: PaperTable) -> Grid:
        """Tabulate each method minus the baseline, starred where significant after correction."""
        ours = self._ours(layout)
        base = select(ours, method=layout.baseline)[["task", "encoder", "method"]]
        base = base.rename(columns={"encoder": "baseline_encoder", "method": "baseline_method"})
        table = ours.merge(base).merge(self._differences) if len(ours) > 1 else ours[:0]
        cells = {
            (row.method, row.encoder, row.task): _difference(row) for row in table.itertuples()
        }
        return _by_task(cells, self._tasks(table))

    def ensembles(self) -> Grid:
        """Tabulate each ensemble's accuracy and its difference from the three basic strategies."""
        methods = self.results["methods"]
        base = methods[methods.method.isin(["zero-shot", _TRAIN, _TEST])]
        base = base[base.role != "compared"][["task", "encoder", "method"]]
        base.columns = ["task", "baseline_encoder", "baseline_method"]
        table = select(methods, role="ensemble").merge(base).merge(self._differences)
        shown = ["task", "method", "accuracy", *intervals.columns("accuracy"), "baseline_method"]
        shown += ["difference", *intervals.columns("difference"), "verdict"]
        return plain(table[shown])

    def ranking(self) -> Grid:
        table = self.results["ranking"].drop(columns=["strategy", "encoder", "majority"])
        if table.choice_accuracy.round(3).equals(table.accuracy.round(3)):
            del table["choice_accuracy"]
        return plain(with_citations("ranking", table.dropna(axis="columns", how="all")))

    def choice(self) -> Grid:
        table = self.results["choice"].dropna(axis="columns", how="all")
        return plain(with_citations("choice", table))

    def labelled_rows(self) -> Grid:
        return plain(with_citations("labelled_rows", self.results["labelled_rows"]))

    def gap(self, name: str) -> Grid:
        """Tabulate `gap` or `gap_groups`, without the tests."""
        hidden = [*TESTS, "group"] if name == "gap" else TESTS
        return plain(self.results[name].drop(columns=hidden))

    def by_language(self, task: str) -> Grid:
        table, keys = self.results.rows("accuracy", task=task), ["method", "encoder"]
        table = pd.concat([select(table, method=method) for method in in_order(table.method)])
        means = table.groupby([*keys, "language"], sort=False).accuracy.mean().reset_index()
        return folded(means, keys, "language", ["accuracy"])


def _by_task(cells: dict[tuple[str, str, str], Cell], tasks: list[str]) -> Grid:
    """Arrange cells with a row per method and encoder and a column per task, leaving gaps empty."""
    rows = [
        [*map(Cell, key), *(cells.get((*key, task), Cell("")) for task in tasks)]
        for key in dict.fromkeys(key[:2] for key in cells)
    ]
    return Grid(
        [], [("method", False), ("encoder", False), *((task, True) for task in tasks)], rows
    )


def _difference(row: Any) -> Cell:
    """Format a row of `differences` with its interval, and with a star if its verdict is clear."""
    text = f"{row.difference:{SIGNED}}"
    if row.verdict.text != UNCLEAR:
        text += "*"
    if pd.isna(row.difference_low):
        return Cell(text, cites=row.verdict.cites)
    low, high = f"{row.difference_low:{SIGNED}}", f"{row.difference_high:{SIGNED}}"
    return Cell(text, low, high, cites=row.verdict.cites)
