"""Running the classification study on a user's task, with the same steps as the pipeline."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from pivotlab.classify.learners.encoders import EncoderSettings, choose_encoders
from pivotlab.classify.learners.grid import train_classifiers
from pivotlab.classify.learners.registry import LEARNERS
from pivotlab.classify.learners.settings import FinetuneSettings
from pivotlab.classify.strategies.registry import MONOLINGUAL, MULTILINGUAL
from pivotlab.classify.tasks.plan import GAP, GAP_MONOLINGUAL, Plan, Task
from pivotlab.classify.tasks.predictions import PARTS, read_fits, read_predictions
from pivotlab.classify.translating.adaptation import adapt_tasks
from pivotlab.classify.translating.quality import task_detector
from pivotlab.classify.translating.translation import TranslateTasksSettings, translate_tasks
from pivotlab.classify.user_data.task import NAME, UserTask
from pivotlab.classify.workload import Workload
from pivotlab.core.errors import PivotlabError
from pivotlab.core.settings import Section, read_params, validate
from pivotlab.core.study import DEFAULT_MODEL, Study
from pivotlab.engines.decoding import DEFAULT_ENGINE
from pivotlab.engines.engine import require_directions
from pivotlab.mt.adapt.adaptation import AdaptSettings
from pivotlab.runtime.checkpoints import find_checkpoint, load_tokenizer
from pivotlab.runtime.console import log
from pivotlab.scoring.detection.building import DetectorSettings
from pivotlab.userfiles.run_folder import require_free

_UPDATES = 100  # if a user sets only one epoch count, the other gives about this many updates
_MOST_EPOCHS = 20


class StudySettings(Section):
    translate_tasks: TranslateTasksSettings
    adapt: AdaptSettings
    encoders: EncoderSettings
    finetune: FinetuneSettings


def _settings(changes: Mapping[str, object], examples: int, targets: int) -> StudySettings:
    values = read_params(Path(__file__).with_suffix(".yaml"))

    def epochs(size: int, fewest: int) -> int:
        updates = math.ceil(size / values["finetune"]["batch"])
        return min(_MOST_EPOCHS, max(fewest, round(_UPDATES / updates)))

    values["translate_tasks"]["engine"] = DEFAULT_ENGINE
    if {"finetune.epochs", "finetune.augmented_epochs"} & set(changes):  # no early stopping
        values["finetune"]["held_out"] = None
        values["finetune"]["epochs"] = epochs(examples, 2)
        values["finetune"]["augmented_epochs"] = epochs(examples * (targets + 1), 1)
    for key, value in changes.items():
        *sections, last = key.split(".")
        branch = values
        for section in sections:
            if not isinstance(branch := branch.setdefault(section, {}), dict):
                raise PivotlabError(f"Invalid settings:\n  {key}: no such setting")
        branch[last] = value
    settings = validate(StudySettings, values, "")
    if settings.encoders.compared or settings.encoders.stand_ins or settings.finetune.keep:
        raise PivotlabError(
            "encoders.compared, encoders.stand_ins and finetune.keep work only in the pipeline"
        )
    return settings


@dataclass(frozen=True)
class Models:
    """The models for `compare` and `diagnose`, as hub ids or folders. None means the default."""

    engine: str | Path | None = None  # the translation model
    encoder: str | Path | None = None  # multilingual, for zero-shot and translate-train
    english_encoder: str | Path | None = None  # for translate-test
    detector: str | Path | None = None  # for language identification: lid218e or a fastText file

    def as_settings(self) -> dict[str, object]:
        keys = ("translate_tasks.engine", "encoders.multilingual", "encoders.english")
        given = zip(keys, (self.engine, self.encoder, self.english_encoder), strict=True)
        return {key: str(value) for key, value in given if value}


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
        self.task, self.plan = task, Plan({NAME: planned})
        self.groups = {"all": list(planned.gap)} if planned.gap else {}
        task.write(scratch, self.plan, self.groups)
        changes = {**models.as_settings(), **changes}
        settings = _settings(changes, len(task.train), len(planned.languages))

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
            "finetune": replace(settings.finetune, keep={NAME: tuple(planned.methods)}),
        }
        self.study = Study("", sections, data=scratch, reports=scratch)
        self.detector = task_detector(self.study)
        self._encoders = encoders.sources(DEFAULT_MODEL)
        self._translated = self.plan.splits("translated_tasks", "adapted_tasks")

    def describe(self) -> str:
        """Return a summary of the data that was read and of the planned work."""
        settings, planned, tune = self.settings, self.plan.tasks[NAME], self.settings.finetune
        load = Workload(self.study.data, settings.translate_tasks.beam.splitter)
        runs = self.plan.runs(self._encoders, tune.seeds, tune.gap_seeds)
        labels = Counter(example.label for example in self.task.train)
        updates, limit = load.updates(runs, tune), "at most" if tune.held_out else "in all"
        lines = {
            "Training": f"{len(self.task.train):,} English examples",
            "Labels": ", ".join(f"{label!r} {count:,}" for label, count in labels.most_common()),
            "Test": ", ".join(f"{code} {len(rows):,}" for code, rows in self.task.tests.items()),
            "Methods": ", ".join(planned.methods),
            "The gap for": ", ".join(planned.gap),
            "Encoders": ", ".join(dict.fromkeys(run.encoder for run in runs)),
            LEARNERS[tune.learner].activity: f"{len(runs)} runs"
            + f", {updates:,} updates {limit}" * bool(updates),
        }
        if self._translated:
            lines["Engine"] = settings.translate_tasks.engine
            lines["Translating"] = f"about {load.sentences(self._translated):,.0f} sentences"
        if engines := len(self.plan.adapted_engines()):
            lines["Adapting"] = f"{engines} engines, {settings.adapt.steps:,} updates each"
        return "\n".join(f"{title:<13}{text}" for title, text in lines.items() if text)

    def check(self, out: Path, command: str, dry_run: bool) -> None:
        """Show the plan, and check the output folder and the models without fetching weights."""
        require_free(out, command)
        (print if dry_run else log.info)(self.describe())
        if self._translated:
            directions = (split.direction for split in self._translated)
            require_directions(self.settings.translate_tasks.engine, directions)
        if self.plan.adapted_engines():
            self.settings.adapt.require()
        for name in dict.fromkeys(x for names in self._encoders.values() for x in names):
            load_tokenizer(find_checkpoint(name, weights=False).folder, name)

    def run(self) -> pd.DataFrame:
        """Translate, adapt and train as the pipeline's stages do, and return the predictions."""
        choose_encoders(self.study)
        translate_tasks(self.study, self.detector)
        adapt_tasks(self.study, self.detector)
        for part in PARTS:
            train_classifiers(self.study, part)
        self.study.write_tables(tasks=self.task.sizes(), classifiers=read_fits(self.study.data))
        return read_predictions(self.study.data, NAME, probabilities=True)
