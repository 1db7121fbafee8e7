"""Finding the language of a user's rows, and grouping the rows by it.

Regions, as in pt-BR and pt-PT, make groups of their own.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pivotlab.classification.data.user.examples import Labelled
from pivotlab.core.errors import PivotlabError
from pivotlab.core.identification import langid
from pivotlab.core.languages import ENGLISH, language_code, parse_tag
from pivotlab.core.sampling import chunks, evenly_spaced
from pivotlab.core.varieties import (
    any_language,
    find_group,
    group_names,
    language_name,
    language_tag,
    without_region,
)
from pivotlab.runtime.console import log
from pivotlab.userfiles.formats import sheet_of

_TEXTS, _PASSAGE = 300, 10  # the texts that are examined, and how many are joined into a passage
_CHARACTERS = 200  # that are read of each text
# The identifier takes lists of English names for Nigerian Pidgin, and codes for no language.
_LIKE_ENGLISH = ("en", "pcm", "zxx")
_UNLIKELY = 0.01  # a passage is not English if English has a lower probability
_LIKELY = 0.1  # the mean probability from which another language is named

_TAG = re.compile(r"[a-z]{2,3}([-_][A-Z][a-z]{3})?([-_][A-Z]{2})?|[A-Za-z]+")
# Codes that in a file's name are more likely an ordinary word.
_WORDS = {
    "as",
    "ban",
    "bug",
    "in",
    "may",
    "min",
    "ml",
    "mon",
    "per",
    "run",
    "sat",
    "sun",
    "ts",
    "vec",
}


def language_in_name(path: Path, several: bool) -> str | None:
    """Return the language in a name such as de.csv, test.de-DE.csv, test_de.csv or de/test.csv.

    The folder's name counts only if the file is one of `several`.
    """
    found = {_language_at_end(part) for part in sheet_of(path)[0].stem.split(".")} - {None}
    if not found and several:
        found = {_language_at_end(path.parent.name)}
    return found.pop() if len(found) == 1 else None


def _language_at_end(name: str) -> str | None:
    endings = [name, *(name[mark.end() :] for mark in re.finditer("[-_]", name))]
    for ending in endings:
        is_tag = _TAG.fullmatch(ending) and ending.lower() not in _WORDS and parse_tag(ending)
        if is_tag and language_tag(ending):
            return language_tag(ending)
    return None


def identified_language(rows: list[Labelled], named: str | None, advice: str) -> str:
    """Return English if the rows' text may be English, or else the `named` language if it fits.

    A file's name is no proof by itself: hr.csv and it.csv may hold a department's English tickets.
    """
    path = rows[0].path
    likely = other_languages([" ".join(row.example.fields) for row in rows])
    if not likely:
        if named and language_code(named) != ENGLISH:
            log.warning(
                "%s is read as English, going by its text. If it is not, give --train-language",
                path,
            )
        return ENGLISH
    if named and any_language(named) in likely:
        log.info("%s is read as %s, going by its name and its text", path, language_name(named))
        return named
    raise PivotlabError(
        f"The rows of {path} that name no language seem to be {language_name(likely[0])}, "
        f"not English. {advice}"
    )


def other_languages(texts: Sequence[str]) -> list[str]:
    """Return the likely languages of texts that are mostly not English, with the likeliest first.

    The list is empty if they may be English. Short texts are hard to identify, so several are
    joined into each passage.
    """
    sample = [text[:_CHARACTERS] for text in evenly_spaced(list(dict.fromkeys(texts)), _TEXTS)]
    passages = [
        dict(langid(probabilities=True).rank(" ".join(part))) for part in chunks(sample, _PASSAGE)
    ]
    foreign = [x for x in passages if sum(x[code] for code in _LIKE_ENGLISH) < _UNLIKELY]
    if len(foreign) <= len(passages) / 2:
        return []
    sums = Counter[str]()
    for probabilities in foreign:
        sums.update(probabilities)
    likely = [code for code, total in sums.most_common() if total >= _LIKELY * len(foreign)]
    return list(map(any_language, likely))


def selected(rows: list[Labelled], wanted: Sequence[str], title: str) -> list[Labelled]:
    """Keep the rows in the `wanted` languages, if any are named. `pt` merges pt-BR and pt-PT."""
    if not wanted:
        return rows
    present = list(dict.fromkeys(row.language for row in rows))
    asked = [tag if tag in present else without_region(tag) for tag in wanted]
    names = {tag: name for tag in present if (name := find_group(tag, asked)) in asked}
    if lacking := [code for code in asked if code not in names.values()]:
        raise PivotlabError(f"{title} has no example in {lacking[0]}, only in {', '.join(present)}")
    return _renamed([row for row in rows if row.language in names], names)


def grouped(rows: list[Labelled], source: str, trained: Collection[str]) -> list[Labelled]:
    """Name the test rows' groups. The varieties of `source` that were `trained` on are `source`."""
    names = group_names({row.language for row in rows})
    names |= {tag: source for tag in trained if without_region(tag) == source}
    return _renamed(rows, names)


def in_groups(rows: list[Labelled], groups: Collection[str], source: str = "") -> list[Labelled]:
    """Put other rows into the test set's groups, but all varieties of `source` into `source`."""
    names = {}
    for tag in {row.language for row in rows}:
        names[tag] = source if without_region(tag) == source else find_group(tag, groups)
    return _renamed(rows, names)


def _renamed(rows: list[Labelled], names: Mapping[str, str]) -> list[Labelled]:
    """Rename the rows' languages. Where two become one, the rows are counted anew."""
    parts, seen = Counter(names[tag] for tag in {row.language for row in rows}), Counter[str]()
    found = []
    for row in rows:
        name = names[row.language]
        position = seen[name] if parts[name] > 1 else row.position
        found.append(replace(row, language=name, position=position))
        seen[name] += 1
    return found
