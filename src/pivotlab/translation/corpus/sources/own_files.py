"""Read a folder of the user's own parallel text, or of the released EC40 files."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import visible_files
from pivotlab.core.languages import ENGLISH, language_code
from pivotlab.runtime.console import log
from pivotlab.translation.corpus.alignment import aligned_length
from pivotlab.translation.corpus.plausibility import check_pairs
from pivotlab.translation.corpus.sources.formats import (
    Moses,
    MosesZip,
    Tmx,
    Tsv,
    tmx_units,
    tsv_header,
)
from pivotlab.translation.corpus.sources.source import ParallelSource

_FORMATS = "Moses files such as a.en with a.de, a Moses .zip, .tsv or .tmx"


class _Found(NamedTuple):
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


def _moses(path: Path) -> Iterator[_Found]:
    language = language_code(path.suffix[1:])
    sides = {language_code(x.suffix[1:]): x for x in path.parent.iterdir() if x.stem == path.stem}
    if language is None:
        log.warning("Skipping %s: unknown format or language. Use %s", path, _FORMATS)
        return
    _require_english(path, sides)
    if ENGLISH not in sides or not set(sides) - {ENGLISH, None}:
        raise PivotlabError(f"{path} has no counterpart: give both {path.stem}.en and .<language>")
    if language != ENGLISH:
        aligned_length([sides[ENGLISH], path])
        yield _Found(language, Moses(sides[ENGLISH], path), str(sides[ENGLISH]), str(path))


def _named_pair(path: Path) -> tuple[str | None, ...]:
    """Return the two languages in a file name such as `news.de-en.tsv`, in the order named."""
    names = re.finditer(r"(?<![a-z])(?=([a-z]{2,3})[-_.]([a-z]{2,3})\b)", path.stem.lower())
    pairs = [tuple(map(language_code, match.groups())) for match in names]
    for pair in filter(all, pairs):
        if pair.count(ENGLISH) == 1:
            return pair
    for pair in pairs:
        _require_english(path, pair)
    raise PivotlabError(
        f"Cannot tell the languages of {path}. Put them in its name, as in en-de{path.suffix}; "
        "a TSV file may instead name them in a tab-separated header."
    )


def _within(path: Path, language: str, pairs: Iterable[tuple[str, str]]) -> _Found:
    return _Found(language, pairs, f"the en side of {path}", f"the {language} side of {path}")


def _tsv(path: Path) -> Iterator[_Found]:
    columns, start = tsv_header(path) or (_named_pair(path), 0)
    _require_english(path, columns)
    return (_within(path, x, Tsv(path, columns, start, x)) for x in columns if x and x != ENGLISH)


def _zip(path: Path) -> Iterator[_Found]:
    codes = (code for code in _named_pair(path) if code and code != ENGLISH)
    return (_within(path, code, MosesZip(path, str(path))) for code in codes)


def _tmx(path: Path) -> Iterator[_Found]:
    combinations = {frozenset(unit) for unit in tmx_units(path)}
    _require_english(path, (code for codes in combinations for code in codes))
    paired = {code for codes in combinations if ENGLISH in codes for code in codes if code}
    if not paired - {ENGLISH}:
        raise PivotlabError(f"{path} has no unit that pairs English with a known language")
    return (_within(path, code, Tmx(path, code)) for code in sorted(paired - {ENGLISH}))
