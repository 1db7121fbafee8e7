"""Finding the header of a CSV, TSV, JSON, Parquet or xlsx file, and streaming its rows."""

import csv
import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pivotlab.core.cells import as_text, column_key, unshielded
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import MAX_LINE, stream_lines
from pivotlab.userfiles import limits
from pivotlab.userfiles.parquet_size import require_modest_parquet
from pivotlab.userfiles.workbooks import open_sheets, sheet_rows

Rows = Iterator[tuple[str, Sequence[Any]]]  # each with its place, such as "line 3"

JSON_LINES, PARQUET, XLSX = (".jsonl", ".ndjson", ".json"), (".parquet", ".pq"), (".xlsx", ".xlsm")
SUFFIXES = (".csv", ".tsv", *JSON_LINES, *PARQUET, *XLSX)
UNREAD = (".xls", ".ods", ".numbers", ".zip", ".gz", ".bz2", ".xz", ".docx", ".pdf")
_SEPARATORS = ",;\t|"
_ABOVE = 50  # the header must be among this many first rows
_QUOTED = re.compile('"(?:[^"]|"")*"')
# Placeholders. They are lone surrogates, which never occur in decoded text.
_CR, _NO_SEPARATOR = "\udc0d", "\udc1f"

log = logging.getLogger("pivotlab")


@dataclass(frozen=True)
class TableSource:
    header: list[str]
    rows: Callable[[], Rows]
    separator: str = ","
    schema: Any = None  # the Arrow schema, for Parquet files only


class NoHeaderError(PivotlabError):
    """None of a file's first rows names the columns that are needed."""


def sheet_of(path: Path) -> tuple[Path, str | None]:
    """Split a path such as `book.xlsx#Test` into the file and the name of the sheet, if any."""
    name, mark, sheet = path.name.partition("#")
    named = mark and not path.exists() and name.lower().endswith(XLSX)
    return (path.with_name(name), sheet) if named else (path, None)


def open_source(path: Path, required: Sequence[str], encoding: str) -> TableSource:
    """Open a table, taking as its header the first row that has all `required` column names."""
    path, sheet = sheet_of(path)
    if (suffix := path.suffix.lower()) in UNREAD:
        raise PivotlabError(f"{path} is not CSV, TSV, JSON Lines, Parquet or xlsx. Save it as one")
    if suffix in JSON_LINES:
        candidates: Iterable[TableSource] = [_json(path, encoding)]
    elif suffix in PARQUET:
        candidates = [_parquet(path)]
    elif suffix in XLSX:
        candidates = _workbook(path, sheet, required)
    else:
        candidates = _separated(path, encoding)
    return first_fitting(path, candidates, required)


def first_fitting(
    path: Path, candidates: Iterable[TableSource], required: Sequence[str]
) -> TableSource:
    widest: list[str] = []
    for source in candidates:
        if _names(source.header, required):
            return source
        widest = max(widest, [name.strip()[:30] for name in source.header if name.strip()], key=len)
    found = f"it begins with {', '.join(map(repr, widest[:12]))}" if widest else "it is empty"
    raise NoHeaderError(f"{path} has no header with the columns {', '.join(required)}; {found}")


def _names(header: Iterable[str], required: Sequence[str]) -> bool:
    return set(map(column_key, required)) <= set(map(column_key, header))


def _separated(path: Path, encoding: str) -> Iterator[TableSource]:
    """Yield the candidate headers of a delimited file: each early line, split by each separator."""

    def lines() -> Iterator[str]:
        rest = stream_lines(path, encoding)
        first = next(rest, "")
        by_cr = "\r" in first.rstrip("\r")  # as Excel for the Mac saves; elsewhere a CR is text
        for line in chain([first], rest):
            for part in line.split("\r") if by_cr else [line.rstrip("\r")]:
                yield part.replace("\r", _CR) + "\n"

    def source(header: list[str], start: int, separator: str) -> TableSource:
        def rows() -> Rows:
            return _parse(path, lambda: islice(lines(), start, None), start, separator, len(header))

        return TableSource(header, rows, separator.replace(_NO_SEPARATOR, ","))

    csv.field_size_limit(MAX_LINE)
    for number, line in enumerate(islice(lines(), _ABOVE), 1):
        splits = {
            x: next(csv.reader([line], delimiter=x, skipinitialspace=True)) for x in _SEPARATORS
        }
        for separator, header in splits.items():
            if len(header) > 1:
                yield source(header, number, separator)
        if all(len(header) == 1 for header in splits.values()):  # one column, so commas are text
            yield source(splits[","], number, _NO_SEPARATOR)


def _parse(
    path: Path, lines: Callable[[], Iterator[str]], start: int, separator: str, width: int
) -> Rows:
    literal = separator == "\t" and _quotes_are_text(lines(), width)
    reader = csv.reader(
        lines(),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
    )
    place = f"line {start + 1}"
    try:
        for cells in reader:
            if separator == "\t" and any("\n" in cell and "\t" in cell for cell in cells):
                log.warning(
                    "%s: quotation marks join %s to line %d into one row. If they are separate "
                    "rows, give each of them all its tabs",
                    path,
                    place,
                    start + reader.line_num,
                )
            yield place, [unshielded(cell.replace(_CR, "\r")) for cell in cells]
            place = f"line {start + reader.line_num + 1}"
    except csv.Error as error:
        if "field limit" in str(error):
            raise PivotlabError(
                f"{path}, {place}: a cell is over the limit of {MAX_LINE:,} characters"
            ) from error
        raise PivotlabError(
            f"{path}, {place}: a field that opens with a quotation mark does not end with one "
            f'({error}). Put the whole field in quotation marks, and write those inside it as ""'
        ) from error


def _quotes_are_text(lines: Iterator[str], width: int) -> bool:
    """Say whether a TSV file is unquoted: all lines are full rows and a quote is unmatched."""
    unmatched = False
    for line in filter(str.strip, lines):
        if len(cells := line.split("\t")) != width:
            return False
        unmatched |= any(x[:1] == '"' and not _QUOTED.fullmatch(x) for x in map(str.strip, cells))
    return unmatched


def _json_values(path: Path, encoding: str) -> Iterator[tuple[str, Any]]:
    """Yield the items of a file's one array, or its lines' values. None stands for bad JSON."""
    if next(filter(str.strip, stream_lines(path, encoding)), "").lstrip().startswith("["):
        limits.require_holdable(path, path.stat().st_size)
        try:
            items = json.loads("\n".join(stream_lines(path, encoding)))
        except (ValueError, RecursionError) as error:
            raise PivotlabError(
                f"{path} has neither one object on each line nor one whole JSON array: {error}"
            ) from None
        yield from ((f"item {number}", item) for number, item in enumerate(items, 1))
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

    names: dict[str, str] = {}
    for _, found in objects():
        for name in found:
            names.setdefault(column_key(name), name)

    def rows() -> Rows:
        for place, found in objects():
            yield place, list(map({column_key(k): v for k, v in found.items()}.get, names))

    return TableSource(list(names.values()), rows)


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    """Report any exception as a damaged file, since the parsers raise many different types."""
    path.open("rb").close()
    try:
        yield
    except PivotlabError:
        raise
    except Exception as error:
        raise PivotlabError(f"{path} is not a whole {kind} file ({error})") from error


def _parquet(path: Path) -> TableSource:
    from pyarrow.parquet import ParquetFile

    with _reading(path, "Parquet"), ParquetFile(path) as file:
        require_modest_parquet(path)
        schema = file.schema_arrow

    def rows() -> Rows:
        with _reading(path, "Parquet"), ParquetFile(path, buffer_size=1 << 20) as file:
            batches = ([x.to_pylist() for x in batch.columns] for batch in file.iter_batches(1024))
            found = (row for columns in batches for row in zip(*columns, strict=True))
            yield from ((f"row {number}", row) for number, row in enumerate(found, 1))

    return TableSource(schema.names, rows, schema=schema)


def _workbook(path: Path, wanted: str | None, required: Sequence[str]) -> list[TableSource]:
    def source(name: str, header: Sequence[Any], start: int) -> TableSource:
        def rows() -> Rows:
            with _reading(path, "xlsx"), open_sheets(path) as book:
                for number, row in islice(enumerate(sheet_rows(path, book[name]), 1), start, None):
                    yield f"row {number}", row

        return TableSource(list(map(as_text, header)), rows)

    with _reading(path, "xlsx"), open_sheets(path) as book:
        names = [x for x in book if wanted is None or x.casefold() == wanted.casefold()]
        if not names:
            raise PivotlabError(f"{path} has no sheet {wanted}, only {', '.join(book)}")
        tops = {name: enumerate(islice(sheet_rows(path, book[name]), _ABOVE), 1) for name in names}
        found = {name: [source(name, x, number) for number, x in tops[name]] for name in names}
        filled = [name for name, sheet in book.items() if any(map(any, sheet.values))]
    fitting = [name for name in names if any(_names(x.header, required) for x in found[name])]
    if len(fitting) > 1:
        raise PivotlabError(
            f"The sheets {', '.join(fitting)} of {path} all have the needed columns. "
            f"Name one, as in {path.name}#{fitting[0]}"
        )
    if fitting and (others := [name for name in filled if name not in fitting]):
        log.log(
            logging.INFO if wanted else logging.WARNING,
            "Only the sheet %s of %s is read. These sheets are left out, also of any output: %s",
            fitting[0],
            path,
            ", ".join(others),
        )
    return [source for sources in found.values() for source in sources]
