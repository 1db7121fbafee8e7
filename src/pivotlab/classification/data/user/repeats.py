"""Finding the examples that a user's data holds more than once, in one split or in two."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean

import regex

from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.user.examples import Labelled
from pivotlab.runtime.console import log

# Spaces, quotation marks, and the punctuation of sentences except between digits, as in 1.5.
_IGNORED = regex.compile(
    r"[\s¿¡\p{Quotation_Mark}]|(?<!\d)\p{Terminal_Punctuation}|\p{Terminal_Punctuation}(?!\d)"
)
_KAPPA = 0.9  # how far from chance towards full agreement the labels of shared ids must be
_CHANCE = 0.001  # and how unlikely it must be that so many agree by chance
_CONFLICTING = 0.005  # annotators' slips give about this share of texts two labels, or less


def wording(example: Example) -> tuple[str, ...]:
    """Return a key that is equal for texts that differ only in case, spacing or punctuation.

    Symbols and emoji are part of the key, since they can decide a text's label.
    """
    fields = (unicodedata.normalize("NFKC", text).casefold() for text in example.fields)
    return tuple(_IGNORED.sub("", text) or text for text in fields)


def with_same_text(rows: Sequence[Labelled], others: Sequence[Labelled]) -> list[Labelled]:
    """Return the rows whose text is also among the `others`, under any label or language."""
    texts = {wording(row.example) for row in others}
    return [row for row in rows if wording(row.example) in texts]


def with_same_id(rows: Sequence[Labelled], others: Sequence[Labelled]) -> list[Labelled]:
    """Return the rows that have the id and label of one of the `others`, as its translations do.

    Ids that are only row numbers also match, but their labels agree no more than by chance.
    No row is returned then. Files that are sorted by label agree far more often by chance, so a
    run of one label counts as one piece of evidence.
    """
    labels = {row.given_id: row.example.label for row in others if row.given_id}
    shared = [row for row in rows if row.given_id in labels]
    agreeing = [row for row in shared if row.example.label == labels[row.given_id]]
    if len(agreeing) < 2:
        return []
    shares = {label: count / len(labels) for label, count in Counter(labels.values()).items()}
    at_random = fmean(shares.get(row.example.label, 0) for row in shared)
    with_neighbours = fmean(x.example.label == labels[y.given_id] for x, y in pairwise(shared))
    expected = max(at_random, with_neighbours)
    if len(agreeing) / len(shared) < expected + _KAPPA * (1 - expected):
        return []
    runs = groupby(row.example.label for row in agreeing)
    return agreeing if math.prod(shares[label] for label, _ in runs) < _CHANCE else []


def warn_of_conflicts(rows: Sequence[Labelled]) -> None:
    """Name a text that has several labels. If hardly any text has, that is only noted."""
    by_text: dict[tuple[str, ...], dict[str, Labelled]] = defaultdict(dict)
    for row in rows:
        by_text[row.language, *wording(row.example)].setdefault(row.example.label, row)
    conflicts = [list(by_label.values()) for by_label in by_text.values() if len(by_label) > 1]
    if not conflicts:
        return
    first, second = conflicts[0][:2]
    found = (
        f"{len(conflicts):,} of {len(by_text):,} different texts have more than one label. The "
        f"text of {first.path}, {first.place}, is {first.example.label!r} there, and "
        f"{second.example.label!r} in {second.path}, {second.place}."
    )
    if len(conflicts) <= _CONFLICTING * len(by_text):
        log.info(found)
        return
    log.warning(
        "%s A classifier gives a text one label, so only one of them can count as right. Several "
        "labels for one text are not supported: give each text one label",
        found,
    )
