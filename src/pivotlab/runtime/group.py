"""The torch.distributed group that trains one model. A single process is a group of one."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch import distributed

from pivotlab.runtime import memory
from pivotlab.runtime.splits import BatchTooLargeError, cached_training


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def cached_together(kind: str, maker: str, inputs: object, build: Callable[[Path], None]) -> Path:
    """Build a resumable cache entry in a group: rank 0 holds its lock; all ranks run `build`."""
    if rank() == 0:
        entry = cached_training(kind, maker, inputs, lambda folder: build(_broadcast(folder)))
        return _broadcast(entry)
    # Rank 0 sends an unfinished folder for each attempt at training, and then the finished entry.
    while True:
        folder = _broadcast(None)
        if folder.suffix != ".partial":
            return folder
        with suppress(BatchTooLargeError):
            build(folder)
        memory.release()


def _broadcast(folder: Path | None) -> Path:
    """Return rank 0's folder in every process."""
    objects: list[Any] = [folder]
    if size() > 1:
        distributed.broadcast_object_list(objects)
    return Path(objects[0])
