"""Normalising hand-typed labels, and reading the answer keys of multiple-choice questions."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from pivotlab.core.errors import PivotlabError

Candidates = Mapping[str, str]  # the candidates' texts, by column name or position


def label_key(label: str) -> str:
    """Normalise a label's case and spacing, and turn `5.0` into `5`. `007` stays apart from `7`."""
    plain = " ".join(unicodedata.normalize("NFC", label).casefold().split())
    return re.sub(r"^([+-]?\d+)[.,]00?$", r"\1", plain)


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Map each normalised label to its commonest spelling. Lower case wins a tie."""
    counts = Counter(" ".join(label.split()) for label in labels)
    usual = {label_key(label): label for label in sorted(counts, key=lambda x: (counts[x], x))}
    return {key: key if key.lstrip("+-").isdigit() else label for key, label in usual.items()}


_KEYS: dict[str, Callable[[Candidates], Iterable[str]]] = {
    "its text": lambda candidates: candidates.values(),
    "its column": lambda candidates: candidates,
    "a letter": lambda candidates: string.ascii_lowercase[: len(candidates)],
    "a number from 0": lambda candidates: map(str, range(len(candidates))),
    "a number from 1": lambda candidates: map(str, range(1, len(candidates) + 1)),
}


def right_choices(path: Path, rows: Sequence[tuple[str, str, Candidates]]) -> list[str]:
    """Return the index of each correct candidate, given rows of (place, label, candidates).

    One notation in `_KEYS` must fit every label, and no other may fit with a different result.
    """

    def index(label: str, names: Iterable[str]) -> int | None:
        keys = list(map(label_key, names))
        return keys.index(label_key(label)) if label_key(label) in keys else None

    found = {way: [index(x, names(of)) for _, x, of in rows] for way, names in _KEYS.items()}
    fitting = {way: indices for way, indices in found.items() if None not in indices}
    if not fitting:
        way = min(found, key=lambda way: found[way].count(None))
        place, label, _ = rows[found[way].index(None)]
        raise PivotlabError(
            f"{path}, {place}: the label {label!r} names none of the choices. "
            f"Give the correct choice in the same way in every row, by one of: {', '.join(_KEYS)}"
        )
    if len({tuple(indices) for indices in fitting.values()}) > 1:
        raise PivotlabError(
            f"The labels of {path} could name a choice by {' or by '.join(fitting)}. "
            "Label each row with the name of the correct choice's column instead"
        )
    return list(map(str, next(iter(fitting.values()))))
