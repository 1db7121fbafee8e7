"""Language-contrastive decoding (Sennrich, Vamvas and Mohammadshahi, arXiv 2309.07098).

A piece scores log(p(piece | target) - weight * sum of p(piece | rival)), where the rivals are
English and the source: the languages that off-target output drifts into.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pivotlab.core.checkpoints import Checkpoint
from pivotlab.core.languages import ENGLISH
from pivotlab.mt.backends import Backend, Batch, Transformers
from pivotlab.mt.decoding import Decoding, Runtime
from pivotlab.mt.engine import Engine
from pivotlab.mt.families import Family, Ids
from pivotlab.mt.shards import Generator, Input, Request

if TYPE_CHECKING:
    from torch import Tensor

_FLOOR = 1e-9  # of a piece's own probability, where its rivals' would leave nothing
Rival = tuple[float, Ids, Ids]  # its weight, the encoder's input and the output's prefix


class Contrastive(Engine):
    """CTranslate2 cannot mix distributions, so this always runs in transformers."""

    passes = 3

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, weight: float) -> None:
        precision = "float32" if runtime.precision == "int8" else runtime.precision
        super().__init__(checkpoint, replace(runtime, backend="transformers", precision=precision))
        self.weight = weight
        self.generate = _Generator(checkpoint, self.runtime, self.family, weight)

    def __reduce__(self) -> tuple[object, ...]:
        return Contrastive, (self.checkpoint, self.runtime, self.weight)


@dataclass(frozen=True, order=True)
class _Input(Input):
    rivals: tuple[Rival, ...]


@dataclass(frozen=True)
class _Batch(Batch):
    rivals: list[tuple[Rival, ...]]

    def rows(self, chosen: Sequence[int]) -> Batch:
        return _Batch(**vars(super().rows(chosen)), rivals=[self.rivals[x] for x in chosen])


class _Generator(Generator):
    def __init__(
        self, checkpoint: Checkpoint, runtime: Runtime, family: Family, weight: float
    ) -> None:
        super().__init__(checkpoint, runtime, family)
        self._weight = weight

    def open(self) -> Backend:
        return _Backend(self._checkpoint, self._runtime)

    def input(self, request: Request, decoding: Decoding) -> Input:
        """Every input has two rivals. One that is the target, or a repeat, weighs nothing."""
        pieces, source, target = request
        counted = [(ENGLISH, target != ENGLISH), (source, source != ENGLISH)]
        rivals = [(self._weight * x, *self._family.frame(pieces, source, y)) for y, x in counted]
        return _Input(**vars(super().input(request, decoding)), rivals=tuple(rivals))

    def batch(self, rows: Sequence[Any]) -> Batch:
        return _Batch(**vars(super().batch(rows)), rivals=[row.rivals for row in rows])


class _Backend(Transformers):
    def processors(self, batch: Batch, decoding: Decoding) -> list[Any]:
        assert isinstance(batch, _Batch)
        return [_Contrast(self.model, batch.rivals, decoding.beam)]


class _Contrast:
    """A logits processor. It decodes the rivals in step, along the beams that the search keeps."""

    def __init__(self, model: Any, rivals: list[tuple[Rival, ...]], beam: int) -> None:
        import torch

        self._model, self._beam, self._count = model, beam, len(rivals[0])
        weights, sources, prefixes = zip(*(x for row in rivals for x in row), strict=True)
        pad, start, device = (
            model.config.pad_token_id,
            model.config.decoder_start_token_id,
            model.device,
        )
        ids = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, sources)), True, pad).to(
            device
        )
        with torch.no_grad():
            states = model.get_encoder()(input_ids=ids, attention_mask=ids != pad)[0]
        starts = torch.tensor([(start, *prefix) for prefix in prefixes], device=device)
        # From here on there is a row for each input, rival and beam, in that order.
        self._states, self._mask, self._starts = (
            x.repeat_interleave(beam, dim=0) for x in (states, ids != pad, starts)
        )
        self._weights = torch.tensor(weights, device=device).view(-1, self._count, 1, 1)
        self._past: Any = None
        self._before = starts

    def __call__(self, so_far: "Tensor", scores: "Tensor") -> "Tensor":
        """Beam search gives log-probabilities, and greedy search logits."""
        own = scores.exp() if self._beam > 1 else scores.softmax(dim=1)
        others = self._next(so_far.unflatten(0, (-1, self._beam)))
        penalty = others.mul_(self._weights).sum(dim=1).flatten(0, 1)
        return (own - penalty).maximum(own * _FLOOR).log_()

    def _next(self, so_far: "Tensor") -> "Tensor":
        """From [inputs, beams, length] to probabilities [inputs, rivals, beams, vocabulary]."""
        import torch

        shape, pieces = (len(so_far), self._count, self._beam), self._starts
        if self._past is not None:
            same = (so_far[:, :, None, :-1] == self._before[:, None]).all(dim=3)
            parents = same.int().argmax(dim=2)[:, None].expand(shape)
            rows = torch.arange(len(pieces), device=pieces.device).view(shape)
            self._past.self_attention_cache.reorder_cache(rows.gather(2, parents).flatten())
            pieces = so_far[:, None, :, -1].expand(shape).reshape(-1, 1)
        output = self._model(
            encoder_outputs=(self._states,),
            attention_mask=self._mask,
            decoder_input_ids=pieces,
            cache=self._past,
            use_cache=True,
        )
        self._past, self._before = output.cache, so_far.clone()
        probabilities: Tensor = output.logits[:, -1].float().softmax(dim=1).view(*shape, -1)
        return probabilities
