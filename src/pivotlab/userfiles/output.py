"""Streaming rows to a user's file, in the format that its extension names."""

import csv
import json
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime
from io import TextIOWrapper
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO
from zipfile import ZIP_DEFLATED, ZipFile

from pivotlab.core.cells import as_text, shielded
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import flush
from pivotlab.core.sampling import chunks
from pivotlab.core.scratch import scratch_folder
from pivotlab.userfiles.formats import JSON_LINES, PARQUET, XLSX
from pivotlab.userfiles.guard import Inputs
from pivotlab.userfiles.tables import Table

Values = Iterable[Sequence[Any]]

_XLSX_ROWS = 1_048_575  # below the header
_XLSX_CELL = 32_767  # characters


def names_folder(out: str | Path) -> bool:
    return str(out).endswith("/") or Path(out).is_dir()


def output_file(given: str | Path | None, rows: int, *inputs: object) -> Path | None:
    """Return `--out` as a file, or None for standard output, if it can hold the result.

    It must not overwrite one of the `inputs`, or a file in one of them.
    """
    if not given:
        return None
    if names_folder(given):
        raise PivotlabError(f"--out must name a file, and {given} is a folder")
    out = Path(given)
    if out.exists() and not out.is_file():
        raise PivotlabError(f"--out must name a plain file, and {out} is a device or a pipe")
    if out.exists() and Inputs(inputs).hold(out):
        raise PivotlabError(
            f"--out must name another file than the inputs, and this command reads {out}"
        )
    if out.suffix.lower() in XLSX and rows > _XLSX_ROWS:
        raise PivotlabError(f"xlsx holds only {_XLSX_ROWS:,} rows. Choose another format for --out")
    if out.suffix.lower() in (".xls", ".xlsm", ".ods", ".gz", ".zip"):
        raise PivotlabError(f"{out}: --out writes CSV, TSV, JSON Lines, Parquet or xlsx")
    return out


@contextmanager
def _atomic_output(out: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `out`. What a killed run left beside it is removed."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(out.parent) as scratch:
        yield scratch / out.name
        flush(scratch / out.name)
        (scratch / out.name).replace(out)


@contextmanager
def text_output(out: Path | None, encoding: str = "utf-8") -> Iterator[TextIO]:
    if out is None:
        if isinstance(sys.stdout, TextIOWrapper):  # whatever the locale says
            sys.stdout.reconfigure(encoding="utf-8")
        yield sys.stdout
        return
    with _atomic_output(out) as scratch, scratch.open("w", encoding=encoding, newline="") as file:
        yield file


def write_rows(
    out: Path | None, like: Table, added: Sequence[str], rows: Values, numbers: Collection[str] = ()
) -> None:
    """Write the columns of `like`, then `added`. Standard output gets `like`'s format, or CSV."""
    header = [*like.source.header, *added]
    suffix = (out or like.path).suffix.lower()
    names = [name or f"column_{place}" for place, name in enumerate(header, 1)]
    if out and suffix in PARQUET:
        with _atomic_output(out) as scratch:
            _write_parquet(scratch, names, rows, like.source.schema, numbers)
    elif out and suffix in XLSX:
        with _atomic_output(out) as scratch:
            _write_xlsx(scratch, header, rows)
    elif suffix in JSON_LINES:
        with text_output(out) as file:
            for row in rows:
                values = [None if value != value else value for value in row]  # JSON has no NaN
                record = dict(zip(names, values, strict=True))
                file.write(json.dumps(record, ensure_ascii=False, default=as_text) + "\n")
    else:
        separator = like.source.separator
        if out and suffix != like.path.suffix.lower():
            separator = {".tsv": "\t", ".csv": ","}.get(suffix, separator)
        # Semicolons suggest Excel, which reads a file as UTF-8 only if it starts with a BOM.
        with text_output(out, "utf-8-sig" if separator == ";" else "utf-8") as file:
            _write_delimited(file, header, rows, separator)


def _write_delimited(file: TextIO, header: list[str], rows: Values, separator: str) -> None:
    # Replace CRLF afterwards: with lineterminator LF, csv would not quote a cell that has a CR.
    lines = SimpleNamespace(write=lambda line: file.write(line.removesuffix("\r\n") + "\n"))
    writer = csv.writer(lines, delimiter=separator)
    writer.writerow(map(shielded, header))
    writer.writerows([shielded(as_text(value)) for value in row] for row in rows)


def _write_parquet(
    path: Path, names: list[str], rows: Values, input_schema: Any, numbers: Collection[str]
) -> None:
    """Write Parquet. Columns from Parquet keep their type, `numbers` are floats, the rest text."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {
        field.name: field.type for field in input_schema or () if not pa.types.is_null(field.type)
    }
    for name in numbers:
        types[name] = pa.float64()
    schema = pa.schema((name, types.get(name, pa.string())) for name in names)
    with ParquetWriter(path, schema) as writer:
        for chunk in chunks(rows, 4096):
            columns = []
            for name, values in zip(names, zip(*chunk, strict=True), strict=True):
                if name in types:
                    columns.append(list(values))
                else:
                    columns.append([None if value is None else as_text(value) for value in values])
            writer.write_table(pa.table(columns, schema=schema))


def _write_xlsx(path: Path, header: list[str], rows: Values) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.writer.excel import ExcelWriter

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        exact = isinstance(value, int | float) and abs(value) < 1e15  # Excel keeps 15 digits
        dated = isinstance(value, date) and not (isinstance(value, datetime) and value.tzinfo)
        if value is None or exact or dated:
            return value
        text = ILLEGAL_CHARACTERS_RE.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
        if len(text) > _XLSX_CELL:
            raise PivotlabError(
                f"A text is too long for xlsx: {text[:40]!r}. Choose another format"
            )
        typed = WriteOnlyCell(sheet, text)
        typed.data_type = "s"  # or a leading = would make it a formula
        return typed

    try:
        sheet.append(list(map(cell, header)))
        for row in rows:
            sheet.append(list(map(cell, row)))
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:  # `book.save` leaves it open on an error
            ExcelWriter(book, archive).save()
    finally:
        with suppress(Exception):  # or the sheet's writer fails again when it is collected
            sheet.close()
