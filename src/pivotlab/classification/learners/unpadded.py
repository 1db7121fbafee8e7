"""The layers of BERT and RoBERTa, without the work that cannot change a classifier's output.

Only attention needs sequences of one length, so every other step runs on the real tokens alone.
The head reads only the first token, so the last layer computes no other token's state.
"""

from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions as Output

_ARCHITECTURES = ("bert", "camembert", "roberta", "xlm-roberta")
_CPU_GROUPS = 4  # a batch is sorted by length, so its parts need less padding than the whole


def skip_padding(model: Any) -> bool:
    """Give a transformers model `UnpaddedLayers` if they suit it, and say whether they do."""
    if suits := model.config.model_type in _ARCHITECTURES and not model.config.is_decoder:
        model.base_model.encoder = UnpaddedLayers(model.base_model.encoder.layer)
    return suits


class UnpaddedLayers(nn.Module):
    """A replacement for transformers' `BertEncoder`, with the same weights under the same names."""

    def __init__(self, layers: Any) -> None:
        super().__init__()
        self.layer = layers

    def forward(self, embedded: Tensor, *, real: Tensor, **unused: object) -> Any:
        """Return the first tokens' states, [sequences, 1, width]. `real` is False at padding."""
        # The head reads the first token, even where a tokenizer pads on the left.
        kept = real | (torch.arange(real.shape[1], device=real.device) == 0)
        parts = _CPU_GROUPS if real.is_cpu else 1
        groups = list(map(_Group.of, real.chunk(parts), kept.chunk(parts)))
        states = embedded[kept]  # [tokens, width]
        for layer in self.layer:
            attention, last = layer.attention.self, layer is self.layer[-1]
            projected = _project(attention, states).split([len(group.places) for group in groups])
            pairs = zip(groups, projected, strict=True)
            context = torch.cat([group.attend(attention, rows, last) for group, rows in pairs])
            if last:
                states = states[kept.nonzero()[:, 1] == 0]
            states = layer.feed_forward_chunk(layer.attention.output(context, states))
        return Output(last_hidden_state=states[:, None])


class _Group(NamedTuple):
    """Neighbouring sequences of a batch, which attention pads only to the longest among them."""

    real: Tensor  # [sequences, length]
    places: Tensor  # of the tokens that are computed, in the flattened `real`

    @classmethod
    def of(cls, real: Tensor, kept: Tensor) -> Self:
        length = int(kept.nonzero()[:, 1].max()) + 1
        return cls(real[:, :length], kept[:, :length].flatten().nonzero()[:, 0])

    def attend(self, attention: Any, rows: Tensor, first_only: bool) -> Tensor:
        """Apply a layer's attention to the rows from `_project`, and return [tokens, width]."""
        table = rows.new_zeros(self.real.numel(), rows.shape[1]).index_copy_(0, self.places, rows)
        table = table.view(*self.real.shape, 3, attention.num_attention_heads, -1)
        q, k, v = table.permute(2, 0, 3, 1, 4).unbind()  # [sequences, heads, length, head width]
        q = q[:, :, :1] if first_only else q
        dropout = attention.dropout.p if attention.training else 0.0
        mask = self.real[:, None, None]
        context = nn.functional.scaled_dot_product_attention(q, k, v, mask, dropout)
        context = context.transpose(1, 2).flatten(2).flatten(0, 1)
        return context if first_only else context.index_select(0, self.places)


def _project(attention: Any, states: Tensor) -> Tensor:
    """Return each token's query, key and value side by side, [tokens, 3 * width]."""
    parts = attention.query, attention.key, attention.value
    weight, bias = torch.cat([x.weight for x in parts]), torch.cat([x.bias for x in parts])
    return nn.functional.linear(states, weight, bias)
