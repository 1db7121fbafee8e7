"""Estimates of a process's main memory, and recovery from batches that are too large."""

import gc
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

from pivotlab.core.errors import PivotlabError
from pivotlab.runtime.console import log

T = TypeVar("T")
R = TypeVar("R")

# torch and CTranslate2 report a lack of GPU or CPU memory as a RuntimeError with these words.
_OUT_OF_MEMORY = re.compile(
    "out of memory|can't allocate memory|ALLOC_FAILED|failed to allocate memory"
)
_WEIGHTS = (".safetensors", ".bin")
HOPELESS = "Even one example does not fit in memory. Use a smaller model or a lower precision."

# Copies of a model's weights in main memory. Decoding converts them. Training has the weights, the
# best ones so far, and a checkpoint of both with Adam's two moments.
TO_DECODE = 2
TO_TRAIN = 6


def weight_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir() if path.suffix in _WEIGHTS)


def gigabytes_for(weights: Path | int, copies: int) -> float:
    """Estimate a process's memory, given a model's folder or its number of parameters."""
    size = weight_bytes(weights) if isinstance(weights, Path) else 4 * weights
    return 1 + copies * size / 1e9  # the libraries take a gigabyte


def out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


def release() -> None:
    """Free memory. Call this after the `except` block, whose traceback still holds the tensors."""
    import torch

    gc.collect()
    torch.cuda.empty_cache()


def recover() -> None:
    """Warn that a batch is about to be split, and free memory."""
    _warn_once()
    release()


@cache
def _warn_once() -> None:
    log.warning(
        "A batch ran out of memory, and is split. That draws other samples and dropout masks than "
        "a machine with more memory would. Smaller batches would be faster, and the same on both."
    )


def within_memory(function: Callable[[Sequence[T]], list[R]], rows: Sequence[T]) -> list[R]:
    """Apply `function` to the rows, halving them recursively whenever it runs out of memory."""
    try:
        return function(rows)
    except (RuntimeError, MemoryError) as error:
        if not out_of_memory(error):
            raise
        if len(rows) == 1:
            raise PivotlabError(HOPELESS) from error
    recover()
    half = len(rows) // 2
    return within_memory(function, rows[:half]) + within_memory(function, rows[half:])
