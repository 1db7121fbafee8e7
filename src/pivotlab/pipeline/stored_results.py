"""Read the results that `pivotlab diff` compares, from the workspace or from a git commit."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pivotlab.core.controls import CONTROLS
from pivotlab.core.errors import PivotlabError
from pivotlab.core.manifests import MANIFEST
from pivotlab.core.scratch import scratch_folder
from pivotlab.core.tables import read_table
from pivotlab.pipeline.changes import LEFT_OUT, LINES, SEEDS

METRICS_FILE, LEFT_OUT_FILE = "metrics.json", "tables/left_out.csv"

Figures = dict[str, object]  # by dotted key, such as accuracy.xnli.zero-shot


def git(*arguments: str) -> bytes | None:
    """Return what a git command prints, or None if it fails."""
    done = subprocess.run(["git", *arguments], capture_output=True)
    return None if done.returncode else done.stdout


@dataclass(frozen=True)
class StoredResults:
    """One profile's folder of results. A damaged file raises an error that names it."""

    folder: Path
    commit: str | None = None  # None for the workspace

    def figures(self) -> Figures:
        return dict(_flattened(self._json(METRICS_FILE)))

    def engine(self) -> object:
        """Return all that is recorded of how the classifiers' texts were translated, or None."""
        facts = self._json(MANIFEST)
        if not facts.get("engine"):
            return None
        # The engine's record has a digest of its weights, and the seed of its sampling.
        return facts["engine"], facts.get("adapted_engines"), facts.get("settings", {}).get("adapt")

    def left_out(self) -> pd.DataFrame | None:
        """Return the table for the tests, or None if the run has none."""
        content = self._read(LEFT_OUT_FILE)
        if content is None:
            return None
        if not content.endswith(b"\n"):
            raise self._damaged(LEFT_OUT_FILE, "it ends in the middle of a row")
        with scratch_folder() as scratch:
            (scratch / "table.csv").write_bytes(content)
            try:
                table = read_table(scratch / "table.csv")[LEFT_OUT].astype({"value": float})
                for values in table.left_out.dropna():
                    np.array(str(values).split(), float)
            except (ValueError, KeyError) as error:
                raise self._damaged(
                    LEFT_OUT_FILE, "it is not the table that was written"
                ) from error
        # A file that was cut at the end of a row is still a table, but it lacks some last rows.
        finished = set(table.key[table.source.isin([LINES, SEEDS])])
        for key in [*table.key, *_tested_keys(self.figures())]:
            if key not in finished:
                raise self._damaged(LEFT_OUT_FILE, f"it lacks rows for {key}")
        return table

    def _read(self, name: str) -> bytes | None:
        path = self.folder / name
        if self.commit:
            return git("show", f"{self.commit}:./{path.as_posix()}")
        return path.read_bytes() if path.exists() else None

    def _json(self, name: str) -> dict[str, Any]:
        content = self._read(name)
        if content is None:
            return {}
        try:
            values = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise self._damaged(name, "it is not complete JSON") from error
        if not isinstance(values, dict):
            raise self._damaged(name, "it is not a JSON object")
        return values

    def _damaged(self, name: str, reason: str) -> PivotlabError:
        path = self.folder / name
        if self.commit:
            return PivotlabError(
                f"{path} is damaged in commit {self.commit[:7]}: {reason}. "
                "Compare with another revision"
            )
        return PivotlabError(
            f"{path} is damaged: {reason}. Restore it from git, or write it again with `dvc repro`"
        )


def _flattened(values: dict[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _tested_keys(figures: Figures) -> Iterator[str]:
    """Yield the keys that `left_out.csv` must have, given the figures of `metrics.json`."""
    controls = tuple(f"translation.{name}." for name in CONTROLS)
    for key in figures:
        if key.startswith(("translation.", "accuracy.", "gap.")) and not key.startswith(controls):
            yield key
