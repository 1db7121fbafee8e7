"""A user's task with the models to try on it, and the steps that `compare` and `diagnose` share.

The steps call the same functions as the pipeline's stages, and keep their results in memory.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from pivotlab.classification.adapt.pairs import Pairs
from pivotlab.classification.adapt.tasks import AdaptedEngine, adapt_to_task
from pivotlab.classification.data.splits import BY_ENGINE, Splits, TaskSplit
from pivotlab.classification.data.user.task import NAME, UserTask
from pivotlab.classification.defaults import CommandSettings
from pivotlab.classification.learners.grid import fit_table, train_classifiers
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.methods import EXISTING, Method
from pivotlab.classification.plan import Plan
from pivotlab.classification.predictions import task_predictions
from pivotlab.classification.roles import Roles
from pivotlab.classification.strategies import encoder_roles
from pivotlab.classification.translate.quality import check_translations, quality_table
from pivotlab.classification.translate.splits import translate_splits
from pivotlab.engines.engine import Engine
from pivotlab.runtime.checkpoints import Checkpoint, fetch_weights
from pivotlab.translation.scoring.detection.detector import Detector


@dataclass(frozen=True)
class Experiment:
    """A task and its models. The models are keyed by the labels that a `Method` has."""

    task: UserTask
    settings: CommandSettings
    encoders: Mapping[str, Roles]
    engines: Mapping[str, Engine]
    learners: Mapping[str, str]
    detector: Detector
    classifier: Checkpoint | None = None  # one that the user has already trained
    engine_is_optional: bool = False  # so for the default engine, which the user did not ask for
    notes: Sequence[str] = ()  # on the default models that are not used

    def encoders_for(self, methods: Sequence[Method]) -> Roles:
        """Return the encoders in each role that methods need, if they differ only in strategy."""
        roles = {role for method in methods for role in encoder_roles(method.strategy)}
        if self.classifier and methods[0].learner == EXISTING:
            return {role: [self.classifier] for role in roles}
        encoders = self.encoders.get(methods[0].encoder) or next(iter(self.encoders.values()))
        return {role: encoders[role] for role in roles}

    def engine_files(self) -> list[Path]:
        return [path for engine in self.engines.values() for path in engine.files()]


@dataclass(frozen=True)
class Translations:
    """A task's given splits, and all that one engine has made of them so far."""

    splits: Splits
    sentence_pairs: Mapping[TaskSplit, Pairs] = field(default_factory=dict)
    adapted: Mapping[str, AdaptedEngine] = field(default_factory=dict)  # by kind of adaptation
    faults: list[dict[str, object]] = field(default_factory=list)
    adapted_faults: list[dict[str, object]] = field(default_factory=list)


@dataclass(frozen=True)
class Trained:
    predictions: pd.DataFrame
    fits: pd.DataFrame
    classifiers: dict[str, Path]  # the first seed's, by strategy, if the settings keep any


def with_weights(encoders: Roles) -> Roles:
    return {role: [fetch_weights(encoder) for encoder in encoders[role]] for role in encoders}


def translate_task(
    experiment: Experiment, plan: Plan, engine: Engine, known: Translations
) -> Translations:
    """Add the splits that a plan needs to those that are known, adapting the engine if it must."""
    settings, detector = experiment.settings, experiment.detector
    translator = settings.translate_tasks.translator(engine)
    splits, sentence_pairs = dict(known.splits), dict(known.sentence_pairs)

    for split in plan.translated_splits():
        if splits.get(split.origin) == []:  # a target language may have no text at all
            splits[split] = []
    wanted = [split for split in plan.splits(BY_ENGINE) if split not in splits]
    results = translate_splits(translator, wanted, splits)
    faults = known.faults + check_translations(results, splits, plan, engine, detector)
    for split, result in results.items():
        splits[split], sentence_pairs[split] = result.examples, result.sentences

    adapted, adapted_faults = dict(known.adapted), list(known.adapted_faults)
    for planned in plan.adaptations():
        if planned.kind in adapted:
            continue
        done = adapt_to_task(planned, translator, splits, sentence_pairs, settings.adapt)
        adapted[planned.kind] = done
        adapted_faults += check_translations(done.translated, splits, plan, engine, detector)
        splits |= {split: result.examples for split, result in done.translated.items()}
    return Translations(splits, sentence_pairs, adapted, faults, adapted_faults)


def train_and_predict(
    plan: Plan, splits: Splits, encoders: Roles, settings: FinetuneSettings
) -> Trained:
    """Train the classifiers that a plan needs, and predict with them and their ensembles."""
    planned_runs = plan.runs(with_weights(encoders), settings.seeds, settings.gap_seeds)
    runs = list(train_classifiers(planned_runs, splits, settings))
    predictions = task_predictions((run.predictions for run in runs), plan.tasks[NAME])
    classifiers = {
        strategy: run.classifier
        for run in runs
        for _, strategy in run.kept_for
        if run.seed == settings.seeds[0]
    }
    return Trained(predictions, fit_table([fit for run in runs for fit in run.fits]), classifiers)


def data_tables(task: UserTask, translations: Collection[Translations]) -> dict[str, pd.DataFrame]:
    """Tabulate the task's sizes, and the faults in each engine's translations."""
    faults = [row for of_engine in translations for row in of_engine.faults]
    adapted_faults = [row for of_engine in translations for row in of_engine.adapted_faults]
    return {
        "tasks": pd.DataFrame(task.sizes()).convert_dtypes(),
        "translated_tasks": quality_table(faults),
        "adapted_tasks": quality_table(adapted_faults, adapted=True),
    }
