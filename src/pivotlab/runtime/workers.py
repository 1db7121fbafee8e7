"""The settings, resources and setup of a worker process, whether local or on Slurm."""

import logging
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

from pivotlab.core.languages import LANGUAGES, Language, register
from pivotlab.core.settings import Count, Section, Whole
from pivotlab.runtime import hardware
from pivotlab.runtime.allocation import Allocation, GroupMember
from pivotlab.runtime.console import log, quiet_libraries, relayed

# A worker's message to the main process: ("log", level, message), ("done", item, fraction done),
# or ("point", a point of the training curve).
Event = tuple[Any, ...]
Send = Callable[[Event], object]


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


@dataclass
class Worker:
    pickled_function: bytes  # unpickled after `start`, since libraries count cores on import
    allocation: Allocation
    languages: list[Language] = field(default_factory=lambda: list(LANGUAGES.values()))
    import_path: list[str] = field(default_factory=lambda: list(sys.path))

    def start(self, send: Send) -> None:
        """Set up a new process like the main one, and forward its log through `send`."""
        self._send, sys.path[:] = send, self.import_path
        hardware.limit_cores(self.allocation.cores)
        hardware.processes = self.allocation.processes * self.allocation.nodes
        hardware.collect_garbage_rarely()
        quiet_libraries()
        register(self.languages)
        log.handlers, log.propagate = [_Forward(send)], False
        log.setLevel(logging.INFO)

    @cached_property
    def _function(self) -> Any:
        return pickle.loads(self.pickled_function)

    def run(self, index: int, item: object) -> Any:
        """Call the function on an item or, in a process group, on a callback for curve points."""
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
