"""The texts of a user's table as translation jobs, a chunk of rows at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pivotlab.core.cells import as_text, column_key
from pivotlab.core.sampling import chunks
from pivotlab.core.varieties import language_tag, without_region
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.layout import code_lines
from pivotlab.userfiles.tables import Row, Table, is_language_name
from pivotlab.userfiles.texts import CHUNK, Lines


@dataclass(frozen=True)
class Cells:
    """The cells of a chunk that are in one language, each as its row and column."""

    cells: list[tuple[Row, str]]
    job: TranslationJob

    def place(self, index: int) -> str:
        return self.cells[index][0].place


@dataclass(frozen=True)
class TableTexts:
    table: Table
    columns: Sequence[str]  # those to translate
    language_column: str
    source: str | None  # the language of rows that name none

    def language(self, row: Row) -> str:
        """Return a row's language, or "" if it has no text."""
        if not any(row[name] for name in self.columns):
            return ""
        if not (tag := language_tag(given := row[self.language_column] or self.source or "")):
            raise row.error("no column gives its language. Give it with --from")
        if not is_language_name(tag):
            raise row.error(f"{given[:40]!r} is not a language")
        return tag

    @staticmethod
    def differ(source: str, target: str) -> bool:
        return bool(source) and without_region(source) != without_region(target)

    @cached_property
    def code(self) -> set[int]:
        """Return the indices of a plain text's lines that are fenced code."""
        if not isinstance(self.table, Lines):
            return set()
        return code_lines(row.values[0] for row in self.table)

    def chunks(self, target: str) -> Iterator[tuple[list[Row], list[Cells]]]:
        """Yield the rows in chunks, each with its cells that are not in `target` yet."""
        for chunk in chunks(enumerate(self.table), CHUNK):
            found = defaultdict[str, list[tuple[Row, str]]](list)
            for index, row in chunk:
                if self.differ(source := self.language(row), target) and index not in self.code:
                    found[source] += [(row, name) for name in self.columns if row[name]]
            groups = [
                Cells(cells, TranslationJob([self._text(*x) for x in cells], source, target))
                for source, cells in found.items()
            ]
            yield [row for _, row in chunk], groups

    def _text(self, row: Row, column: str) -> str:
        """Return a cell with the space around it, which `row[column]` leaves out."""
        raw = as_text(row.values[self.table.keys.index(column_key(column))])
        return raw[: len(raw) - len(raw.lstrip())] + row[column] + raw[len(raw.rstrip()) :]

    def fill(self, cells: Cells, translations: Sequence[str], language: str) -> None:
        """Put translations into their rows, and name their language in the language column."""
        keys = self.table.keys
        for (row, name), translation in zip(cells.cells, translations, strict=True):
            row.values[keys.index(column_key(name))] = translation
            if self.language_column in self.table:
                row.values[keys.index(column_key(self.language_column))] = language
