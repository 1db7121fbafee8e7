"""A source of parallel text, and readers for the formats that sources come in.

Each reader yields sentence pairs, English first: from Moses files, a Moses zip, TSV or TMX.
"""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_lines, stream_parallel
from pivotlab.core.languages import ENGLISH, language_code
from pivotlab.userfiles.limits import require_modest

Pairs = Iterator[tuple[str, str]]

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_TMX_MARKUP = {"bpt", "ept", "it", "ph", "ut"}  # the content of these is not text
_QUOTED = re.compile('"((?:[^"]|"")*)"')


@dataclass(frozen=True)
class ParallelSource:
    """One corpus of parallel text between English and `language`."""

    language: str
    name: str
    licence: str
    # Yields raw pairs, English first, and can be iterated repeatedly. It must be a dataclass, so
    # that its fields and its files' content go into the cache key.
    pairs: Iterable[tuple[str, str]]
    url: str = ""
    sha256: str = ""
    tokenised: bool = False
    note: str = ""  # a paragraph for the data card


@dataclass(frozen=True)
class Moses:
    """Two files with one sentence on each line."""

    english: Path
    other: Path

    def __iter__(self) -> Pairs:
        return stream_parallel(self.english, self.other)


@dataclass(frozen=True)
class MosesZip:
    """An OPUS-style zip of `<corpus>.<a>-<b>.<a>` and `.<b>`, which is read without unpacking."""

    path: Path
    label: str  # the archive's name in error messages

    def __iter__(self) -> Pairs:
        try:
            with zipfile.ZipFile(self.path) as archive:
                require_modest(self.path, sum(file.file_size for file in archive.infolist()))
                english, other = _moses_members(archive.namelist())
                archive.filename = Path(self.label).name  # the name shown in read errors
                yield from stream_parallel(
                    zipfile.Path(archive, english), zipfile.Path(archive, other)
                )
        except (PivotlabError, zipfile.BadZipFile, zlib.error) as error:
            raise PivotlabError(f"{self.label}: {error}") from error


def _moses_members(names: list[str]) -> tuple[str, str]:
    """Return the English file and the other language's among the names in a zip."""
    english = [name for name in names if name.endswith(f".{ENGLISH}")]
    if len(english) == 1:
        stem = english[0].removesuffix(f".{ENGLISH}")
        codes = set(stem.rpartition(".")[2].split("-")) - {ENGLISH}
        other = [f"{stem}.{code}" for code in codes if f"{stem}.{code}" in names]
        if len(other) == 1:
            return english[0], other[0]
    raise PivotlabError(f"no pair of Moses files among {', '.join(names)}")


@dataclass(frozen=True)
class Tsv:
    """A TSV file, read strictly as one row per line so that a stray quotation mark loses no row.

    Quotation marks around a cell are removed only where a spreadsheet clearly added them: the cell
    has doubled marks inside, or every cell of the first 100 rows is quoted.
    """

    path: Path
    columns: tuple[str | None, ...]  # each column's language, or None if it has none
    start: int  # lines above the first pair
    language: str

    def __iter__(self) -> Pairs:
        english, other = self.columns.index(ENGLISH), self.columns.index(self.language)
        first_rows = islice(stream_lines(self.path), self.start, self.start + 100)
        first_cells = [cell for line in first_rows for cell in line.split("\t") if cell]
        all_quoted = all(_QUOTED.fullmatch(cell) for cell in first_cells)

        def text(cell: str) -> str:
            quoted = _QUOTED.fullmatch(cell)
            if quoted and (all_quoted or '"' in quoted[1]):
                return quoted[1].replace('""', '"')
            return cell

        for number, line in islice(enumerate(stream_lines(self.path), 1), self.start, None):
            cells = line.split("\t")
            if not line.strip():
                continue
            if len(cells) < len(self.columns) or any(map(str.strip, cells[len(self.columns) :])):
                raise PivotlabError(
                    f"{self.path}, line {number}: {len(cells)} tab-separated fields "
                    f"where {len(self.columns)} are expected"
                )
            yield text(cells[english]), text(cells[other])


def tsv_header(path: Path) -> tuple[tuple[str | None, ...], int] | None:
    """Return a header's languages and line number, or None. Title lines may precede the header."""
    for number, line in enumerate(islice(stream_lines(path), 20), 1):
        columns = tuple(language_code(cell.strip('" ')) for cell in line.rstrip().split("\t"))
        named = [code for code in columns if code]
        # Without English, a row of text may hold words such as `no` that are also codes.
        is_header = ENGLISH in named or len(named) == len(columns)
        if is_header and len(set(named)) == len(named) > 1:
            return columns, number
        filled_cells = [cell for cell in line.split("\t") if cell]
        if len(filled_cells) > 1:  # a row of text, which no header follows
            break
    return None


@dataclass(frozen=True)
class Tmx:
    """A translation memory's units that have both English and `language`."""

    path: Path
    language: str

    def __iter__(self) -> Pairs:
        for unit in tmx_units(self.path):
            if ENGLISH in unit and self.language in unit:
                yield unit[ENGLISH], unit[self.language]


def tmx_units(path: Path) -> Iterator[dict[str | None, str]]:
    """Yield each translation unit's text by language, freeing each unit once it has been read."""
    parents = []
    try:
        for event, element in ElementTree.iterparse(path, ("start", "end")):
            element.tag = element.tag.rpartition("}")[2]
            if event == "start":
                parents.append(element)
                continue
            parents.pop()
            if element.tag == "tu":
                unit = {}
                for variant in element.iter("tuv"):
                    language = language_code(variant.get(_XML_LANG) or variant.get("lang", ""))
                    for segment in variant.iter("seg"):
                        unit[language] = _segment_text(segment)
                yield unit
                parents[-1].clear()
    except ElementTree.ParseError as error:
        raise PivotlabError(f"{path} is not well-formed TMX: {error}") from error


def _segment_text(element: Any) -> str:
    text: str = element.text or ""
    for child in element:
        if child.tag not in _TMX_MARKUP:
            text += _segment_text(child)
        text += child.tail or ""
    return text
