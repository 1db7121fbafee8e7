"""Formats result tables as grids of text for the page, LaTeX and the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from pivotlab.core.published import MARK
from pivotlab.report.wording import decimals, label

# Text in these columns may come from the user, so it is shown without relabelling.
_NAMES = {"system", "task", "encoder", "engine", "signature", "checkpoint", "language", "reason"}
_NAMES |= {"source", "licence", "targets", "name", "claim", "measure", "note", "paper"}
_NAMES |= {"src", "tgt", "baseline", "against", "carried_by", "label"}
# These are shown as integers, although pandas reads them as floats if a cell is empty.
_COUNTS = {"n", "beam", "in_parts", "cut", "also_in_train", "updates", "directions"}
_ENDS = ("_low", "_high")


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""


@dataclass(frozen=True)
class Grid:
    groups: list[tuple[str, int]]  # an upper header row: each title and how many columns it spans
    columns: list[tuple[str, bool]]  # each column's title, and whether it is numeric
    rows: list[list[Cell]]

    @staticmethod
    def is_published(row: list[Cell]) -> bool:
        return any(cell.text.endswith(MARK) for cell in row)


def as_frame(grid: Grid) -> pd.DataFrame:
    """Return a grid's cells under one header row, with each interval's ends in columns of its own.

    The numbers are rounded as on the page, but have no separator of thousands.
    """
    tops = [title for title, span in grid.groups for _ in range(span)] or [""] * len(grid.columns)
    columns = {}
    for place, (top, (title, is_number)) in enumerate(zip(tops, grid.columns, strict=True)):
        name, cells = f"{top} {title}".strip(), [row[place] for row in grid.rows]
        if name in columns or not name:
            name = f"{name} ({place + 1})".strip()
        parts = {name: [cell.text for cell in cells]}
        if any(cell.interval for cell in cells):
            ends = [cell.interval.partition(" to ") for cell in cells]
            parts[f"{name} low"] = [low for low, _, _ in ends]
            parts[f"{name} high"] = [high for _, _, high in ends]
        for key, texts in parts.items():
            columns[key] = [text.replace(",", "") for text in texts] if is_number else texts
    return pd.DataFrame(columns, dtype=object)


def plain(table: pd.DataFrame, kind: str | None = None) -> Grid:
    """Format a table without reshaping it. Two levels of column names make two header rows.

    The columns `x_low` and `x_high` become the interval in the cells of `x`. If the columns are
    not named after what they hold, `kind` names that.
    """
    series = {x if isinstance(x, tuple) else ("", x): list(table[x]) for x in table.columns}
    ends = {(top, name + end) for top, name in series for end in _ENDS}
    shown = [key for key in series if key not in ends]

    def text(value: object, name: str, digits: int) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, str):
            return value if name in _NAMES else label(value)
        if name in ("p", "p_adjusted"):
            return f"{value:.3f}" if value >= 0.001 else "<0.001"  # type: ignore[operator]
        whole = name in _COUNTS or not isinstance(value, float)
        return f"{value:z,.{0 if whole else digits}f}"

    def cell(top: str, name: str, row: int) -> Cell:
        ends = [series[top, name + x][row] for x in _ENDS if (top, name + x) in series]
        digits = decimals(kind or name, *(x for x in ends if pd.notna(x)))
        bounds = " to ".join(filter(None, (text(x, name, digits) for x in ends)))
        return Cell(text(series[top, name][row], name, digits), bounds)

    groups = [(label(top), len(list(run))) for top, run in groupby(top for top, _ in shown)]
    return Grid(
        groups if any(top for top, _ in shown) else [],
        [(label(key[1]), not any(isinstance(x, str) for x in series[key])) for key in shown],
        [[cell(top, name, row) for top, name in shown] for row in range(len(table))],
    )


def folded(table: pd.DataFrame, rows: list[str], across: str, values: Sequence[str]) -> Grid:
    """Pivot a table, with a group of `values` columns per value of `across`, in table order."""
    wide = table[rows].drop_duplicates().reset_index(drop=True)
    columns = {("", name): wide[name] for name in rows}
    for key, part in table.groupby(across, sort=False):
        aligned = wide.merge(part, how="left", on=rows)
        for value in values:
            top, name = (key, value) if len(values) > 1 else ("", key)
            ends = [end for end in ("", *_ENDS) if value + end in aligned]
            columns |= {(top, name + end): aligned[value + end] for end in ends}
    return plain(pd.DataFrame(columns), None if len(values) > 1 else values[0])
