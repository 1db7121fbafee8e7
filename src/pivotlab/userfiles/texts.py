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
                raise row.error("this is not UTF-8 text. For UTF-16, give --encoding utf-16-le")
            yield row


def open_texts(path: Path, required: Sequence[str], encoding: str) -> Table:
    """Open a table, or plain lines if the file has neither a table's extension nor a header."""
    if len(required) == 1 and sheet_of(path)[0].suffix.lower() not in (*SUFFIXES, *UNREAD):
        first = next(stream_lines(path, encoding), "")
        cells = (first.split(separator) for separator in "\t,;" if separator in first)
        if column_key(required[0]) not in {column_key(x.strip('"')) for row in cells for x in row}:
            return Lines(path, required[0], encoding)
    return open_table(path, required, encoding)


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
