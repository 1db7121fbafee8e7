"""Reading a DataFrame, a Hugging Face dataset or a list of rows as if it were a user's file."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.userfiles.formats import TableSource, first_fitting
from pivotlab.userfiles.tables import Table


def has_columns(data: object) -> bool:
    """Say whether `data` is a table with named columns, as opposed to a list of rows."""
    return isinstance(data, Mapping) or hasattr(data, "columns") or _is_dataset(data)


def as_table(name: str, data: Any, required: Sequence[str], order: Sequence[str]) -> Table:
    """Wrap a DataFrame, a dataset, a dictionary of columns, dictionaries, or tuples in `order`."""
    if _is_dataset(data):
        data = _dataset_columns(name, data)
    if hasattr(data, "notna"):
        header = list(data.columns)
        rows = data.astype(object).where(data.notna(), None).values
    elif isinstance(data, Mapping):
        columns = [_column(name, key, values) for key, values in data.items()]
        if len(set(map(len, columns))) > 1:
            raise PivotlabError(f"The columns of {name} differ in length")
        header = list(data)
        rows = list(zip(*columns, strict=True))
    else:
        rows = list(data) if isinstance(data, Iterable) else [data]
        if all(isinstance(row, Mapping) for row in rows):
            header = list(dict.fromkeys(key for row in rows for key in row))
            rows = [list(map(row.get, header)) for row in rows]
        elif all(isinstance(row, list | tuple) and len(row) <= len(order) for row in rows):
            header = list(order[: max(map(len, rows))])
        else:
            raise PivotlabError(
                f"Give {name} as a file, a DataFrame, or a list of dictionaries or of tuples "
                f"({', '.join(order)})"
            )
    placed = [(f"row {number}", list(map(_plain, row))) for number, row in enumerate(rows, 1)]
    path = Path(name)
    source = first_fitting(
        path, [TableSource(list(map(str, header)), lambda: iter(placed))], required
    )
    return Table(path, source, required, every_row=True)


def _is_dataset(data: object) -> bool:
    """Recognise the classes of Hugging Face's `datasets`, which pivotlab does not depend on."""
    return hasattr(data, "with_format")


def _dataset_columns(name: str, dataset: Any) -> dict[str, list[Any]]:
    """Return a dataset's columns, with the names of its class labels in place of their numbers."""
    if isinstance(dataset, Mapping):
        raise PivotlabError(f"Give one split of the dataset as {name}: {', '.join(dataset)}")
    features = dataset.features or {}  # a streamed dataset may not know them
    # Audio and images would be decoded as their rows are read.
    plain = [column for column in features if not getattr(features[column], "decode", False)]
    if len(plain) < len(features):
        dataset = dataset.select_columns(plain)
    rows = list(dataset.with_format(None))
    columns = {}
    for column in rows[0] if rows else features:
        values = [row[column] for row in rows]
        if hasattr(features.get(column), "names"):
            names = dict(enumerate(features[column].names))
            values = [names.get(value) for value in values]  # -1 stands for no label
        columns[column] = values
    return columns


def _plain(value: Any) -> Any:
    """Turn a NumPy number or array into Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def _column(name: str, key: object, values: Any) -> list[Any]:
    if isinstance(values, Mapping):  # by row, as `DataFrame.to_dict` gives it
        return list(values.values())
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise PivotlabError(
            f"The column {key} of {name} is one value. Give a list, with a value for each row"
        )
    return list(values)
