"""Read the results that `pivotlab diff` compares, from the workspace, a commit or an experiment."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from pivotlab.core.controls import CONTROLS
from pivotlab.core.errors import PivotlabError
from pivotlab.core.intervals import SEEDS
from pivotlab.core.manifests import MANIFEST
from pivotlab.core.scratch import scratch_folder
from pivotlab.core.seeds import covers_engine
from pivotlab.core.tables import read_table
from pivotlab.pipeline.changes import LEFT_OUT, LINES, TRANSLATION

METRICS_FILE, LEFT_OUT_FILE = "metrics.json", "tables/left_out.csv"
WORKSPACE = "workspace"  # as in DVC, the name of the files as they stand

Figures = dict[str, object]  # by dotted key, such as accuracy.xnli.zero-shot


def git(*arguments: str) -> bytes | None:
    """Return what a git command prints, or None if it fails."""
    done = subprocess.run(["git", *arguments], capture_output=True)
    return None if done.returncode else done.stdout


def find_commit(name: str) -> str | None:
    """Return the commit of a git revision or a DVC experiment, or None if there is none.

    Several experiments may share a name. As in DVC, one that started from HEAD then counts.
    """
    commit = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    if commit:
        return commit.decode().strip()
    # DVC keeps an experiment as refs/exps/<two digits of its parent>/<the other digits>/<name>.
    listing = git("for-each-ref", "--format=%(objectname) %(refname)", "refs/exps/??/*/*") or b""
    by_parent = {}
    for line in listing.decode().splitlines():
        experiment, reference = line.split(" ", 1)
        _, _, start, rest, experiment_name = reference.split("/", 4)
        if experiment_name == name:
            by_parent[start + rest] = experiment
    if len(by_parent) < 2:
        return next(iter(by_parent.values()), None)
    head = (git("rev-parse", "HEAD") or b"").decode().strip()
    if head not in by_parent:
        raise PivotlabError(
            f"Several experiments are called {name}. Name one by its commit: "
            + ", ".join(experiment[:7] for experiment in by_parent.values())
        )
    return by_parent[head]


@dataclass(frozen=True)
class Revision:
    """The workspace, a git commit or a DVC experiment, under the name that the user gave."""

    name: str
    commit: str | None  # None for the workspace

    @classmethod
    def find(cls, name: str) -> Self:
        if name == WORKSPACE:
            return cls(name, None)
        commit = find_commit(name)
        if commit is None and Path(name, "model").is_dir():
            raise PivotlabError(f"{name} is a run folder. Name a second one to compare it with")
        if commit is None:
            raise PivotlabError(
                f"git knows no revision {name} in this folder, and DVC no experiment of that "
                "name. `dvc exp list --all-commits` lists them"
            )
        return cls(name, commit)

    def profiles(self) -> list[str]:
        """List the profiles that have results here."""
        if self.commit is None:
            paths = list(Path("reports").glob(f"*/{METRICS_FILE}"))
        else:
            listing = git("ls-tree", "-r", "-z", "--name-only", self.commit, "reports") or b""
            paths = [Path(name) for name in listing.decode().split("\0")]
        return sorted(path.parent.name for path in paths if path.match(f"reports/*/{METRICS_FILE}"))

    def results(self, profile: str) -> "StoredResults":
        return StoredResults(Path("reports", profile), self.commit)


@dataclass(frozen=True)
class StoredResults:
    """One profile's folder of results. A damaged file raises an error that names it."""

    folder: Path
    commit: str | None = None  # None for the workspace

    def figures(self) -> Figures:
        return dict(_flattened(self._json(METRICS_FILE)))

    def settings(self) -> dict[str, object]:
        """Return the profile's settings by dotted key, with every default filled in."""
        return dict(_flattened(self._json(MANIFEST).get("settings", {})))

    def lower_is_better(self, key: str) -> bool:
        """Say whether a figure is a rate of errors or a loss of accuracy."""
        metrics = self._json(MANIFEST).get("lower_is_better", ["off_target", "ter"])
        if key.startswith(TRANSLATION):
            return key.rpartition(".")[2] in metrics
        return key.startswith("gap.")

    def engine(self) -> object:
        """Return all that is recorded of how the classifiers' texts were translated, or None."""
        facts = self._json(MANIFEST)
        if not facts.get("engine"):
            return None
        # The engine's record has a digest of its weights, and the seed of its sampling.
        return facts["engine"], facts.get("adapted_engines"), facts.get("settings", {}).get("adapt")

    def varies_engine(self) -> bool:
        """Say whether each classifier seed had its own training run of the engine."""
        facts = self._json(MANIFEST)
        return covers_engine(facts.get("engine", {}), facts.get("settings", {}))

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
        last_source = np.where(table.key.str.startswith(TRANSLATION), LINES, SEEDS)
        finished = set(table.key[table.source == last_source])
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
