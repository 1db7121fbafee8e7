"""The sections of params.yaml that a profile uses, with all that it inherits.

Every stage starts here, also one that has nothing to do, so this module imports no large library.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pivotlab.core.errors import PivotlabError


@dataclass(frozen=True)
class Study:
    """One paper's part of the pipeline. Each of its sections is named after a stage script."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]

    @property
    def switch(self) -> str:
        """Return the name of the setting that turns the study on or off."""
        return f"{self.name}_study"

    @property
    def sections(self) -> tuple[str, ...]:
        return self.required + self.optional


TRANSLATION = Study(
    "translation",
    required=("testsets", "corpus", "subwords", "train"),
    optional=("translate", "remedies", "score", "analyse"),
)
CLASSIFICATION = Study(
    "classification",
    required=("tasks", "translate_tasks", "encoders", "finetune"),
    optional=("gap", "adapt", "accuracy"),
)
STUDIES = (TRANSLATION, CLASSIFICATION)
SHARED = ("detector", "reproduce", "report", "additions")
DEFAULT_MODEL = "default"  # the top-level `model` that stands for `encoders.english`

_TOP_LEVEL = ("profile", "model", "jobs")  # the keys of params.yaml that are not profiles
# The settings whose keys the user chooses, and whose values are not sections.
_COLLECTIONS = ("pretrained", "quotas", "corpora", "seen_pairs", "groups", "names", "keep")


def profile_sections(params: Mapping[str, Any], name: str) -> dict[str, Any]:
    """Return a profile's settings, without the sections of a study that it does not run.

    Both studies' switches are filled in, and an optional section that is left out is empty.
    The values within the sections are not validated yet.
    """
    given = given_sections(params, name)
    unknown = [key for key in params if key not in _TOP_LEVEL and not isinstance(params[key], dict)]
    known = [*SHARED, *(key for study in STUDIES for key in (study.switch, *study.sections))]
    unknown += [f"{name}.{key}" for key in given if key not in known]
    if unknown:
        faults = "".join(f"\n  {key}: no such setting" for key in unknown)
        raise PivotlabError(f"Invalid settings:{faults}")

    sections: dict[str, Any] = {}
    used = list(SHARED)
    for study in STUDIES:
        sections[study.switch] = _runs(study, given, name)
        if sections[study.switch]:
            used += study.sections
    if not any(sections.values()):
        raise PivotlabError(
            f"The profile {name} runs neither study. Give it the sections "
            f"{', '.join(TRANSLATION.required)} for translation, or "
            f"{', '.join(CLASSIFICATION.required)} for classification, or let it extend a profile"
        )
    for key in used:
        sections[key] = given.get(key, [] if key == "additions" else {})
    return sections


def given_sections(params: Mapping[str, Any], name: str) -> dict[str, Any]:
    """Return all that a profile and the profiles that it extends have written down."""
    settings: dict[str, Any] = {}
    for ancestor in reversed(_lineage(params, name)):
        settings = _merged(settings, params[ancestor])
    return {key: value for key, value in settings.items() if key != "extends" and value is not None}


def _lineage(params: Mapping[str, Any], name: str) -> list[str]:
    """List a profile, the one that it extends, and so on."""
    profiles = [key for key in params if key not in _TOP_LEVEL and isinstance(params[key], dict)]
    known = ", ".join(map(str, profiles)) or "none"
    if name not in profiles:
        raise PivotlabError(f"params.yaml has no block for the profile {name!r}. It has: {known}")
    lineage = [name]
    while (parent := params[lineage[-1]].get("extends")) is not None:
        if parent not in profiles:
            raise PivotlabError(
                f"{lineage[-1]}.extends is {parent!r}, but must name one profile of: {known}"
            )
        if parent in lineage:
            circle = " extends ".join([*lineage, parent])
            raise PivotlabError(f"A profile cannot inherit from itself, and {circle}")
        lineage.append(parent)
    return lineage


def _merged(inherited: Mapping[str, Any], own: Mapping[str, Any], name: str = "") -> dict[str, Any]:
    """Merge two groups of settings key by key. A list replaces the inherited one whole.

    `null` removes an inherited section or an entry of a collection. Elsewhere it is a value.
    """
    merged = dict(inherited)
    for key, value in own.items():
        is_section = isinstance(inherited.get(key), dict)
        if is_section and isinstance(value, dict):
            merged[key] = _merged(inherited[key], value, key)
        elif value is None and key in inherited and (is_section or name in _COLLECTIONS):
            del merged[key]
        else:
            merged[key] = value
    return merged


def _runs(study: Study, given: Mapping[str, Any], name: str) -> bool:
    """Say whether a profile runs a study: by default, if it has any of the study's sections."""
    present = [section for section in study.sections if section in given]
    runs = given.get(study.switch, bool(present))
    if not isinstance(runs, bool):
        raise PivotlabError(f"Invalid settings:\n  {name}.{study.switch}: must be true or false")
    lacking = [section for section in study.required if section not in given]
    if runs and lacking:
        raise PivotlabError(
            f"The profile {name} has {', '.join(present) or study.switch}, so it runs the "
            f"{study.name} study, which also needs: {', '.join(lacking)}. "
            f"To leave that study out, set {name}.{study.switch} to false"
        )
    return runs
