"""Parsing CSV and TSV files whose separator and header line are not known in advance."""

import csv
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pivotlab.core.cells import unshielded
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import MAX_LINE, CarriageReturnError, stream_lines

_SEPARATORS = ",;\t|"
_QUOTED_CELL = re.compile('"(?:[^"]|"")*"')
# Lone surrogates never occur in decoded text, so they can serve as placeholders.
_CARRIAGE_RETURN = "\udc0d"  # for a CR within a line, at which the csv module would end a row
_NO_SEPARATOR = "\udc1f"  # the separator of a file with one column, in which commas are text

log = logging.getLogger("pivotlab")


@dataclass(frozen=True)
class DelimitedFile:
    """One way to read a file: with this line as its header, and split at this separator."""

    path: Path
    encoding: str
    header: list[str]
    header_line: int  # counted from 1
    separator: str | None  # None if there is only one column

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Yield the cells of each row below the header, with its place, such as "line 3"."""
        is_tsv = self.separator == "\t"
        is_unquoted = is_tsv and self._quotes_are_text()
        reader = csv.reader(
            self._body(),
            delimiter=self.separator or _NO_SEPARATOR,
            skipinitialspace=True,
            strict=True,
            quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
        )
        place = f"line {self.header_line + 1}"
        try:
            for cells in reader:
                last_line = self.header_line + reader.line_num
                if is_tsv and any("\n" in cell and "\t" in cell for cell in cells):
                    log.warning(
                        "%s: quotation marks join %s to line %d into one row. If they are "
                        "separate rows, save the table as CSV, JSON Lines or xlsx",
                        self.path,
                        place,
                        last_line,
                    )
                yield place, [unshielded(cell.replace(_CARRIAGE_RETURN, "\r")) for cell in cells]
                place = f"line {last_line + 1}"
        except csv.Error as error:
            if "field limit" in str(error):
                raise PivotlabError(
                    f"{self.path}, {place}: a cell is over the limit of {MAX_LINE:,} characters"
                ) from error
            raise PivotlabError(
                f"{self.path}, {place}: a field that opens with a quotation mark does not end "
                f"with one ({error}). Put the whole field in quotation marks, and write those "
                'inside it as ""'
            ) from error

    def _body(self) -> Iterator[str]:
        return islice(_lines(self.path, self.encoding), self.header_line, None)

    def _quotes_are_text(self) -> bool:
        """Say whether a TSV file was written without quoting, as many data sets are.

        In such a file every line is a full row, and a cell may open a quote that it does not close.
        """
        has_unclosed_quote = has_inner_quote = False
        for line in filter(str.strip, self._body()):
            cells = [cell.strip() for cell in line.split("\t")]
            if len(cells) != len(self.header):
                return False
            for cell in cells:
                if cell.startswith('"') and not _QUOTED_CELL.fullmatch(cell):
                    has_unclosed_quote = True
                if '"' in cell.replace('""', "")[1:-1]:  # a writer that quotes would double it
                    has_inner_quote = True
        if not has_unclosed_quote:
            return False
        # A quoted cell with a tab and a line break in it can look like two full rows.
        return has_inner_quote or not self._has_full_rows_if_quoted()

    def _has_full_rows_if_quoted(self) -> bool:
        reader = csv.reader(self._body(), delimiter="\t", skipinitialspace=True, strict=True)
        try:
            return all(len(cells) == len(self.header) for cells in reader if any(cells))
        except csv.Error:
            return False


def possible_readings(path: Path, encoding: str, header_lines: int) -> Iterator[DelimitedFile]:
    """Yield the file with each of its first lines as the header, split at each separator."""
    csv.field_size_limit(MAX_LINE)
    for number, line in enumerate(islice(_lines(path, encoding), header_lines), 1):
        if number == 1 and _CARRIAGE_RETURN in line:
            raise CarriageReturnError(path)
        headers = {
            separator: next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            for separator in _SEPARATORS
        }
        for separator, header in headers.items():
            if len(header) > 1:
                yield DelimitedFile(path, encoding, header, number, separator)
        if all(len(header) == 1 for header in headers.values()):
            yield DelimitedFile(path, encoding, headers[","], number, None)


def _lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield the lines as the csv module needs them. On Windows, it often writes CR CR LF itself."""
    for line in stream_lines(path, encoding):
        yield line.rstrip("\r").replace("\r", _CARRIAGE_RETURN) + "\n"
