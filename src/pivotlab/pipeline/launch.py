"""How DVC starts a stage script. One of a study that the profile does not run is never loaded."""

import runpy
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pivotlab.core.files import write_text
from pivotlab.core.settings import read_params
from pivotlab.pipeline.section_files import recorded_settings, require_recorded
from pivotlab.pipeline.sections import CLASSIFICATION, TRANSLATION, profile_sections
from pivotlab.runtime.local_files import watch_new_files

_STUDY_OF_STAGE = {
    **dict.fromkeys([*TRANSLATION.sections, "detector"], TRANSLATION),
    **dict.fromkeys([*CLASSIFICATION.sections, "finetune_english"], CLASSIFICATION),
}


def is_idle(stage: str, sections: Mapping[str, Any]) -> bool:
    """Say whether the profile has no use for a stage, as for one of a study that it leaves out."""
    if stage == "reproduce":
        return not sections[stage]
    return stage in _STUDY_OF_STAGE and not sections[_STUDY_OF_STAGE[stage].switch]


def launch(script: Path, arguments: list[str]) -> None:
    """Run a stage of dvc.yaml. The first of its arguments is the profile."""
    params, profile = read_params(Path("params.yaml")), arguments[0]
    require_recorded(params, profile)
    watch_new_files(recorded_settings(params, profile))
    stage = "finetune_english" if arguments[1:] == ["english"] else script.stem
    if is_idle(stage, profile_sections(params, profile)):
        _write_empty_outputs(stage, profile)
    else:
        run_script(script, arguments)


def run_script(script: Path, arguments: list[str]) -> None:
    sys.argv = [str(script), *arguments]
    runpy.run_path(str(script), run_name="__main__")


def _write_empty_outputs(stage: str, profile: str) -> None:
    """Write placeholders for all that DVC expects of an idle stage, as it has no optional ones."""
    stages = read_params(Path("dvc.yaml"))["stages"]
    needed = [dep for other in stages.values() for dep in other.get("do", other).get("deps", [])]
    for out in stages[stage]["do"]["outs"]:
        name = out if isinstance(out, str) else next(iter(out))
        inner = [dep for dep in needed if dep.startswith(f"{name}/")]
        for template in [name, *inner]:
            _write_placeholder(Path(template.replace("${item}", profile)))


def _write_placeholder(path: Path) -> None:
    """Write a table without rows, which `dvc plots` and the report pass over."""
    write_text(path if path.suffix else path / ".skipped.csv", "skipped\n")
