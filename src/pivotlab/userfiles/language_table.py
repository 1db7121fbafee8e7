"""A user's own language table, whose rows add to the built-in ones or change them."""

import re
from dataclasses import fields, replace
from pathlib import Path

from pivotlab.core.cells import column_key
from pivotlab.core.languages import LANGUAGES, TIERS, Language, register
from pivotlab.userfiles.tables import read_user_table

_COLUMNS = [field.name for field in fields(Language)]

ADDED_TABLES: list[Path] = []  # the tables that this process has read, which no output may replace


def add_languages(path: str | Path) -> None:
    """Register a table's languages. Only `code` is required; empty cells keep built-in values."""
    added: dict[str, Language] = {}
    for row in read_user_table(Path(path), ["code"]):
        code = row["code"].lower().replace("-", "_")
        if not re.fullmatch("[a-z][a-z0-9_]*", code) or code in added:
            raise row.error(f"the code {row['code']!r} is empty, repeated or not a plain word")
        unknown = [name for name in row.cells if name and name not in _COLUMNS]
        if unknown:
            raise row.error(f"no such column: {unknown[0]}. Known: {', '.join(_COLUMNS)}")
        given = {name: row[name] for name in _COLUMNS if row[name]}
        given["code"] = code
        if "tier" in given:
            given["tier"] = column_key(given["tier"])
            if given["tier"] not in TIERS:
                raise row.error(f"the tier {row['tier']!r} is not one of {', '.join(TIERS)}")
        # A family or script given here also takes the place of the paper's label.
        for label in ("family", "script"):
            if label in given:
                given[f"paper_{label}"] = row[f"paper_{label}"]
        blank = dict.fromkeys(_COLUMNS, "")
        blank.update(name=code, cldr=code)
        added[code] = replace(LANGUAGES.get(code) or Language(**blank), **given)
    register(added.values())
    ADDED_TABLES.append(Path(path).absolute())
