"""The language table. To add a language, add a row to languages.csv."""

import csv
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pivotlab.core.errors import PivotlabError

Tier = Literal["high", "medium", "low", "extremely_low"]
TIERS: tuple[Tier, ...] = get_args(Tier)
ENGLISH = "en"
SERBIAN = "sr"  # one row for two scripts: EC40 writes it in Latin, and FLORES-200 in Cyrillic
# In a column of languages, these stand for a mean over them.
ALL = "all"
NON_ENGLISH = "non-en"
ANY = "*"  # in a direction: every language
_SAME_SCRIPTS = {"Kore": "Hang"}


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
    parse_tag.cache_clear()
    for row in reversed(LANGUAGES.values()):
        for spelling in (row.name, row.flores, row.flores[:3], *row.aliases.split()):
            if spelling:
                _SPELLINGS[_key(spelling)] = row.code
    # A row whose code is another row's spelling, as `khm` is of `km`, takes over all its spellings.
    renamed = {}
    for code, row in LANGUAGES.items():
        other = _SPELLINGS.get(_key(code), code)
        if other != code and LANGUAGES[other].flores == row.flores:
            renamed[other] = code
    _SPELLINGS.update({key: renamed.get(code, code) for key, code in _SPELLINGS.items()})
    _SPELLINGS.update((_key(code), code) for code in LANGUAGES)


def _key(spelling: str) -> str:
    """Ignore case and Unicode form, so that full-width letters and separate accents match too."""
    return unicodedata.normalize("NFKC", spelling).strip().casefold().replace("_", "-")


class Tag(NamedTuple):
    """A language of the table, with the script and region that its row does not settle."""

    code: str
    script: str = ""
    region: str = ""

    def __str__(self) -> str:
        return "_".join(filter(None, self)).lower()


@lru_cache(maxsize=4096)
def parse_tag(spelling: str) -> Tag | None:
    """Read a code, a name or a BCP 47 tag. A region implies its script: zh-TW is Traditional."""
    key = _key(spelling)
    code = _SPELLINGS.get(key)
    if code and not (code == SERBIAN and "-" in key):
        return Tag(code)
    import langcodes

    try:
        given = langcodes.Language.get(key, normalize=False)
        normalised = langcodes.Language.get(key)
    except ValueError:
        return None
    code = _SPELLINGS.get(given.language or "") or _SPELLINGS.get(normalised.language or "")
    if not code or set(given.to_dict()) - {"language", "script", "territory"}:
        return None
    script = normalised.script or ""
    region = normalised.territory or ""
    if region and not script:
        usual = langcodes.Language.make(normalised.language).maximize()
        in_region = langcodes.Language.make(normalised.language, territory=region).maximize()
        if in_region.script != usual.script:
            script = in_region.script or ""
    if code == SERBIAN:
        return Tag(code, script, region)
    script_of_row = LANGUAGES[code].flores[4:] or script
    if _SAME_SCRIPTS.get(script, script) in ("", script_of_row):
        return Tag(code, "", region)
    row_for_script = _SPELLINGS.get(_key(f"{code}-{script}"))
    if row_for_script:
        return Tag(row_for_script, "", region)
    return Tag(code, script, region)


with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as _file:
    register(Language(**row) for row in csv.DictReader(_file))

EC40 = tuple(code for code, row in LANGUAGES.items() if row.tier)


def language_code(spelling: str) -> str | None:
    """Return the code for `de`, `deu`, `deu_Latn`, `de-DE` or `German` in any case, or None.

    A script that has no row of its own, as in `hi-Latn`, is not that row's language.
    """
    tag = parse_tag(spelling)
    if tag is None or (tag.script and tag.code != SERBIAN):
        return None
    return tag.code


def parse_direction(text: str, marks: str = "-") -> tuple[str, str] | None:
    """Read `es-en`, `pt-BR-en` or `*-en`. Return None unless just one reading has two languages."""
    readings = []
    for cut, letter in enumerate(text):
        sides = text[:cut], text[cut + 1 :]
        if letter in marks and all(side == ANY or parse_tag(side) for side in sides):
            readings.append(sides)
    if len(readings) > 1:  # pt-BR-en is not pt and br-EN: a region is written in capitals
        readings = [(source, target) for source, target in readings if target[:2].islower()]
    if len(readings) != 1:
        return None
    source, target = readings[0]
    return str(parse_tag(source) or source), str(parse_tag(target) or target)


def find_language(spelling: str) -> Language:
    code = language_code(spelling)
    if code:
        return LANGUAGES[code]
    raise PivotlabError(
        f"Unknown language {spelling!r}. Add it to a language table (--language-table, or "
        "inputs/languages.csv in a pipeline). All of FLORES-200 and MASSIVE are known"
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
