"""Finding which test examples are translations of each other.

A classifier's errors on translations of one example go together. So they get one id, and stay
together in every resample and fold: counted apart, they would make the intervals too narrow.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from pivotlab.classification.data.user.examples import Labelled
from pivotlab.runtime.console import log

Rows = Sequence[Labelled]
Pairs = list[tuple[Labelled, Labelled]]

_AGREEING = 0.9  # the share of supposed translations that must have the same label
_ALIKE = 0.98  # label counts that overlap this much suggest the same examples


@dataclass(frozen=True)
class Links:
    ids: dict[str, list[str]]  # by language; translations share theirs
    description: str  # for the plan and the report


def link(tests: Mapping[str, Rows]) -> Links:
    """Link each language's rows to an earlier language's: by id, or else by their order."""
    ids: dict[Labelled, str] = {}
    linked_by: dict[str, list[str]] = {"ids": [], "order": []}
    for number, (language, rows) in enumerate(tests.items()):
        used = set()  # no two rows of a language may get the same id
        for earlier in list(tests)[:number]:
            evidence, pairs = "ids", _by_id(tests[earlier], rows)
            if not _same_labels(pairs):
                evidence, pairs = "order", _pairs(tests[earlier], rows, lambda row: row.position)
            if not _same_labels(pairs):
                continue
            linked_by[evidence] += [earlier, language]
            for known, row in pairs:
                if row not in ids and ids[known] not in used:
                    ids[row] = ids[known]
                    used.add(ids[row])
        ids |= _new_ids(rows, language, ids)

    by_language = {language: [ids[row] for row in rows] for language, rows in tests.items()}
    _warn(tests, by_language, list(dict.fromkeys(linked_by["order"])))
    clauses = [
        f"{', '.join(dict.fromkeys(languages))} are linked by their {evidence}"
        for evidence, languages in linked_by.items()
        if languages
    ]
    description = "; ".join(clauses) or "no test example is taken as another's translation"
    return Links(by_language, description)


def _new_ids(rows: Rows, language: str, ids: Mapping[Labelled, str]) -> dict[Labelled, str]:
    """Give an unused id to each row that translates no earlier one: the user's own, if possible."""
    taken, are_identified, new = set(ids.values()), has_ids(rows), {}
    for row in rows:
        if row in ids:
            continue
        name = row.given_id if are_identified else f"{language}-{row.position + 1}"
        while name in taken:
            name = f"{language}-{name}"
        new[row] = name
        taken.add(name)
    return new


def has_ids(rows: Rows) -> bool:
    """Say whether every row has an id of its own."""
    return len({row.given_id for row in rows} - {""}) == len(rows)


def _same_labels(pairs: Pairs) -> bool:
    agreeing = sum(one.example.label == other.example.label for one, other in pairs)
    return bool(pairs) and agreeing >= _AGREEING * len(pairs)


def _by_id(first: Rows, second: Rows) -> Pairs:
    usable = has_ids(first) and has_ids(second)
    return _pairs(first, second, lambda row: row.given_id) if usable else []


def _pairs(first: Rows, second: Rows, key: Callable[[Labelled], Hashable]) -> Pairs:
    known = {key(row): row for row in first}
    return [(known[key(row)], row) for row in second if key(row) in known]


def _warn(tests: Mapping[str, Rows], ids: Mapping[str, list[str]], by_order: list[str]) -> None:
    if with_ids := [code for code in by_order if any(row.given_id for row in tests[code])]:
        log.warning(
            "The ids and the order of the test rows disagree. The labels of %s come in the same "
            "order, so those rows count as translations of each other, whatever their ids",
            ", ".join(by_order if len(with_ids) < 2 else with_ids),
        )
    for one, other in combinations(tests, 2):
        first = Counter(row.example.label for row in tests[one])
        second = Counter(row.example.label for row in tests[other])
        alike = (first & second).total() >= _ALIKE * (first | second).total()
        shared = _by_id(tests[one], tests[other])
        if (alike or shared) and set(ids[one]).isdisjoint(ids[other]):
            if shared:
                sign = "share ids, but not the labels of those rows"
            else:
                sign = "have the same mix of labels, but in another order"
            log.warning(
                "%s and %s %s, so their rows count as different examples. If they are "
                "translations, give each example one id in all languages, or the intervals will be "
                "too narrow",
                one,
                other,
                sign,
            )
            return
