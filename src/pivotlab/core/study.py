"""The settings and folders of one study: a profile of the pipeline, or one run of a command."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from pivotlab.core.files import write_text
from pivotlab.core.settings import validate
from pivotlab.core.tables import read_table, write_table

T = TypeVar("T")

DEFAULT_MODEL = "default"  # the value of `model` that selects the encoder in `encoders.english`


@dataclass(frozen=True)
class Study:
    """The settings and folders that each step takes, so that stages and commands share code."""

    name: str  # the profile's name; empty for a command
    sections: Mapping[str, Any]  # unvalidated settings, laid out like a profile in params.yaml
    data: Path
    reports: Path
    model: str = DEFAULT_MODEL  # the encoder for translate-test
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # result tables written so far

    @property
    def has_translation_study(self) -> bool:
        """Say whether `data` will have a corpus, trained translation models and a detector."""
        return bool(self.sections.get("translation_study", True))

    def settings(self, section: str, kind: type[T]) -> T:
        """Validate a section, or a part of one such as `train.data`."""
        values: Any = self.sections
        for key in section.split("."):
            values = values.get(key)
        return validate(kind, values, f"{self.name}.{section}")

    def output(self, name: str) -> Path:
        """Return an empty folder under `data`, also when a stage is run without DVC."""
        folder = self.data / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def curves(self, name: str) -> Path | None:
        """Return the folder for training curves.

        Commands keep none, since DVCLive would set up DVC in the user's git repository.
        """
        if not self.name:
            return None
        write_text(self.reports / "curves" / name / ".gitkeep", "")  # git keeps no empty folder
        return self.reports / "curves" / name

    def read_table(self, name: str) -> pd.DataFrame:
        return read_table(self.reports / "tables" / f"{name}.csv")

    def write_tables(self, **tables: pd.DataFrame) -> None:
        self.tables.update(tables)
        for name, table in tables.items():
            write_table(self.reports / "tables" / f"{name}.csv", table)
