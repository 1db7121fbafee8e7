"""The texts of a user's table as translation jobs, a chunk of rows at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pivotlab.core.cells import column_key
from pivotlab.core.sampling import chunks
from pivotlab.core.varieties import language_tag, without_region
from pivotlab.engines.jobs import TranslationJob
from pivotlab.userfiles.tables import Row, Table, is_language_name
from pivotlab.userfiles.texts import CHUNK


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

    def chunks(self, target: str) -> Iterator[tuple[list[Row], list[Cells]]]:
        """Yield the rows in chunks, each with its cells that are not in `target` yet."""
        for chunk in chunks(self.table, CHUNK):
            found = defaultdict[str, list[tuple[Row, str]]](list)
            for row in chunk:
                if self.differ(source := self.language(row), target):
                    found[source] += [(row, name) for name in self.columns if row[name]]
            jobs = (TranslationJob([x[y] for x, y in found[code]], code, target) for code in found)
            yield chunk, list(map(Cells, found.values(), jobs))

    def fill(self, cells: Cells, translations: Sequence[str], language: str) -> None:
        """Put translations into their rows, and name their language in the language column."""
        keys = self.table.keys
        for (row, name), translation in zip(cells.cells, translations, strict=True):
            row.values[keys.index(column_key(name))] = translation
            if self.language_column in self.table:
                row.values[keys.index(column_key(self.language_column))] = language
