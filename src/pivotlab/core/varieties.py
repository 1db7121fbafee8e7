"""Language tags that keep a script or a region, such as `sr_latn` or `pt_br`, and their names."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

from pivotlab.core.languages import LANGUAGES, SERBIAN, Tag, language_code, parse_tag

# Scripts that put no spaces between words.
_UNSPACED = {"Hans", "Hant", "Jpan", "Thai", "Khmr", "Laoo", "Mymr", "Tibt"}


def language_tag(spelling: str) -> str:
    """Return a language's code with its script and region, or an unknown spelling in lower case."""
    tag = parse_tag(spelling)
    if tag:
        return str(tag)
    return unicodedata.normalize("NFKC", spelling).strip().lower().replace("-", "_")


def without_region(spelling: str) -> str:
    """Drop the region, and the script of Serbian if it is Cyrillic, as most engines write it."""
    tag = parse_tag(spelling)
    if tag is None:
        return language_tag(spelling)
    if tag.code == SERBIAN and tag.script == "Cyrl":
        return SERBIAN
    return str(Tag(tag.code, tag.script))


def any_language(spelling: str) -> str:
    """Return a known language's code, or else the spelling itself in lower case."""
    return language_code(spelling) or without_region(spelling)


def group_names(spellings: Iterable[str], keep_script: bool = True) -> dict[str, str]:
    """Name the group of each spelling. A region is kept only where it tells two groups apart.

    Without `keep_script`, that holds for Serbian's script too.
    """
    shorten = without_region if keep_script else any_language
    tags = {spelling: language_tag(spelling) for spelling in spellings}
    present = set(tags.values())
    groups = {}
    for tag in present:
        joins_bare_language = shorten(tag) in present and _is_usual(tag)  # as de-DE joins de
        groups[tag] = shorten(tag) if joins_bare_language else tag
    groups_by_language = Counter(map(shorten, set(groups.values())))
    names = {}
    for spelling, tag in tags.items():
        is_only_group = groups_by_language[shorten(tag)] == 1
        names[spelling] = shorten(tag) if is_only_group else groups[tag]
    return names


def _is_usual(spelling: str) -> bool:
    """Say whether a tag's region is the one that its bare language stands for, as in de-DE."""
    tag = parse_tag(spelling)
    if tag is None or not tag.region:
        return False
    import langcodes

    usual = langcodes.Language.get(bcp47(without_region(spelling))).maximize().territory
    return tag.region == ("PT" if tag.code == "pt" else usual)  # beside pt-BR, pt is European


def find_group(spelling: str, groups: Collection[str]) -> str:
    """Return the most exact of the `groups` that a spelling belongs to, or else its language."""
    candidates = language_tag(spelling), without_region(spelling), any_language(spelling)
    return next((name for name in candidates if name in groups), candidates[1])


def bcp47(spelling: str) -> str:
    """Spell a language as other programs expect it, such as `de`, `pt-BR` or `zh-Hant`."""
    first, *rest = language_tag(spelling).split("_")
    subtags = [part.title() if len(part) == 4 else part.upper() for part in rest]  # Hant, BR
    return "-".join([first, *subtags])


def language_name(spelling: str) -> str:
    """Return the English name, such as `German` or `Portuguese (Brazil)`."""
    tag = parse_tag(spelling)
    if tag is None:
        return spelling
    if not (tag.script or tag.region):
        return LANGUAGES[tag.code].name
    from babel import Locale

    names = Locale("en")
    parts = names.scripts.get(tag.script, tag.script), names.territories.get(tag.region, tag.region)
    return f"{LANGUAGES[tag.code].name} ({', '.join(filter(None, parts))})"


def script_of(spelling: str) -> str:
    """Return the ISO 15924 code of a language's script, or "" if that is not known."""
    tag = parse_tag(spelling)
    if tag:
        return tag.script or LANGUAGES[tag.code].script or LANGUAGES[tag.code].flores[4:]
    subtags = bcp47(spelling).split("-")[1:]
    return next((part for part in subtags if len(part) == 4), "")


def is_unspaced(spelling: str) -> bool:
    """Say whether a language is written without spaces between its words."""
    return script_of(spelling) in _UNSPACED
