"""Gathering a user's training, dev or test rows from files, DataFrames or lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pivotlab.classification.data.user.examples import (
    Columns,
    Labelled,
    naming_columns,
    read_labelled,
)
from pivotlab.classification.data.user.labels import refuse_tagging
from pivotlab.classification.data.user.languages import identified_language, language_in_name
from pivotlab.core.cells import column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.core.varieties import language_name, language_tag
from pivotlab.runtime.console import log
from pivotlab.userfiles.formats import SUFFIXES
from pivotlab.userfiles.in_memory import as_table
from pivotlab.userfiles.selection import Where, conditions, selected
from pivotlab.userfiles.tables import Row, Table
from pivotlab.userfiles.texts import open_texts

# A file, a DataFrame or a list of rows; or a list of those; or a dictionary of them by language.
Data = Any

_PARTITIONS = ("partition", "split")  # the usual names of a column that says train, dev or test


@dataclass(frozen=True)
class Input:
    """The rows that a user gave for one purpose."""

    role: Literal["train", "dev", "test", "unlabelled"]
    data: Data  # None if the user gave none
    where: Where = ()
    language: str | None = None  # of rows that name none
    english_only: bool = False  # whether rows that name no language can only be English

    def title(self, columns: Columns) -> str:
        """Name the input in messages and in the report."""
        parts = [part for part, _ in self._parts(columns)]
        if all(isinstance(part, Path) for part in parts):
            return ", ".join(path.name for path in parts)
        return f"the {self.role} data"

    def read(self, columns: Columns, encoding: str) -> list[Labelled]:
        option = "--where" if self.role == "train" else f"--{self.role}-where"
        wanted, parts = conditions(self.where, option), self._parts(columns)
        if self.role == "unlabelled":
            columns = replace(columns, label="")
        required = [*columns.fields, *filter(None, [columns.label]), *wanted]
        found: list[Labelled] = []
        for part, language in parts:
            table = self._open(part, columns, required, encoding)
            rows = selected(table.path, table.whole(), wanted)
            for name in _PARTITIONS:
                if columns.label and name not in map(column_key, wanted):
                    self._require_one_part(rows, name, option)
            read = read_labelled(table, columns, rows)
            if unnamed := [row for row in read if not row.language]:
                language = language or self._language(part, unnamed, several=len(parts) > 1)
            ends = {row.language: row.position + 1 for row in found}
            for row in read:
                code = row.language or language_tag(language)
                found.append(replace(row, language=code, position=ends.get(code, 0) + row.position))
        return found

    def _parts(self, columns: Columns) -> list[tuple[Data, str]]:
        if self.role != "unlabelled":
            return _parts(self.data, columns)
        # Unlabelled text may also be a plain list of texts, or such a list for each language.
        by_language = self.data if isinstance(self.data, Mapping) else {"": self.data}
        if columns.fields[0] not in by_language and all(map(_is_texts, by_language.values())):
            return [([[text] for text in by_language[code]], code) for code in by_language]
        return _parts(self.data, columns)

    def _open(self, part: Data, columns: Columns, required: list[str], encoding: str) -> Table:
        with naming_columns():
            if isinstance(part, Path):
                refuse_tagging(part, encoding)
                return open_texts(part, required, encoding)
            order = [*columns.fields, *filter(None, [columns.label]), columns.language]
            return as_table(f"the {self.role} data", part, required, order)

    def _require_one_part(self, rows: list[Row], column: str, option: str) -> None:
        """Refuse rows that a column marks as training rows and as rows of another part."""
        parts = sorted({row[column].casefold() for row in rows} - {""})
        training = [part for part in parts if part.startswith("train")]
        if training and len(training) < len(parts):
            raise PivotlabError(
                f"{rows[0].path} mixes the parts {', '.join(parts[:5])}, so a classifier could be "
                f"tested on what it was trained on. Select the {self.role} rows, as in "
                f"{option} {column}={self.role}. Separate several parts with commas"
            )

    def _language(self, part: Data, rows: list[Labelled], several: bool) -> str:
        """Find the language of rows that name none."""
        if self.language:
            return self.language
        if self.english_only:
            return identified_language(rows, None, "Name their language in a column `language`")
        named = language_in_name(part, several) if isinstance(part, Path) else None
        if self.role == "train" and not (named and several):
            return identified_language(rows, named, "Give their language with --train-language")
        if not named:
            raise PivotlabError(
                f"{rows[0].path}, {rows[0].place}, has no language. Name its column with "
                "--language-column, or give the language of all such rows with --from"
            )
        log.info("%s is read as %s, going by its name", part, language_name(named))
        return named


def _parts(data: Data, columns: Columns) -> list[tuple[Data, str]]:
    """Split an input into its files or tables, each with its language if the user gave one."""
    if data is None:
        return []
    if isinstance(data, str | Path):
        return [(Path(data), "")]
    names = {column_key(name) for name in (*columns.fields, columns.label)}
    if isinstance(data, Mapping) and names.isdisjoint(map(column_key, data)):
        return [(part, code) for code in data for part, _ in _parts(data[code], columns)]
    if isinstance(data, Sequence) and data and all(map(_is_whole_table, data)):
        return [part for value in data for part in _parts(value, columns)]
    return [(data, "")]


def _is_texts(value: Any) -> bool:
    """Say whether a value is a list of texts, and not of the names of files."""
    if not isinstance(value, list | tuple) or not all(isinstance(text, str) for text in value):
        return False
    return not all(Path(text).suffix.lower() in (*SUFFIXES, ".txt") for text in value)


def _is_whole_table(value: object) -> bool:
    return isinstance(value, str | Path) or hasattr(value, "columns")
