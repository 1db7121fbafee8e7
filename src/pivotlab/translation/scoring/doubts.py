"""Find reasons, other than the quality of translation, why a file may get a low score.

The text is still scored as it stands, as sacrebleu scores it.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray

from pivotlab.runtime.console import log
from pivotlab.translation.corpus.traces import (
    CONTROL_CODES,
    ENTITIES,
    MOJIBAKE,
    SUBWORD_MARKS,
    TOKENISED,
    Doubt,
    find_traces,
)
from pivotlab.translation.scoring.line_order import LineMatcher

_TRACES = (SUBWORD_MARKS, TOKENISED, MOJIBAKE, ENTITIES, CONTROL_CODES)
_LETTER = regex.compile(r"\X")  # with its accents
_FEWEST_MIXED, _SHARE_MIXED = 5, 0.05  # lines in another form, if none of them is in NFD
_NAMED = 3  # files with the same fault that get a warning of their own
_LISTED = 20  # further files with that fault that are named


class OutputChecks:
    """Checks outputs against the references of one target language."""

    def __init__(self, references: Mapping[Path, list[str]], language: str) -> None:
        self._references = list(chain.from_iterable(references.values()))
        self._first = next(iter(references.values()))
        self._matcher = LineMatcher(self._first, language)
        self.on_references = {
            path: find_traces(lines, _TRACES) for path, lines in references.items()
        }

    def on_output(self, lines: Sequence[str], scores: NDArray[np.float32]) -> list[Doubt]:
        """Return the doubts about an output. `scores` has each line's own chrF++."""
        doubts = find_traces(lines, _TRACES)
        if numbers := self._in_another_form(lines):
            cause = "has letters in another Unicode form than the references, as NFD is to NFC"
            doubts.append(Doubt(cause, "Normalise both to NFC", numbers))
        if displaced := self._matcher.displaced(lines, scores):
            cause = "seems not to be aligned with the references"
            line, reference = next(iter(displaced.items()))
            remedy = f"Its line {line} resembles their line {reference}, so check the order"
            doubts.append(Doubt(cause, remedy, list(displaced)))
        return doubts

    def _in_another_form(self, lines: Sequence[str]) -> list[int]:
        """Return the lines with a letter that their reference, or every one, encodes otherwise.

        People's Indic and Arabic text mixes the forms in a few lines. That alone is not reported.
        """
        numbers, has_nfd = [], False
        for number, (line, reference) in enumerate(zip(lines, self._first, strict=True), 1):
            if not _is_nfd(reference) and self._is_surely_alike(line):
                continue
            written, composed = _letters(reference) if _is_nfd(reference) else self._all_letters
            unmatched = set(_LETTER.findall(line)) - written
            if any(unicodedata.normalize("NFC", letter) in composed for letter in unmatched):
                numbers.append(number)
                has_nfd |= _is_nfd(line) or _is_nfd(reference)
        is_common = len(numbers) >= max(_FEWEST_MIXED, _SHARE_MIXED * len(lines))
        return numbers if has_nfd or is_common else []

    def _is_surely_alike(self, line: str) -> bool:
        """Pass most lines without splitting them into letters, which is slow."""
        is_composed = unicodedata.is_normalized("NFC", line)
        return is_composed and not any(letter in line for letter in self._never_composed)

    @cached_property
    def _never_composed(self) -> set[str]:
        """Return the letters, in NFC, that the references write only in another form."""
        if all(unicodedata.is_normalized("NFC", line) for line in self._references):
            return set()
        written, composed = self._all_letters
        return composed - written

    @cached_property
    def _all_letters(self) -> tuple[set[str], set[str]]:
        return _letters(" ".join(self._references))


def _is_nfd(text: str) -> bool:
    """Say whether a text has letters that could be composed, and none that is."""
    if not unicodedata.is_normalized("NFD", text) or unicodedata.is_normalized("NFC", text):
        return False
    return len(unicodedata.normalize("NFC", text)) < len(text)


def _letters(text: str) -> tuple[set[str], set[str]]:
    """Return a text's letters as they are written, and in NFC."""
    written = set(_LETTER.findall(text))
    return written, {unicodedata.normalize("NFC", letter) for letter in written}


def warn_of_doubts(found: Iterable[Mapping[Path, list[Doubt]]]) -> None:
    """Warn of each cause, for the files in which it touches the most lines."""
    by_cause = defaultdict[str, dict[Path, Doubt]](dict)
    for files in found:
        for path, doubts in files.items():
            for doubt in doubts:
                by_cause[doubt.cause][path] = doubt
    for doubts_by_file in by_cause.values():
        worst_first = sorted(doubts_by_file.items(), key=lambda item: -len(item[1].lines))
        for path, doubt in worst_first[:_NAMED]:
            log.warning("%s. It is scored as it stands", doubt.describe(path))
        if others := [str(path) for path, _ in worst_first[_NAMED:]]:
            more = f" and {len(others) - _LISTED:,} more" if len(others) > _LISTED else ""
            log.warning("The same holds for %s%s", ", ".join(others[:_LISTED]), more)
