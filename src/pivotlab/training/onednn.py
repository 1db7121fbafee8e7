"""Matrix products through oneDNN, on CPUs where torch's default library, MKL, is slower.

On an AMD core with AVX-512, oneDNN multiplies an encoder's float32 matrices about 1.4 times as
fast. It gains little with AVX2 alone, and has not been measured on Intel's CPUs.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_MIN_MULTIPLICATIONS = 2**26  # a smaller product does not repay copying to oneDNN's tensors


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Compute what `torch.nn.functional.linear` does, with the same gradients."""
    in_float32 = input.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    is_large = input.numel() * len(weight) >= _MIN_MULTIPLICATIONS
    if not (input.is_cpu and in_float32 and is_large):
        return functional.linear(input, weight, bias)
    rows = input.reshape(-1, input.shape[-1]).to_mkldnn()
    return functional.linear(rows, weight, bias).to_dense().view(*input.shape[:-1], -1)


def product(left: Tensor, right: Tensor) -> Tensor:
    """Compute `left @ right` for two matrices, without a gradient.

    Unlike `linear`, it copies nothing to oneDNN's tensors, so it also repays on narrow matrices.
    """
    if not (left.is_cpu and left.dtype == torch.float32 and _is_faster_here()):
        return left @ right
    result: Tensor = torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")
    return result


class _OneDnnMode(TorchFunctionMode):
    """Sends this thread's calls of torch's `linear` to ours. torch suspends it during each call."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is functional.linear:
            func = linear
        return func(*args, **(kwargs or {}))


def fast_linear() -> AbstractContextManager[object]:
    """Use `linear` in every model for the block, if this CPU gains by it."""
    return _OneDnnMode() if _is_faster_here() else nullcontext()


@cache
def _is_faster_here() -> bool:
    features = torch.cpu.get_capabilities()
    amd_with_avx512 = features.get("sse4a") and features.get("avx512_f")  # only AMD has SSE4a
    return bool(amd_with_avx512 and torch.backends.mkldnn.is_available())
