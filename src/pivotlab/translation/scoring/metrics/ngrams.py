"""Count the n-grams that hypotheses share with their references, for all lines at once."""

from collections.abc import Callable, Sequence
from itertools import chain, repeat
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Lines = Sequence[str] | Sequence[list[str]]  # each line is a string or a list of words
Lookup = Callable[[Numbers], Numbers]

_FEW = 1000  # so few keys are searched sooner than pandas would start on its hash table
_SYMBOLS = 2**31  # more than there are characters, or words in a test set
_NONE = -1  # the id of an n-gram that is not in the reference, or that runs past its line's end


class NgramCounts(NamedTuple):
    """The counts of the n-grams of one order, with one entry for each line."""

    hypothesis: Numbers
    answerable: Numbers  # as `hypothesis`, but 0 where the reference is shorter than n
    reference: Numbers
    matching: Numbers  # clipped: an n-gram counts at most as often as it occurs in the reference


def _lookup(known: Numbers) -> Lookup:
    """Return a function that gives the places of keys in the sorted `known`, or else _NONE."""
    if len(known) > _FEW:
        return cast(Lookup, pd.Index(known).get_indexer)
    ended = np.append(known, -1)  # no key is negative

    def find(keys: Numbers) -> Numbers:
        places = known.searchsorted(keys)
        return np.where(ended[places] == keys, places, _NONE)

    return find


class Ngrams:
    """An index of the references' n-grams, each identified by its prefix's id and its last symbol.

    The empty prefix's id is the line number, so no n-gram matches across lines.
    """

    def __init__(self, references: Lines, order: int) -> None:
        self._words: dict[str, int] = {}
        if references and isinstance(references[0], list):
            self._words = {x: n for n, x in enumerate(set(chain.from_iterable(references)))}
        symbols, numbers, left, self._lengths = self._flatten(references)
        self._tables: list[tuple[Lookup, Numbers, Numbers]] = []  # keys, counts and lines
        lines = np.arange(len(references))
        for n in range(order):
            places = np.flatnonzero(left > n)
            keys = numbers[places] * _SYMBOLS + symbols[places + n]
            known, numbers[places], counts = np.unique(
                keys, return_inverse=True, return_counts=True
            )
            lines = lines[known // _SYMBOLS]
            self._tables.append((_lookup(known), counts, lines))

    def _flatten(self, lines: Lines) -> tuple[Numbers, Numbers, Numbers, Numbers]:
        """Return each position's symbol, line and distance to the line's end, and line lengths."""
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
        """Return the hypotheses' n-gram counts for each order, starting with unigrams."""
        symbols, numbers, left, lengths = self._flatten(hypotheses)
        found = []
        for n, (find, counts, lines) in enumerate(self._tables):
            places = np.flatnonzero((left > n) & (numbers != _NONE))
            keys = numbers[places] * _SYMBOLS + symbols[places + n]
            numbers[places] = ids = find(keys)
            matching = np.minimum(np.bincount(ids + 1, minlength=1 + len(counts))[1:], counts)
            matching = np.bincount(lines, matching, len(lengths)).astype(np.int64)
            written, wanted = np.maximum(lengths - n, 0), np.maximum(self._lengths - n, 0)
            found.append(NgramCounts(written, written * (wanted > 0), wanted, matching))
        return found
