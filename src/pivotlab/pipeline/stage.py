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
from pivotlab.pipeline.sections import DEFAULT_MODEL, TRANSLATION, profile_sections
from pivotlab.runtime.additions import load_additions, require_unchanged
from pivotlab.runtime.entry import entry_point
from pivotlab.runtime.jobs import use_cluster
from pivotlab.runtime.workers import JobSettings
from pivotlab.userfiles.language_table import add_languages

LANGUAGE_TABLE = Path("inputs", "languages.csv")

T = TypeVar("T")


@dataclass(frozen=True)
class Workspace:
    """A profile's settings and folders. Only stage scripts use it; the steps take plain values."""

    profile: str
    sections: Mapping[str, Any]  # unvalidated settings, with those that the profile inherits
    data: Path
    reports: Path
    model: str  # the setting that names the encoder for translate-test

    @property
    def has_translation_study(self) -> bool:
        """Say whether `data` will have a corpus, trained translation models and a detector."""
        return bool(self.sections[TRANSLATION.switch])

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
        # git keeps no empty folder, and `dvc plots` complains of any file that is not a table.
        write_text(self.reports / "curves" / name / ".keep.csv", "")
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
    return params, name or profile_name(params)


def profile_name(params: Mapping[str, Any]) -> str:
    """Return the name of the active profile."""
    name = params.get("profile")
    if not isinstance(name, str):
        raise PivotlabError("In params.yaml, `profile` must name the profile to run")
    return name


def run(main: Callable[[Workspace], None]) -> None:
    """Call a stage's `main` for the profile named on the command line."""
    with entry_point():
        params, name = open_params(sys.argv[1] if len(sys.argv) > 1 else None)
        sections = profile_sections(params, name)
        load_additions(sections["additions"])
        require_unchanged(Path("data", name, "additions"))
        use_cluster(validate(JobSettings, params.get("jobs", {}), "jobs"))
        model = validate(str, params.get("model", DEFAULT_MODEL), "model")
        main(Workspace(name, sections, Path("data", name), Path("reports", name), model))
