"""`inspect`: show how a user's file is read."""

from pathlib import Path
from typing import Any

from pivotlab.classification.data.user.examples import Columns, naming_columns, read_labelled
from pivotlab.classification.data.user.labels import refuse_tagging, warn_of_joined_labels
from pivotlab.classification.data.user.repeats import warn_of_conflicts
from pivotlab.core.files import UTF8
from pivotlab.core.varieties import group_names
from pivotlab.userfiles.selection import Where, conditions, selected
from pivotlab.userfiles.texts import open_texts


def inspect(
    file: str | Path, *, columns: Columns = Columns(), where: Where = (), encoding: str = UTF8
) -> list[dict[str, Any]]:
    """Return a file's examples as pivotlab reads them, with one dictionary for each.

    The keys are `text`, `choices`, `label` and `language`, where they have a value. For multiple
    choice, `label` is the index of the correct choice. `where` selects rows, as in "split=train".
    """
    wanted = conditions(where, "--where")
    refuse_tagging(Path(file), encoding)
    with naming_columns():
        table = open_texts(Path(file), [*columns.fields, *wanted], encoding)
    rows = read_labelled(table, columns, selected(table.path, table.whole(), wanted))
    warn_of_conflicts(rows)
    warn_of_joined_labels(row.example.label for row in rows)
    found, names = [], group_names({row.language for row in rows})
    for row in rows:
        texts, choices = row.example.texts, list(row.example.choices)
        fields = {"text": texts[0] if len(texts) == 1 else list(texts), "choices": choices}
        fields |= {"label": row.example.label, "language": names[row.language]}
        found.append({name: value for name, value in fields.items() if value})
    return found
