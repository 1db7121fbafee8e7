"""A table as a grid of text, from which its HTML, CSV, LaTeX and terminal forms are all made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import pandas as pd

from pivotlab.core.published import MARK
from pivotlab.core.verdicts import UNCLEAR
from pivotlab.report import latex
from pivotlab.report.wording import cite, decimals, label, why_unclear

# Text in these columns may come from the user, so it is shown without relabelling.
_NAMES = {
    "system",
    "task",
    "encoder",
    "engine",
    "signature",
    "checkpoint",
    "language",
    "reason",
    "source",
    "licence",
    "targets",
    "name",
    "claim",
    "measure",
    "note",
    "paper",
    "src",
    "tgt",
    "baseline",
    "against",
    "carried_by",
    "label",
    "rival",
}
# These are shown as integers, although pandas reads them as floats if a cell is empty.
_COUNTS = {"n", "beam", "in_parts", "cut", "also_in_train", "updates", "directions"}
_ENDS = ("_low", "_high")


@dataclass(frozen=True)
class Cell:
    text: str
    low: str = ""  # the ends of the figure's interval
    high: str = ""
    sd: str = ""  # its standard deviation over seeds
    note: str = ""
    cites: str = ""  # the stored verdict that the cell shows, as `wording.cite` names it
    strong: bool = field(default=False, kw_only=True)  # whether it is set in bold

    @property
    def small_print(self) -> str:
        """Return what is shown in small type after the text."""
        if self.sd:
            return f"± {self.sd}"
        if self.low:
            return f"{self.low} to {self.high}"
        return self.note


@dataclass(frozen=True)
class Grid:
    groups: list[tuple[str, int]]  # an upper header row: each title and how many columns it spans
    columns: list[tuple[str, bool]]  # each column's title, and whether it is numeric
    rows: list[list[Cell]]

    @staticmethod
    def is_published(row: list[Cell]) -> bool:
        return any(cell.text.endswith(MARK) for cell in row)

    @property
    def tops(self) -> list[str]:
        """Return each column's title in the upper header row."""
        tops = [title for title, span in self.groups for _ in range(span)]
        return tops or [""] * len(self.columns)

    @property
    def name_columns(self) -> list[int]:
        """Return the places of the columns of text that are needed to tell the rows apart.

        They stay in view when a table scrolls, and are repeated when it is divided.
        """

        def distinct(places: list[int]) -> int:
            return len({tuple(row[place].text for place in places) for row in self.rows})

        names = [
            place
            for place, (_, is_number) in enumerate(self.columns)
            if not is_number and not any(row[place].cites for row in self.rows)
        ]
        if len(self.rows) < 2:
            return names[:1] or [0]
        # An encoder's name is long, so it goes first where the method says as much.
        for place in sorted(names, key=lambda place: (self.columns[place][0] != "encoder", -place)):
            others = [other for other in names if other != place]
            if others and distinct(others) == distinct(names):
                names = others
        return names or [0]


def with_citations(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Turn the verdicts in rows of the result table `name` into cells that cite their place.

    A "cannot tell" on a row's difference gets its reason.
    """
    has_tests = {"difference_low", "p_adjusted"} <= set(table.columns)
    cited = table.copy()
    for column in table.columns:
        if column.endswith("verdict"):
            cells: list[Cell | None] = []
            for row in table.itertuples():
                verdict = getattr(row, column)
                note = why_unclear(row) if has_tests and verdict == UNCLEAR else ""
                cell = Cell(verdict, note=note, cites=cite(name, row, column))
                cells.append(cell if pd.notna(verdict) else None)
            cited[column] = cells
    return cited


def plain(table: pd.DataFrame, kind: str | None = None) -> Grid:
    """Format a table without reshaping it. Two levels of column names make two header rows.

    The columns `x_low` and `x_high` become the interval in the cells of `x`. If the columns are
    not named after what they hold, `kind` names that.
    """
    values = {}
    for key in table.columns:
        values[key if isinstance(key, tuple) else ("", key)] = list(table[key])
    ends = {(top, name + end) for top, name in values for end in _ENDS}
    shown = [key for key in values if key not in ends]

    columns, cells = [], []
    blank = [float("nan")] * len(table)
    for top, name in shown:
        column = values[top, name]
        lows, highs = (values.get((top, name + end), blank) for end in _ENDS)
        columns.append((label(name), not any(isinstance(value, str | Cell) for value in column)))
        cells.append([_cell(name, kind, *row) for row in zip(column, lows, highs, strict=True)])
    groups = []
    if any(top for top, _ in shown):
        groups = [(label(top), len(list(run))) for top, run in groupby(top for top, _ in shown)]
    return Grid(groups, columns, [list(row) for row in zip(*cells, strict=True)])


def _cell(name: str, kind: str | None, value: Any, low: Any, high: Any) -> Cell:
    if isinstance(value, Cell):
        return value
    if pd.isna(low) or pd.isna(high):
        return Cell(_text(value, name, decimals(kind or name)))
    digits = decimals(kind or name, low, high)
    return Cell(_text(value, name, digits), _text(low, name, digits), _text(high, name, digits))


def _text(value: Any, name: str, digits: int) -> str:
    """Format one value of the column `name`."""
    if pd.isna(value):
        return ""
    if isinstance(value, str):
        return value if name in _NAMES else label(value)
    if name in ("p", "p_adjusted"):
        return f"{value:.3f}" if value >= 0.001 else "<0.001"
    if name in _COUNTS or not isinstance(value, float):
        digits = 0
    return f"{value:z,.{digits}f}"


def folded(table: pd.DataFrame, rows: list[str], across: str, values: Sequence[str]) -> Grid:
    """Pivot a table, with a group of `values` columns per value of `across`, in table order."""
    wide = table[rows].drop_duplicates().reset_index(drop=True)
    columns = {("", name): wide[name] for name in rows}
    for key, part in table.groupby(across, sort=False):
        aligned = wide.merge(part, how="left", on=rows)
        for value in values:
            top, name = (key, value) if len(values) > 1 else ("", key)
            for end in ("", *_ENDS):
                if value + end in aligned:
                    columns[top, name + end] = aligned[value + end]
    return plain(pd.DataFrame(columns), None if len(values) > 1 else values[0])


def as_frame(grid: Grid) -> pd.DataFrame:
    """Return a grid's cells under one header row, with their small print in columns of its own.

    The numbers are rounded as on the page, but have no separator of thousands.
    """
    columns: dict[str, list[str]] = {}
    for place, (top, (title, is_number)) in enumerate(zip(grid.tops, grid.columns, strict=True)):
        name, cells = f"{top} {title}".strip(), [row[place] for row in grid.rows]
        if name in columns or not name:
            name = f"{name} ({place + 1})".strip()
        for part in ("text", "low", "high", "sd", "note"):
            texts = [getattr(cell, part) for cell in cells]
            if is_number:
                texts = [text.replace(",", "") for text in texts]
            if part == "text":
                columns[name] = texts
            elif any(texts):
                columns[f"{name} {part}"] = texts
    return pd.DataFrame(columns, dtype=object)


def as_text(grid: Grid) -> str:
    """Lay a grid with one header row out in columns, for the terminal."""
    rows = [[title for title, _ in grid.columns]]
    for row in grid.rows:
        rows.append(
            [f"{cell.text} ({cell.small_print})" if cell.small_print else cell.text for cell in row]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def as_latex(grid: Grid) -> str:
    """Write a grid for the booktabs package, with every cell as text, to fit an article's page."""
    columns, names = [], grid.name_columns
    for place, (top, (title, is_number)) in enumerate(zip(grid.tops, grid.columns, strict=True)):
        entries = []
        for cell in (row[place] for row in grid.rows):
            text, small_print = cell.text, cell.small_print
            if is_number:
                text = text.replace("-", "−")
            if cell.low:
                small_print = small_print.replace("-", "−")
            entries.append(latex.Entry(text, small_print, cell.strong))
        columns.append(latex.Column(top, title, entries, is_number, is_name=place in names))
    return latex.typeset(columns)
