"""The settings of `compare` and `diagnose`: the defaults in defaults.yaml, and a user's changes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pivotlab.classification.adapt.adaptation import AdaptSettings
from pivotlab.classification.learners.registry import require_learner
from pivotlab.classification.learners.settings import SizedFinetuneSettings
from pivotlab.classification.roles import DEFAULT_MODEL, EncoderSettings
from pivotlab.classification.translate.splits import TranslateTasksSettings
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.settings import Count, Section, Whole, read_params, require_distinct, validate
from pivotlab.engines.decoding import DEFAULT_ENGINE


class CompareSettings(Section):
    encoders: tuple[str, ...]  # the multilingual ones to rank; without tests, the first is kept
    unlabelled: Count  # the most unlabelled texts that are used of each language

    def __post_init__(self) -> None:
        if not self.encoders:
            raise ValueError("encoders must name an encoder")
        require_distinct("encoders", self.encoders)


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
    compare: CompareSettings
    leaders: LeaderSettings

    def __post_init__(self) -> None:
        require_learner(self.finetune)


def command_settings(changes: Mapping[str, object], source: str) -> CommandSettings:
    """Return the settings for a task in the language `source`. `changes` has dotted keys."""
    values = read_params(Path(__file__).with_suffix(".yaml"))
    values["translate_tasks"]["engine"] = DEFAULT_ENGINE
    defaults = validate(CommandSettings, values, "")
    if "encoders.multilingual" in changes:
        values["compare"]["encoders"] = [changes["encoders.multilingual"]]
    for key, value in changes.items():
        *sections, last = key.split(".")
        branch = values
        for section in sections:
            if not isinstance(branch := branch.setdefault(section, {}), dict):
                raise PivotlabError(f"Invalid settings:\n  {key}: no such setting")
        branch[last] = value
    settings = validate(CommandSettings, values, "")
    encoders = settings.encoders
    if encoders.compared or encoders.rivals or encoders.stand_ins or settings.finetune.keep:
        raise PivotlabError(
            "encoders.compared, encoders.rivals, encoders.stand_ins and finetune.keep work only in "
            "the pipeline"
        )
    if source != ENGLISH and "encoders.english" not in changes:
        encoders = replace(encoders, english=settings.compare.encoders[0])
        settings = replace(settings, encoders=encoders)
    # The loss from int8 has been measured only on the default encoders.
    if _encoders(settings) - _encoders(defaults) and "finetune.probe.precision" not in changes:
        probe = replace(settings.finetune.probe, precision="float32")
        settings = replace(settings, finetune=replace(settings.finetune, probe=probe))
    return settings


def _encoders(settings: CommandSettings) -> set[str]:
    """Return the hub ids or folders of all the encoders that the settings name."""
    names = {*settings.compare.encoders}
    for of_role in settings.encoders.sources(DEFAULT_MODEL).values():
        names.update(of_role)
    return {settings.encoders.source(name) for name in names}
