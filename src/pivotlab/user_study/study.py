"""Running the classification study on a user's task, with the same steps as the pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from pivotlab.classify.learners.encoders import choose_encoders
from pivotlab.classify.learners.grid import train_classifiers
from pivotlab.classify.strategies.registry import MONOLINGUAL, MULTILINGUAL
from pivotlab.classify.tasks.plan import GAP, GAP_MONOLINGUAL, Plan, Task
from pivotlab.classify.tasks.predictions import PARTS, read_fits, read_predictions
from pivotlab.classify.translating.adaptation import adapt_tasks
from pivotlab.classify.translating.quality import task_detector
from pivotlab.classify.translating.translation import translate_tasks
from pivotlab.classify.user_data.task import NAME, UserTask
from pivotlab.core.study import DEFAULT_MODEL, Study
from pivotlab.engines.engine import require_directions
from pivotlab.scoring.detection.building import DetectorSettings
from pivotlab.user_study.models import Models
from pivotlab.user_study.settings import study_settings


@dataclass(frozen=True)
class TrainedMethods:
    """The results of training some of a task's methods with one learner."""

    predictions: pd.DataFrame
    fits: pd.DataFrame
    classifiers: dict[str, Path]  # the first seed's folders by method, until the next training


class UserStudy:
    """A study in a scratch folder, with the commands' default settings and a user's changes."""

    def __init__(
        self,
        task: UserTask,
        planned: Task,
        models: Models,
        changes: Mapping[str, object],
        scratch: Path,
    ) -> None:
        self.task, self.planned, self.plan = task, planned, Plan({NAME: planned})
        self.groups = {"all": list(planned.gap)} if planned.gap else {}
        task.write(scratch)
        self.plan.write(scratch, self.groups)
        settings = study_settings({**models.as_settings(), **changes}, task, len(planned.languages))

        encoders, roles = settings.encoders, {x.role for x in self.plan.evaluations()}
        if not roles & {MONOLINGUAL, GAP_MONOLINGUAL}:  # do not download an encoder that is unused
            encoders = replace(encoders, english=encoders.multilingual)
        if not roles & {MULTILINGUAL, GAP}:
            encoders = replace(encoders, multilingual=encoders.english)
        self.settings = replace(settings, encoders=encoders)
        sections = vars(self.settings) | {
            "translation_study": False,
            "detector": DetectorSettings(model=str(models.detector) if models.detector else None),
            "adapt": replace(settings.adapt, keep=True),
        }
        self.study = Study("", sections, data=scratch, reports=scratch)
        self.study.write_tables(tasks=pd.DataFrame(task.sizes()).convert_dtypes())
        self.detector = task_detector(self.study)
        self.encoders = encoders.sources(DEFAULT_MODEL)  # hub ids or folders, by role
        self.translated = self.plan.splits("translated_tasks", "adapted_tasks")

    def check_engine(self) -> None:
        """Check that the engine can do what is planned, without fetching its weights."""
        if self.translated:
            directions = (split.direction for split in self.translated)
            require_directions(self.settings.translate_tasks.engine, directions)
        if self.plan.adapted_engines():
            self.settings.adapt.require()

    def translate(self) -> None:
        """Fetch the encoders, translate, and adapt the engine, as the pipeline's stages do."""
        choose_encoders(self.study)
        translate_tasks(self.study, self.detector)
        adapt_tasks(self.study, self.detector)

    def train(self, learner: str, planned: Task, keep: bool = False) -> TrainedMethods:
        """Train and predict for `planned`, which may be a part of the study's task."""
        data, kept = self.study.data, {NAME: tuple(planned.methods)} if keep else {}
        tune = replace(self.settings.finetune, learner=learner, keep=kept)
        Plan({NAME: planned}).write(data, self.groups)
        for part in PARTS:
            sections = {**self.study.sections, "finetune": tune}
            train_classifiers(replace(self.study, sections=sections), part)
        predictions = read_predictions(data, NAME, probabilities=True)
        self.plan.write(data, self.groups)
        folders = data.glob(f"predictions/*/classifiers/{NAME}.*.{tune.seeds[0]}")
        classifiers = {folder.name.split(".")[1]: folder for folder in folders}
        return TrainedMethods(predictions, read_fits(data), classifiers)
