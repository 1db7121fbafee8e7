"""Spreading an engine's work over cores, GPUs or Slurm, as far as models do that work."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from pivotlab.engines.checkpoints.conversion import converted, is_quick_to_convert
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import Direction
from pivotlab.engines.missing import attempt, gather
from pivotlab.engines.routes import MOST_LOADED
from pivotlab.runtime.checkpoints import fetch_weights
from pivotlab.runtime.jobs import run_in_place, run_jobs
from pivotlab.runtime.memory import TO_DECODE, gigabytes_for

T = TypeVar("T")
R = TypeVar("R")


def runs_on_models(engine: Engine, directions: Iterable[Direction]) -> bool:
    """Say whether only models, and no server, command or table, translate these directions."""
    return all(isinstance(used, ModelEngine) for used in engine.engines_for(directions))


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
    Items that use saved translations come first, and raise one error for all that they lack.
    """
    saved: dict[int, T] = {}
    here: dict[int, T] = {}
    in_jobs: dict[int, T] = {}
    for index, item in enumerate(items):
        if engine.uses_saved(directions(item)):
            saved[index] = item
        elif runs_on_models(engine, directions(item)):
            in_jobs[index] = item
        else:
            here[index] = item
    results = gather(run_in_place(title, partial(attempt, function), list(saved.values()), size))
    models = engine.engines_for(pair for item in in_jobs.values() for pair in directions(item))
    gigabytes = _fetch_models(models)
    results += run_in_place(title, function, list(here.values()), size)
    results += run_jobs(
        title, function, list(in_jobs.values()), size, model=True, gigabytes=gigabytes
    )
    by_index = dict(zip([*saved, *here, *in_jobs], results, strict=True))
    return [by_index[index] for index in range(len(items))]


def _fetch_models(models: Iterable[Engine]) -> float:
    """Fetch the models' weights, and return the gigabytes that one job needs to run them."""
    needs = []
    for model in models:
        assert isinstance(model, ModelEngine)
        model.checkpoint = fetch_weights(model.checkpoint)
        # Converting imports torch, which this process has often done already, and a worker has not.
        if model.runtime.backend == "ctranslate2" and is_quick_to_convert(model.checkpoint):
            converted(model.checkpoint, model.runtime.precision)
        needs.append(gigabytes_for(model.checkpoint.folder, TO_DECODE))
    return sum(sorted(needs)[-MOST_LOADED:])
