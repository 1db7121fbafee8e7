"""The Transformer of the EC40 paper, expressed with transformers' MBart classes."""

import math
from typing import TYPE_CHECKING

from pivotlab.core.settings import Count, Section, Share

if TYPE_CHECKING:
    import torch
    from transformers import MBartForConditionalGeneration

BOS, PAD, EOS, UNK = range(4)


class Architecture(Section):
    """The size of an encoder-decoder Transformer. The defaults are the EC40 paper's mT-big."""

    encoder_layers: Count = 6
    decoder_layers: Count = 6
    width: Count = 1024
    feed_forward: Count = 4096
    heads: Count = 16
    positions: Count = 256
    dropout: Share = 0.1  # also on attention weights

    def __post_init__(self) -> None:
        if self.width % self.heads or self.width % 2:
            raise ValueError("width must be even and a multiple of heads")


def build_model(shape: Architecture, vocabulary: int) -> "MBartForConditionalGeneration":
    """Build a pre-norm ReLU model: sinusoidal positions; tied, scaled, layer-normed embeddings."""
    from torch import nn
    from transformers import MBartConfig, MBartForConditionalGeneration

    config = MBartConfig(
        vocab_size=vocabulary,
        d_model=shape.width,
        encoder_layers=shape.encoder_layers,
        decoder_layers=shape.decoder_layers,
        encoder_ffn_dim=shape.feed_forward,
        decoder_ffn_dim=shape.feed_forward,
        encoder_attention_heads=shape.heads,
        decoder_attention_heads=shape.heads,
        max_position_embeddings=shape.positions,
        dropout=shape.dropout,
        attention_dropout=shape.dropout,
        activation_function="relu",
        scale_embedding=True,
        bos_token_id=BOS,
        pad_token_id=PAD,
        eos_token_id=EOS,
        decoder_start_token_id=EOS,
    )
    model = MBartForConditionalGeneration(config)
    for module in model.model.modules():
        if isinstance(module, nn.Linear):
            nn.init.xavier_uniform_(module.weight, gain=2**-0.5)
    nn.init.normal_(model.model.shared.weight, std=shape.width**-0.5)
    for stack in (model.model.encoder, model.model.decoder):
        table = stack.embed_positions.weight.requires_grad_(False)
        table.copy_(sinusoids(*table.shape))
    return model


def sinusoids(rows: int, width: int) -> "torch.Tensor":
    """Return fairseq's position table, sines then cosines. fairseq and MBart skip rows 0 and 1."""
    import torch

    half = width // 2
    frequencies = torch.exp(torch.arange(half) * -math.log(10_000) / (half - 1))
    angles = torch.arange(rows)[:, None] * frequencies  # [rows, half]
    return torch.cat([angles.sin(), angles.cos()], dim=1)
