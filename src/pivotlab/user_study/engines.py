"""Which strategies each of a user's engines runs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pivotlab.classification.data.user.task import NAME
from pivotlab.classification.plan import Plan, Task
from pivotlab.classification.strategies import STRATEGIES, WITHOUT_SAMPLING
from pivotlab.classification.translate.needs import obstacle
from pivotlab.core.errors import PivotlabError
from pivotlab.engines.engine import Engine
from pivotlab.engines.registry import system_name


@dataclass(frozen=True)
class Assignment:
    engine: Engine | None  # None for the strategies that translate nothing
    label: str  # the engine's name in the names of methods; empty if it is the only one
    task: Task  # with the strategies and the languages that it is used for
    notes: list[str] = field(default_factory=list)  # on what it is not used for


def assign(engines: Sequence[Engine], task: Task, is_default: bool) -> list[Assignment]:
    """Give each engine the task's strategies that it can run.

    A strategy that the user named must run with some engine. A default one may be left out, or
    be replaced by its variant that does not sample. One of several engines may lack languages.
    """
    if not engines:
        return [Assignment(None, "", task)]
    wanted = [name for name in task.methods if STRATEGIES[name].translates]
    plain = [name for name in task.methods if name not in wanted]
    tasks = [_covered(engine, task) if len(engines) > 1 else task for engine in engines]
    for name in () if is_default else wanted:
        reasons = [obstacle(x, y, name) for x, y in zip(engines, tasks, strict=True)]
        if all(reasons):
            other = WITHOUT_SAMPLING.get(name)
            hint = f". Use {other}" if other and not obstacle(engines[0], tasks[0], other) else ""
            raise PivotlabError(f"{name} cannot run: {reasons[0]}{hint}")
    if len(engines) == 1:
        methods, notes = _runnable(engines[0], task, wanted, is_default)
        return [Assignment(engines[0], "", replace(task, methods=plain + methods), notes)]
    found = [Assignment(None, "", replace(task, methods=plain))] if plain else []
    for engine, label, own in zip(engines, _labels(engines), tasks, strict=True):
        methods, notes = _runnable(engine, own, wanted, is_default)
        if lacking := [code for code in task.languages if code not in own.languages]:
            notes.append(
                f"It lacks {', '.join(lacking)}, and is ranked only in the other languages"
            )
        found.append(Assignment(engine, label, replace(own, methods=methods), notes))
    if not any(x.task.languages == task.languages for x in found):
        raise PivotlabError("No engine covers all the languages. Add zero-shot, or use routes")
    return found


def _covered(engine: Engine, task: Task) -> Task:
    """Restrict a task to the languages that an engine has in either direction, if it has any."""
    pairs = {code: [(code, task.source), (task.source, code)] for code in task.languages}
    covered = [code for code in pairs if any(engine.serves(*pair) for pair in pairs[code])]
    return replace(task, languages=covered) if covered else task


def _runnable(
    engine: Engine, task: Task, wanted: list[str], is_default: bool
) -> tuple[list[str], list[str]]:
    """Return the strategies that an engine runs, and a note on each that it does not."""
    methods, notes = [], []
    for name in wanted:
        other = WITHOUT_SAMPLING.get(name) if is_default else None
        if not (reason := obstacle(engine, task, name)):
            methods.append(name)
        elif other and not obstacle(engine, task, other):
            methods.append(other)
            notes.append(f"{other} replaces {name}: {reason}")
        else:
            notes.append(f"{name} is left out: {reason}")
    if wanted and not methods:
        engine.require(x.direction for x in Plan({NAME: task}).splits("translated_tasks"))
        raise PivotlabError(notes[0])
    return methods, notes


def _labels(engines: Sequence[Engine]) -> list[str]:
    """Name the engines after their files, folders or ids, numbering those that share a name."""
    if len(engines) == 1:
        return [""]
    names = [re.sub(r"[^\w.-]+", "-", system_name(engine.name)).lower() for engine in engines]
    return [
        f"{name}-{names[: place + 1].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]
