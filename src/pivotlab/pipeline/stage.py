"""The entry point of stage scripts, which loads a profile from params.yaml as a `Study`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_text
from pivotlab.core.settings import read_params, validate
from pivotlab.core.study import Study
from pivotlab.runtime.entry import entry_point
from pivotlab.runtime.jobs import use_cluster
from pivotlab.runtime.local_files import watch_new_files
from pivotlab.runtime.workers import JobSettings
from pivotlab.userfiles.language_table import add_languages

LANGUAGE_TABLE = Path("inputs", "languages.csv")


def open_params(name: str | None) -> tuple[dict[str, Any], str]:
    """Return params.yaml and the name of a profile in it: the given one, or else the active one."""
    add_languages(LANGUAGE_TABLE)
    params = read_params(Path("params.yaml"))
    profile = name or params.get("profile")
    if not isinstance(profile, str) or not isinstance(params.get(profile), dict):
        raise PivotlabError(f"params.yaml has no block for the profile {profile!r}")
    return params, profile


def run(main: Callable[[Study], None], translation_stage: str | None = None) -> None:
    """Call a stage's `main` for the profile named on the command line.

    A stage that passes its name as `translation_stage` is skipped if `translation_study` is false.
    """
    with entry_point():
        params, name = open_params(sys.argv[1] if len(sys.argv) > 1 else None)
        watch_new_files(params, name)
        use_cluster(validate(JobSettings, params.get("jobs", {}), "jobs"))
        model = validate(str, params.get("model"), "model")
        study = Study(name, params[name], Path("data", name), Path("reports", name), model)
        if translation_stage and not study.has_translation_study:
            _write_empty_outputs(translation_stage, name)
        else:
            main(study)


def _write_empty_outputs(stage: str, profile: str) -> None:
    """Write placeholders for the outputs of a skipped stage, since DVC has no optional stages."""
    for out in read_params(Path("dvc.yaml"))["stages"][stage]["do"]["outs"]:
        path = Path((out if isinstance(out, str) else next(iter(out))).replace("${item}", profile))
        write_text(path if path.suffix == ".csv" else path / ".skipped", "skipped\n")
