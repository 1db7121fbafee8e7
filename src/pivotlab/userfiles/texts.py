"""The input of `translate` and `predict`: a table with columns of text, or plain lines."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pivotlab.core.cells import column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_lines
from pivotlab.core.scratch import scratch_folder
from pivotlab.userfiles.formats import SUFFIXES, UNREAD, TableSource, sheet_of
from pivotlab.userfiles.tables import Row, Table, open_table

CHUNK = 1024  # rows that are in memory at a time


class Lines(Table):
    """Plain text as a table of one column, in which an empty line is a row too."""

    def __init__(self, path: Path, column: str, encoding: str) -> None:
        super().__init__(path, TableSource([column], lambda: iter(())))
        self._encoding = encoding

    def __iter__(self) -> Iterator[Row]:
        for number, line in enumerate(stream_lines(self.path, self._encoding), 1):
            row = Row(self.path, f"line {number}", {self.keys[0]: line.strip()}, [line])
            if "\0" in line:
                raise row.error(
                    "a text cannot hold a NUL character. For UTF-16, give --encoding utf-16-le"
                )
            yield row


def open_texts(path: Path, required: Sequence[str], encoding: str) -> Table:
    """Open a table, or plain lines if the file has neither a table's extension nor a header."""
    has_table_suffix = sheet_of(path)[0].suffix.lower() in SUFFIXES + UNREAD
    if len(required) != 1 or has_table_suffix or _begins_with_header(path, required[0], encoding):
        return open_table(path, required, encoding)
    return Lines(path, required[0], encoding)


def _begins_with_header(path: Path, column: str, encoding: str) -> bool:
    """Say whether the first line has several cells, one of which names the column."""
    first_line = next(stream_lines(path, encoding), "")
    for separator in "\t,;":
        keys = [column_key(cell.strip('"')) for cell in first_line.split(separator)]
        if len(keys) > 1 and column_key(column) in keys:
            return True
    return False


@contextmanager
def rereadable(path: Path) -> Iterator[Path]:
    """Yield a path that can be read twice (to check it, then to use it), copying a pipe or `-`."""
    if str(path) != "-" and not path.is_fifo():
        yield path
        return
    if str(path) == "-" and sys.stdin.isatty():
        raise PivotlabError("Nothing is piped into standard input. Pipe text in, or name a file")
    with scratch_folder() as scratch:
        pipe = sys.stdin.buffer if str(path) == "-" else path.open("rb")
        kept = scratch / "input"
        with pipe, kept.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield kept
