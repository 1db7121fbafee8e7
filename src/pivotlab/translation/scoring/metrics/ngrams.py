"""Count the n-grams that hypotheses share with their references, for all lines at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pivotlab.translation.scoring.metrics.symbols import Symbols

Numbers = NDArray[np.int64]

_NONE = -1  # the rank of a symbol that no reference has, and of the end of a line
_COMMON = 63  # so many of the commonest symbols have a bit in an int64
_RANK_BITS = 32  # more than the rank of any symbol needs


class NgramCounts(NamedTuple):
    """The counts of the n-grams of one order, with one entry for each line."""

    hypothesis: Numbers
    matchable: Numbers  # as `hypothesis`, but 0 where the first reference is shorter than n
    reference: Numbers  # of the first reference
    matching: Numbers  # clipped: an n-gram counts at most as often as any one reference has it


class _Level(NamedTuple):
    """The references' distinct n-grams of one order. An n-gram's id is its place in `keys`."""

    keys: Numbers  # sorted, and followed by one that no n-gram has
    counts: Numbers  # how often each occurs in its line
    line_starts: Numbers  # the first id of each line, followed by the number of n-grams
    first_ids: Numbers  # by prefix: the id of the first n-gram that begins with it
    bits: Numbers  # by prefix: a bit for each common symbol that follows it


class Ngrams:
    """A trie of the references' n-grams, up to a given order.

    Symbols are ranked from the commonest on. An n-gram's key joins the id of its prefix, the first
    n - 1 symbols, with the rank of its last. The id of the empty prefix is the line number, so no
    n-gram matches across lines.
    """

    def __init__(self, references: Sequence[Symbols], order: int) -> None:
        """Index one or more references, which have the same number of lines."""
        self._lengths = references[0].lengths
        frequencies = np.bincount(np.concatenate([reference.ids for reference in references]))
        present = np.flatnonzero(frequencies)
        self._ranks = np.full(len(frequencies) + 1, _NONE)  # the last is for any higher symbol
        self._ranks[present[np.argsort(-frequencies[present])]] = np.arange(len(present))

        parts = [self._flatten(reference) for reference in references]
        ranks, prefixes = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        ends = np.cumsum([len(own_ranks) for own_ranks, _ in parts])  # of each reference
        places = np.arange(len(ranks))  # of the last symbol of each n-gram
        line_starts = np.arange(len(self._lengths) + 1)
        self._levels = []
        for _ in range(order):
            is_inside = ranks[places] != _NONE
            places, prefixes = places[is_inside], prefixes[is_inside]
            keys, ids = np.unique(prefixes << _RANK_BITS | ranks[places], return_inverse=True)
            by_reference = np.split(ids, places.searchsorted(ends[:-1]))
            counts = np.max([np.bincount(own, minlength=len(keys)) for own in by_reference], axis=0)
            self._levels.append(_level(keys, counts, line_starts))
            line_starts = self._levels[-1].line_starts
            places, prefixes = places + 1, ids

    def _flatten(self, lines: Symbols) -> tuple[Numbers, Numbers]:
        """Return the ranks of all symbols, with _NONE after each line, and their line numbers."""
        ranks = np.insert(self._ranks.take(lines.ids, mode="clip"), lines.lengths.cumsum(), _NONE)
        return ranks, np.repeat(np.arange(len(lines.lengths)), lines.lengths + 1)

    def count(self, hypotheses: Symbols) -> list[NgramCounts]:
        """Return the hypotheses' n-gram counts for each order, starting with unigrams."""
        ranks, prefixes = self._flatten(hypotheses)
        places = np.arange(len(ranks))
        result = []
        for prefix_length, level in enumerate(self._levels):
            found, ids = _find(level, prefixes, ranks.take(places))
            clipped = np.minimum(np.bincount(ids, minlength=len(level.counts)), level.counts)
            matching = np.diff(np.append(0, clipped.cumsum())[level.line_starts])
            hypothesis = np.maximum(hypotheses.lengths - prefix_length, 0)
            reference = np.maximum(self._lengths - prefix_length, 0)
            matchable = np.where(reference > 0, hypothesis, 0)
            result.append(NgramCounts(hypothesis, matchable, reference, matching))
            places, prefixes = places.take(found) + 1, ids
        return result


def _level(keys: Numbers, counts: Numbers, prefix_line_starts: Numbers) -> _Level:
    prefixes, ranks = keys >> _RANK_BITS, keys & (1 << _RANK_BITS) - 1
    prefix_count = prefix_line_starts[-1]
    first_ids = np.append(0, np.bincount(prefixes, minlength=prefix_count).cumsum())
    bits = np.zeros(prefix_count, np.int64)
    is_common = ranks < _COMMON
    np.add.at(bits, prefixes[is_common], 1 << ranks[is_common])
    padded = np.append(keys, np.iinfo(np.int64).max)
    return _Level(padded, counts, first_ids[prefix_line_starts], first_ids, bits)


def _find(level: _Level, prefixes: Numbers, ranks: Numbers) -> tuple[Numbers, Numbers]:
    """Return the indices of the n-grams that the references have, and the ids of those.

    The n-grams of one prefix are in the order of their last symbols. So for a common symbol,
    counting the lower bits gives the id, several times as fast as searching for the key.
    """
    bits = level.bits.take(prefixes)
    bits <<= _COMMON - ranks  # the symbol's bit becomes the sign; _NONE shifts all bits out
    is_known = bits < 0
    ids = level.first_ids.take(prefixes)
    ids += np.bitwise_count(bits.view(np.uint64))
    ids -= 1

    rare = np.flatnonzero(ranks >= _COMMON)
    keys = prefixes[rare] << _RANK_BITS | ranks[rare]
    ids[rare] = level.keys.searchsorted(keys)
    is_known[rare] = level.keys[ids[rare]] == keys
    found = np.flatnonzero(is_known)
    return found, ids.take(found)
