"""The language table. To add a language, add a row to languages.csv."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pivotlab.core.errors import PivotlabError

Tier = Literal["high", "medium", "low", "extremely_low"]
TIERS: tuple[Tier, ...] = get_args(Tier)
ENGLISH = "en"


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    aliases: str  # other codes, separated by spaces
    flores: str  # the FLORES-200 code, which is also NLLB's language tag
    cldr: str
    tier: str  # empty outside EC40's 40 languages
    family: str
    script: str
    paper_family: str  # Tan and Monz's labels, where they differ from `family` and `script`
    paper_script: str


LANGUAGES: dict[str, Language] = {}
_SPELLINGS: dict[str, str] = {}


def register(languages: Iterable[Language]) -> None:
    """Add languages, or replace those with the same code."""
    LANGUAGES.update((row.code, row) for row in languages)
    _SPELLINGS.clear()
    for row in reversed(LANGUAGES.values()):
        for spelling in filter(None, (row.name, row.flores, row.flores[:3], *row.aliases.split())):
            _SPELLINGS[_key(spelling)] = row.code
    _SPELLINGS.update((_key(code), code) for code in LANGUAGES)


def _key(spelling: str) -> str:
    return spelling.strip().casefold().replace("_", "-")


with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as _file:
    register(Language(**row) for row in csv.DictReader(_file))

EC40 = tuple(code for code, row in LANGUAGES.items() if row.tier)


def language_code(spelling: str) -> str | None:
    """Return the code for `de`, `deu`, `deu_Latn`, `de-DE` or `German` in any case, or None."""
    key = _key(spelling)
    bare = re.sub(r"(-[a-z]{4})?(-[a-z]{2}|-\d{3})?$", "", key)  # without script and region
    return _SPELLINGS.get(key) or _SPELLINGS.get(bare)


def find_language(spelling: str) -> Language:
    if code := language_code(spelling):
        return LANGUAGES[code]
    raise PivotlabError(
        f"Unknown language {spelling!r}. Add it to a language table (--language-table, or "
        f"inputs/languages.csv in a pipeline). Known: {' '.join(sorted(LANGUAGES))}"
    )


class _Spelling:
    """A pydantic validator that turns any known spelling of a language into its code."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(self._code, handler(source))

    @staticmethod
    def _code(spelling: str) -> str:
        try:
            return find_language(spelling).code
        except PivotlabError as error:
            raise ValueError(str(error)) from None


Code = Annotated[str, _Spelling()]
