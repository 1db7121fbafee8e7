"""Batches for adapting an engine. Pairs are kept as text until needed, as there are millions."""

from collections.abc import Mapping
from functools import lru_cache
from statistics import fmean

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.utils.rnn import pad_sequence

from pivotlab.classification.adapt.adaptable import IGNORED
from pivotlab.classification.adapt.pairs import Pair, Pairs
from pivotlab.core.errors import PivotlabError
from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.checkpoints.documents import encode_document
from pivotlab.engines.checkpoints.families import Family
from pivotlab.engines.checkpoints.shards import room
from pivotlab.training.loop import Batch
from pivotlab.translation.train.batches import EncodedPair, split_evenly

_SPECIAL_TOKENS = 8  # more than any model family adds to a text


class PairBatches:
    """This process's share of each update, from all languages' pairs, reshuffled every epoch."""

    def __init__(
        self,
        family: Family,
        by_language: Mapping[str, Pairs],
        target: str,
        tokens: int,
        passes: int,
        seed: int,
        share: slice,
    ) -> None:
        self._family, self._passes, self._seed, self._share = family, passes, seed, share
        self._target = target
        pairs = [(language, pair) for language in by_language for pair in by_language[language]]
        self._pairs = [pair for pair in pairs if self._fits(*pair)]
        self.counts = {"pairs": len(self._pairs), "too_long": len(pairs) - len(self._pairs)}
        if not self._pairs:
            raise PivotlabError("No translated training example is short enough for the engine")
        length = fmean(len(self._encode(*pair)[1]) for pair in evenly_spaced(self._pairs, 1000))
        self._size = max(round(tokens / length), passes * share.step)
        self._order = lru_cache(2)(self._shuffle)

    def __call__(self, step: int) -> list[Batch]:
        draws = range(step * self._size, (step + 1) * self._size)[self._share]
        places = (divmod(draw, len(self._pairs)) for draw in draws)
        examples = [self._encode(*self._pairs[self._order(epoch)[x]]) for epoch, x in places]
        parts = split_evenly(examples, self._passes)
        while len(parts) < self._passes:  # all processes must run the same number of batches
            parts.append([max(parts, key=len).pop()])
        return [_collate(part) for part in parts]

    def _shuffle(self, epoch: int) -> NDArray[np.int64]:
        return np.random.default_rng([self._seed, epoch]).permutation(len(self._pairs))

    def _fits(self, language: str, pair: Pair) -> bool:
        limit = room(self._family)
        if sum(map(len, pair)) + _SPECIAL_TOKENS <= limit:  # spares encoding millions of pairs
            return True
        return max(map(len, self._encode(language, pair))) <= limit

    def _encode(self, language: str, pair: Pair) -> EncodedPair:
        family, target, (original, other) = self._family, self._target, pair
        source, prefix = family.frame(encode_document(family, other, language), language, target)
        return list(source), [*prefix, *encode_document(family, original, target), family.end]


def _collate(examples: list[EncodedPair]) -> Batch:
    sides = (list(map(torch.tensor, side)) for side in zip(*examples, strict=True))
    source, target = (pad_sequence(side, True, IGNORED) for side in sides)
    return Batch({"source": source, "target": target}, sum(len(x) for _, x in examples))
