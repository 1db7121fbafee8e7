"""A whole profile's settings, checked together before any stage does long work.

A study's code is imported only if the profile runs that study.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_json, write_text
from pivotlab.core.settings import validate
from pivotlab.pipeline.additions import record_additions
from pivotlab.pipeline.reproduction import ReproduceSettings
from pivotlab.pipeline.sections import (
    CLASSIFICATION,
    DEFAULT_MODEL,
    TRANSLATION,
    given_sections,
    profile_sections,
)
from pivotlab.report.facts import ReportSettings
from pivotlab.runtime.additions import load_additions
from pivotlab.translation.scoring.detection.building import DetectorSettings, open_identifier

if TYPE_CHECKING:
    from pivotlab.pipeline.classification_study import ClassificationStudy
    from pivotlab.pipeline.translation_study import TranslationStudy


@dataclass(frozen=True)
class Profile:
    """A profile's validated settings. A study that it does not run is None."""

    translation: "TranslationStudy | None"
    classification: "ClassificationStudy | None"
    detector: DetectorSettings
    reproduce: ReproduceSettings
    report: ReportSettings
    additions: str | list[str]  # the user's own Python files

    @property
    def engine_study(self) -> "TranslationStudy | None":
        """Return the translation study if it trains the engine that translates the tasks."""
        if not self.translation or not self.classification:
            return None
        is_trained = self.classification.translate_tasks.engine in self.translation.train.starts
        return self.translation if is_trained else None

    def settings(self) -> dict[str, Any]:
        """Return the profile as a block of params.yaml, with every default filled in."""
        settings: dict[str, Any] = {
            TRANSLATION.switch: self.translation is not None,
            CLASSIFICATION.switch: self.classification is not None,
        }
        for study in (self.translation, self.classification):
            if study:
                settings |= asdict(study)
        return settings | {
            "detector": asdict(self.detector),
            "reproduce": asdict(self.reproduce),
            "report": asdict(self.report),
            "additions": self.additions,
        }


def read_profile(params: Mapping[str, Any], name: str) -> Profile:
    """Validate a profile. This first runs the user's own Python files, if it names any."""
    sections = profile_sections(params, name)
    load_additions(sections["additions"])
    translation, classification = None, None
    if sections[TRANSLATION.switch]:
        from pivotlab.pipeline.translation_study import TranslationStudy

        own = {key: sections[key] for key in TRANSLATION.sections}
        translation = validate(TranslationStudy, own, name)
    if sections[CLASSIFICATION.switch]:
        from pivotlab.pipeline.classification_study import ClassificationStudy

        own = {key: sections[key] for key in CLASSIFICATION.sections}
        classification = validate(ClassificationStudy, own, name)
        _check_what_is_left_out(classification, given_sections(params, name), name)
    reproduce = validate(ReproduceSettings, sections["reproduce"], f"{name}.reproduce")
    if reproduce.accuracy and not classification:
        raise PivotlabError(f"{name}.reproduce.accuracy needs the classification study")
    return Profile(
        translation,
        classification,
        validate(DetectorSettings, sections["detector"], f"{name}.detector"),
        reproduce,
        validate(ReportSettings, sections["report"], f"{name}.report"),
        sections["additions"],
    )


def _check_what_is_left_out(
    study: "ClassificationStudy", given: Mapping[str, Any], name: str
) -> None:
    """Refuse a classification study that relies on a section or a study that is left out."""
    if study.plan().adaptations() and "adapt" not in given:
        raise PivotlabError(
            f"A task of {name} adapts the engine, so the profile needs the section `adapt`. "
            f"`adapt: {{}}` means the paper's {study.adapt.steps:,} updates, which need a GPU. "
            "To adapt nothing, list each task's `methods`, such as [zero-shot, translate-test]"
        )
    if given.get(TRANSLATION.switch) is False and isinstance(given.get("train"), dict):
        engine = study.translate_tasks.engine
        for models in (given["train"].get("models"), given["train"].get("finetuned")):
            if isinstance(models, dict) and engine in models:
                raise PivotlabError(
                    f"translate_tasks.engine is {engine}, which only the translation study "
                    "trains. Name another engine, or set translation_study to true."
                )


def check_profile(profile: Profile, model: str = DEFAULT_MODEL) -> None:
    """Check that the profile's data, models and environments exist, before any long work."""
    if profile.translation:
        profile.translation.check()
    if profile.classification:
        profile.classification.check(model, profile.engine_study)
    if profile.detector.model:
        open_identifier(profile.detector.model)
    if profile.reproduce.nllb:
        from pivotlab.translation.scoring.nllb_scores import fetch_nllb_files

        fetch_nllb_files(profile.reproduce.nllb)


def write_checked(profile: Profile, data: Path) -> None:
    """Write the outputs of the stage `check`."""
    write_json(data / "settings.json", profile.settings())
    translation, classification = profile.translation, profile.classification
    record_additions(
        translation.train if translation else None,
        translation.remedies if translation else None,
        classification.tasks if classification else None,
        data / "additions",
    )
    # Stages depend on this file to run after the check. Its text never changes.
    write_text(data / "checked", "The settings are valid.\n")
