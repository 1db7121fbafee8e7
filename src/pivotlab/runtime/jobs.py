"""Distribution of work over cores, GPUs or Slurm, with one progress bar in the main process."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import TypeVar

from psutil import virtual_memory

from pivotlab.runtime.allocation import Allocation
from pivotlab.runtime.console import log, progress, relayed
from pivotlab.runtime.local import Local
from pivotlab.runtime.slurm import Slurm
from pivotlab.runtime.workers import Event, JobSettings, Send, Worker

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
        cpu_limit = min(cpu_limit, max(1, int(0.8 * virtual_memory().total / 1e9 / gigabytes)))
    allocation = replace(_cluster.for_items(len(items), model, cpu_limit), gigabytes=gigabytes)
    if _cluster.in_place(allocation):
        results = run_in_place(title, function, queue, size)
    else:
        with _listening(title, [sizes[index] for index in order], lambda point: None) as hear:
            results = _cluster.run(_worker(function, allocation), queue, allocation, hear)
    by_index = dict(zip(order, results, strict=True))
    return [by_index[index] for index in range(len(items))]


def run_in_place(
    title: str, function: Callable[[T], R], items: Sequence[T], size: Callable[[T], float]
) -> list[R]:
    """Call `function` on each item in this process, under one progress bar."""
    if not items:
        return []
    results = []
    with _listening(title, [max(size(item), 1) for item in items], lambda point: None) as hear:

        def report(index: int, share: float) -> None:
            hear(("done", index, share))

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
    with _listening(title, [1], record) as hear:
        result: R = _cluster.run(_worker(function, allocation), [], allocation, hear)[0]
        hear(("done", 0, 1))
    return result


def _worker(function: object, allocation: Allocation) -> Worker:
    import cloudpickle

    return Worker(cloudpickle.dumps(function), allocation)


@contextmanager
def _listening(title: str, sizes: list[float], record: Record) -> Iterator[Send]:
    """Yield a function that takes the workers' events, and draws one bar for all their items."""
    done, total = [0.0] * len(sizes), sum(sizes)
    say_once = cache(log.log)  # every worker names its device, for one
    with progress(title, _STEPS) as bar:

        def advance(index: int, share: float) -> None:
            done[index] = max(done[index], min(share, 1) * sizes[index])
            bar.update(round(_STEPS * sum(done) / total) - bar.n)

        def hear(event: Event) -> None:
            handlers: dict[str, Callable[..., None]] = {"done": advance, "point": record}
            handlers.get(event[0], say_once)(*event[1:])

        yield hear
