"""Count the n-grams that hypotheses share with their references, for all lines at once."""

from collections.abc import Callable, Sequence
from itertools import chain, repeat
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Lines = Sequence[str] | Sequence[list[str]]  # each line is a string or a list of words
Lookup = Callable[[Numbers], Numbers]  # from the keys of n-grams to their ids

_FEW_KEYS = 1000  # up to this many keys, binary search is faster than pandas' hash table
_SYMBOLS = 2**31  # more than there are characters, or words in a test set
_NONE = -1  # the id of an n-gram that is not in the reference, or that runs past its line's end


class NgramCounts(NamedTuple):
    """The counts of the n-grams of one order, with one entry for each line."""

    hypothesis: Numbers
    matchable: Numbers  # as `hypothesis`, but 0 where the reference is shorter than n
    reference: Numbers
    matching: Numbers  # clipped: an n-gram counts at most as often as it occurs in the reference


def _lookup(known: Numbers) -> Lookup:
    """Return a function that gives each key's index in the sorted `known`, or else _NONE."""
    if len(known) > _FEW_KEYS:
        return cast(Lookup, pd.Index(known).get_indexer)
    padded = np.append(known, -1)  # for keys above all known ones; no key is negative

    def find(keys: Numbers) -> Numbers:
        indices = known.searchsorted(keys)
        return np.where(padded[indices] == keys, indices, _NONE)

    return find


class _ReferenceNgrams(NamedTuple):
    """The references' distinct n-grams of one order. The arrays are indexed by an n-gram's id."""

    find: Lookup
    counts: Numbers  # how often each occurs in its line
    lines: Numbers  # the line of each


class Ngrams:
    """An index of the references' n-grams of characters or words, up to a given order.

    An n-gram's key joins the id of its first n - 1 symbols with its last symbol, and its id is that
    key's rank. The id of the empty prefix is the line number, so no n-gram matches across lines.
    """

    def __init__(self, references: Lines, order: int) -> None:
        self._word_ids: dict[str, int] = {}
        if references and isinstance(references[0], list):
            words = set(chain.from_iterable(references))
            self._word_ids = {word: index for index, word in enumerate(words)}
        symbols, ids, remaining, self._lengths = self._flatten(references)
        self._orders: list[_ReferenceNgrams] = []
        lines = np.arange(len(references))
        for prefix_length in range(order):
            starts = np.flatnonzero(remaining > prefix_length)
            keys = ids[starts] * _SYMBOLS + symbols[starts + prefix_length]
            known, new_ids, counts = np.unique(keys, return_inverse=True, return_counts=True)
            ids[starts] = new_ids
            lines = lines[known // _SYMBOLS]
            self._orders.append(_ReferenceNgrams(_lookup(known), counts, lines))

    def _flatten(self, lines: Lines) -> tuple[Numbers, Numbers, Numbers, Numbers]:
        """Join all lines into one sequence of symbols.

        Return each position's symbol, line number and distance to the line's end, and the length
        of each line.
        """
        lengths = np.fromiter(map(len, lines), np.int64)
        if lines and isinstance(lines[0], list):
            unknown = len(self._word_ids)
            word_ids = map(self._word_ids.get, chain.from_iterable(lines), repeat(unknown))
            symbols = np.fromiter(word_ids, np.int64)
        else:
            text = "".join(map(str, lines)).encode("utf-32-le", "surrogatepass")
            symbols = np.frombuffer(text, "<u4").astype(np.int64)
        line_numbers = np.repeat(np.arange(len(lines)), lengths)
        remaining = np.repeat(lengths.cumsum(), lengths) - np.arange(len(symbols))
        return symbols, line_numbers, remaining, lengths

    def count(self, hypotheses: Lines) -> list[NgramCounts]:
        """Return the hypotheses' n-gram counts for each order, starting with unigrams."""
        symbols, ids, remaining, lengths = self._flatten(hypotheses)
        result = []
        for prefix_length, known in enumerate(self._orders):
            starts = np.flatnonzero((remaining > prefix_length) & (ids != _NONE))
            new_ids = known.find(ids[starts] * _SYMBOLS + symbols[starts + prefix_length])
            ids[starts] = new_ids
            # Adding 1 moves _NONE into a first bin, which is dropped.
            occurrences = np.bincount(new_ids + 1, minlength=1 + len(known.counts))[1:]
            clipped = np.minimum(occurrences, known.counts)
            matching = np.bincount(known.lines, clipped, len(lengths)).astype(np.int64)
            hypothesis = np.maximum(lengths - prefix_length, 0)
            reference = np.maximum(self._lengths - prefix_length, 0)
            matchable = np.where(reference > 0, hypothesis, 0)
            result.append(NgramCounts(hypothesis, matchable, reference, matching))
        return result
