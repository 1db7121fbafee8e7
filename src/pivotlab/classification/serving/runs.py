"""What a run folder of `compare` records: its columns, its languages and its result tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pivotlab.classification.data.user.examples import Columns
from pivotlab.classification.serving.deployment import STRATEGY
from pivotlab.core.errors import PivotlabError
from pivotlab.core.varieties import language_tag

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    columns: Columns  # as `compare` was given them
    languages: list[str]  # that new text is expected to be in
    tested: list[str]  # the languages that had labelled test data

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        model = Path(folder, "model")
        if not model.is_dir():
            raise PivotlabError(
                f"{folder} is not the --out folder of a finished `pivotlab compare`"
            )
        facts = STRATEGY.read(model)
        tested = facts.get("tested", facts["languages"])  # before version 5, all were tested
        return cls(
            Path(folder),
            Columns(**facts["columns"]),
            languages=[language_tag(language) for language in facts["languages"]],
            tested=[language_tag(language) for language in tested],
        )

    @property
    def model(self) -> Path:
        return self.folder / "model"

    def table(self, name: str, required: Sequence[str] = ()) -> "pd.DataFrame | None":
        """Read a result table that has a column `language`, or return None if the run has none.

        No row may lack a value in the `required` columns.
        """
        from pivotlab.core.tables import read_table  # `predict` needs pandas only for scores

        path = self.folder / "tables" / f"{name}.csv"
        if not path.is_file():
            return None
        try:
            table = read_table(path)
            is_whole = path.read_bytes().endswith(b"\n")
            is_whole &= bool(table[["language", *required]].notna().all(axis=None))
        except (ValueError, KeyError):
            is_whole = False
        if not is_whole:
            raise PivotlabError(
                f"{path} is damaged: it is not the table that `pivotlab compare` wrote. "
                "Copy the run folder again"
            )
        tags = {language: language_tag(language) for language in table.language.unique()}
        return table.assign(language=table.language.map(tags))
