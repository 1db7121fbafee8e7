"""Tell an output whose lines are in the wrong order from one that is merely poor.

Both score low. But a displaced line closely resembles another line's reference, and a poor
translation resembles none.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import regex
from numpy.typing import ArrayLike, NDArray

from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.varieties import is_unspaced

_POOR = 35  # a line's chrF++ below which it may be another line's translation
_EXAMINED = 200  # how many poor lines, evenly spaced, are compared with all references
_SIMILAR = 0.4  # the lowest similarity of a displaced line to its true reference
_LEAD = 0.3  # how much more similar that reference must be than the line's own
# A file seems misaligned if this number and this share of the examined lines are displaced,
_FEWEST, _SHARE = 3, 0.4
# or if this many lines are displaced by the same distance.
_FEWEST_SHIFTED = 5
_WORD = regex.compile(r"\w+")


class LineMatcher:
    """Finds the reference that is most similar to a line, by the cosine of their rare words."""

    def __init__(self, references: Sequence[str], language: str) -> None:
        self._references = references
        self._is_unspaced = is_unspaced(language)

    def displaced(self, lines: Sequence[str], sentence_chrf: NDArray[np.float32]) -> dict[int, int]:
        """Map displaced lines to the references that they resemble, with both counted from 1.

        The result is empty unless the file seems misaligned.
        """
        is_poor = sentence_chrf < _POOR
        candidates = [index for index in np.flatnonzero(is_poor).tolist() if lines[index].strip()]
        examined = evenly_spaced(candidates, _EXAMINED)
        if len(examined) < _FEWEST:
            return {}
        line_of: dict[int, int] = {}  # by reference, so that a line that is repeated counts once
        for index in examined:
            similarities = self._similarities(lines[index])
            best = int(np.argmax(similarities * is_poor))
            if is_poor[best] and similarities[best] >= max(_SIMILAR, similarities[index] + _LEAD):
                line_of.setdefault(best, index)
        distances = Counter(reference - line for reference, line in line_of.items())
        is_shifted = max(distances.values(), default=0) >= _FEWEST_SHIFTED
        if is_shifted or len(line_of) >= max(_FEWEST, _SHARE * len(examined)):
            return {line + 1: reference + 1 for reference, line in line_of.items()}
        return {}

    def _terms(self, line: str) -> set[str]:
        """Return a line's words or, in a script without spaces, its runs of two letters."""
        words = _WORD.findall(line.casefold())
        if self._is_unspaced:
            return {word[start : start + 2] for word in words for start in range(len(word))}
        return set(words)

    @cached_property
    def _index(self) -> tuple[dict[str, NDArray[np.intp]], NDArray[np.float64]]:
        """Return the references that have each term, and the length of each reference's vector."""
        postings = defaultdict(list)
        for index, line in enumerate(self._references):
            for term in self._terms(line):
                postings[term].append(index)
        arrays = {term: np.array(indices) for term, indices in postings.items()}
        return arrays, np.sqrt(self._summed_weights(list(arrays.values())))

    def _summed_weights(self, postings: Sequence[NDArray[np.intp]]) -> NDArray[np.float64]:
        """Sum the weights of some terms for each reference, given the references that have each."""
        if not postings:
            return np.zeros(len(self._references))
        sizes = np.fromiter(map(len, postings), np.intp, len(postings))
        weights = np.repeat(self._weight(sizes), sizes)
        sums = np.bincount(np.concatenate(postings), weights, len(self._references))
        return np.asarray(sums, float)

    def _weight(self, references_with_term: ArrayLike) -> NDArray[np.float64]:
        """Return terms' inverse document frequencies, so that rare terms count for more."""
        return np.log1p(len(self._references) / np.maximum(1, references_with_term))

    def _similarities(self, line: str) -> NDArray[np.float64]:
        postings, lengths = self._index
        terms = sorted(self._terms(line))
        products = self._summed_weights([postings[term] for term in terms if term in postings])
        square = self._weight([len(postings.get(term, ())) for term in terms]).sum()
        return np.asarray(products / np.maximum(lengths * math.sqrt(square), 1e-9))
