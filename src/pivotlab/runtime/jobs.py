"""Distribution of work over cores, GPUs or Slurm, with one progress bar in the main process."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import TypeVar

import cloudpickle
from psutil import virtual_memory

from pivotlab.runtime.console import log, progress, relayed
from pivotlab.runtime.local import Local
from pivotlab.runtime.slurm import Slurm
from pivotlab.runtime.workers import Allocation, Event, JobSettings, Send, Worker

T = TypeVar("T")
R = TypeVar("R")
Record = Callable[[dict[str, float]], None]  # takes a point of a training curve

_STEPS = 10**6  # the resolution of the progress bar
_cluster: Local | Slurm = Local(JobSettings())


def use_cluster(settings: JobSettings) -> None:
    global _cluster
    _cluster = Slurm(settings) if settings.cluster == "slurm" else Local(settings)


def current_cluster() -> Local | Slurm:
    return _cluster


def run_jobs(
    title: str,
    function: Callable[[T], R],
    items: Sequence[T],
    size: Callable[[T], float] = lambda item: 1,
    model: bool = False,
    cpu_limit: int = sys.maxsize,
    gigabytes: float = 0,
) -> list[R]:
    """Apply `function` to the items in parallel, largest first, and return the results in order.

    Each process gets one copy of `function`, so it can keep a model loaded between items. With
    `model`, each gets a GPU if there are any. Otherwise at most `cpu_limit` run locally by default,
    and no more than fit in memory if each takes `gigabytes`, which is also what Slurm is asked for.
    """
    if not items:
        return []
    sizes = [max(size(item), 1) for item in items]
    order = sorted(range(len(items)), key=lambda index: -sizes[index])
    queue = [items[index] for index in order]
    if gigabytes:
        usable_gigabytes = 0.8 * virtual_memory().total / 1e9
        cpu_limit = min(cpu_limit, max(1, int(usable_gigabytes / gigabytes)))
    allocation = replace(_cluster.for_items(len(items), model, cpu_limit), gigabytes=gigabytes)
    if _cluster.in_place(allocation):
        results = run_in_place(title, function, queue, size)
    else:
        with _listening(title, [sizes[index] for index in order]) as on_event:
            results = _cluster.run(_worker(function, allocation), queue, allocation, on_event)
    by_index = dict(zip(order, results, strict=True))
    return [by_index[index] for index in range(len(items))]


def run_in_place(
    title: str, function: Callable[[T], R], items: Sequence[T], size: Callable[[T], float]
) -> list[R]:
    """Call `function` on each item in this process, under one progress bar."""
    if not items:
        return []
    results = []
    with _listening(title, [max(size(item), 1) for item in items]) as on_event:

        def report(index: int, fraction: float) -> None:
            on_event(("progress", index, fraction))

        for index, item in enumerate(items):
            with relayed(partial(report, index)):
                results.append(function(item))
            report(index, 1)
    return results


def run_group(
    title: str,
    function: Callable[[Record], R],
    record: Record,
    processes: int | None,
    nodes: int = 1,
    most: int = sys.maxsize,
    gigabytes: float = 0,
) -> R:
    """Call `function` in each process of a torch.distributed group, and return rank 0's result.

    If `processes` is None, use one per local GPU, up to `most`; on Slurm, one per node.
    """
    allocation = replace(_cluster.for_group(processes, nodes, most), gigabytes=gigabytes)
    if _cluster.in_place(allocation):
        return function(record)
    with _listening(title, [1], record) as on_event:
        result: R = _cluster.run(_worker(function, allocation), [], allocation, on_event)[0]
        on_event(("progress", 0, 1))
    return result


def _worker(function: object, allocation: Allocation) -> Worker:
    return Worker(cloudpickle.dumps(function), allocation)


@contextmanager
def _listening(
    title: str, sizes: list[float], record: Record = lambda point: None
) -> Iterator[Send]:
    """Yield a function that takes the workers' events, and draws one bar for all their items."""
    done = [0.0] * len(sizes)
    total = sum(sizes)
    log_once = cache(log.log)  # all workers send some of the same messages, such as their device
    with progress(title, _STEPS) as bar:

        def on_event(event: Event) -> None:
            match event:
                case ("progress", index, fraction):
                    done[index] = max(done[index], min(fraction, 1) * sizes[index])
                    bar.update(round(_STEPS * sum(done) / total) - bar.n)
                case ("point", point):
                    record(point)
                case ("log", level, message):
                    log_once(level, message)

        yield on_event
