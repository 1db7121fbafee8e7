"""The classification study on a user's task, through the very steps that the pipeline takes."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from pivotlab.classify.adapted_copies import adapt_tasks
from pivotlab.classify.copies import CopySettings, translate_tasks
from pivotlab.classify.encoders import DEFAULT, EncoderSettings, choose_encoders
from pivotlab.classify.finetuning import FinetuneSettings
from pivotlab.classify.grid import run_grid
from pivotlab.classify.layout import ENCODERS, TRANSLATED
from pivotlab.classify.plan import GAP, GAP_MONOLINGUAL, Plan, Task
from pivotlab.classify.predictions import read_fits
from pivotlab.classify.runs import plan_runs
from pivotlab.classify.user_task import NAME, UserTask
from pivotlab.classify.workload import Workload
from pivotlab.core.checkpoints import find_checkpoint, load_tokenizer
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.settings import Section, read_params, validate
from pivotlab.mt.adaptation import AdaptSettings
from pivotlab.mt.decoding import DEFAULT_ENGINE
from pivotlab.mt.engine import require_directions
from pivotlab.scoring.detector import Detector
from pivotlab.scoring.detector_training import choose_identifier

_UPDATES = 100  # where only one number of epochs is set, the other gives about this many
_MOST_EPOCHS = 20


class StudySettings(Section):
    translate_tasks: CopySettings
    adapt: AdaptSettings
    encoders: EncoderSettings
    finetune: FinetuneSettings


def _settings(changes: Mapping[str, object], examples: int, targets: int) -> StudySettings:
    values = read_params(Path(__file__).with_suffix(".yaml"))

    def epochs(size: int, fewest: int) -> int:
        updates = math.ceil(size / values["finetune"]["batch"])
        return min(_MOST_EPOCHS, max(fewest, round(_UPDATES / updates)))

    values["translate_tasks"]["engine"] = DEFAULT_ENGINE
    if {"finetune.epochs", "finetune.augmented_epochs"} & set(changes):  # then nothing stops early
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
        raise PivotlabError("encoders.compared, stand_ins and finetune.keep are for the pipeline")
    return settings


@dataclass(frozen=True)
class Models:
    """Each is a hub id or a folder. None leaves the default."""

    engine: str | Path | None = None
    encoder: str | Path | None = None  # the multilingual one
    english_encoder: str | Path | None = None
    detector: str | Path | None = None  # lid218e or a fastText file

    def as_settings(self) -> dict[str, object]:
        keys = ("translate_tasks.engine", "encoders.multilingual", "encoders.english")
        given = zip(keys, (self.engine, self.encoder, self.english_encoder), strict=True)
        return {key: str(value) for key, value in given if value}


class Study:
    """Its files go to `data`, laid out as those of a profile."""

    def __init__(
        self, task: UserTask, spec: Task, models: Models, changes: Mapping[str, object], data: Path
    ) -> None:
        self.task, self.plan, self.data = task, Plan({NAME: spec}), data
        self.groups = {"all": list(spec.gap)} if spec.gap else {}
        task.write(data, self.plan, self.groups)
        settings = _settings(
            {**models.as_settings(), **changes}, len(task.train), len(spec.languages)
        )

        encoders, roles = settings.encoders, {cell.role for cell in self.plan.cells()}
        if not roles & {"english", GAP_MONOLINGUAL}:  # so that it is not downloaded
            encoders = replace(encoders, english=encoders.multilingual)
        if not roles & {"multilingual", GAP}:
            encoders = replace(encoders, multilingual=encoders.english)
        self.settings = replace(settings, encoders=encoders)
        self._sources = encoders.sources(DEFAULT)
        self._copies = self.plan.copies("translated_tasks")
        self._adapted = self.plan.copies("adapted_tasks")
        expected = {ENGLISH, *spec.languages, *spec.gap}
        self.identifier = choose_identifier(models.detector, expected)

    def describe(self) -> str:
        """What was read, and the work that would follow."""
        settings, spec = self.settings, self.plan.tasks[NAME]
        tune, load = settings.finetune, Workload(self.data, settings.translate_tasks.beam.splitter)
        runs = plan_runs(self.plan, self._sources, tune.seeds, tune.gap_seeds)
        labels = Counter(example.label for example in self.task.train)
        lines = {
            "Training": f"{len(self.task.train):,} English examples",
            "Labels": ", ".join(f"{label!r} {count:,}" for label, count in labels.most_common()),
            "Test": ", ".join(f"{code} {len(rows):,}" for code, rows in self.task.tests.items()),
            "Methods": ", ".join(spec.methods),
            "The gap for": ", ".join(spec.gap),
            "Encoders": ", ".join(dict.fromkeys(run.encoder for run in runs)),
        }
        if updates := load.updates(runs, tune):
            limit = "at most" if tune.held_out else "in all"
            lines["Fine-tuning"] = f"{len(runs)} runs, {updates:,} updates {limit}"
        else:
            lines["Probing"] = f"{len(runs)} linear probes"
        if copies := self._copies + self._adapted:
            lines["Engine"] = settings.translate_tasks.engine
            lines["Translating"] = f"about {load.sentences(copies):,.0f} sentences"
        if engines := len(self.plan.adapted()):
            lines["Adapting"] = f"{engines} engines, {settings.adapt.steps:,} updates each"
        return "\n".join(f"{title:<13}{text}" for title, text in lines.items() if text)

    def check_models(self) -> None:
        """Without downloading any weights."""
        if copies := self._copies + self._adapted:
            require_directions(self.settings.translate_tasks.engine, (x.direction for x in copies))
        if self._adapted:
            self.settings.adapt.require()
        for name in dict.fromkeys(x for names in self._sources.values() for x in names):
            load_tokenizer(find_checkpoint(name, weights=False).folder, name)

    def run(self) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
        """The tables that describe the data, and the facts of the run. Every method is kept."""
        settings, data, tables = self.settings, self.data, {"tasks": self.task.sizes()}
        detector = Detector(self.identifier, self.identifier.known)
        choose_encoders(settings.encoders, DEFAULT, data / "encoders", retry="")
        facts: dict[str, Any] = {"settings": asdict(settings), "encoders": {}}
        if self._copies or self._adapted:
            tables["translated_tasks"] = translate_tasks(settings.translate_tasks, data, detector)
            facts["engine"] = TRANSLATED.read(data / "translated_tasks")
        if self._adapted:
            tables["adapted_tasks"] = adapt_tasks(
                replace(settings.adapt, keep=True), data, detector, curves=None
            )
        tune = replace(settings.finetune, keep={NAME: tuple(self.plan.tasks[NAME].methods)})
        for part in ("fixed", "english"):
            run_grid(part, tune, data, curves=None)
            facts["encoders"] |= ENCODERS.read(data / "encoders" / part)["roles"]
        tables["classifiers"] = read_fits(data)
        return tables, facts
