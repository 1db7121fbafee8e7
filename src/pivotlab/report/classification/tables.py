"""The report's versions of the tables of Artetxe et al.: strategies as rows, tasks as columns."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

import pandas as pd

from pivotlab.classification.analysis.by_language import BEST, TIED
from pivotlab.classification.analysis.gap import SOURCES, TESTS
from pivotlab.core import intervals
from pivotlab.core.published import published
from pivotlab.core.verdicts import POSITIVE, UNCLEAR
from pivotlab.report.grids import Cell, Grid, plain, with_citations
from pivotlab.report.results import Results, first_row, select
from pivotlab.report.wording import SIGNED, cite, why_unclear

_TEST, _TRAIN = "translate-test", "translate-train"
_AVERAGE = "average"
_NOTABLE = 5  # the percentage of fallback translations from which the page warns
# The benchmarks whose own translations are people's, and so a ceiling for any engine's. The other
# benchmarks' own translations come from a machine.
HUMAN_TRANSLATIONS = {"massive", "continent", "mention", "spoken"}


@dataclass(frozen=True)
class PaperTable:
    name: str  # names the table's LaTeX file
    title: str
    number: int  # of the table in Artetxe et al. that has the same layout
    methods: list[str]
    baseline: str
    role: str | None  # show only the encoder with this role, or all encoders if None
    published_encoder: str | None


PAPER_TABLES = [
    PaperTable(
        "main",
        "This run's main results",
        4,
        ["zero-shot", _TRAIN, _TEST, f"{_TEST}-roundtrip-document"],
        "zero-shot",
        None,
        None,
    ),
    PaperTable(
        "engines",
        "This run's translate-test, by engine",
        1,
        [f"{_TEST}-official", f"{_TEST}-google", _TEST, f"{_TEST}-domain", f"{_TEST}-document"],
        _TEST,
        "english",
        "RoBERTa",
    ),
    PaperTable(
        "training_data",
        "This run's translate-test, by training data",
        2,
        [_TEST, f"{_TEST}-roundtrip", f"{_TEST}-roundtrip-document"],
        _TEST,
        "english",
        "RoBERTa",
    ),
    PaperTable(
        "translate_train",
        "This run's translate-train, by translation",
        3,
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


def is_official(method: str) -> bool:
    """Say whether a method needs the translations that come with a benchmark."""
    return method.endswith("-official")


def short_name(encoders: str) -> str:
    """Name an encoder, or the two of an ensemble, without their owners."""
    return " + ".join(PurePath(name).name for name in encoders.split(" + "))


def are_ensembles(methods: pd.DataFrame) -> pd.Series:
    """Mark the ensembles among rows of `methods`, including those of the compared encoders."""
    return methods.method.isin(methods.method[methods.role == "ensemble"])


def of_main_encoders(methods: pd.DataFrame) -> pd.DataFrame:
    """Leave out the rows of encoders that are only compared with the main ones."""
    return methods[methods.role != "compared"]


def contenders(methods: pd.DataFrame) -> pd.DataFrame:
    """Return one task's single strategies from `methods`, the most accurate first.

    Those with the benchmark's own translations are left out, unless nothing else ran.
    """
    ranked = methods.sort_values("accuracy", ascending=False, kind="stable")
    single = ranked[~are_ensembles(ranked)]
    own = single[~single.method.map(is_official)]
    return own if len(own) else single


def task_id(results: Results, task: str) -> str:
    """Return the id of a task's part of the page. A user's own name could not serve as one."""
    return f"task-{list(results['methods'].task.unique()).index(task) + 1}"


def _method(method: str, tasks: Iterable[str]) -> Cell:
    """Name a method, and say so if new text could not be translated as its text was."""
    if not is_official(method):
        return Cell(method)
    if set(tasks) <= HUMAN_TRANSLATIONS:
        return Cell(method, note="ceiling: uses human translations")
    return Cell(method, note="uses the benchmark's own translations")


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
            single = table[~are_ensembles(table)].method.unique()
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

    def _baseline(self, layout: PaperTable) -> pd.DataFrame:
        rows = select(self._ours(layout), method=layout.baseline)
        return of_main_encoders(rows)

    def baseline_name(self, layout: PaperTable) -> str:
        """Name a table's baseline, with its encoder if others ran the same strategy."""
        if select(self._ours(layout), method=layout.baseline).encoder.nunique() > 1:
            return f"{layout.baseline} with {first_row(self._baseline(layout)).encoder}"
        return layout.baseline

    def differences(self, layout: PaperTable) -> Grid:
        """Tabulate each method minus the baseline, starred where significant after correction."""
        ours = self._ours(layout)
        base = self._baseline(layout)[["task", "encoder", "method"]]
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
        base = of_main_encoders(base)[["task", "encoder", "method"]]
        base.columns = ["task", "baseline_encoder", "baseline_method"]
        table = select(methods, role="ensemble").merge(base).merge(self._differences)
        shown = ["task", "method", "accuracy", *intervals.columns("accuracy"), "baseline_method"]
        shown += ["difference", *intervals.columns("difference"), "verdict"]
        return plain(table[shown])

    def ranking(self) -> Grid:
        table = with_citations("ranking", self.results["ranking"].dropna(axis="columns", how="all"))
        table = table.drop(columns=["strategy", "encoder", "majority", "p"], errors="ignore")
        if table.choice_accuracy.round(3).equals(table.accuracy.round(3)):
            del table["choice_accuracy"]
        return plain(table)

    def choice(self) -> Grid:
        stored = self.results["choice"]
        table = with_citations("choice", stored)
        for row in select(stored, verdict=UNCLEAR).itertuples():
            reason = why_unclear(row, "rival_difference")
            table.at[row.Index, "verdict"] = replace(table.verdict[row.Index], note=reason)
        return plain(table.dropna(axis="columns", how="all"))

    def labelled_rows(self) -> Grid:
        return plain(with_citations("labelled_rows", self.results["labelled_rows"]))

    def gap(self, name: str) -> Grid:
        """Tabulate `gap` or `gap_groups`, with the sources that are clear losses in bold."""
        table = self.results[name]
        grid = plain(table.drop(columns=[*TESTS, "group"] if name == "gap" else TESTS))
        first = [is_number for _, is_number in grid.columns].index(True)
        for row, cells in zip(table.itertuples(), grid.rows, strict=True):
            for place, source in enumerate(SOURCES, first):
                column = f"{source}_verdict"
                if getattr(row, column) == POSITIVE:
                    cells[place] = replace(cells[place], strong=True, cites=cite(name, row, column))
        return grid

    def leader(self, task: str) -> Any:
        """Return the row of `methods` that a task's findings set the others against."""
        ranked = contenders(self.results.rows("methods", task=task))
        return first_row(of_main_encoders(ranked))

    def against_leader(self, task: str) -> Grid:
        """Tabulate a task's methods by accuracy, each with its test against the leader."""
        leader, table = self.leader(task), self.results.rows("methods", task=task)
        table = table.sort_values("accuracy", ascending=False, kind="stable")
        table = table.sort_values("method", key=lambda names: names.map(is_official), kind="stable")
        shown = ["accuracy", *intervals.columns("accuracy")]
        if len(table) > 1:
            tests = select(
                self._differences, baseline_method=leader.method, baseline_encoder=leader.encoder
            )
            table = table.merge(tests, how="left", on=["task", "encoder", "method"])
            shown += ["difference", *intervals.columns("difference"), "p_adjusted", "verdict"]
            shown += ["in_english"]
        return _named(table, plain(table[shown].dropna(axis="columns", how="all")))

    def by_language(self, task: str) -> Grid:
        """Tabulate a task's accuracies in each language, and mark the best or the tied ones."""
        table = self.results.rows("by_language", task=task)
        methods = sorted(in_order(table.method), key=is_official)
        systems = pd.concat([select(table, method=method) for method in methods])
        systems = systems.drop_duplicates(["method", "encoder"])
        cells = {}
        for row in table.itertuples():
            cell = Cell(f"{row.accuracy:.1f}")
            if row.verdict in (BEST, TIED):
                is_highest = pd.isna(row.difference) or row.difference == 0
                cell = Cell(
                    cell.text, note=row.verdict, strong=is_highest, cites=cite("by_language", row)
                )
            cells[row.method, row.encoder, row.language] = cell
        languages = list(table.language.unique())
        rows = [
            [cells.get((row.method, row.encoder, code), Cell("")) for code in languages]
            for row in systems.itertuples()
        ]
        return _named(systems, Grid([], [(code, True) for code in languages], rows))


def _named(systems: pd.DataFrame, figures: Grid) -> Grid:
    """Put each row's method before its figures, and its encoder if a method ran with several."""
    columns = [("method", False)]
    names = [[_method(row.method, [row.task])] for row in systems.itertuples()]
    if systems.method.duplicated().any():
        columns.append(("encoder", False))
        for cells, encoder in zip(names, systems.encoder, strict=True):
            cells.append(Cell(encoder))
    rows = [[*name, *cells] for name, cells in zip(names, figures.rows, strict=True)]
    return Grid([], columns + figures.columns, rows)


def _by_task(cells: dict[tuple[str, str, str], Cell], tasks: list[str]) -> Grid:
    """Arrange cells with a row per method and encoder and a column per task, leaving gaps empty."""
    rows = []
    for method, encoder in dict.fromkeys(key[:2] for key in cells):
        name = _method(method, [task for task in tasks if (method, encoder, task) in cells])
        figures = [cells.get((method, encoder, task), Cell("")) for task in tasks]
        rows.append([name, Cell(encoder), *figures])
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
