"""Reading users' tables, allowing for any common format or case, title rows and empty rows."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pivotlab.core.cells import as_text, column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import MAX_LINE, UTF8
from pivotlab.core.languages import find_language
from pivotlab.core.varieties import language_tag
from pivotlab.userfiles import limits
from pivotlab.userfiles.formats import TableSource, log, open_source, sheet_of
from pivotlab.userfiles.workbooks import UnsavedFormula

_NO_NUMBER = {"", "-", "na", "n/a", "nan"}
# What a spreadsheet shows for a formula that failed, and writes into any format that it saves.
_ERRORS = {"#CALC!", "#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!"}


@dataclass(frozen=True)
class Row:
    path: Path
    place: str  # such as "line 3"
    cells: dict[str, str]  # by `column_key`, without outer spaces
    values: list[Any]  # the raw values, one for each column
    # The errors, and the formulas without a saved value, by `column_key`. Their `cells` are empty.
    broken: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column_key(column), "")

    def is_broken(self, column: str) -> bool:
        return column_key(column) in self.broken

    def error(self, message: str) -> PivotlabError:
        return PivotlabError(f"{self.path}, {self.place}: {message}")

    def language(self, column: str) -> str:
        try:
            return find_language(self[column]).code
        except PivotlabError as error:
            raise self.error(str(error)) from None

    def number(self, column: str) -> float | None:
        """Parse a cell with a decimal point or comma. Return None if it is empty, `-` or `NA`."""
        text = self.broken.get(column_key(column), self[column])
        if text.casefold() in _NO_NUMBER:
            return None
        try:
            value = float(text.replace(",", ".").replace("−", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} is {text!r}, which is not a number")
        return value


class Table:
    """A user's table, whose rows are streamed from the file on each iteration.

    `required` names the columns whose values are used, and not just copied to an output.
    """

    def __init__(
        self, path: Path, source: TableSource, required: Sequence[str] = (), every_row: bool = False
    ) -> None:
        self.path = path
        self.source = source
        self.keys = list(map(column_key, source.header))
        self._required = set(map(column_key, required))
        self._every_row = every_row
        self._has_warned = False
        twice = {key for key in self.keys if key and self.keys.count(key) > 1}
        if twice:
            raise PivotlabError(f"{path}: the column {min(twice)} occurs twice")

    def __contains__(self, column: str) -> bool:
        return column_key(column) in self.keys

    def __iter__(self) -> Iterator[Row]:
        """Yield the rows. Without `every_row`, skip empty ones and repeats of the header."""
        broken_counts: Counter[str] = Counter()
        first_broken: dict[str, Row] = {}
        for place, values in self.source.rows():
            texts = [_cell_text(value) for value in values]
            row = self._row(place, values, texts)
            for key, text in row.broken.items():
                if key in self._required or text not in _ERRORS:
                    broken_counts[key] += 1
                    first_broken.setdefault(key, row)
            if self._every_row or (any(texts) and not self._repeats_header(row)):
                yield row
        if not self._has_warned:
            self._has_warned = True
            for key, row in first_broken.items():
                _warn_of_broken_cells(row, key, broken_counts[key])

    def _row(self, place: str, values: Sequence[Any], texts: list[str]) -> Row:
        width = len(self.keys)
        padded = list(values[:width]) + [None] * (width - len(values))
        row = Row(self.path, place, dict(zip(self.keys, texts, strict=False)), padded)
        if any(texts[width:]):
            raise row.error(
                f"{len(texts)} fields under a header of {width}. "
                "A text with the separator in it needs quotation marks around it"
            )
        if max(map(len, texts), default=0) > MAX_LINE:
            raise row.error(f"a cell is over the limit of {MAX_LINE:,} characters")
        for key, value, text in zip(self.keys, values, texts, strict=False):
            if isinstance(value, UnsavedFormula) or text in _ERRORS:
                row.cells[key] = ""
                row.broken[key] = text
        return row

    def _repeats_header(self, row: Row) -> bool:
        if len(self.keys) == 1:  # a text may well be the word `text`
            return False
        return all(column_key(text) == key for key, text in row.cells.items())

    def whole(self) -> list[Row]:
        """Read all the rows into memory, unless they are over the limit for that."""
        file, _ = sheet_of(self.path)
        if file.is_file():
            limits.require_holdable(self.path, file.stat().st_size)
        rows, size = [], 0
        for row in self:
            rows.append(row)
            size += sum(map(len, row.cells.values()))
            limits.require_holdable(self.path, size)
        return rows


def _cell_text(value: Any) -> str:
    return as_text(value).replace("\r\n", "\n").replace("\r", "\n").strip()


def _warn_of_broken_cells(first: Row, column: str, count: int) -> None:
    log.warning(
        "%s: %d cells in the column %s hold a spreadsheet's error or a formula with no saved "
        "value, such as %s in %s. They are not used, and any output has them as text. Correct "
        "them, or save the file with a spreadsheet program, which computes the formulas",
        first.path,
        count,
        column,
        first.broken[column][:40],
        first.place,
    )


def open_table(path: Path, required: Sequence[str], encoding: str = UTF8) -> Table:
    return Table(path, open_source(path, required, encoding), required)


def read_user_table(path: Path, required: Sequence[str], encoding: str = UTF8) -> list[Row]:
    if path.is_file():  # refuse a huge file before searching it for a header
        limits.require_holdable(path, path.stat().st_size)
    return open_table(path, required, encoding).whole()


def comma_list(names: str | Sequence[str]) -> list[str]:
    listed = names.split(",") if isinstance(names, str) else names
    return [name.strip() for name in listed if name.strip()]


def language_list(spellings: str | Sequence[str]) -> list[str]:
    codes = list(dict.fromkeys(map(language_tag, comma_list(spellings))))
    for code in codes:
        if not is_language_name(code):
            raise PivotlabError(f"{code!r} is not a language. Separate languages with commas")
    return codes


def is_language_name(code: str) -> bool:
    """Say whether a string can name a language, and so is safe as part of a file name."""
    return len(code) < 50 and all(letter.isalnum() or letter in "_ ()" for letter in code)
