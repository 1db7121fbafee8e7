"""The CSV tables that stages hand to each other and to readers."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from pivotlab.core.cells import shielded, unshielded
from pivotlab.core.files import atomic

# Columns that are read as strings, so that a system `007` or a label `NA` stays as it was written.
_TEXT_COLUMNS = [
    "system",
    "according_to",
    "baseline",
    "src",
    "tgt",
    "metric",
    "piece",
    "language",
    "source",
    "task",
    "encoder",
    "id",
    "example",
    "text_hash",
    "label",
    "prediction",
    "name",
    "engine",
    "baseline_encoder",
    "group",
    "text",
    "translation",
    "carried_by",
    "against",
    "reference",
    "baseline_text",
    "unit",
    "key",
]


def _each_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    """Apply `change` to the names of the columns and to every cell that holds text."""
    table = table.rename(columns=change)
    for name in table.select_dtypes(include=["object", "string"]):
        texts = [value for value in table[name].unique() if isinstance(value, str)]
        changed = {text: change(text) for text in texts if change(text) != text}
        if changed:
            table[name] = [changed.get(value, value) for value in table[name]]
    return table


def for_spreadsheets(table: pd.DataFrame) -> pd.DataFrame:
    """Escape the cells that a spreadsheet would run as formulas. `read_table` undoes this."""
    return _each_text(table, shielded)


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write a CSV file with seven significant digits, and empty cells for missing values."""

    def rounded(value: float) -> str:  # 3.0 must not be read back as an integer
        return str(float(f"{value:z.7g}"))

    with atomic(path) as scratch:
        for_spreadsheets(table).to_csv(
            scratch, index=False, float_format=rounded, lineterminator="\n"
        )


def read_table(path: Path) -> pd.DataFrame:
    table = pd.read_csv(
        path, dtype=dict.fromkeys(_TEXT_COLUMNS, str), keep_default_na=False, na_values=[""]
    )
    return _each_text(table, unshielded)
