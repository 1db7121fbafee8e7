"""The entry point of stage scripts, which loads a profile from params.yaml as a `Workspace`."""

import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_text
from pivotlab.core.settings import read_params, validate
from pivotlab.core.tables import read_table, write_table
from pivotlab.runtime.entry import entry_point
from pivotlab.runtime.jobs import use_cluster
from pivotlab.runtime.local_files import watch_new_files
from pivotlab.runtime.workers import JobSettings
from pivotlab.userfiles.language_table import add_languages

LANGUAGE_TABLE = Path("inputs", "languages.csv")

T = TypeVar("T")


@dataclass(frozen=True)
class Workspace:
    """A profile's settings and folders. Only stage scripts use it; the steps take plain values."""

    profile: str
    sections: Mapping[str, Any]  # unvalidated settings, as they stand in params.yaml
    data: Path
    reports: Path
    model: str  # the setting that names the encoder for translate-test

    @property
    def has_translation_study(self) -> bool:
        """Say whether `data` will have a corpus, trained translation models and a detector."""
        return bool(self.sections.get("translation_study", True))

    def settings(self, section: str, kind: type[T]) -> T:
        """Validate a section, or a part of one such as `train.data`."""
        values: Any = self.sections
        for key in section.split("."):
            values = values.get(key)
        return validate(kind, values, f"{self.profile}.{section}")

    def output(self, name: str) -> Path:
        """Return an empty folder under `data`, also when a stage is run without DVC."""
        folder = self.data / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def curves(self, name: str) -> Path:
        """Return a folder for training curves."""
        write_text(self.reports / "curves" / name / ".gitkeep", "")  # git keeps no empty folder
        return self.reports / "curves" / name

    def read_table(self, name: str) -> pd.DataFrame:
        return read_table(self.reports / "tables" / f"{name}.csv")

    def write_tables(self, **tables: pd.DataFrame) -> None:
        for name, table in tables.items():
            write_table(self.reports / "tables" / f"{name}.csv", table)


def open_params(name: str | None) -> tuple[dict[str, Any], str]:
    """Return params.yaml and the name of a profile in it: the given one, or else the active one."""
    add_languages(LANGUAGE_TABLE)
    params = read_params(Path("params.yaml"))
    profile = name or params.get("profile")
    if not isinstance(profile, str) or not isinstance(params.get(profile), dict):
        raise PivotlabError(f"params.yaml has no block for the profile {profile!r}")
    return params, profile


def run(main: Callable[[Workspace], None], translation_stage: str | None = None) -> None:
    """Call a stage's `main` for the profile named on the command line.

    A stage that passes its name as `translation_stage` is skipped if `translation_study` is false.
    """
    with entry_point():
        params, name = open_params(sys.argv[1] if len(sys.argv) > 1 else None)
        watch_new_files(params, name)
        use_cluster(validate(JobSettings, params.get("jobs", {}), "jobs"))
        model = validate(str, params.get("model"), "model")
        workspace = Workspace(name, params[name], Path("data", name), Path("reports", name), model)
        if translation_stage and not workspace.has_translation_study:
            _write_empty_outputs(translation_stage, name)
        else:
            main(workspace)


def _write_empty_outputs(stage: str, profile: str) -> None:
    """Write placeholders for the outputs of a skipped stage, since DVC has no optional stages."""
    for out in read_params(Path("dvc.yaml"))["stages"][stage]["do"]["outs"]:
        path = Path((out if isinstance(out, str) else next(iter(out))).replace("${item}", profile))
        write_text(path if path.suffix == ".csv" else path / ".skipped", "skipped\n")
