"""Local worker processes, run through concurrent.futures."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from multiprocessing import get_context
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any, TypeVar
from unittest.mock import patch

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import LANGUAGES, register
from pivotlab.core.scratch import scratch_folder
from pivotlab.runtime import hardware
from pivotlab.runtime.allocation import Allocation, GroupMember
from pivotlab.runtime.workers import JobSettings, Send, Worker

T = TypeVar("T")
R = TypeVar("R")

_SPAWN = get_context("spawn")


def _child_environment() -> AbstractContextManager[object]:
    """Set up the processes that start in the block, multiprocessing's resource tracker included.

    They import no `random.py` of the user's. Workers are ended abruptly, so the tracker removes
    their semaphores without warning of a leak.
    """
    filters = f"{os.environ.get('PYTHONWARNINGS', '')},ignore:::multiprocessing.resource_tracker"
    return patch.dict(os.environ, PYTHONSAFEPATH="1", PYTHONWARNINGS=filters)


class Local:
    def __init__(self, settings: JobSettings) -> None:
        self.settings = settings

    def for_items(self, count: int, model: bool, cpu_limit: int) -> Allocation:
        gpus = len(_gpus()) if model else 0
        natural = gpus or min(cpu_limit, hardware.cores() // (self.settings.cores or 1))
        workers = max(1, min(count, self.settings.workers or natural))
        return Allocation(workers, self._cores(workers), bool(gpus))

    def for_group(self, processes: int | None, nodes: int, most: int) -> Allocation:
        gpus = len(_gpus())
        size = processes or min(most, gpus) or 1
        if 0 < gpus < size:
            raise PivotlabError(f"{size} processes need a GPU each, and there are {gpus}")
        return Allocation(size, self._cores(size), bool(gpus), group=True)

    def _cores(self, processes: int) -> int:
        return self.settings.cores or max(1, hardware.cores() // processes)

    def in_place(self, allocation: Allocation) -> bool:
        """Say whether the work can run in the calling process: one process with all the cores."""
        return allocation.processes == 1 and allocation.cores == hardware.cores()

    def run(
        self, worker: Worker, items: Sequence[Any], allocation: Allocation, hear: Send
    ) -> list[Any]:
        """Return the result of each item, or of each rank in a group. Any error stops them all."""
        with _child_environment():
            events, devices = _SPAWN.SimpleQueue(), _SPAWN.SimpleQueue()
        count = allocation.processes
        gpus = _gpus() if allocation.gpu and not allocation.group else [""]
        for rank in range(count):
            devices.put(gpus[rank % len(gpus)])
        start = partial(_start_worker, worker, events, devices)
        with scratch_folder() as scratch, _Pool(count, start) as pool:
            if allocation.group:
                meeting = (scratch / "rendezvous").as_uri()
                items = [GroupMember(n, n, allocation, "localhost", meeting) for n in range(count)]
            try:
                futures = [pool.submit(_run, *numbered) for numbered in enumerate(items)]
                waiting = set(futures)
                while waiting:
                    done, waiting = wait(waiting, 0.05, FIRST_EXCEPTION)
                    while not events.empty():
                        hear(events.get())
                    for future in done:
                        future.result()
                return [future.result() for future in futures]
            except BrokenExecutor as error:
                raise PivotlabError(
                    "A worker process ended without a result. If it was killed for lack of memory, "
                    "lower jobs.workers or PIVOTLAB_CORES. Finished work is kept for the next run."
                ) from error
            finally:
                pool.lifeline.close()


def _gpus() -> list[str]:
    count, named = hardware.gpus(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else list(map(str, range(count)))


_worker: Worker  # set only in worker processes


def _start_worker(worker: Worker, events: Any, devices: Any) -> None:
    global _worker
    if device := devices.get():
        os.environ["CUDA_VISIBLE_DEVICES"] = device
    os.dup2(2, 1)  # standard output is for results, not for what libraries print
    _worker = worker
    worker.start(events.put)


def _run(index: int, item: object) -> Any:
    return _worker.run(index, item)


class _Pool(ProcessPoolExecutor):
    """A process pool whose workers exit once `lifeline` is closed or the main process is killed."""

    def __init__(self, workers: int, start: Callable[[], None]) -> None:
        other_end, self.lifeline = _SPAWN.Pipe(duplex=False)
        with _child_environment():
            super().__init__(workers, _SPAWN, _follow, (other_end, start))

    def submit(self, function: Callable[..., R], /, *args: Any, **kwargs: Any) -> Future[R]:
        """Submit a call, keeping new workers from rerunning the user's script or seeing Ctrl-C."""
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            with _child_environment():
                return super().submit(function, *args, **kwargs)
        finally:
            sys.modules["__main__"] = script
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _follow(lifeline: Connection, start: Callable[[], None]) -> None:
    def exit_when_closed() -> None:
        lifeline.poll(None)
        os._exit(1)

    threading.Thread(target=exit_when_closed, daemon=True).start()
    start()


@contextmanager
def fresh_processes(workers: int) -> Iterator[ProcessPoolExecutor]:
    """Yield a process pool for small tasks, with the user's languages registered in each worker."""
    pool = _Pool(workers, partial(register, list(LANGUAGES.values())))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def map_ahead(
    function: Callable[[T], R], items: Iterable[T], workers: int
) -> Generator[R, None, None]:
    """Map in parallel, but only a few items ahead of the consumer, which may stop at any time."""
    if workers <= 1:
        yield from map(function, items)
        return
    with fresh_processes(workers) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > workers:
                yield running.popleft().result()
        yield from (job.result() for job in running)
