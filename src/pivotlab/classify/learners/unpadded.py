"""The layers of BERT and RoBERTa, without the work that cannot change a classifier's output.

Only attention needs sequences of one length, so every other step runs on the real tokens alone.
The head reads only the first token, so the last layer computes no other token's state.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions as Output

_ARCHITECTURES = ("bert", "camembert", "roberta", "xlm-roberta")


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
        kept = real.clone()
        kept[:, 0] = True  # the head reads it even where a tokenizer pads on the left
        places = kept.flatten().nonzero()[:, 0]
        states = embedded.flatten(0, 1).index_select(0, places)  # [tokens, width]

        for layer in self.layer:
            own = layer.attention.self
            q, k, v = _project(own, states, places, real.shape)
            if layer is self.layer[-1]:
                states = states[places % real.shape[1] == 0]
                context = _attend(own, q[:, :, :1], k, v, real)
            else:
                context = _attend(own, q, k, v, real).index_select(0, places)
            states = layer.feed_forward_chunk(layer.attention.output(context, states))
        return Output(last_hidden_state=states[:, None])


def _project(own: Any, states: Tensor, places: Tensor, shape: torch.Size) -> tuple[Tensor, ...]:
    """Return padded queries, keys and values, each [sequences, heads, length, head width]."""
    parts = own.query, own.key, own.value
    weight, bias = torch.cat([x.weight for x in parts]), torch.cat([x.bias for x in parts])
    rows = nn.functional.linear(states, weight, bias)
    table = rows.new_zeros(shape.numel(), len(bias)).index_copy_(0, places, rows)
    return table.view(*shape, 3, own.num_attention_heads, -1).permute(2, 0, 3, 1, 4).unbind()


def _attend(own: Any, q: Tensor, k: Tensor, v: Tensor, real: Tensor) -> Tensor:
    """Apply the multi-head attention `own`, and return [sequences * queries, width]."""
    mask, dropout = real[:, None, None], own.dropout.p * own.training
    if dropout and q.is_cpu:  # torch has no fused kernel for this, and draws its masks slowly
        scores = (q * own.scaling) @ k.mT + mask.log()
        context: Tensor = own.dropout(scores.softmax(dim=3)) @ v
    else:
        context = nn.functional.scaled_dot_product_attention(q, k, v, mask, dropout)
    return context.transpose(1, 2).flatten(2).flatten(0, 1)
