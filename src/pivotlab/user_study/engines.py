"""Which strategies each of a user's engines runs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pivotlab.classify.strategies.registry import STRATEGIES, WITHOUT_SAMPLING
from pivotlab.classify.tasks.plan import Task
from pivotlab.classify.translating.needs import obstacle
from pivotlab.core.errors import PivotlabError
from pivotlab.engines.directions import system_name
from pivotlab.engines.engine import Engine


@dataclass(frozen=True)
class Assignment:
    engine: Engine | None  # None if nothing is translated
    label: str  # the engine's name in the names of methods; empty if it is the only one
    methods: list[str]
    notes: list[str]  # on the strategies that it cannot run


def assign(engines: Sequence[Engine], task: Task, is_default: bool) -> list[Assignment]:
    """Give each engine the task's strategies that it can run, and the first also those without one.

    A strategy that the user named must run with some engine. A default one may be left out, or
    be replaced by its variant that does not sample.
    """
    if not engines:
        return [Assignment(None, "", list(task.methods), [])]
    wanted = [name for name in task.methods if STRATEGIES[name].translates]
    reasons = [{name: obstacle(engine, task, name) for name in wanted} for engine in engines]
    for name in (name for name in wanted if not is_default and all(x[name] for x in reasons)):
        other = WITHOUT_SAMPLING.get(name)
        hint = f". Use {other}" if other and not obstacle(engines[0], task, other) else ""
        raise PivotlabError(f"{name} cannot run: {reasons[0][name]}{hint}")
    found: list[Assignment] = []
    for engine, label, own in zip(engines, _labels(engines), reasons, strict=True):
        methods, notes = (
            [x for x in task.methods if not (own.get(x) or (found and x not in own))],
            [],
        )
        for name, reason in ((name, reason) for name, reason in own.items() if reason):
            other = WITHOUT_SAMPLING.get(name) if is_default else None
            if other and not obstacle(engine, task, other):
                methods.append(other)
                notes.append(f"{other} replaces {name}: {reason}")
            else:
                notes.append(f"{name} is left out: {reason}")
        if wanted and not any(STRATEGIES[name].translates for name in methods):
            raise PivotlabError(own.get("translate-test") or own[wanted[0]])
        found.append(Assignment(engine, label, [x for x in STRATEGIES if x in methods], notes))
    return found


def _labels(engines: Sequence[Engine]) -> list[str]:
    """Name the engines after their files, folders or ids, numbering those that share a name."""
    if len(engines) == 1:
        return [""]
    names = [re.sub(r"[^\w.-]+", "-", system_name(engine.name)).lower() for engine in engines]
    return [x + f"-{names[: n + 1].count(x)}" * (names.count(x) > 1) for n, x in enumerate(names)]
