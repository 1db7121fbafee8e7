"""Normalising and checking hand-typed labels, and reading multiple-choice answer keys."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_lines
from pivotlab.runtime.console import log
from pivotlab.userfiles.formats import JSON_LINES, PARQUET, UNREAD, XLSX, sheet_of

Candidates = Mapping[str, str]  # the candidates' texts, by column name or position

# Zero-width spaces, soft hyphens and direction marks. The two joiners are part of some spellings.
_INVISIBLE = re.compile("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_NUMBER = re.compile(r"[+-]?\d+")
_LIST = re.compile(r"""\[\s*((['"]).*\2|[\d\s,]*)\s*\]""", re.S)  # as JSON or Python writes one
# A token with a tag such as O or B-PER, or a token in the ten columns of CoNLL-U.
_TOKEN = re.compile(r"(\S+[ \t]+)+?(O|(?P<tag>[BIESLU]-\S+))|(?P<number>\d+)(\t[^\t ]+){9}")
_JOINER = re.compile(r"\s*[|;,+&/]\s*")  # between several labels in one cell
_RARE = 2  # warn of a label with no more training examples than this


def _visible(label: str) -> str:
    return " ".join(_INVISIBLE.sub("", label).split())


def label_key(label: str) -> str:
    """Normalise a label's case and spacing, and turn `5.0` into `5`. `007` stays apart from `7`."""
    plain = re.sub("[\u200c\u200d]", "", unicodedata.normalize("NFC", _visible(label)).casefold())
    return re.sub(r"^([+-]?\d+)[.,]00?$", r"\1", plain.strip())


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Map each normalised label to its commonest spelling. Lower case wins a tie."""
    counts = Counter(map(_visible, labels))
    usual = {label_key(label): label for label in sorted(counts, key=lambda x: (counts[x], x))}
    return {key: key if key.lstrip("+-").isdigit() else label for key, label in usual.items()}


def is_list(label: str) -> bool:
    return bool(_LIST.fullmatch(label))


def refuse_tagging(path: Path, encoding: str) -> None:
    """Raise an error for a CoNLL file, which has a token and its tags on each line."""
    if sheet_of(path)[0].suffix.lower() in (*JSON_LINES, *PARQUET, *XLSX, *UNREAD):
        return
    lines = (line.strip()[:200] for line in islice(stream_lines(path, encoding), 200))
    tokens = [_TOKEN.fullmatch(line) for line in lines if line and not line.startswith("#")]
    tagged = any(x and (x["tag"] or x["number"]) for x in tokens)
    if path.suffix.lower().startswith(".conll") or (
        tagged and tokens.count(None) <= len(tokens) / 5
    ):
        raise PivotlabError(
            f"{path} is a CoNLL file, with a tag for each token. Tagging is not supported: "
            "pivotlab gives one label to a whole text"
        )


def warn_of_odd_labels(counts: Mapping[str, int]) -> None:
    """Warn of training labels that are probably placeholders or typing errors."""
    numbers = [label for label in counts if _NUMBER.fullmatch(label)]
    if numbers and sum(counts[x] for x in numbers) < sum(counts.values()) / 2:
        log.warning(
            "Among labels that are words, some training rows have a number: %s. If that marks a "
            "missing label, remove those rows",
            ", ".join(f"{label!r} ({counts[label]} rows)" for label in numbers),
        )
    if rare := sorted(label for label, count in counts.items() if count <= _RARE):
        log.warning(
            "These labels have only one or two training examples, too few to learn them: %s",
            ", ".join(map(repr, rare)),
        )


def warn_of_joined_labels(labels: Iterable[str]) -> None:
    """Warn of labels such as `price|quality`, if the other labels show that they are lists.

    They do if one has the same parts in another order, or if each part is a label of its own.
    """
    spellings = usual_spellings(labels)
    parts = {key: frozenset(_JOINER.split(key)) - {""} for key in spellings}
    orders = Counter(parts.values())
    joined = [
        spellings[key]
        for key, its_parts in parts.items()
        if len(its_parts) > 1 and (orders[its_parts] > 1 or its_parts <= spellings.keys())
    ]
    if joined:
        log.warning(
            "%d labels seem to join several labels, such as %s. Several labels for one text are "
            "not supported: each combination, in each order, counts as a label of its own",
            len(joined),
            ", ".join(map(repr, sorted(joined)[:4])),
        )


_NOTATIONS: dict[str, Callable[[Candidates], Iterable[str]]] = {
    "its text": lambda candidates: candidates.values(),
    "its column": lambda candidates: candidates,
    "a letter": lambda candidates: string.ascii_lowercase[: len(candidates)],
    "a number from 0": lambda candidates: map(str, range(len(candidates))),
    "a number from 1": lambda candidates: map(str, range(1, len(candidates) + 1)),
}


def right_choices(path: Path, rows: Sequence[tuple[str, str, Candidates]]) -> list[str]:
    """Return the index of each correct candidate, given rows of (place, label, candidates).

    One notation in `_NOTATIONS` must fit every label, and no other may fit with a different result.
    """

    def index(label: str, names: Iterable[str]) -> int | None:
        keys = list(map(label_key, names))
        return keys.index(label_key(label)) if label_key(label) in keys else None

    found = {
        notation: [index(label, names(candidates)) for _, label, candidates in rows]
        for notation, names in _NOTATIONS.items()
    }
    fitting = {notation: indices for notation, indices in found.items() if None not in indices}
    if not fitting:
        closest = min(found, key=lambda notation: found[notation].count(None))
        place, label, _ = rows[found[closest].index(None)]
        raise PivotlabError(
            f"{path}, {place}: the label {label!r} names none of the choices. "
            f"Name the correct choice alike in every row, by one of: {', '.join(_NOTATIONS)}"
        )
    if len({tuple(indices) for indices in fitting.values()}) > 1:
        raise PivotlabError(
            f"The labels of {path} could name a choice by {' or by '.join(fitting)}. "
            "Label each row with the name of the correct choice's column instead"
        )
    return list(map(str, next(iter(fitting.values()))))
