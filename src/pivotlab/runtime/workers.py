"""What a worker process is given and does, whether it runs on this machine or on Slurm."""

import logging
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

from pivotlab.core.languages import LANGUAGES, Language, register
from pivotlab.core.settings import Count, Section
from pivotlab.runtime import hardware
from pivotlab.runtime.console import log, quiet_libraries, relayed

# What a worker tells the main process: ("log", level, message), ("done", item, share of it),
# or ("point", a point of the training curve).
Event = tuple[Any, ...]
Send = Callable[[Event], object]


class JobSettings(Section):
    """No stage depends on these, since they change where work is done and not its result."""

    cluster: Literal["local", "slurm"] = "local"
    workers: Count | None = None  # processes that share a stage's items
    cores: Count | None = None  # for each process
    processes: Count | None = None  # on each node, that train one translation model together
    nodes: Count = 1
    gpus: bool | None = None  # whether to ask Slurm for them; by default, if it has any
    minutes: Count = 240  # after which Slurm requeues a job
    slurm: dict[str, str | int] = field(default_factory=dict)  # more options of sbatch

    def __post_init__(self) -> None:
        if self.nodes > 1 and self.cluster != "slurm":
            raise ValueError("several nodes need cluster: slurm")


@dataclass(frozen=True)
class Allocation:
    processes: int  # on each node
    cores: int  # for each process
    gpu: bool
    nodes: int = 1
    group: bool = False  # whether they train one model together, and so must all run at once


@dataclass(frozen=True)
class GroupMember:
    """One process's place in a torch.distributed group."""

    rank: int
    local_rank: int
    allocation: Allocation
    host: str  # of rank 0
    rendezvous: str  # the address of a file that every member sees


@dataclass
class Worker:
    pickled_function: bytes  # opened only after `start`, since libraries count cores on import
    cores: int
    languages: list[Language] = field(default_factory=lambda: list(LANGUAGES.values()))
    import_path: list[str] = field(default_factory=lambda: list(sys.path))

    def start(self, send: Send) -> None:
        """Set up a new process like the main one, and forward its log through `send`."""
        self._send, sys.path[:] = send, self.import_path
        hardware.limit_cores(self.cores)
        quiet_libraries()
        register(self.languages)
        log.handlers, log.propagate = [_Forward(send)], False
        log.setLevel(logging.INFO)

    @cached_property
    def _function(self) -> Any:
        return pickle.loads(self.pickled_function)

    def run(self, index: int, item: object) -> Any:
        """Apply the function to an item, or as one member of a group to a recorder of points."""
        if isinstance(item, GroupMember):
            return self._run_in_group(item)
        with relayed(lambda share: self._send(("done", index, share))):
            result = self._function(item)
        self._send(("done", index, 1))
        return result

    def _run_in_group(self, member: GroupMember) -> Any:
        from pivotlab.runtime.group import joined

        def tell(*event: object) -> None:
            if not member.rank:
                self._send(event)

        log.disabled = bool(member.rank)
        with joined(member), relayed(partial(tell, "done", 0)):
            return self._function(partial(tell, "point"))


class _Forward(logging.Handler):
    def __init__(self, send: Send) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(("log", record.levelno, record.getMessage()))
