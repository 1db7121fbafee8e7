"""Worker processes on this machine, run by loky.

loky's workers do not import the main script, so a user's script needs no `__main__` guard.
"""

import multiprocessing.resource_tracker
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, Future, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import loky.backend.resource_tracker
from loky.backend.context import LokyContext
from loky.process_executor import ProcessPoolExecutor, TerminatedWorkerError

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import LANGUAGES, Language, register
from pivotlab.core.scratch import scratch_folder
from pivotlab.runtime import hardware
from pivotlab.runtime.workers import Allocation, GroupMember, JobSettings, Send, Worker

T = TypeVar("T")
R = TypeVar("R")

_CONTEXT = LokyContext()  # not looked up by name, as joblib registers its own copy as "loky" too
_WORKER_ENVIRONMENT = {
    "PYTHONSAFEPATH": "1",  # or a `random.py` in the current folder would hide Python's own
    # loky would restart a worker that grows by 300 MB, as one does when it loads a second model.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",
}


class Local:
    """This machine, as a cluster. `slurm.Slurm` has the same methods."""

    def __init__(self, settings: JobSettings) -> None:
        self.settings = settings

    def for_items(self, count: int, model: bool, cpu_limit: int) -> Allocation:
        gpus = hardware.gpus() if model else 0
        if self.settings.workers:
            workers = self.settings.workers
        elif gpus:
            workers = gpus
        else:
            workers = min(cpu_limit, hardware.cores() // (self.settings.cores or 1))
        workers = max(1, min(count, workers))
        return Allocation(workers, self._cores(workers), gpu=gpus > 0)

    def for_group(self, processes: int | None, nodes: int, most: int) -> Allocation:
        gpus = hardware.gpus()
        if processes is None:
            processes = max(1, min(most, gpus))
        if 0 < gpus < processes:
            raise PivotlabError(f"{processes} processes need a GPU each, and there are {gpus}")
        return Allocation(processes, self._cores(processes), gpu=gpus > 0, group=True)

    def _cores(self, processes: int) -> int:
        return self.settings.cores or max(1, hardware.cores() // processes)

    def in_place(self, allocation: Allocation) -> bool:
        """Say whether the work can run in the calling process: one process with all the cores."""
        return allocation.processes == 1 and allocation.cores == hardware.cores()

    def run(
        self, worker: Worker, items: Sequence[Any], allocation: Allocation, on_event: Send
    ) -> list[Any]:
        """Return the result of each item, or of each rank in a group. Any error stops them all."""
        _start_resource_trackers()
        events, devices = _CONTEXT.SimpleQueue(), _CONTEXT.SimpleQueue()
        for device in _worker_devices(allocation):
            devices.put(device)
        setup = partial(_start_worker, worker, events, devices)
        with scratch_folder() as scratch, fresh_processes(allocation.processes, setup) as pool:
            if allocation.group:
                rendezvous = (scratch / "rendezvous").as_uri()
                ranks = range(allocation.processes)
                items = [GroupMember(rank, rank, "localhost", rendezvous) for rank in ranks]
            futures = [pool.submit(_run_item, index, item) for index, item in enumerate(items)]
            waiting = set(futures)
            while waiting:
                done, waiting = wait(waiting, timeout=0.05, return_when=FIRST_EXCEPTION)
                while not events.empty():
                    on_event(events.get())
                for future in done:
                    future.result()  # raises the worker's error
            return [future.result() for future in futures]


def _worker_devices(allocation: Allocation) -> list[str | None]:
    """Return the one GPU that each worker may see. The members of a group choose their own."""
    if allocation.group or not allocation.gpu:
        return [None] * allocation.processes
    count = hardware.gpus()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else [str(number) for number in range(count)]
    return [names[worker % count] for worker in range(allocation.processes)]


_worker: Worker  # set only in worker processes


def _start_worker(worker: Worker, events: Any, devices: Any) -> None:
    global _worker
    device = devices.get()
    if device is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = device
    os.dup2(2, 1)  # standard output is for results, not for what libraries print
    _worker = worker
    worker.start(events.put)


def _run_item(index: int, item: object) -> Any:
    return _worker.run(index, item)


@contextmanager
def fresh_processes(workers: int, setup: Callable[[], None] | None = None) -> Iterator[Executor]:
    """Yield a pool of new processes that know the user's languages, and each call `setup` first.

    They are killed when the block ends, whatever they are doing.
    """
    _start_resource_trackers()
    pool = ProcessPoolExecutor(
        workers,
        context=_CONTEXT,
        initializer=_start_process,
        initargs=(os.getpid(), list(LANGUAGES.values()), setup),
        env=_WORKER_ENVIRONMENT,
    )
    try:
        yield pool
    except TerminatedWorkerError as error:
        raise PivotlabError(
            "A worker process ended without a result. If it was killed for lack of memory, "
            "lower jobs.workers or PIVOTLAB_CORES. Finished work is kept for the next run."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _start_process(
    parent: int, languages: list[Language], setup: Callable[[], None] | None
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent ends its workers
    threading.Thread(target=_exit_with_parent, args=[parent], daemon=True).start()
    register(languages)
    if setup is not None:
        setup()


def _exit_with_parent(parent: int) -> None:
    """End this process once its parent has been killed. loky would leave it running."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _start_resource_trackers() -> None:
    """Start the two processes that remove the semaphores of killed workers, unless they run.

    loky would start them in the user's environment, where they import modules from the current
    folder, and warn of a leak for the semaphores that they remove.
    """
    variables = {"PYTHONSAFEPATH": "1", "PYTHONWARNINGS": "ignore"}
    originals = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        multiprocessing.resource_tracker.ensure_running()
        loky.backend.resource_tracker.ensure_running()
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(originals)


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
        for future in running:
            yield future.result()
