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
ALL, NON_ENGLISH = "all", "non-en"  # in a column of languages, for a mean over them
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
        for spelling in filter(None, (row.name, row.flores, row.flores[:3], *row.aliases.split())):
            _SPELLINGS[_key(spelling)] = row.code
    # A row whose code is another row's spelling, as `khm` is of `km`, takes over all its spellings.
    renamed = {_SPELLINGS[_key(x)]: x for x in LANGUAGES if _SPELLINGS.get(_key(x), x) != x}
    renamed = {x: y for x, y in renamed.items() if LANGUAGES[x].flores == LANGUAGES[y].flores}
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
    if (code := _SPELLINGS.get(key)) and not (code == SERBIAN and "-" in key):
        return Tag(code)
    import langcodes

    try:
        given, usual = (langcodes.Language.get(key, normalize=x) for x in (False, True))
    except ValueError:
        return None
    code = _SPELLINGS.get(given.language or "") or _SPELLINGS.get(usual.language or "")
    if not code or set(given.to_dict()) - {"language", "script", "territory"}:
        return None
    script, region = usual.script or "", usual.territory or ""
    likely = [
        langcodes.Language.make(usual.language, territory=x).maximize() for x in (None, region)
    ]
    if not script and region and likely[0].script != likely[1].script:
        script = likely[1].script or ""
    own = LANGUAGES[code].flores[4:] or script
    if code != SERBIAN and _SAME_SCRIPTS.get(script, script) in ("", own):
        return Tag(code, "", region)
    if code != SERBIAN and (other := _SPELLINGS.get(_key(f"{code}-{script}"))):
        return Tag(other, "", region)
    return Tag(code, script, region)


with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as _file:
    register(Language(**row) for row in csv.DictReader(_file))

EC40 = tuple(code for code, row in LANGUAGES.items() if row.tier)


def language_code(spelling: str) -> str | None:
    """Return the code for `de`, `deu`, `deu_Latn`, `de-DE` or `German` in any case, or None.

    A script that has no row of its own, as in `hi-Latn`, is not that row's language.
    """
    tag = parse_tag(spelling)
    return tag.code if tag and (not tag.script or tag.code == SERBIAN) else None


def parse_direction(text: str, marks: str = "-") -> tuple[str, str] | None:
    """Read `es-en`, `pt-BR-en` or `*-en`. Return None unless just one reading has two languages."""
    sides = ((text[:cut], text[cut + 1 :]) for cut, letter in enumerate(text) if letter in marks)
    found = [pair for pair in sides if all(x == ANY or parse_tag(x) for x in pair)]
    if len(found) > 1:  # pt-BR-en is not pt and br-EN: a region is written in capitals
        found = [pair for pair in found if pair[1][:2].islower()]
    tags = [str(parse_tag(side) or side) for pair in found for side in pair]
    return (tags[0], tags[1]) if len(found) == 1 else None


def find_language(spelling: str) -> Language:
    if code := language_code(spelling):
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
