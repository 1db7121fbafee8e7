"""The torch.distributed group that trains one model. A single process is a group of one."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from torch import distributed

from pivotlab.runtime import hardware, memory
from pivotlab.runtime.allocation import GroupMember
from pivotlab.runtime.splits import BatchTooLargeError, cached_training

_PATIENCE = timedelta(days=7)  # rank 0 may be waiting for another run's lock on the cache


@contextmanager
def joined(member: GroupMember) -> Iterator[None]:
    """Join the process group for the block, and set the variables that accelerate reads."""
    local_size, nodes = member.allocation.processes, member.allocation.nodes
    if local_size * nodes == 1:
        yield
        return
    os.environ.update(
        RANK=str(member.rank),
        LOCAL_RANK=str(member.local_rank),
        WORLD_SIZE=str(local_size * nodes),
        LOCAL_WORLD_SIZE=str(local_size),
        MASTER_ADDR=member.host,
    )
    if nodes == 1:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    if gpu := hardware.device() == "cuda":
        torch.cuda.set_device(member.local_rank)
    distributed.init_process_group(
        "nccl" if gpu else "gloo", member.rendezvous, _PATIENCE, local_size * nodes, member.rank
    )
    yield
    distributed.destroy_process_group()


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def _from_first(value: Path | None) -> Any:
    box = [value]
    if size() > 1:
        distributed.broadcast_object_list(box)
    return box[0]


def cached_together(kind: str, maker: str, inputs: object, build: Callable[[Path], None]) -> Path:
    """Build a resumable cache entry in a group: rank 0 holds its lock; all ranks run `build`."""
    if rank():
        while (folder := _from_first(None)).suffix == ".partial":
            with suppress(BatchTooLargeError):  # rank 0 then sends the folder in which to go on
                build(folder)
            memory.release()
        return Path(folder)
    entry = cached_training(kind, maker, inputs, lambda folder: build(_from_first(folder)))
    return Path(_from_first(entry))
