"""Selecting a table's rows by conditions such as `partition=train`."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from pivotlab.core.cells import as_text, column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.userfiles.tables import Row, comma_list

# `column=value` or `column=one,other`; a list of those, all of which must hold; or a dictionary.
Where = str | Sequence[str] | Mapping[str, object]
Conditions = dict[str, set[str]]  # the accepted values, normalised, by column


def _key(value: str) -> str:
    """Normalise a value's case and width, and drop a final full stop."""
    return unicodedata.normalize("NFKC", value).casefold().removesuffix(".")


def conditions(where: Where, option: str) -> Conditions:
    """Parse the conditions that were given as `option`, which errors name."""
    found: Conditions = {}
    if isinstance(where, Mapping):
        for column, given in where.items():
            accepted = given if isinstance(given, list | tuple | set) else [given]
            found[column] = {_key(as_text(value)) for value in accepted}
        return found
    for condition in [where] if isinstance(where, str) else where:
        column, equals, values = (part.strip() for part in condition.partition("="))
        if not (column and equals):
            raise PivotlabError(f"{option} {condition!r} is not a condition such as split=train")
        if column_key(column) in found:
            raise PivotlabError(
                f"{option} names {column} twice. For either value, write {column}=one,other. "
                "Training rows are selected by --where, and test rows by --test-where"
            )
        found[column_key(column)] = set(map(_key, [values, *comma_list(values)]))
    return found


def selected(path: Path, rows: list[Row], wanted: Conditions) -> list[Row]:
    """Return the rows that meet all the conditions. One that no row meets is an error."""
    for column, values in wanted.items():
        present = Counter(row[column] for row in rows)
        rows = [row for row in rows if _key(row[column]) in values]
        if present and not rows:
            commonest = ", ".join(repr(value) for value, _ in present.most_common(8))
            raise PivotlabError(
                f"{path} has no row whose {column} is {' or '.join(sorted(values))}. "
                f"Its commonest values are {commonest}"
            )
    return rows
