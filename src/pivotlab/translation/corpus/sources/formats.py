"""Stream sentence pairs, English first, from Moses files, Moses zips, TSV or TMX."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_lines
from pivotlab.core.languages import ENGLISH, language_code
from pivotlab.translation.corpus.alignment import stream_pairs
from pivotlab.userfiles.limits import require_modest

Pairs = Iterator[tuple[str, str]]

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_TMX_CODES = {"bpt", "ept", "it", "ph", "ut"}  # elements that hold markup, not text
_QUOTED = re.compile('"((?:[^"]|"")*)"')


@dataclass(frozen=True)
class Moses:
    english: Path
    other: Path

    def __iter__(self) -> Pairs:
        return stream_pairs(self.english, self.other)


@dataclass(frozen=True)
class MosesZip:
    """An OPUS-style zip of `<corpus>.<a>-<b>.<a>` and `.<b>`, which is read without unpacking."""

    path: Path
    label: str  # the archive's name in error messages

    def __iter__(self) -> Pairs:
        try:
            with zipfile.ZipFile(self.path) as archive:
                require_modest(self.path, sum(x.file_size for x in archive.infolist()))
                names = archive.namelist()
                english = [name for name in names if name.endswith(f".{ENGLISH}")]
                stem = english[0].removesuffix(f".{ENGLISH}") if len(english) == 1 else ""
                codes = set(stem.rpartition(".")[2].split("-")) - {ENGLISH}
                other = [name for name in names if name in {f"{stem}.{x}" for x in codes}]
                if len(other) != 1:
                    raise PivotlabError(f"no pair of Moses files among {', '.join(names)}")
                archive.filename = Path(self.label).name  # the name shown in read errors
                yield from stream_pairs(*(zipfile.Path(archive, x) for x in english + other))
        except (PivotlabError, zipfile.BadZipFile, zlib.error) as error:
            raise PivotlabError(f"{self.label}: {error}") from error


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
        first = islice(stream_lines(self.path), self.start, self.start + 100)
        always = all(_QUOTED.fullmatch(x) for line in first for x in line.split("\t") if x)

        def text(cell: str) -> str:
            found = _QUOTED.fullmatch(cell)
            return found[1].replace('""', '"') if found and (always or '"' in found[1]) else cell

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
        if sum(map(bool, line.split("\t"))) > 1:
            break
    return None


@dataclass(frozen=True)
class Tmx:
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
                yield {
                    language_code(variant.get(_XML_LANG) or variant.get("lang", "")): _text(segment)
                    for variant in element.iter("tuv")
                    for segment in variant.iter("seg")
                }
                parents[-1].clear()
    except ElementTree.ParseError as error:
        raise PivotlabError(f"{path} is not well-formed TMX: {error}") from error


def _text(element: Any) -> str:
    inner = (("" if x.tag in _TMX_CODES else _text(x)) + (x.tail or "") for x in element)
    return (element.text or "") + "".join(inner)
