"""Running the classification study on a user's task, with the same steps as the pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from pivotlab.classification.adapt.tasks import adapt_tasks
from pivotlab.classification.data.user.task import NAME, UserTask
from pivotlab.classification.learners.encoders import choose_encoders
from pivotlab.classification.learners.grid import train_classifiers
from pivotlab.classification.plan import GAP, GAP_MONOLINGUAL, Plan, Task
from pivotlab.classification.predictions import PARTS, read_fits, read_predictions
from pivotlab.classification.serving.engines import location
from pivotlab.classification.strategies import MONOLINGUAL, MULTILINGUAL, STRATEGIES
from pivotlab.classification.translate.needs import missing_texts, require_abilities
from pivotlab.classification.translate.quality import task_detector
from pivotlab.classification.translate.translation import translate_tasks
from pivotlab.classification.translate.translator import ExampleTranslator
from pivotlab.core.study import DEFAULT_MODEL, Study
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import engine_list
from pivotlab.engines.external.missing import Missing, report_missing
from pivotlab.engines.registry import open_engine
from pivotlab.translation.scoring.detection.building import DetectorSettings
from pivotlab.user_study.engines import Assignment, assign
from pivotlab.user_study.models import Models
from pivotlab.user_study.settings import study_settings


@dataclass(frozen=True)
class TrainedMethods:
    """The results of training some of a task's methods with one learner."""

    predictions: pd.DataFrame
    fits: pd.DataFrame
    classifiers: dict[str, Path]  # the first seed's folders by method, until the next training


@dataclass(frozen=True)
class EngineStudy:
    """The part of a study that uses one engine, in a folder of its own."""

    assignment: Assignment
    study: Study

    @property
    def planned(self) -> Task:
        return self.assignment.task

    @property
    def plan(self) -> Plan:
        return Plan({NAME: self.planned})

    @property
    def groups(self) -> dict[str, list[str]]:
        return {"all": list(self.planned.gap)} if self.planned.gap else {}

    def train(self, learner: str, planned: Task, keep: bool = False) -> TrainedMethods:
        """Train and predict for `planned`, which may be a part of the study's task."""
        data, kept = self.study.data, {NAME: tuple(planned.methods)} if keep else {}
        tune = replace(self.study.sections["finetune"], learner=learner, keep=kept)
        Plan({NAME: planned}).write(data, self.groups)
        for part in PARTS:
            sections = {**self.study.sections, "finetune": tune}
            train_classifiers(replace(self.study, sections=sections), part)
        predictions = read_predictions(data, NAME, probabilities=True)
        self.plan.write(data, self.groups)
        folders = data.glob(f"predictions/*/classifiers/{NAME}.*.{tune.seeds[0]}")
        classifiers = {folder.name.split(".")[1]: folder for folder in folders}
        return TrainedMethods(predictions, read_fits(data), classifiers)


class UserStudy:
    """A study in a scratch folder, with the commands' default settings and a user's changes.

    With `is_default`, the user has not chosen the planned strategies, so they may be changed to
    suit an engine.
    """

    def __init__(
        self,
        task: UserTask,
        planned: Task,
        models: Models,
        changes: Mapping[str, object],
        scratch: Path,
        is_default: bool = False,
    ) -> None:
        settings = study_settings({**models.as_settings(), **changes}, task)
        how, names = settings.translate_tasks, engine_list(models.engine)
        if not names or "translate_tasks.engine" in changes:
            names = [how.engine]
        needed = planned.gap or any(STRATEGIES[name].translates for name in planned.methods)
        engines = [open_engine(name, how.runtime) for name in dict.fromkeys(names) if needed]
        self.engine_files = [path for engine in engines for path in engine.files()]
        assignments = assign(engines, planned, is_default)
        methods = [name for name in STRATEGIES if any(name in x.task.methods for x in assignments)]
        self.task, self.planned, self.scratch = task, replace(planned, methods=methods), scratch

        roles = {evaluation.role for evaluation in Plan({NAME: self.planned}).evaluations()}
        encoders = settings.encoders
        if not roles & {MONOLINGUAL, GAP_MONOLINGUAL}:  # do not download an encoder that is unused
            encoders = replace(encoders, english=encoders.multilingual)
        if not roles & {MULTILINGUAL, GAP}:
            encoders = replace(encoders, multilingual=encoders.english)
        how = replace(how, engine=", ".join(engine.name for engine in engines) or how.engine)
        self.settings = replace(settings, encoders=encoders, translate_tasks=how)
        self.encoders = encoders.sources(DEFAULT_MODEL)  # hub ids or folders, by role
        self.parts = {x.label: self._part(x, models.detector) for x in assignments}
        self.first = next(iter(self.parts.values()))
        self.first.study.write_tables(tasks=pd.DataFrame(task.sizes()).convert_dtypes())
        self.detector = task_detector(self.widest.study)

    @property
    def widest(self) -> EngineStudy:
        """Return a part that has all the languages, and if possible their translations."""
        whole = [x for x in self.parts.values() if x.planned.languages == self.planned.languages]
        return max(whole, key=lambda part: part.assignment.engine is not None)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables written so far, each with the rows of all engines."""
        found = [part.study.tables for part in self.parts.values()]
        rows = {name: [x[name] for x in found if len(x.get(name, ()))] for name in found[0]}
        return {
            name: pd.concat(x or [found[0][name]], ignore_index=True) for name, x in rows.items()
        }

    def check_engines(self, dry_run: bool) -> None:
        """Check that the engines can do what is planned, without fetching any weights."""
        how, missing = self.settings.translate_tasks, Missing()
        for part in self.parts.values():
            if engine := part.assignment.engine:
                require_abilities(engine, part.plan)
                translator = ExampleTranslator(engine, how.beam, how.sampling)
                missing |= missing_texts(translator, part.plan, part.study.data)
            if part.plan.adapted_engines():
                self.settings.adapt.require()
        report_missing(missing, dry_run)

    def translate(self) -> None:
        """Fetch the encoders, translate, and adapt the engines, as the pipeline's stages do."""
        for part in self.parts.values():
            choose_encoders(part.study)
            translate_tasks(part.study, self.detector, part.assignment.engine)
            adapt_tasks(part.study, self.detector)

    def _part(self, assignment: Assignment, detector: str | Path | None) -> EngineStudy:
        folder, how = self.scratch / f"engine-{assignment.label}", self.settings.translate_tasks
        if isinstance(engine := assignment.engine, ModelEngine):  # `adapt_tasks` opens it again
            how = replace(how, engine=location(engine))
        sections = vars(self.settings) | {
            "translation_study": False,
            "translate_tasks": how,
            "detector": DetectorSettings(model=str(detector) if detector else None),
            "adapt": replace(self.settings.adapt, keep=True),
        }
        part = EngineStudy(assignment, Study("", sections, data=folder, reports=folder))
        self.task.write(folder)
        part.plan.write(folder, part.groups)
        return part
