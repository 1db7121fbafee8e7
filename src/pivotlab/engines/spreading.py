"""Spreading an engine's work over cores, GPUs or Slurm, as far as models do that work."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import Direction
from pivotlab.engines.routes import LOADED
from pivotlab.runtime.checkpoints import fetch_weights
from pivotlab.runtime.jobs import run_in_place, run_jobs
from pivotlab.runtime.memory import TO_DECODE, gigabytes_for

T = TypeVar("T")
R = TypeVar("R")


def runs_on_models(engine: Engine, directions: Iterable[Direction]) -> bool:
    """Say whether only models, and no server, command or table, translate these directions."""
    return all(isinstance(x, ModelEngine) for x in engine.engines_for(directions))


def spread(
    engine: Engine,
    title: str,
    function: Callable[[T], R],
    items: Sequence[T],
    size: Callable[[T], float],
    directions: Callable[[T], Iterable[Direction]],
) -> list[R]:
    """Call `function`, which translates with `engine`, on each item, and return the results.

    Items that need only models run in parallel jobs, as far as memory holds those models. The
    others stay in this process, from which the user's server or command is known to be in reach.
    """
    in_jobs = [runs_on_models(engine, directions(item)) for item in items]
    away = [item for item, is_away in zip(items, in_jobs, strict=True) if is_away]
    here = [item for item, is_away in zip(items, in_jobs, strict=True) if not is_away]
    needs = []
    for model in engine.engines_for(pair for item in away for pair in directions(item)):
        assert isinstance(model, ModelEngine)
        model.checkpoint = fetch_weights(model.checkpoint)
        needs.append(gigabytes_for(model.checkpoint.folder, TO_DECODE))
    gigabytes = sum(sorted(needs)[-LOADED:])
    from_here = iter(run_in_place(title, function, here, size))
    from_jobs = iter(run_jobs(title, function, away, size, model=True, gigabytes=gigabytes))
    return [next(from_jobs if is_away else from_here) for is_away in in_jobs]
