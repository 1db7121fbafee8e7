"""Check an output for lines that are plainly wrong, and for signs that it was prepared wrongly.

A fault is a line that is empty, copied from the source or stuck in a loop. A doubt is a reason,
other than the quality of translation, why a file may get a low score. Neither changes a score: the
text is scored as it stands, as sacrebleu scores it.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray

from pivotlab.core.cells import first_few
from pivotlab.engines.model.conventions import match_key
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
_LOOP = re.compile(r"([^\W\d].{1,39}?)\1{3}")  # a stretch of up to 40 letters, four times running
_LETTER = regex.compile(r"\X")  # a letter together with its accents
# Lines that mix Unicode forms without being in NFD are reported only from this number and share on.
_FEWEST_MIXED, _SHARE_MIXED = 5, 0.05
_WARNED = 3  # files with the same cause that get a warning of their own
_LISTED = 20  # further files with that cause that are named


def count_faults(
    lines: Sequence[str], references: Sequence[str], sources: Sequence[str] | None
) -> dict[str, int | None]:
    """Count the lines that are empty, copied or repeating, where their reference is not.

    Without `sources`, the number of copied lines is None.
    """
    empty = repeating = 0
    for line, reference in zip(lines, references, strict=True):
        if reference.strip() and not line.strip():
            empty += 1
        if _repeats(line) and not _repeats(reference):
            repeating += 1
    copied = None
    if sources is not None:
        rows = zip(lines, sources, references, strict=True)
        copied = sum(_is_copy(line, source, reference) for line, source, reference in rows)
    return {"empty": empty, "copied": copied, "repeating": repeating}


def _is_copy(line: str, source: str, reference: str) -> bool:
    # Comparing the first few letters rules out most lines at little cost.
    line_start, source_start = _first_letters(line[:12]), _first_letters(source[:12])
    if not (line_start.startswith(source_start) or source_start.startswith(line_start)):
        return False
    return match_key(line) == match_key(source) != match_key(reference)


@lru_cache(maxsize=2**15)  # many outputs have the same source, and begin alike
def _first_letters(text: str) -> str:
    return match_key(text)[:4]


def _repeats(line: str) -> bool:
    words = line.split()
    # The search is slow, and pointless unless pairs of words recur or the line lacks spaces.
    has_repeats = len(words) - len(set(words)) > 1 and len(words) - len(set(pairwise(words))) > 2
    is_suspect = has_repeats or len(line) > 20 * len(words)
    return is_suspect and bool(_LOOP.search(f"{line} "))


class OutputChecks:
    """Finds doubts about one target language's references, and about outputs that share them."""

    def __init__(self, references: Mapping[Path, list[str]], language: str) -> None:
        self._references = list(chain.from_iterable(references.values()))
        self._first_references = next(iter(references.values()))
        self._is_nfd = list(map(_is_nfd, self._first_references))
        self._matcher = LineMatcher(self._first_references, language)
        self.on_references = {
            path: find_traces(lines, _TRACES) for path, lines in references.items()
        }

    def on_output(self, lines: Sequence[str], sentence_chrf: NDArray[np.float32]) -> list[Doubt]:
        """Return the doubts about an output, given its lines and the chrF++ of each."""
        doubts = find_traces(lines, _TRACES)
        numbers = self._in_another_form(lines)
        if numbers:
            cause = "has letters in another Unicode form than the references, as NFD is to NFC"
            doubts.append(Doubt(cause, "Normalise both to NFC", numbers))
        displaced = self._matcher.displaced(lines, sentence_chrf)
        if displaced:
            cause = "seems not to be aligned with the references"
            line, reference = next(iter(displaced.items()))
            remedy = f"Its line {line} resembles their line {reference}, so check the order"
            doubts.append(Doubt(cause, remedy, list(displaced)))
        return doubts

    def _in_another_form(self, lines: Sequence[str]) -> list[int]:
        """Return the numbers of the lines with a letter that the references encode otherwise.

        A line is compared with its own reference if that is in NFD, and else with all references.
        People's Indic and Arabic text mixes the forms in a few lines. That alone is not reported.
        """
        numbers = []
        has_nfd = False
        rows = zip(lines, self._first_references, self._is_nfd, strict=True)
        for number, (line, reference, is_nfd) in enumerate(rows, 1):
            if is_nfd:
                written, composed = _letters(reference)
            elif self._is_surely_alike(line):
                continue
            else:
                written, composed = self._all_letters
            unmatched = set(_LETTER.findall(line)) - written
            if any(unicodedata.normalize("NFC", letter) in composed for letter in unmatched):
                numbers.append(number)
                has_nfd = has_nfd or is_nfd or _is_nfd(line)
        is_common = len(numbers) >= max(_FEWEST_MIXED, _SHARE_MIXED * len(lines))
        return numbers if has_nfd or is_common else []

    def _is_surely_alike(self, line: str) -> bool:
        """Pass most lines without splitting them into letters, which is slow."""
        if self._never_composed and any(letter in line for letter in self._never_composed):
            return False
        return unicodedata.is_normalized("NFC", line)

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


def warn_of_doubts(doubts_by_output: Iterable[Mapping[Path, list[Doubt]]]) -> None:
    """Warn of each cause for the files in which it touches the most lines, and list the rest."""
    by_cause = defaultdict[str, dict[Path, Doubt]](dict)
    for files in doubts_by_output:
        for path, doubts in files.items():
            for doubt in doubts:
                by_cause[doubt.cause][path] = doubt
    for by_file in by_cause.values():
        worst_first = sorted(by_file.items(), key=lambda item: -len(item[1].lines))
        for path, doubt in worst_first[:_WARNED]:
            log.warning("%s. It is scored as it stands", doubt.describe(path))
        others = [str(path) for path, _ in worst_first[_WARNED:]]
        if others:
            log.warning("The same holds for %s", first_few(others, _LISTED))
