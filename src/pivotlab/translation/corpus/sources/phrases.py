"""Generate the demo's parallel text: a meaning is rendered in any language from CLDR, via Babel.

A meaning is a short list of items, such as "Germany, 5 kilometers, and 3 weeks ago".
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from itertools import islice

from babel import Locale, dates, lists, units

from pivotlab.core.languages import ENGLISH, LANGUAGES, Language
from pivotlab.translation.corpus.sources.source import ParallelSource

Item = tuple[str, str, int]  # a kind from KEYS, a CLDR key, and a number (0 if the kind has none)

# Countries by continent, each with its main language.
CONTINENTS = {
    "Africa": "EG:ar MA:ar DZ:ar TN:ar SN:fr ML:fr KE:sw TZ:sw ET:am SO:so NG:en GH:en AO:pt MZ:pt",
    "America": "US:en CA:en JM:en MX:es CU:es CO:es PE:es CL:es AR:es BO:es EC:es PA:es BR:pt",
    "Asia": "CN:zh JP:ja KR:ko IN:hi PK:ur BD:bn NP:ne TH:th VN:vi ID:id IR:fa IQ:ar SA:ar IL:he",
    "Europe": "DE:de AT:de FR:fr ES:es IT:it PT:pt NL:nl SE:sv FI:fi PL:pl CZ:cs HU:hu RO:ro GR:el",
}
SPOKEN_IN = {entry[:2]: entry[3:] for row in CONTINENTS.values() for entry in row.split()}
CONTINENT_OF = {entry[:2]: name for name, row in CONTINENTS.items() for entry in row.split()}

_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
KEYS = {
    "country": list(SPOKEN_IN),
    "language": sorted(set(SPOKEN_IN.values())),
    "amount": [
        "length-kilometer",
        "length-meter",
        "length-centimeter",
        "length-mile",
        "mass-kilogram",
        "mass-gram",
        "volume-liter",
        "duration-hour",
        "duration-minute",
    ],
    "offset": list(_DAYS),
    "date": [str(month) for month in range(1, 13)],
}
_NUMBERS = {"amount": range(1, 31), "offset": [*range(-9, 0), *range(1, 10)], "date": range(1, 29)}


def draw_item(rng: random.Random, kind: str) -> Item:
    return kind, rng.choice(KEYS[kind]), rng.choice(_NUMBERS.get(kind, [0]))


def meanings(stream: str, shortest: int = 2) -> Iterator[list[Item]]:
    """Yield random meanings of up to three items without end, seeded by the name `stream`."""
    rng = random.Random(stream)
    while True:
        kinds = rng.choices(list(KEYS), k=max(shortest, rng.choice([1, 2, 2, 3, 3])))
        yield [draw_item(rng, kind) for kind in kinds]


def render(meaning: Sequence[Item], language: str) -> str:
    locale = _locale(language)
    text = lists.format_list([_render_item(item, language) for item in meaning], locale=locale)
    return " ".join(text.replace("\u200e", "").replace("\u200f", "").split())


@cache
def _locale(language: str) -> Locale:
    return Locale.parse(LANGUAGES[language].cldr)


@cache
def _render_item(item: Item, language: str) -> str:
    kind, key, number = item
    locale, english = _locale(language), _locale(ENGLISH)
    match kind:
        case "country":
            return str(locale.territories.get(key) or english.territories[key])
        case "language":
            return str(locale.languages.get(key) or english.languages[key])
        case "amount":
            return units.format_unit(number, key, locale=locale)
        case "offset":
            return _render_offset(key, number, locale)
        case _:
            return dates.format_skeleton("MMMMd", datetime(2024, int(key), number), locale=locale)


def _render_offset(unit: str, number: int, locale: Locale) -> str:
    # No number reaches the threshold, so Babel keeps the unit that `granularity` names.
    return dates.format_timedelta(
        timedelta(days=number * _DAYS[unit]),
        granularity=unit,  # type: ignore[arg-type]
        threshold=100,
        add_direction=True,
        locale=locale,
    )


@dataclass(frozen=True)
class _Phrases:
    language: Language
    size: int

    def __iter__(self) -> Iterator[tuple[str, str]]:
        code = self.language.code
        for meaning in islice(meanings(f"train {code}", shortest=1), self.size):
            yield render(meaning, ENGLISH), render(meaning, code)


def phrase_source(language: str, size: int) -> ParallelSource:
    """Return `size` phrase pairs of English and `language`, drawn separately for each language."""
    return ParallelSource(
        language, "Unicode CLDR", "Unicode License", _Phrases(LANGUAGES[language], size)
    )
