"""Linear layers through oneDNN, on CPUs where torch's default library, MKL, is slower.

On an AMD core with AVX-512, oneDNN multiplies an encoder's float32 matrices about 1.4 times as
fast. It gains little with AVX2 alone, and has not been measured on Intel's CPUs.
"""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from unittest.mock import patch

import torch
from torch import Tensor
from torch.nn.functional import linear as torch_linear

_LEAST = 2**26  # multiplications; a smaller product does not repay copying to oneDNN's tensors


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Compute what `torch.nn.functional.linear` does, with the same gradients."""
    in_float32 = input.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if not (input.is_cpu and in_float32 and input.numel() * len(weight) >= _LEAST):
        return torch_linear(input, weight, bias)
    rows = input.reshape(-1, input.shape[-1]).to_mkldnn()
    return torch_linear(rows, weight, bias).to_dense().view(*input.shape[:-1], -1)


def fast_linear() -> AbstractContextManager[object]:
    """Use `linear` in every model for the block, if this CPU gains by it."""
    return patch.object(torch.nn.functional, "linear", linear) if _gains() else nullcontext()


@cache
def _gains() -> bool:
    features = torch.cpu.get_capabilities()
    amd_with_avx512 = features.get("sse4a") and features.get("avx512_f")  # only AMD has SSE4a
    return bool(amd_with_avx512 and torch.backends.mkldnn.is_available())
