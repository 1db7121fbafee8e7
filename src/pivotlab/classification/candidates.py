"""The methods that `compare` tries: each strategy with each encoder and engine that can run it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from pivotlab.classification.data.user.task import NAME
from pivotlab.classification.experiment import Experiment
from pivotlab.classification.methods import Method
from pivotlab.classification.plan import Plan, Task
from pivotlab.classification.strategies import STRATEGIES, WITHOUT_SAMPLING, with_members
from pivotlab.classification.translate.needs import obstacle
from pivotlab.core.errors import PivotlabError
from pivotlab.engines.engine import Engine


@dataclass(frozen=True)
class Candidates:
    methods: list[Method]
    keepable: list[Method]  # those that may be saved for `predict`
    notes: dict[str, list[str]]  # on what each engine is not used for, by its label


def candidates(
    experiment: Experiment, strategies: Sequence[str], are_defaults: bool, keep: str | None
) -> Candidates:
    """List the methods. `keep` is the strategy or method that the user wants saved, if any.

    A strategy that the user named must run with some engine. A default one may be left out, or
    be replaced by its variant that does not sample. One of several engines may lack languages.
    """
    task = experiment.task
    translating = [name for name in strategies if STRATEGIES[name].translates]
    if not are_defaults:
        for strategy in translating:
            _require_an_engine(experiment, strategy)

    runnable = {"": [name for name in strategies if name not in translating]}
    notes = {}
    for label, engine in experiment.engines.items():
        covered = _task_for(experiment, label, translating)
        with_engine, notes[label] = _runnable(engine, covered, are_defaults)
        runnable[label] = runnable.get(label, []) + with_engine
        if lacking := [language for language in task.targets if language not in covered.languages]:
            notes[label].append(
                f"It lacks {', '.join(lacking)}, and is ranked only in the other languages"
            )

    methods = [
        Method(strategy, encoder, engine).with_strategy(strategy)
        for engine in runnable
        for strategy in runnable[engine]
        for encoder in experiment.encoders
    ]
    methods = list(dict.fromkeys(methods))
    return Candidates(methods, _keepable(experiment, methods, keep), notes)


def target_languages(experiment: Experiment, engine: str) -> list[str]:
    """Return the languages in which an engine's methods run. A run's only engine must have all."""
    task = experiment.task
    if not engine:
        return task.targets
    serves = experiment.engines[engine].serves
    covered = [
        code for code in task.targets if serves(code, task.source) or serves(task.source, code)
    ]
    return covered or task.targets


def plan_for(experiment: Experiment, methods: Sequence[Method]) -> Plan:
    """Return the plan for some methods that share their engine."""
    strategies = with_members(method.strategy for method in methods)
    return Plan({NAME: _task_for(experiment, methods[0].engine, strategies)})


def by_engine(methods: Iterable[Method]) -> dict[str, list[Method]]:
    groups = defaultdict(list)
    for method in methods:
        groups[method.engine].append(method)
    return groups


def trained_together(methods: Iterable[Method]) -> list[list[Method]]:
    """Group the methods that differ only in their strategy."""
    groups = defaultdict(list)
    for method in methods:
        groups[method.encoder, method.engine, method.learner].append(method)
    return list(groups.values())


def _task_for(experiment: Experiment, engine: str, strategies: Sequence[str]) -> Task:
    planned = experiment.task.planned(strategies)
    return replace(planned, languages=target_languages(experiment, engine))


def _require_an_engine(experiment: Experiment, strategy: str) -> None:
    def obstacles(name: str) -> list[str]:
        return [
            obstacle(engine, _task_for(experiment, label, []), name)
            for label, engine in experiment.engines.items()
        ]

    reasons = obstacles(strategy)
    if all(reasons):
        variant = WITHOUT_SAMPLING.get(strategy)
        advice = f". Use {variant}" if variant and not obstacles(variant)[0] else ""
        raise PivotlabError(f"{strategy} cannot run: {reasons[0]}{advice}")


def _runnable(engine: Engine, task: Task, are_defaults: bool) -> tuple[list[str], list[str]]:
    """Return those of a task's strategies that an engine runs, and a note on each other one."""
    strategies, notes = [], []
    for strategy in task.methods:
        reason = obstacle(engine, task, strategy)
        variant = WITHOUT_SAMPLING.get(strategy) if are_defaults else None
        if not reason:
            strategies.append(strategy)
        elif variant and not obstacle(engine, task, variant):
            strategies.append(variant)
            notes.append(f"{variant} replaces {strategy}: {reason}")
        else:
            notes.append(f"{strategy} is left out: {reason}")
    if not strategies:
        engine.require(split.direction for split in Plan({NAME: task}).translated_splits())
        raise PivotlabError(notes[0])
    return strategies, notes


def _keepable(experiment: Experiment, methods: list[Method], keep: str | None) -> list[Method]:
    """List the methods that may be kept: those asked for, or else those that can take new text."""
    task = experiment.task
    everywhere = [
        method for method in methods if target_languages(experiment, method.engine) == task.targets
    ]
    if not everywhere:
        raise PivotlabError("No engine covers all the languages. Add zero-shot, or use routes")
    if keep:
        asked = [method for method in everywhere if keep in (method.strategy, str(method))]
        if not asked:
            names = ", ".join(map(str, everywhere))
            raise PivotlabError(f"--keep must name one of the methods: {names}")
        return asked

    def looks_texts_up(method: Method) -> bool:
        directions = [(language, task.source) for language in task.targets]
        return bool(method.engines) and experiment.engines[method.engine].uses_saved(directions)

    if len(experiment.engines) <= 1 or all(map(looks_texts_up, everywhere)):
        return methods
    return [method for method in methods if not looks_texts_up(method)]
