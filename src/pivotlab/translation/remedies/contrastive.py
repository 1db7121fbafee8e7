"""Language-contrastive decoding (Sennrich, Vamvas and Mohammadshahi, arXiv 2309.07098).

A token scores log(p(token | target) - weight * sum of p(token | rival)). The rivals, or contrastive
languages, are English and the source language: those that off-target output drifts into.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pivotlab.core.languages import ENGLISH
from pivotlab.core.varieties import without_region
from pivotlab.engines.checkpoints.backends import Backend, DecodingBatch, Transformers
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.checkpoints.families import Family, Ids
from pivotlab.engines.checkpoints.shards import Input, Request, ShardDecoder
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.runtime.checkpoints import Checkpoint

Rival = tuple[float, Ids, Ids]  # a weight, the encoder's input and the decoder's forced prefix


class Contrastive(ModelEngine):
    """A contrastive engine. It always uses transformers: CTranslate2 cannot mix distributions."""

    passes = 3

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, weight: float) -> None:
        precision = "float32" if runtime.precision == "int8" else runtime.precision
        super().__init__(checkpoint, replace(runtime, backend="transformers", precision=precision))
        self.weight, self.setting = weight, f"weight {weight}"
        self.generate = _ShardDecoder(checkpoint, self.runtime, self.family, weight)

    def __reduce__(self) -> tuple[object, ...]:
        return Contrastive, (self.checkpoint, self.runtime, self.weight)


@dataclass(frozen=True, order=True)
class _Input(Input):
    rivals: tuple[Rival, ...]


@dataclass(frozen=True)
class _Batch(DecodingBatch):
    rivals: list[tuple[Rival, ...]]

    def rows(self, chosen: Sequence[int]) -> DecodingBatch:
        return _Batch(**vars(super().rows(chosen)), rivals=[self.rivals[x] for x in chosen])


class _ShardDecoder(ShardDecoder):
    def __init__(
        self, checkpoint: Checkpoint, runtime: Runtime, family: Family, weight: float
    ) -> None:
        super().__init__(checkpoint, runtime, family)
        self._weight = weight

    def open(self) -> Backend:
        return _Backend(self._checkpoint, self._runtime)

    def input(self, request: Request, decoding: Decoding) -> Input:
        """Add English and the source as rivals. English weighs 0 as the target, and counts once."""
        pieces, source, target = request
        counted = [
            (x, without_region(y) != ENGLISH) for x, y in ((ENGLISH, target), (source, source))
        ]
        rivals = [(self._weight * x, *self._family.frame(pieces, source, y)) for y, x in counted]
        return _Input(**vars(super().input(request, decoding)), rivals=tuple(rivals))

    def batch(self, rows: Sequence[Any]) -> DecodingBatch:
        return _Batch(**vars(super().batch(rows)), rivals=[row.rivals for row in rows])


class _Backend(Transformers):
    def generate(self, batches: list[DecodingBatch], decoding: Decoding) -> Iterator[list[Ids]]:
        import torch

        from pivotlab.translation.remedies.search import MixedDecoder, search

        for batch in batches:
            assert isinstance(batch, _Batch)
            torch.manual_seed(batch.seed(decoding))
            own = zip(batch.sources, batch.prefixes, batch.rivals, strict=True)
            terms = [[(1, x, y), *((-w, a, b) for w, a, b in rivals)] for x, y, rivals in own]
            with torch.inference_mode():
                decoder = MixedDecoder(self.model, terms, decoding.beam)
                outputs = search(decoder, decoding, batch.limit, self.barred(batch))
            yield outputs
