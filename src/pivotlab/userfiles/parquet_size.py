"""Measuring what a Parquet file holds once it is decoded, without ever holding all of that.

The sizes in the file's metadata do not tell: a text is stored once, however many rows repeat it.
"""

from pathlib import Path
from typing import Any

from pivotlab.userfiles import limits

_VALUE = 8  # the bytes that any value takes, even an empty one
_BATCH = 1024  # the most rows that are decoded at a time


def require_modest_parquet(path: Path) -> None:
    """Raise an error as soon as the file is known to unpack to more than the limit."""
    from pyarrow.parquet import ParquetFile, read_metadata

    metadata = read_metadata(path)
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    limits.require_modest(path, sum(group.total_byte_size for group in groups))
    limits.require_modest(path, _VALUE * sum(chunk.num_values for chunk in chunks))

    # No value is larger than its row group, so a batch of this many rows stays within the limit.
    largest = max([1, *(group.total_byte_size for group in groups)])
    rows = min(_BATCH, limits.most_unpacked(path) // largest)
    # One list can repeat a text any number of times, so the texts in lists stay encoded.
    in_lists = {column.path for column in metadata.schema if column.max_repetition_level}
    encoded = list(in_lists - {x.path_in_schema for x in chunks if not x.has_dictionary_page})
    size = 0
    with ParquetFile(path, read_dictionary=encoded, buffer_size=1 << 20) as file:
        for group in range(len(groups)):
            for batch in file.iter_batches(rows, row_groups=[group], use_threads=False):
                size += sum(map(_decoded_size, batch.columns))
                limits.require_modest(path, size)


def _decoded_size(array: Any) -> int:
    import pyarrow as pa
    from pyarrow.compute import call_function

    if isinstance(array, pa.DictionaryArray):
        lengths = call_function("binary_length", [array.dictionary]).take(array.indices)
        return int(lengths.sum().as_py() or 0)
    if isinstance(array, pa.StructArray):
        return sum(map(_decoded_size, array.flatten()))
    if pa.types.is_nested(array.type):  # a list or a map
        return _decoded_size(array.values)
    return int(array.nbytes)
