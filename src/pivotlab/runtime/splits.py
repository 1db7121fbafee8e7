"""Training that runs out of memory goes on with split batches, under another key of the cache.

A split batch draws other dropout masks, so the run is no longer the one that its settings describe.
The updates at which its batches were halved are therefore part of its key.
"""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import atomic, read_json, write_json
from pivotlab.runtime import memory
from pivotlab.runtime.cache import cached

_HALVINGS = "halvings.json"


class BatchTooLargeError(PivotlabError):
    """An update does not fit in memory, and its batches could be halved."""

    def __init__(self, step: int, checkpoint: Path) -> None:
        super().__init__(step, checkpoint)
        self.step = step
        self.checkpoint = checkpoint

    def __str__(self) -> str:
        return f"Update {self.step + 1} does not fit in memory. Raise the setting `accumulate`."


def read_halvings(checkpoint: Path) -> list[int]:
    """Return the updates, counted from 0, from which the run halves its batches once more."""
    path = checkpoint.with_name(_HALVINGS)
    return list(read_json(path)) if path.exists() else []


def cached_training(kind: str, maker: str, inputs: object, build: Callable[[Path], object]) -> Path:
    """Return a resumable entry, as `cached` does, for a `build` that calls `training.loop.fit`."""
    halvings: list[int] = []
    key, attempt = inputs, build
    while True:
        try:
            return cached(kind, maker, key, attempt, resumes=True)
        except BatchTooLargeError as error:
            halvings.append(error.step)
            key = [inputs, halvings]
            attempt = partial(_continue_split, build, halvings, error.checkpoint)
        memory.recover()


def _continue_split(
    build: Callable[[Path], object], halvings: list[int], checkpoint: Path, folder: Path
) -> None:
    """Build an entry from the last checkpoint of the attempt that ran out of memory."""
    write_json(folder / _HALVINGS, halvings)
    if checkpoint.exists() and not (folder / checkpoint.name).exists():
        with atomic(folder / checkpoint.name) as scratch:
            shutil.copyfile(checkpoint, scratch)
    build(folder)
