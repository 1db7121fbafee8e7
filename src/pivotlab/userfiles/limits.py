"""Limits on users' files, far above real use. A file past one is refused before it is read."""

from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError

TABLE = 1_000_000_000  # maximum bytes of a table that is read into memory, compressed or not
EXPANSION = 200  # maximum compression ratio of an archive that unpacks to more than _SMALL bytes
_SMALL = 100_000_000
_VALUE_BYTES = 8  # what any value of a Parquet file takes, even an empty one
_BATCH_ROWS = 1024  # the most rows of a Parquet file that are decoded at a time


def _most_unpacked(archive: Path) -> int:
    return max(_SMALL, EXPANSION * archive.stat().st_size)


def require_modest(archive: Path, unpacked: int) -> None:
    """Refuse a compressed file that would unpack to `unpacked` bytes, if those are too many."""
    if unpacked > _most_unpacked(archive):
        raise PivotlabError(
            f"{archive} would unpack to {unpacked / 1e6:,.0f} MB or more, "
            f"over the limit of {EXPANSION} times its size"
        )


def require_holdable(path: Path, size: int) -> None:
    """Refuse a table of `size` bytes if it is too large to hold in memory."""
    if size > TABLE:
        raise PivotlabError(
            f"{path} is over the limit of {TABLE / 1e9:g} GB for a table that is read whole"
        )


def require_modest_parquet(path: Path) -> None:
    """Refuse a Parquet file as soon as it is known to unpack to more than the limit.

    The sizes in its metadata do not tell: a text is stored once, however many rows repeat it.
    """
    from pyarrow.parquet import ParquetFile, read_metadata

    metadata = read_metadata(path)
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    require_modest(path, sum(group.total_byte_size for group in groups))
    require_modest(path, _VALUE_BYTES * sum(chunk.num_values for chunk in chunks))

    # No value is larger than its row group, so a batch of this many rows stays within the limit.
    largest = max((group.total_byte_size for group in groups), default=0)
    rows = min(_BATCH_ROWS, _most_unpacked(path) // max(largest, 1))
    # One list can repeat a text any number of times, so the texts in lists stay encoded.
    in_lists = {column.path for column in metadata.schema if column.max_repetition_level}
    without_dictionary = {chunk.path_in_schema for chunk in chunks if not chunk.has_dictionary_page}
    encoded = list(in_lists - without_dictionary)
    size = 0
    with ParquetFile(path, read_dictionary=encoded, buffer_size=1 << 20) as file:
        for group in range(len(groups)):
            for batch in file.iter_batches(rows, row_groups=[group], use_threads=False):
                size += sum(map(_decoded_size, batch.columns))
                require_modest(path, size)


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
