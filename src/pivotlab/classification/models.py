"""Opening the models that a user names for `compare` or `diagnose`, or else the default ones.

Nothing here downloads weights, so a mistake shows before any long wait.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

from pivotlab.classification.candidates import (
    WITH_EXISTING,
    Candidates,
    candidates,
    covered_languages,
)
from pivotlab.classification.data.user.folds import example_table
from pivotlab.classification.data.user.task import UserTask
from pivotlab.classification.data.user.unlabelled import with_fewer_unlabelled
from pivotlab.classification.defaults import CommandSettings, command_settings
from pivotlab.classification.experiment import Experiment
from pivotlab.classification.learners.encoders import find_encoder
from pivotlab.classification.learners.pooling import require_supported_pooling
from pivotlab.classification.plan import GAP, GAP_MONOLINGUAL
from pivotlab.classification.roles import DEFAULT_MODEL, Roles
from pivotlab.classification.rounds import PROBE, CompareOptions
from pivotlab.classification.strategies import (
    COMPARE_DEFAULT,
    MULTILINGUAL,
    STRATEGIES,
    WITH_UNLABELLED,
    encoder_roles,
)
from pivotlab.classification.translate.quality import pretrained_detector
from pivotlab.core.errors import PivotlabError
from pivotlab.engines.decoding import EngineName
from pivotlab.engines.registry import open_engine, system_name
from pivotlab.runtime.checkpoints import Checkpoint, UnavailableError
from pivotlab.runtime.console import log

NO_ENGINE = "Nothing was translated, because the default engine {}. Name another with --engine."


def prepare_comparison(
    task: UserTask,
    changes: Mapping[str, object],
    options: CompareOptions,
    named_strategies: Sequence[str],
    engines: Sequence[EngineName],
    classifier: Checkpoint | None,
    detector: str | Path | None,
) -> tuple[Experiment, Candidates]:
    """Open the models for `compare`, and list its methods. Empty lists stand for the defaults."""
    settings = command_settings(changes, task.source)
    task = with_fewer_unlabelled(task, settings.compare.unlabelled)
    if task.is_tested:
        example_table(task)  # this refuses test data that cannot be cut into folds
    strategies = list(named_strategies) or _default_strategies(task, options)
    _require_data_for(strategies, task, options)
    experiment = _experiment(task, settings, detector)
    experiment = replace(experiment, learners=options.learners, classifier=classifier)

    if any(STRATEGIES[strategy].translates for strategy in strategies):
        wants_translation = options.keep and options.keep.startswith(("translate", "ensemble"))
        is_needed = classifier and not task.is_tested
        if engines or named_strategies or wants_translation or is_needed:
            if not task.targets:
                raise PivotlabError("Name the languages to translate from, as in --languages de,fr")
            experiment = _with_engines(experiment, engines)
        elif task.is_tested and (classifier or not options.quick):
            experiment = _with_optional_engine(experiment)
    if task.labels:
        are_defaults = not {"encoders.multilingual", "compare.encoders"} & set(changes)
        experiment = _with_encoders(experiment, strategies, are_defaults)
    if options.learners[""] == PROBE:
        _require_supported_pooling(experiment)
    return experiment, candidates(experiment, strategies, not named_strategies, options.keep)


def prepare_diagnosis(
    task: UserTask,
    changes: Mapping[str, object],
    languages: Collection[str],
    engines: Sequence[EngineName],
    detector: str | Path | None,
) -> Experiment:
    settings = command_settings(changes, task.source)
    experiment = _with_engines(_experiment(task, settings, detector, languages), engines)
    sources = settings.encoders.sources(DEFAULT_MODEL)
    roles = {role: list(map(find_encoder, sources[role])) for role in (GAP, GAP_MONOLINGUAL)}
    experiment = replace(experiment, encoders={"": roles})
    if settings.finetune.learner == PROBE:
        _require_supported_pooling(experiment)
    return experiment


def _require_supported_pooling(experiment: Experiment) -> None:
    for roles in experiment.encoders.values():
        for encoder in chain.from_iterable(roles.values()):
            require_supported_pooling(encoder.folder, encoder.name)


def _default_strategies(task: UserTask, options: CompareOptions) -> list[str]:
    wanted = list(COMPARE_DEFAULT if task.labels else WITH_EXISTING)
    if task.labels and task.unlabelled and options.learners[""] == PROBE:
        wanted += WITH_UNLABELLED
    return [strategy for strategy in STRATEGIES if strategy in wanted]


def _require_data_for(strategies: Sequence[str], task: UserTask, options: CompareOptions) -> None:
    for strategy in strategies:
        if not task.labels and strategy not in WITH_EXISTING:
            raise PivotlabError(f"{strategy} needs labelled examples. Give them with --train")
        if strategy in WITH_UNLABELLED and not task.unlabelled:
            raise PivotlabError(f"{strategy} needs target-language text. Give it with --unlabelled")
        if strategy in WITH_UNLABELLED and options.learners[""] != PROBE:
            raise PivotlabError(f"{strategy} works only with probes. Leave out finetune.learner")
    if task.unlabelled and task.is_tested and not set(strategies) & set(WITH_UNLABELLED):
        log.warning(
            "The unlabelled text is not used: only the probes of %s use it",
            " and ".join(WITH_UNLABELLED),
        )


def _experiment(
    task: UserTask,
    settings: CommandSettings,
    detector: str | Path | None,
    languages: Collection[str] = (),
) -> Experiment:
    """Return an experiment that has no encoder and no engine yet."""
    expected = {task.source, *task.train, *task.targets, *languages}
    identifier = pretrained_detector(str(detector) if detector else None, expected)
    return Experiment(task, settings, {}, {}, {"": settings.finetune.learner}, identifier)


def _with_engines(experiment: Experiment, names: Sequence[EngineName]) -> Experiment:
    """Open the named engines, or else the one that the settings name."""
    translation = experiment.settings.translate_tasks
    distinct = dict.fromkeys(names or [translation.engine])
    engines = [open_engine(name, translation.runtime) for name in distinct]
    translation = replace(translation, engine=", ".join(engine.name for engine in engines))
    labels = _labels([system_name(engine.name) for engine in engines])
    return replace(
        experiment,
        settings=replace(experiment.settings, translate_tasks=translation),
        engines=dict(zip(labels, engines, strict=True)),
    )


def _with_optional_engine(experiment: Experiment) -> Experiment:
    """Open the default engine, or note why the run goes on without it."""
    task = experiment.task
    try:
        opened = _with_engines(experiment, [])
    except UnavailableError:
        reason = f"{experiment.settings.translate_tasks.engine} could not be downloaded"
    else:
        if covered_languages(opened.engines[""], task):
            return replace(opened, engine_is_optional=True)
        reason = f"has none of the languages {', '.join(task.targets)}"
    return replace(experiment, notes=[*experiment.notes, NO_ENGINE.format(reason)])


def _with_encoders(
    experiment: Experiment, strategies: Sequence[str], are_defaults: bool
) -> Experiment:
    """Find the encoders that the strategies need. A default one may fail to download."""
    settings, find = experiment.settings.encoders, cache(find_encoder)
    possible = [
        name for name in strategies if experiment.engines or not STRATEGIES[name].translates
    ]
    roles = {role for strategy in possible for role in encoder_roles(strategy)}
    sources = settings.sources(DEFAULT_MODEL)
    shared: Roles = {role: list(map(find, sources[role])) for role in roles - {MULTILINGUAL}}
    if MULTILINGUAL not in roles:
        return replace(experiment, encoders={"": shared})

    names = list(dict.fromkeys(map(settings.source, experiment.settings.compare.encoders)))
    short_names = {source: short for short, source in settings.names.items()}
    labels = _labels([short_names.get(name) or system_name(name) for name in names])
    encoders, notes = {}, list(experiment.notes)
    for label, name in zip(labels, names, strict=True):
        try:
            encoders[label] = {MULTILINGUAL: [find(name)], **shared}
        except UnavailableError:
            if not are_defaults or (name == names[-1] and not encoders):
                raise
            notes.append(f"The default encoder {name} was left out: it could not be downloaded.")
    return replace(experiment, encoders=encoders, notes=notes)


def _labels(names: Sequence[str]) -> list[str]:
    """Turn models' names into distinct labels for the names of methods. One model needs none."""
    if len(names) == 1:
        return [""]
    plain = [re.sub(r"[^\w.-]+", "-", name).lower() for name in names]
    return [
        f"{name}-{plain[: place + 1].count(name)}" if plain.count(name) > 1 else name
        for place, name in enumerate(plain)
    ]
