"""The settings of `compare` and `diagnose`: the defaults in defaults.yaml, and a user's changes."""

from collections.abc import Mapping
from pathlib import Path

from pivotlab.classification.adapt.adaptation import AdaptSettings
from pivotlab.classification.learners.encoders import EncoderSettings
from pivotlab.classification.learners.registry import require_learner
from pivotlab.classification.learners.settings import SizedFinetuneSettings
from pivotlab.classification.translate.splits import TranslateTasksSettings
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.settings import Count, Section, Whole, read_params, validate
from pivotlab.engines.decoding import DEFAULT_ENGINE


class LeaderSettings(Section):
    """Which strategies `compare` fine-tunes after it has ranked their probes."""

    most: Count  # classifiers to fine-tune
    examples: Whole  # the fewest training examples for which that is tried
    per_label: Whole  # and the fewest for each label, on average


class CommandSettings(Section):
    translate_tasks: TranslateTasksSettings
    adapt: AdaptSettings
    encoders: EncoderSettings
    finetune: SizedFinetuneSettings
    leaders: LeaderSettings

    def __post_init__(self) -> None:
        require_learner(self.finetune)


def command_settings(changes: Mapping[str, object], source: str) -> CommandSettings:
    """Return the settings for a task in the language `source`. `changes` has dotted keys."""
    values = read_params(Path(__file__).with_suffix(".yaml"))
    encoders, finetune = values["encoders"], values["finetune"]
    values["translate_tasks"]["engine"] = DEFAULT_ENGINE
    if source != ENGLISH:
        encoders["english"] = changes.get("encoders.multilingual", encoders["multilingual"])
    if any(key.startswith("encoders") for key in changes):  # int8 is measured on the defaults only
        finetune["probe"]["precision"] = "float32"
    for key, value in changes.items():
        *sections, last = key.split(".")
        branch = values
        for section in sections:
            if not isinstance(branch := branch.setdefault(section, {}), dict):
                raise PivotlabError(f"Invalid settings:\n  {key}: no such setting")
        branch[last] = value
    settings = validate(CommandSettings, values, "")
    if settings.encoders.compared or settings.encoders.stand_ins or settings.finetune.keep:
        raise PivotlabError(
            "encoders.compared, encoders.stand_ins and finetune.keep work only in the pipeline"
        )
    return settings
