"""Beam search over a weighted sum of one model's next-token distributions for several inputs.

It stops like transformers' beam search with `early_stopping`, but finished inputs leave the batch.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor
from transformers import NoRepeatNGramLogitsProcessor, TopKLogitsWarper, TopPLogitsWarper

from pivotlab.engines.checkpoints.families import Ids
from pivotlab.engines.decoding import Decoding

Term = tuple[float, Ids, Ids]  # a weight, the encoder's input and the decoder's forced prefix
_FLOOR = 1e-9  # the sum never falls below this fraction of the first term's probability


class MixedDecoder:
    """A decoder that sums weighted distributions. Its rows are ordered by input, term and beam."""

    def __init__(self, model: Any, terms: list[list[Term]], beam: int) -> None:
        config, device = model.config, model.device
        weights, sources, prefixes = zip(*chain.from_iterable(terms), strict=True)
        rows = [torch.tensor(source, device=device) for source in sources]
        ids = torch.nn.utils.rnn.pad_sequence(
            rows, batch_first=True, padding_value=config.pad_token_id
        )
        mask = ids != config.pad_token_id
        states = model.get_encoder()(input_ids=ids, attention_mask=mask)[0]
        starts = [(config.decoder_start_token_id, *prefix) for prefix in prefixes]
        self._states = states.repeat_interleave(beam, dim=0)
        self._mask = mask.repeat_interleave(beam, dim=0)
        self._pieces = torch.tensor(starts, device=device).repeat_interleave(beam, dim=0)
        self._weights = torch.tensor(weights, device=device).float().view(len(terms), 1, -1)
        self._model = model
        self._shape = (-1, len(terms[0]), beam)  # the rows as [inputs, terms, beams]
        self._past: Any = None
        self.start = self._pieces.unflatten(0, self._shape)[:, 0]  # [inputs, beams, length]
        self.end: int = config.eos_token_id

    def scores(self) -> Tensor:
        """Return the logarithm of each next token's mixed score: [inputs, beams, vocabulary]."""
        output = self._model(
            encoder_outputs=(self._states,),
            attention_mask=self._mask,
            decoder_input_ids=self._pieces,
            cache=self._past,
            use_cache=True,
        )
        self._past = output.cache
        probabilities: Tensor = output.logits[:, -1].float().softmax(dim=1)
        by_term = probabilities.unflatten(0, self._shape)  # [inputs, terms, beams, vocabulary]
        first = by_term[:, 0]
        mixed: Tensor = (self._weights @ by_term.flatten(2)).view_as(first)
        return mixed.maximum(first * _FLOOR).log_()

    def advance(self, going: Tensor, parents: Tensor, pieces: Tensor) -> None:
        """Keep the inputs in `going`, and extend each parent beam by its token in `pieces`."""
        rows = torch.arange(len(self._pieces), device=going.device).view(self._shape)[going]
        chosen = rows.gather(2, parents[:, None].expand_as(rows)).flatten()
        self._past.self_attention_cache.reorder_cache(chosen)
        if len(chosen) < len(self._pieces):
            self._past.cross_attention_cache.reorder_cache(chosen)
            self._states, self._mask = self._states[chosen], self._mask[chosen]
            self._weights = self._weights[going]
        self._pieces = pieces[:, None].expand_as(rows).reshape(-1, 1)


def search(
    decoder: MixedDecoder, decoding: Decoding, limit: int, barred: Sequence[int] = ()
) -> list[Ids]:
    """Return outputs without prefixes, though `limit` counts them. Finished ones end in </s>."""
    beam = decoding.beam
    so_far = decoder.start  # [inputs, beams, length]
    device = so_far.device
    barred_ids = torch.tensor(barred, dtype=torch.long, device=device)
    prefix_length = so_far.shape[2]
    inputs = list(range(len(so_far)))  # the input that each row still in the batch belongs to
    totals = torch.full(so_far.shape[:2], -torch.inf, device=device)
    totals[:, 0] = 0
    finished: list[list[tuple[float, Ids]]] = [[] for _ in inputs]
    while True:
        scores = decoder.scores().index_fill_(2, barred_ids, -torch.inf)
        scores = _adjusted(scores, so_far, decoding)
        vocabulary = scores.shape[2]
        # Take twice the beam size, so that enough candidates go on even if every hypothesis ends.
        totals, best = (totals[:, :, None] + scores).flatten(1).topk(2 * beam)
        parents, pieces = best // vocabulary, best % vocabulary
        so_far = torch.cat([so_far.take_along_dim(parents[..., None], 1), pieces[..., None]], 2)
        is_at_limit = so_far.shape[2] > limit
        ends = (pieces == decoder.end) | is_at_limit
        for row, rank in ends[:, :beam].nonzero().tolist():
            ids = tuple(so_far[row, rank, prefix_length:].tolist())
            score = totals[row, rank].item() / len(ids) ** decoding.length_penalty
            finished[inputs[row]].append((score, ids))
        going = [row for row, index in enumerate(inputs) if len(finished[index]) < beam]
        if is_at_limit or not going:
            return [max(candidates)[1] for candidates in finished]
        inputs = [inputs[row] for row in going]
        rows = torch.tensor(going, device=device)
        # Of each input's candidates, keep the best that have not ended.
        kept = rows[:, None], ends[rows].int().argsort(dim=1, stable=True)[:, :beam]
        so_far, totals, parents = so_far[kept], totals[kept], parents[kept]
        decoder.advance(rows, parents, so_far[:, :, -1])


def _adjusted(scores: Tensor, so_far: Tensor, decoding: Decoding) -> Tensor:
    """Apply the ban on repeated n-grams and nucleus sampling, if the settings ask for them."""
    ids: Any = so_far.flatten(0, 1)
    flat: Any = scores.flatten(0, 1)
    if decoding.no_repeat_ngram:
        flat = NoRepeatNGramLogitsProcessor(decoding.no_repeat_ngram)(ids, flat)
    if decoding.top_p is not None:  # adding Gumbel noise makes the argmax a sample
        noise = torch.empty_like(flat).exponential_().log_()
        flat = TopKLogitsWarper(decoding.top_k)(ids, flat)
        flat = TopPLogitsWarper(decoding.top_p)(ids, flat) - noise
    adjusted: Tensor = flat.view_as(scores)
    return adjusted
