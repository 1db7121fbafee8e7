"""The files in `data/<profile>/sections`, through which DVC sees a stage's settings change.

DVC's own `params` can neither follow `extends` nor name a section that may be absent. So the stage
`settings` writes a file for each section, and every other stage depends on those that it reads.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_text
from pivotlab.pipeline.sections import CLASSIFICATION, SHARED, STUDIES, profile_sections
from pivotlab.runtime.local_files import local_digests, watch

WHOLE, MODEL = "profile", "model"  # beside the sections: all of them, and the top-level `model`


def section_file(profile: str, section: str) -> Path:
    return Path("data", profile, "sections", f"{section}.json")


def recorded_settings(params: Mapping[str, Any], profile: str) -> dict[str, Any]:
    """Return the settings that each file stands for. Those of an unused study are None."""
    sections = profile_sections(params, profile)
    names = [*SHARED, *(name for study in STUDIES for name in study.sections)]
    settings = {name: sections.get(name) for name in names}
    train = sections.get("train")
    settings["train.data"] = train.get("data") if isinstance(train, dict) else None
    settings[MODEL] = params.get(MODEL) if sections[CLASSIFICATION.switch] else None
    settings[WHOLE] = sections
    return settings


def section_texts(params: Mapping[str, Any], profile: str) -> dict[str, str]:
    """Return each file's content: the settings, and digests of the local files that they name."""
    settings = recorded_settings(params, profile)
    digests = local_digests(settings)
    return {
        name: _text({"settings": values, "files": digests.get(name, {})})
        for name, values in settings.items()
    }


def write_section_files(params: Mapping[str, Any], profile: str) -> None:
    for name, text in section_texts(params, profile).items():
        write_text(section_file(profile, name), text)
    watch(recorded_settings(params, profile))


def require_recorded(params: Mapping[str, Any], profile: str) -> None:
    """Stop a stage that would run with other settings than DVC is going to record for it."""
    settings = recorded_settings(params, profile)
    for name in (WHOLE, MODEL):
        path = section_file(profile, name)
        if not path.exists():
            continue
        recorded = json.loads(path.read_text(encoding="utf-8"))["settings"]
        if _text(recorded) != _text(settings[name]):
            raise PivotlabError(
                f"The settings of {profile} have changed since DVC recorded them. Run the pipeline "
                "again, without --single-item or --downstream. "
                "If you get here again, first run `dvc repro --force check`"
            )


def _text(values: object) -> str:
    """Return JSON for any value that YAML has. The stage `check` refuses those that are wrong."""
    return json.dumps(values, indent=2, ensure_ascii=False, default=str, skipkeys=True) + "\n"
