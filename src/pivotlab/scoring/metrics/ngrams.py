"""The n-grams that hypotheses share with their references, counted for all lines at once."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Lines = Sequence[str] | Sequence[list[str]]  # of characters, or of words

_SYMBOLS = 2**31  # more than there are characters, or words in a test set
_NONE = -1  # the number of an n-gram that the reference lacks, or that would leave its line


class NgramCounts(NamedTuple):
    """Of the n-grams of one length, in each line."""

    hypothesis: Numbers
    answerable: Numbers  # the same, but 0 where the reference is shorter than n
    reference: Numbers
    matching: Numbers  # each at most as often as its line's reference has it


class Ngrams:
    """A reference's n-grams, numbered in turn from the (n-1)-gram before and the next symbol.

    The 0-gram is the line's number. So no n-gram matches across lines, and nothing is hashed.
    """

    def __init__(self, references: Lines, order: int) -> None:
        self._words: dict[str, int] = {}
        if references and isinstance(references[0], list):
            self._words = {x: n for n, x in enumerate(set(chain.from_iterable(references)))}
        symbols, numbers, left, self._lengths = self._flatten(references)
        self._tables: list[tuple[Numbers, Numbers, Numbers]] = []  # keys, counts and lines
        lines = np.arange(len(references))
        for n in range(order):
            places = np.flatnonzero(left > n)
            keys = numbers[places] * _SYMBOLS + symbols[places + n]
            known, numbers[places], counts = np.unique(
                keys, return_inverse=True, return_counts=True
            )
            lines = lines[known // _SYMBOLS]
            self._tables.append((np.append(known, np.iinfo(np.int64).max), counts, lines))

    def _flatten(self, lines: Lines) -> tuple[Numbers, Numbers, Numbers, Numbers]:
        """Each place's symbol, its line and the symbols left in that; and the lines' lengths."""
        lengths = np.fromiter(map(len, lines), np.int64)
        if lines and isinstance(lines[0], list):
            found = map(self._words.get, chain.from_iterable(lines), repeat(len(self._words)))
            symbols = np.fromiter(found, np.int64)
        else:
            text = "".join(map(str, lines)).encode("utf-32-le", "surrogatepass")
            symbols = np.frombuffer(text, "<u4").astype(np.int64)
        left = np.repeat(lengths.cumsum(), lengths) - np.arange(len(symbols))
        return symbols, np.repeat(np.arange(len(lines)), lengths), left, lengths

    def count(self, hypotheses: Lines) -> list[NgramCounts]:
        """For n = 1, 2, ..."""
        symbols, numbers, left, lengths = self._flatten(hypotheses)
        found = []
        for n, (known, counts, lines) in enumerate(self._tables):
            places = np.flatnonzero((left > n) & (numbers != _NONE))
            keys = numbers[places] * _SYMBOLS + symbols[places + n]
            nearest = known.searchsorted(keys)
            shared = known[nearest] == keys
            numbers[places] = np.where(shared, nearest, _NONE)
            matching = np.minimum(np.bincount(nearest[shared], minlength=len(counts)), counts)
            matching = np.bincount(lines, matching, len(lengths)).astype(np.int64)
            written, wanted = (lengths - n).clip(0), (self._lengths - n).clip(0)
            found.append(NgramCounts(written, written * (wanted > 0), wanted, matching))
        return found
