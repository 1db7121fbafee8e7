"""Downloading and parsing benchmark files. readers.tsv lists each with its number of rows."""

import csv
import io
import json
import tarfile
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pivotlab.core.errors import PivotlabError
from pivotlab.runtime.downloads import Pin, fetch, fetch_unpinned

Row = dict[str, Any]
Parser = Callable[[bytes], Iterable[Row]]

with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as _file:
    FILES = {row["name"]: row for row in csv.DictReader(_file, delimiter="\t")}


def languages_of(prefix: str) -> tuple[str, ...]:
    """Return the languages for which readers.tsv lists a file called `<prefix>/<language>`."""
    return tuple(x.rpartition("/")[2] for x in FILES if x.rpartition("/")[0] == prefix)


def read_rows(name: str, parse: Parser, **wanted: str) -> list[Row]:
    """Read the rows with the `wanted` values, and check their number: stray quotes merge rows."""
    file = FILES[name]
    url, member = file["url"], file["member"]
    path = fetch(Pin(url, file["sha256"])) if file["sha256"] else fetch_unpinned(url, _is_parquet)
    if not member:
        content = path.read_bytes()
    elif url.endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            content = archive.read(member)
    else:
        with tarfile.open(path) as tar:
            content = (tar.extractfile(member) or io.BytesIO()).read()
    rows = [row for row in parse(content) if all(row[k] == v for k, v in wanted.items())]
    if len(rows) != int(file["rows"]):
        place = " ".join(filter(None, (url, member, *wanted.values())))
        raise PivotlabError(f"{place} has {len(rows)} rows where {file['rows']} are expected")
    return rows


def _is_parquet(path: Path) -> None:
    """Check that a Parquet file is whole. Only these lack a checksum: the URL pins a revision."""
    from pyarrow.parquet import read_metadata

    try:
        read_metadata(path)
    except ValueError:
        raise ValueError("it is not a whole Parquet file") from None


def _lines(content: bytes) -> list[str]:
    return [x.removesuffix("\r") for x in content.decode("utf-8-sig").split("\n") if x.strip()]


def lines(content: bytes) -> Iterable[Row]:
    return ({"line": line} for line in _lines(content))


def json_lines(content: bytes) -> Iterable[Row]:
    return map(json.loads, _lines(content))


def tsv(content: bytes) -> Iterable[Row]:
    """Parse tab-separated values, treating quotation marks as ordinary text."""
    header, *rows = (line.split("\t") for line in _lines(content))
    return (dict.fromkeys(header, "") | dict(zip(header, row, strict=False)) for row in rows)


def quoted(separator: str) -> Parser:
    """Return a parser for values that are split by `separator` and quoted as in CSV."""
    return lambda x: csv.DictReader(io.StringIO(x.decode("utf-8-sig"), ""), delimiter=separator)


def parquet(content: bytes) -> Iterable[Row]:
    from pyarrow.parquet import read_table

    return list(read_table(io.BytesIO(content)).to_pylist())


def arrow(content: bytes) -> Iterable[Row]:
    """Parse an Arrow stream, as Hugging Face's datasets library saves one."""
    from pyarrow.ipc import open_stream

    return list(open_stream(content).read_all().to_pylist())


def xml_items(content: bytes) -> Iterable[Row]:
    """Yield a row for each child of the XML root: its attributes and its children's texts."""
    return (x.attrib | {y.tag: y.text for y in x} for x in ElementTree.fromstring(content))
