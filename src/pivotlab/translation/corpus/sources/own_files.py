"""Read a folder of the user's own parallel text, or of the released EC40 files."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import aligned_length, visible_files
from pivotlab.core.languages import ENGLISH, language_code
from pivotlab.runtime.console import log
from pivotlab.translation.corpus.plausibility import check_pairs
from pivotlab.translation.corpus.sources.source import (
    Moses,
    MosesZip,
    ParallelSource,
    Tmx,
    Tsv,
    tmx_units,
    tsv_header,
)

_FORMATS = "Moses files such as a.en with a.de, a Moses .zip, .tsv or .tmx"


class _PairsInFile(NamedTuple):
    """One language's pairs in a file, and what messages call their two sides."""

    language: str
    pairs: Iterable[tuple[str, str]]
    english_side: str
    other_side: str


def own_sources(
    folder: Path, languages: Collection[str], licence: str, tokenised: bool = False
) -> list[ParallelSource]:
    """Find and check all parallel text below `folder`, and warn of what is left unused."""
    sources, unused = [], set()
    for path in visible_files(folder, "**/*"):
        read = {".tsv": _tsv, ".tmx": _tmx, ".zip": _zip}.get(path.suffix.lower(), _moses)
        name = path.relative_to(folder).as_posix()
        for found in read(path):
            if found.language not in languages:
                unused.add(found.language)
                continue
            check_pairs(found.pairs, found.english_side, found.other_side, tokenised)
            sources.append(
                ParallelSource(found.language, name, licence, found.pairs, tokenised=tokenised)
            )
    if unused:
        codes = " ".join(sorted(unused))
        log.warning("%s also has %s, which testsets.languages leaves out", folder, codes)
    elif not sources:
        raise PivotlabError(f"{folder} holds no parallel text: {_FORMATS}")
    return sources


def _require_english(path: Path, languages: Iterable[str | None]) -> None:
    """Refuse a file that pairs two or more languages of which none is English."""
    codes = sorted({code for code in languages if code})
    if len(codes) > 1 and ENGLISH not in codes:
        raise PivotlabError(
            f"{path} belongs to a corpus for {'-'.join(codes)}. Training data must be "
            "English-centric: every pair needs English on one side, so that the other directions "
            "stay zero-shot. Remove the corpus from this folder"
        )


def _moses(path: Path) -> Iterator[_PairsInFile]:
    """Pair a file with the English file of the same stem. That file itself yields nothing."""
    language = language_code(path.suffix[1:])
    if language is None:
        log.warning("Skipping %s: unknown format or language. Use %s", path, _FORMATS)
        return
    siblings = [file for file in path.parent.iterdir() if file.stem == path.stem]
    sides = {language_code(file.suffix[1:]): file for file in siblings}
    _require_english(path, sides)
    if ENGLISH not in sides or not set(sides) - {ENGLISH, None}:
        raise PivotlabError(f"{path} has no counterpart: give both {path.stem}.en and .<language>")
    if language != ENGLISH:
        aligned_length([sides[ENGLISH], path])
        yield _PairsInFile(language, Moses(sides[ENGLISH], path), str(sides[ENGLISH]), str(path))


def _named_pair(path: Path) -> tuple[str | None, ...]:
    """Return the two languages in a file name such as `news.de-en.tsv`, in the order named."""
    names = re.finditer(r"(?<![a-z])(?=([a-z]{2,3})[-_.]([a-z]{2,3})\b)", path.stem.lower())
    pairs = [tuple(map(language_code, match.groups())) for match in names]
    for pair in pairs:
        if None not in pair and pair.count(ENGLISH) == 1:
            return pair
    for pair in pairs:
        _require_english(path, pair)
    raise PivotlabError(
        f"Cannot tell the languages of {path}. Put them in its name, as in en-de{path.suffix}; "
        "a TSV file may instead name them in a tab-separated header."
    )


def _in_one_file(path: Path, language: str, pairs: Iterable[tuple[str, str]]) -> _PairsInFile:
    return _PairsInFile(language, pairs, f"the en side of {path}", f"the {language} side of {path}")


def _tsv(path: Path) -> Iterator[_PairsInFile]:
    columns, start = tsv_header(path) or (_named_pair(path), 0)
    _require_english(path, columns)
    for language in columns:
        if language and language != ENGLISH:
            yield _in_one_file(path, language, Tsv(path, columns, start, language))


def _zip(path: Path) -> Iterator[_PairsInFile]:
    for language in _named_pair(path):
        if language and language != ENGLISH:
            yield _in_one_file(path, language, MosesZip(path, str(path)))


def _tmx(path: Path) -> Iterator[_PairsInFile]:
    languages: set[str | None] = set()
    beside_english: set[str] = set()
    for unit in tmx_units(path):
        languages.update(unit)
        if ENGLISH in unit:
            beside_english.update(code for code in unit if code and code != ENGLISH)
    _require_english(path, languages)
    if not beside_english:
        raise PivotlabError(f"{path} has no unit that pairs English with a known language")
    for language in sorted(beside_english):
        yield _in_one_file(path, language, Tmx(path, language))
