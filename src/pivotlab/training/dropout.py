"""Dropout for CPUs, where torch draws its masks one number at a time, on one core."""

import math
from contextlib import AbstractContextManager
from unittest.mock import patch

import numpy as np
import torch
from torch.nn.functional import dropout as torch_dropout

_LEVELS = 2**16  # each element gets 16 random bits, so the rate is rounded to 1 / 65,536


def dropout(
    input: torch.Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> torch.Tensor:
    """Apply dropout as `torch.nn.functional.dropout` does, seeded from torch's generator."""
    dropped = round(p * _LEVELS)
    if not (training and input.is_cpu and 0 < dropped < _LEVELS) or inplace:
        return torch_dropout(input, p, training, inplace)
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(math.ceil(input.numel() / 4))
    kept = bits.view(np.uint16)[: input.numel()] >= dropped
    scale = _LEVELS / (_LEVELS - dropped)
    if input.dtype != torch.float32:  # 16 bits would round the scale
        return input * torch.from_numpy(kept).view(input.shape) * scale
    return input * torch.from_numpy(kept * np.float32(scale)).view(input.shape)


def fast_dropout() -> AbstractContextManager[object]:
    """Use `dropout` in every model for the block. Many call torch's function, not its module."""
    return patch.object(torch.nn.functional, "dropout", dropout)
