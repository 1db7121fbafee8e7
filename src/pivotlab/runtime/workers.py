"""The settings, resources and setup of a worker process, whether local or on Slurm."""

import logging
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property, partial
from typing import Any, Literal

from pivotlab.core.languages import LANGUAGES, Language, register
from pivotlab.core.settings import Count, Section, Whole
from pivotlab.runtime import hardware
from pivotlab.runtime.additions import load_code, loaded_code
from pivotlab.runtime.console import log, quiet_libraries, relayed
from pivotlab.runtime.own_code import OwnCode

# A worker's message to the main process: ("log", level, message), ("progress", the item's index,
# the fraction of it that is done), or ("point", a point of the training curve).
Event = tuple[Any, ...]
Send = Callable[[Event], object]

_GROUP_TIMEOUT = timedelta(days=7)  # rank 0 may be waiting for another run's lock on the cache


class JobSettings(Section):
    """The `jobs` settings. No stage depends on them: they change where work runs, not results."""

    cluster: Literal["local", "slurm"] = "local"
    workers: Count | None = None  # processes that share a stage's items
    cores: Count | None = None  # per process
    processes: Count | None = None  # per node, for data-parallel training of a translation model
    nodes: Count = 1
    gpus: bool | None = None  # whether to ask Slurm for GPUs; by default, if it has any
    gigabytes: Whole | None = None  # to ask Slurm for, per process; by default an estimate
    minutes: Count = 240  # a Slurm job's time limit, after which it is requeued
    slurm: dict[str, str | int] = field(default_factory=dict)  # extra options for sbatch

    def __post_init__(self) -> None:
        if self.nodes > 1 and self.cluster != "slurm":
            raise ValueError("several nodes need cluster: slurm")


@dataclass(frozen=True)
class Allocation:
    """The processes that a piece of work is given."""

    processes: int  # on each node
    cores: int  # for each process
    gpu: bool
    nodes: int = 1
    group: bool = False  # whether the processes train one model, and so must all run at once
    gigabytes: float = 0  # an estimate of the main memory that each needs for its model


@dataclass(frozen=True)
class GroupMember:
    """One process's place in a torch.distributed group."""

    rank: int
    local_rank: int
    host: str  # the host name of rank 0
    rendezvous: str  # the URI of a file that all ranks can access


@dataclass
class Worker:
    """All that a new process needs in order to run a function as the main process would."""

    pickled_function: bytes  # unpickled after `start`, since libraries count cores on import
    allocation: Allocation
    languages: list[Language] = field(default_factory=lambda: list(LANGUAGES.values()))
    import_path: list[str] = field(default_factory=lambda: list(sys.path))
    own_code: list[OwnCode] = field(default_factory=loaded_code)

    def start(self, send: Send) -> None:
        """Set up a new process like the main one, and forward its log through `send`."""
        self._send = send
        sys.path[:] = self.import_path
        hardware.limit_cores(self.allocation.cores)
        hardware.processes = self.allocation.processes * self.allocation.nodes
        hardware.collect_garbage_rarely()
        quiet_libraries()
        register(self.languages)
        log.handlers = [_ForwardingHandler(send)]
        log.propagate = False
        log.setLevel(logging.INFO)

    @cached_property
    def _function(self) -> Any:
        load_code(self.own_code)  # not in `start`, from where an error would not reach the user
        return pickle.loads(self.pickled_function)

    def run(self, index: int, item: object) -> Any:
        """Call the function on an item or, in a process group, on a callback for curve points."""
        if isinstance(item, GroupMember):
            return self._run_in_group(item)
        with relayed(lambda fraction: self._send(("progress", index, fraction))):
            result = self._function(item)
        self._send(("progress", index, 1))
        return result

    def _run_in_group(self, member: GroupMember) -> Any:
        def send_from_rank_0(*event: object) -> None:
            if member.rank == 0:
                self._send(event)

        log.disabled = member.rank != 0
        with (
            _process_group(member, self.allocation),
            relayed(partial(send_from_rank_0, "progress", 0)),
        ):
            return self._function(partial(send_from_rank_0, "point"))


@contextmanager
def _process_group(member: GroupMember, allocation: Allocation) -> Iterator[None]:
    """Join torch.distributed's group for the block, and set the variables that accelerate reads."""
    world_size = allocation.processes * allocation.nodes
    if world_size == 1:
        yield
        return
    import torch

    os.environ.update(
        RANK=str(member.rank),
        LOCAL_RANK=str(member.local_rank),
        WORLD_SIZE=str(world_size),
        LOCAL_WORLD_SIZE=str(allocation.processes),
        MASTER_ADDR=member.host,
    )
    if allocation.nodes == 1:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    backend = "gloo"
    if hardware.device() == "cuda":
        backend = "nccl"
        torch.cuda.set_device(member.local_rank)
    torch.distributed.init_process_group(
        backend, member.rendezvous, _GROUP_TIMEOUT, world_size, member.rank
    )
    yield
    torch.distributed.destroy_process_group()


class _ForwardingHandler(logging.Handler):
    def __init__(self, send: Send) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(("log", record.levelno, record.getMessage()))
