"""Reading a user's table as examples, given which columns hold the text, label and language."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.user.labels import (
    is_list,
    label_key,
    right_choices,
    usual_spellings,
)
from pivotlab.core.cells import as_text, column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.core.varieties import language_tag
from pivotlab.runtime.console import log
from pivotlab.userfiles.formats import NoHeaderError
from pivotlab.userfiles.tables import Row, Table, comma_list, is_language_name


@dataclass(frozen=True)
class Columns:
    """The names of the columns in a user's table.

    `text` names one column, or two for a pair. For multiple choice, `choices` names the
    candidates' columns, or one column that holds a JSON list of them. Give several names as a
    list or as a comma-separated string.
    """

    text: str | Sequence[str] = "text"
    label: str = "label"
    language: str = "language"
    choices: str | Sequence[str] = ()

    def __post_init__(self) -> None:
        texts = comma_list(self.text)
        names = [*self.fields, *filter(None, [self.label, self.language])]
        if not texts or (len(texts) > 2 and not self.choices):
            raise PivotlabError("--text must name one column, or two for a pair")
        if len(set(map(column_key, names))) < len(names):
            raise PivotlabError(
                f"The text, choices, label and language need different columns: {', '.join(names)}"
            )

    @property
    def fields(self) -> list[str]:
        return [*comma_list(self.text), *comma_list(self.choices)]

    def candidates(self, row: Row) -> dict[str, str]:
        """Return a row's answer candidates by column or position, without trailing empty ones."""
        names = comma_list(self.choices)
        found = {name: row[name] for name in names}
        if len(names) == 1:
            found = {}
            with suppress(ValueError):
                if isinstance(listed := json.loads(row[names[0]]), list):
                    found = {f"#{place}": as_text(x).strip() for place, x in enumerate(listed)}
        while found and not next(reversed(found.values())):
            found.popitem()
        asked = any(row[name] for name in comma_list(self.text))
        if names and asked and (len(found) < 2 or not all(found.values())):
            raise row.error("a question needs two choices or more, with no empty one among them")
        return found

    def example(self, row: Row) -> Example | None:
        """Return a row as an unlabelled example, or None if it lacks its text or half of a pair."""
        if any(map(row.is_broken, self.fields)):
            return None
        texts = tuple(row[name] for name in comma_list(self.text))
        example = Example(row["id"], texts, "", tuple(self.candidates(row).values()))
        return example if example.has_text else None

    def language_of(self, row: Row) -> str:
        if not is_language_name(code := language_tag(row[self.language])):
            raise row.error(f"{row[self.language][:40]!r} is not a language")
        return code


@contextmanager
def naming_columns() -> Iterator[None]:
    try:
        yield
    except NoHeaderError as error:
        raise PivotlabError(
            f"{error}. Options such as --text name other columns; see the command's --help"
        ) from error


@dataclass(frozen=True, eq=False)
class Labelled:
    example: Example
    language: str  # empty where the file does not say
    path: Path
    place: str  # the row's location in the file, for messages
    position: int  # among the rows of its language, counting those that were left out
    given_id: str  # the value of the `id` column


def read_labelled(table: Table, columns: Columns, rows: list[Row]) -> list[Labelled]:
    """Read a table's rows as examples, skipping those without a usable text or label."""
    found, skipped, positions = [], [], Counter[str]()
    is_labelled = bool(columns.label) and columns.label in table
    for row in rows:
        language = language_tag(row[columns.language])
        positions[language] += 1
        has_label = label_key(row[columns.label]) or not is_labelled
        if has_label and not row.is_broken(columns.language) and (example := columns.example(row)):
            found.append((row, example, positions[language] - 1))
        else:
            skipped.append(row)
    if not found:
        needed = "both a text and a label" if is_labelled else "a text"
        raise PivotlabError(f"{table.path} has no row with {needed}")
    if skipped:
        log.warning(
            "%s: left out %d of %d rows for an empty text or label, or a spreadsheet's error, "
            "the first at %s",
            table.path,
            len(skipped),
            len(rows),
            skipped[0].place,
        )
    labels = [row[columns.label] for row, *_ in found]
    if not is_labelled:
        labels = [""] * len(found)
    elif columns.choices:
        keys = [(row.place, row[columns.label], columns.candidates(row)) for row, *_ in found]
        labels = right_choices(table.path, keys)
    elif listed := next((row for row, *_ in found if is_list(row[columns.label])), None):
        raise listed.error(
            f"the label {listed[columns.label][:60]} is a list, and several labels for one text "
            "are not supported. Give each text one label"
        )
    usual = usual_spellings(labels)
    return [
        Labelled(
            replace(example, label=usual[label_key(label)]),
            columns.language_of(row),
            table.path,
            row.place,
            position,
            example.id,
        )
        for (row, example, position), label in zip(found, labels, strict=True)
    ]
