"""Reading the cells of an xlsx workbook, with the values that were saved for its formulas."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pivotlab.userfiles import limits


class UnsavedFormula(str):
    """The text of a formula that no spreadsheet has computed, so that its cell has no value."""


@contextmanager
def open_sheets(path: Path, saved_values: bool = False) -> Iterator[dict[str, Any]]:
    """Yield the sheets by name. Their cells hold formulas, unless `saved_values` is set."""
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        limits.require_modest(path, sum(member.file_size for member in archive.infolist()))
    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        book = load_workbook(path, read_only=True, data_only=saved_values)
    with closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write wrong ones
        yield {sheet.title: sheet for sheet in book.worksheets}


def sheet_rows(path: Path, sheet: Any) -> Iterator[list[Any]]:
    """Yield the values of each row of a sheet that `open_sheets` gave with its formulas.

    openpyxl reads either formulas or their values, so the first formula opens the file again.
    """

    def saved_rows() -> Any:
        with open_sheets(path, saved_values=True) as sheets:
            yield from enumerate(sheets[sheet.title].rows)

    with closing(saved_rows()) as saved:
        for number, cells in enumerate(sheet.rows):
            results = cells
            if any(cell.data_type == "f" for cell in cells):
                results = next(row for place, row in saved if place == number)
            yield list(map(_value, cells, results))


def _value(cell: Any, result: Any) -> Any:
    from openpyxl.utils.escape import unescape

    # A formula whose result is the empty text has no value either, but it has the type `str`.
    if cell.data_type == "f" and result.value is None and result.data_type != "str":
        formula = cell.value if isinstance(cell.value, str) else getattr(cell.value, "text", None)
        return UnsavedFormula(formula or "=")
    return unescape(result.value) if isinstance(result.value, str) else result.value
