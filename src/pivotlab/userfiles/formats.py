"""Finding the header of a CSV, TSV, JSON, Parquet or xlsx file, and streaming its rows."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from pivotlab.core.cells import as_text, column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_lines
from pivotlab.userfiles import limits
from pivotlab.userfiles.delimited import possible_readings
from pivotlab.userfiles.workbooks import open_sheets, sheet_rows

Rows = Iterator[tuple[str, Sequence[Any]]]  # each with its place, such as "line 3"

JSON_LINES = (".jsonl", ".ndjson", ".json")
PARQUET = (".parquet", ".pq")
XLSX = (".xlsx", ".xlsm")
SUFFIXES = (".csv", ".tsv", *JSON_LINES, *PARQUET, *XLSX)
UNREAD = (".xls", ".ods", ".numbers", ".zip", ".gz", ".bz2", ".xz", ".docx", ".pdf")
_HEADER_ROWS = 50  # the header must be among this many first rows

log = logging.getLogger("pivotlab")


@dataclass(frozen=True)
class TableSource:
    """A table's header, and a function that reads its rows from the start."""

    header: list[str]
    rows: Callable[[], Rows]
    separator: str = ","
    schema: Any = None  # the Arrow schema, for Parquet files only


class NoHeaderError(PivotlabError):
    """None of a file's first rows names the columns that are needed."""


def sheet_of(path: Path) -> tuple[Path, str | None]:
    """Split a path such as `book.xlsx#Test` into the file and the name of the sheet, if any."""
    name, mark, sheet = path.name.partition("#")
    if mark and name.lower().endswith(XLSX) and not path.exists():
        return path.with_name(name), sheet
    return path, None


def open_source(path: Path, required: Sequence[str], encoding: str) -> TableSource:
    """Open a table, taking as its header the first row that has all `required` column names."""
    path, sheet = sheet_of(path)
    suffix = path.suffix.lower()
    if suffix in UNREAD:
        raise PivotlabError(f"{path} is not CSV, TSV, JSON Lines, Parquet or xlsx. Save it as one")
    if suffix in JSON_LINES:
        candidates: Iterable[TableSource] = [_json(path, encoding)]
    elif suffix in PARQUET:
        candidates = [_parquet(path)]
    elif suffix in XLSX:
        candidates = _workbook(path, sheet, required)
    else:
        candidates = _delimited(path, encoding)
    return first_fitting(path, candidates, required)


def first_fitting(
    path: Path, candidates: Iterable[TableSource], required: Sequence[str]
) -> TableSource:
    """Return the first candidate whose header has the `required` columns."""
    widest: list[str] = []
    for source in candidates:
        if _has_columns(source.header, required):
            return source
        names = [name.strip()[:30] for name in source.header if name.strip()]
        widest = max(widest, names, key=len)
    found = f"it begins with {', '.join(map(repr, widest[:12]))}" if widest else "it is empty"
    raise NoHeaderError(f"{path} has no header with the columns {', '.join(required)}; {found}")


def _has_columns(header: Iterable[str], required: Sequence[str]) -> bool:
    return set(map(column_key, required)) <= set(map(column_key, header))


def _delimited(path: Path, encoding: str) -> Iterator[TableSource]:
    for reading in possible_readings(path, encoding, _HEADER_ROWS):
        yield TableSource(reading.header, reading.rows, reading.separator or ",")


def _json_values(path: Path, encoding: str) -> Iterator[tuple[str, Any]]:
    """Yield the items of a file's one array, or its lines' values. None stands for bad JSON."""
    first_line = next(filter(str.strip, stream_lines(path, encoding)), "")
    if first_line.lstrip().startswith("["):
        limits.require_holdable(path, path.stat().st_size)
        try:
            items = json.loads("\n".join(stream_lines(path, encoding)))
        except (ValueError, RecursionError) as error:
            raise PivotlabError(
                f"{path} has neither one object on each line nor one whole JSON array: {error}"
            ) from None
        for number, item in enumerate(items, 1):
            yield f"item {number}", item
        return
    for number, line in enumerate(stream_lines(path, encoding), 1):
        try:
            yield f"line {number}", json.loads(line.strip() or "{}")
        except (ValueError, RecursionError):
            yield f"line {number}", None


def _json(path: Path, encoding: str) -> TableSource:
    def objects() -> Iterator[tuple[str, dict[str, Any]]]:
        for place, found in _json_values(path, encoding):
            if not isinstance(found, dict):
                raise PivotlabError(
                    f"{path}, {place}: a JSON table has one object on each line, or is one whole "
                    "array of objects"
                )
            try:
                json.dumps(found, ensure_ascii=False).encode()
            except UnicodeEncodeError:
                raise PivotlabError(f"{path}, {place}, has half a surrogate pair") from None
            if len(set(map(column_key, found))) < len(found):
                raise PivotlabError(f"{path}, {place}: two keys name the same column")
            yield place, found

    names: dict[str, str] = {}  # the first spelling of each column, by `column_key`
    for _, found in objects():
        for name in found:
            names.setdefault(column_key(name), name)

    def rows() -> Rows:
        for place, found in objects():
            by_key = {column_key(name): value for name, value in found.items()}
            yield place, [by_key.get(key) for key in names]

    return TableSource(list(names.values()), rows)


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    """Report any exception as a damaged file, since the parsers raise many different types."""
    path.open("rb").close()  # a missing or unreadable file keeps its own error
    try:
        yield
    except PivotlabError:
        raise
    except Exception as error:
        raise PivotlabError(f"{path} is not a whole {kind} file ({error})") from error


def _parquet(path: Path) -> TableSource:
    from pyarrow.parquet import ParquetFile

    with _reading(path, "Parquet"), ParquetFile(path) as file:
        limits.require_modest_parquet(path)
        schema = file.schema_arrow

    def rows() -> Rows:
        with _reading(path, "Parquet"), ParquetFile(path, buffer_size=1 << 20) as file:
            number = 0
            for batch in file.iter_batches(1024):
                columns = [column.to_pylist() for column in batch.columns]
                for row in zip(*columns, strict=True):
                    number += 1
                    yield f"row {number}", row

    return TableSource(schema.names, rows, schema=schema)


def _workbook(path: Path, wanted: str | None, required: Sequence[str]) -> list[TableSource]:
    """Return a candidate for each early row of each sheet, or only of the sheet `wanted`."""

    def source(name: str, header: Sequence[Any], header_row: int) -> TableSource:
        def rows() -> Rows:
            with _reading(path, "xlsx"), open_sheets(path) as book:
                for number, row in enumerate(sheet_rows(path, book[name]), 1):
                    if number > header_row:
                        yield f"row {number}", row

        return TableSource(list(map(as_text, header)), rows)

    candidates, fitting = [], []
    with _reading(path, "xlsx"), open_sheets(path) as book:
        names = [name for name in book if wanted is None or name.casefold() == wanted.casefold()]
        if not names:
            raise PivotlabError(f"{path} has no sheet {wanted}, only {', '.join(book)}")
        for name in names:
            first_rows = islice(sheet_rows(path, book[name]), _HEADER_ROWS)
            sources = [source(name, row, number) for number, row in enumerate(first_rows, 1)]
            candidates += sources
            if any(_has_columns(candidate.header, required) for candidate in sources):
                fitting.append(name)
        filled = [name for name, sheet in book.items() if any(any(row) for row in sheet.values)]
    if len(fitting) > 1:
        raise PivotlabError(
            f"The sheets {', '.join(fitting)} of {path} all have the needed columns. "
            f"Name one, as in {path.name}#{fitting[0]}"
        )
    others = [name for name in filled if name not in fitting]
    if fitting and others:
        log.log(
            logging.INFO if wanted else logging.WARNING,
            "Only the sheet %s of %s is read. These sheets are left out, also of any output: %s",
            fitting[0],
            path,
            ", ".join(others),
        )
    return candidates
