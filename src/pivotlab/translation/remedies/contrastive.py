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

# A term of the score: its weight, the encoder's input and the decoder's forced prefix.
_Term = tuple[float, Ids, Ids]


class Contrastive(ModelEngine):
    """A contrastive engine. It always uses transformers: CTranslate2 cannot mix distributions."""

    passes = 3

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, weight: float) -> None:
        precision = "float32" if runtime.precision == "int8" else runtime.precision
        super().__init__(checkpoint, replace(runtime, backend="transformers", precision=precision))
        self.weight = weight
        self.setting = f"weight {weight}"
        self.generate = _ShardDecoder(checkpoint, self.runtime, self.family, weight)

    def __reduce__(self) -> tuple[object, ...]:
        return Contrastive, (self.checkpoint, self.runtime, self.weight)


@dataclass(frozen=True, order=True)
class _Input(Input):
    rivals: tuple[_Term, ...]


@dataclass(frozen=True)
class _Batch(DecodingBatch):
    rivals: list[tuple[_Term, ...]]

    def rows(self, chosen: Sequence[int]) -> DecodingBatch:
        return _Batch(**vars(super().rows(chosen)), rivals=[self.rivals[row] for row in chosen])

    def terms(self) -> list[list[_Term]]:
        """Return each input's terms: the target's with the weight 1, and its rivals' negated."""
        found = []
        for source, prefix, rivals in zip(self.sources, self.prefixes, self.rivals, strict=True):
            negated = [(-weight, framed, forced) for weight, framed, forced in rivals]
            found.append([(1.0, source, prefix), *negated])
        return found


class _ShardDecoder(ShardDecoder):
    def __init__(
        self, checkpoint: Checkpoint, runtime: Runtime, family: Family, weight: float
    ) -> None:
        super().__init__(checkpoint, runtime, family)
        self._weight = weight

    def open(self) -> Backend:
        return _Backend(self._checkpoint, self._runtime)

    def input(self, request: Request, decoding: Decoding) -> Input:
        """Add English and the source language as rivals.

        Every input has both, so that batches are rectangular. English weighs nothing if it is the
        target, and counts only once if it is the source.
        """
        pieces, source, target = request
        english_weight = 0.0 if without_region(target) == ENGLISH else self._weight
        source_weight = 0.0 if without_region(source) == ENGLISH else self._weight
        rivals = (
            (english_weight, *self._family.frame(pieces, source, ENGLISH)),
            (source_weight, *self._family.frame(pieces, source, source)),
        )
        return _Input(**vars(super().input(request, decoding)), rivals=rivals)

    def batch(self, rows: Sequence[Any]) -> DecodingBatch:
        return _Batch(**vars(super().batch(rows)), rivals=[row.rivals for row in rows])


class _Backend(Transformers):
    def generate(self, batches: list[DecodingBatch], decoding: Decoding) -> Iterator[list[Ids]]:
        import torch

        from pivotlab.translation.remedies.search import MixedDecoder, search

        for batch in batches:
            assert isinstance(batch, _Batch)
            torch.manual_seed(batch.seed(decoding))
            with torch.inference_mode():
                decoder = MixedDecoder(self.model, batch.terms(), decoding.beam)
                outputs = search(decoder, decoding, batch.limit, self.barred(batch))
            yield outputs
