"""Read the languages in a user's tables for `explain`, which may include unknown ones."""

import re
import unicodedata
from collections.abc import Sequence

from pivotlab.core.cells import first_few
from pivotlab.core.languages import parse_direction, parse_tag
from pivotlab.core.varieties import group_names
from pivotlab.runtime.console import log
from pivotlab.userfiles.tables import Row

TOTAL = "total"  # in a column of languages, the last row of a table of sizes
_DIRECTION_MARKS = ("→", "->", ">", "–", "-")
_NAMED = 10  # unknown languages in a warning


def split_direction(text: str) -> tuple[str, str] | None:
    """Split `de-fr`, `deu_Latn-fra_Latn`, `pt-BR-en`, `de→fr` or `de_fr`, or return None."""
    for mark in _DIRECTION_MARKS:
        sides = [side.strip() for side in text.split(mark)]
        if len(sides) == 2 and all(sides):
            return sides[0], sides[1]
    return parse_direction(text, "-" if "-" in text else "_")


def language_codes(rows: Sequence[Row], *columns: str) -> dict[str, str]:
    """Map each spelling in the columns to its language, or to its variety if several occur.

    An unknown spelling gets a warning, since a mistyped `en` would make a direction zero-shot.
    """
    first_rows: dict[str, Row] = {}
    for row in rows:
        for column in columns:
            first_rows.setdefault(row[column], row)
    tidy = {spelling: _tidied(spelling) for spelling in first_rows}
    unknown = [
        spelling
        for spelling, name in tidy.items()
        if name.casefold() not in ("", TOTAL) and not parse_tag(name)
    ]
    if unknown:
        named = [f"{name!r} ({first_rows[name].place})" for name in unknown]
        log.warning(
            "%s has languages that pivotlab does not know: %s. Each counts as a language of its "
            "own. Correct any typing error, and describe the others with --language-table",
            rows[0].path,
            first_few(named, _NAMED),
        )
    groups = group_names(tidy.values(), keep_script=False)
    return {spelling: groups[name] for spelling, name in tidy.items()}


def _tidied(spelling: str) -> str:
    """Undo full-width letters and, around a known language, stray punctuation."""
    plain = unicodedata.normalize("NFKC", spelling)
    bare = re.sub(r"^\W+|\W+$", "", plain)
    return bare if bare and not parse_tag(plain) and parse_tag(bare) else plain
