"""Read a folder of the user's own parallel text, or of the released EC40 files."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import require_aligned, visible_files
from pivotlab.core.languages import ENGLISH, language_code
from pivotlab.corpus.sources.formats import Moses, MosesZip, Tmx, Tsv, tmx_units, tsv_header
from pivotlab.corpus.sources.source import ParallelSource
from pivotlab.runtime.console import log

_Found = Iterator[tuple[str, Iterable[tuple[str, str]]]]  # each language, and its pairs
_FORMATS = "Moses files such as a.en with a.de, a Moses .zip, .tsv or .tmx"


def own_sources(
    folder: Path, languages: Iterable[str], licence: str, tokenised: bool = False
) -> list[ParallelSource]:
    """Find all parallel text below `folder`, and warn about files and languages left unused."""
    sources = []
    for path in visible_files(folder, "**/*"):
        read = {".tsv": _tsv, ".tmx": _tmx, ".zip": _zip}.get(path.suffix.lower(), _moses)
        name = path.relative_to(folder).as_posix()
        sources += [
            ParallelSource(x, name, licence, pairs, tokenised=tokenised) for x, pairs in read(path)
        ]
    if unused := sorted({x.language for x in sources} - set(languages)):
        log.warning("%s also has %s, which testsets.languages leaves out", folder, " ".join(unused))
    if not sources:
        raise PivotlabError(f"{folder} holds no parallel text: {_FORMATS}")
    return [source for source in sources if source.language in languages]


def _moses(path: Path) -> _Found:
    language = language_code(path.suffix[1:])
    sides = {language_code(x.suffix[1:]): x for x in path.parent.iterdir() if x.stem == path.stem}
    if language is None:
        log.warning("Skipping %s: unknown format or language. Use %s", path, _FORMATS)
    elif ENGLISH not in sides or not set(sides) - {ENGLISH, None}:
        raise PivotlabError(f"{path} has no counterpart: give both {path.stem}.en and .<language>")
    elif language != ENGLISH:
        require_aligned(sides[ENGLISH], path)
        yield language, Moses(sides[ENGLISH], path)


def _named_pair(path: Path) -> tuple[str | None, ...]:
    """Return the two languages in a file name such as `news.de-en.tsv`, in the order named."""
    for match in re.finditer(r"(?<![a-z])(?=([a-z]{2,3})[-_.]([a-z]{2,3})\b)", path.stem.lower()):
        pair = tuple(map(language_code, match.groups()))
        if all(pair) and pair.count(ENGLISH) == 1:
            return pair
    raise PivotlabError(
        f"Cannot tell the languages of {path}. Put them in its name, as in en-de{path.suffix}; "
        "a TSV file may instead name them in a tab-separated header."
    )


def _tsv(path: Path) -> _Found:
    columns, start = tsv_header(path) or (_named_pair(path), 0)
    return ((x, Tsv(path, columns, start, x)) for x in columns if x and x != ENGLISH)


def _zip(path: Path) -> _Found:
    return ((x, MosesZip(path, str(path))) for x in _named_pair(path) if x and x != ENGLISH)


def _tmx(path: Path) -> _Found:
    codes = {code for unit in tmx_units(path) if ENGLISH in unit for code in unit if code}
    if not codes - {ENGLISH}:
        raise PivotlabError(f"{path} has no unit that pairs English with a known language")
    return ((code, Tmx(path, code)) for code in sorted(codes - {ENGLISH}))
