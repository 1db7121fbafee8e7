"""The methods that `compare` tries: each strategy with each encoder and engine that can run it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from pivotlab.classification.data.user.task import NAME, UserTask
from pivotlab.classification.experiment import Experiment
from pivotlab.classification.methods import EXISTING, Method
from pivotlab.classification.plan import Plan, Task
from pivotlab.classification.strategies import STRATEGIES, WITHOUT_SAMPLING, with_members
from pivotlab.classification.translate.needs import obstacle
from pivotlab.core.errors import PivotlabError
from pivotlab.engines.engine import Engine

WITH_EXISTING = ("zero-shot", "translate-test")  # the strategies that need no training of their own


@dataclass(frozen=True)
class Candidates:
    methods: list[Method]
    keepable: list[Method]  # those that may be saved for `predict`
    notes: dict[str, list[str]]  # on what each engine is not used for, by its label

    def without_translation(self) -> "Candidates":
        return Candidates(
            [method for method in self.methods if not method.translates],
            [method for method in self.keepable if not method.translates],
            notes={},
        )


def candidates(
    experiment: Experiment, strategies: Sequence[str], are_defaults: bool, keep: str | None
) -> Candidates:
    """List the methods. `keep` is the strategy or method that the user wants saved, if any.

    A strategy that the user named must run with some engine. A default one may be left out, or
    be replaced by its variant that does not sample. The default engine, and any one of several,
    may lack languages.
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

    methods = []
    for engine_label in runnable:
        for strategy in runnable[engine_label]:
            for encoder in experiment.encoders:
                methods.append(Method(strategy, encoder, engine_label).with_strategy(strategy))
            if experiment.classifier and strategy in WITH_EXISTING:
                methods.append(Method(strategy, "", engine_label, EXISTING))
    methods = list(dict.fromkeys(methods))
    return Candidates(methods, _keepable(experiment, methods, keep), notes)


def covered_languages(engine: Engine, task: UserTask) -> list[str]:
    """List the target languages that an engine translates into or out of the source language."""
    return [
        language
        for language in task.targets
        if engine.serves(language, task.source) or engine.serves(task.source, language)
    ]


def target_languages(experiment: Experiment, engine: str) -> list[str]:
    """Return the languages in which an engine is used. The user's only engine must have all."""
    task = experiment.task
    if engine not in experiment.engines or not (engine or experiment.engine_is_optional):
        return task.targets
    return covered_languages(experiment.engines[engine], task) or task.targets


def runs_everywhere(experiment: Experiment, method: Method) -> bool:
    languages = target_languages(experiment, method.engine)
    return not method.translates or languages == experiment.task.targets


def plan_for(experiment: Experiment, methods: Sequence[Method]) -> Plan:
    """Return the plan for some methods that translate with the same engine, or with none."""
    strategies = with_members(method.strategy for method in methods)
    task = _task_for(experiment, methods[0].engine, strategies)
    if not methods[0].translates:
        task = experiment.task.planned(strategies)
    return Plan({NAME: task}, experiment.task.unlabelled_splits())


def by_engine(methods: Iterable[Method]) -> dict[str, list[Method]]:
    """Group the methods that translate by their engine."""
    groups = defaultdict(list)
    for method in methods:
        if method.translates:
            groups[method.engine].append(method)
    return groups


def trained_together(methods: Iterable[Method]) -> list[list[Method]]:
    """Group the methods that differ only in their strategy."""
    groups = defaultdict(list)
    for method in methods:
        groups[method.encoder, method.translates, method.engine, method.learner].append(method)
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
    everywhere = [method for method in methods if runs_everywhere(experiment, method)]
    if not everywhere:
        raise PivotlabError("No engine covers all the languages. Add zero-shot, or use routes")
    if keep:
        asked = [method for method in everywhere if keep in _spellings(method)]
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


def _spellings(method: Method) -> set[str]:
    """Return the names by which `--keep` can ask for a method, with or without each label."""
    return {
        str(Method(method.strategy, encoder, engine, learner))
        for encoder in ("", method.encoder)
        for engine in ("", method.engine)
        for learner in ("", method.learner)
    }
