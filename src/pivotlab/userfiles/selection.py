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
    if isinstance(where, Mapping):
        lists = {k: x if isinstance(x, list | tuple | set) else [x] for k, x in where.items()}
        return {k: {_key(as_text(x)) for x in values} for k, values in lists.items()}
    found: Conditions = {}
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
    for column, values in wanted.items():
        present = Counter(row[column] for row in rows)
        if not (rows := [row for row in rows if _key(row[column]) in values]) and present:
            raise PivotlabError(
                f"{path} has no row whose {column} is {' or '.join(sorted(values))}. "
                f"Its commonest values are {', '.join(repr(x) for x, _ in present.most_common(8))}"
            )
    return rows
