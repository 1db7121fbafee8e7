"""The benchmarks' files, listed in readers.tsv with the rows that each must have."""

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
    """Those of the files called `<prefix>/<language>`."""
    return tuple(x.rpartition("/")[2] for x in FILES if x.rpartition("/")[0] == prefix)


def read_rows(name: str, parse: Parser, **wanted: str) -> list[Row]:
    """The rows with the `wanted` values. They are counted: a stray quote can swallow some."""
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
    """Only the hub's Parquet files lack a checksum: their address holds a revision."""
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
    """Without quoting: a quotation mark is text."""
    header, *rows = (line.split("\t") for line in _lines(content))
    return (dict.fromkeys(header, "") | dict(zip(header, row, strict=False)) for row in rows)


def quoted(separator: str) -> Parser:
    """As CSV is quoted."""
    return lambda x: csv.DictReader(io.StringIO(x.decode("utf-8-sig"), ""), delimiter=separator)


def parquet(content: bytes) -> Iterable[Row]:
    from pyarrow.parquet import read_table

    return list(read_table(io.BytesIO(content)).to_pylist())


def xml_items(content: bytes) -> Iterable[Row]:
    """Each child of the root: its attributes, and the text of its own children."""
    return (x.attrib | {y.tag: y.text for y in x} for x in ElementTree.fromstring(content))
