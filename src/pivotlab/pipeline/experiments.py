"""Experiments on one profile, each tested against a baseline, with one correction for all."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import pandas as pd

from pivotlab.core.errors import PivotlabError
from pivotlab.pipeline.changes import COLUMNS, TRANSLATION, changes, with_verdicts
from pivotlab.pipeline.stored_results import Figures, Revision, StoredResults

_SUMMARIES = ("_headline.", "remedies.")  # keys of metrics.json that only restate tested figures
# Unless the user chooses, the first figure that fits the first of these ranks the experiments.
_RANKED_BY = (
    f"{TRANSLATION}*.zero_shot.spbleu",
    f"{TRANSLATION}*.zero_shot.chrf",
    f"{TRANSLATION}*.chrf",
    "accuracy.*",
    "*",
)


@dataclass(frozen=True)
class Experiment:
    """One profile's results in one revision."""

    name: str
    results: StoredResults

    @cached_property
    def left_out(self) -> pd.DataFrame | None:
        return self.results.left_out()

    def figures(self, as_tested: bool) -> Figures:
        """Return the figures of metrics.json.

        With `as_tested`, those that have a test get all their digits, and their summaries go.
        """
        figures = self.results.figures()
        if not as_tested or self.left_out is None:
            return figures
        kept = {key: value for key, value in figures.items() if not key.startswith(_SUMMARIES)}
        return kept | dict(zip(self.left_out.key, self.left_out.value, strict=True))

    def changed_settings(self, baseline: "Experiment") -> list[str]:
        """List the settings that both have and that differ, as `dvc exp run -S` takes them."""
        theirs = baseline.results.settings()
        return [
            f"{key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in self.results.settings().items()
            if key in theirs and theirs[key] != value
        ]


@dataclass(frozen=True)
class ProfileComparison:
    """The experiments that changed a profile's results, and the tests of those changes."""

    profile: str
    baseline: Experiment
    experiments: list[Experiment]
    tests: pd.DataFrame  # of `with_verdicts`, with each one's name in `experiment`
    patterns: Sequence[str]  # of the figures that the user chose; all if there are none

    def is_chosen(self, key: str) -> bool:
        return _fits(key, self.patterns)

    def of(self, experiment: Experiment) -> pd.DataFrame:
        return self.tests[self.tests.experiment == experiment.name]

    def test(self, experiment: Experiment, key: str) -> Any:
        """Return the row of `tests` on one figure, or None if that cannot be compared."""
        tests = self.of(experiment).dropna(subset="change")
        return next(tests[tests.key == key].itertuples(), None)

    @property
    def ranked_by(self) -> str | None:
        """Return the figure that orders the experiments, or None if nothing was tested."""
        for pattern in (*self.patterns, *_RANKED_BY):
            for key in self.tests.key:
                if _fits(key, [pattern]):
                    return str(key)
        return None

    def ranked(self) -> list[Experiment]:
        """Return the baseline and the experiments, best first. Any without the figure are last."""
        key = self.ranked_by or ""
        rows = self.tests[self.tests.key == key].dropna(subset="change")
        sign = -1 if self.baseline.results.lower_is_better(key) else 1
        gains = dict(zip(rows.experiment, sign * rows.change, strict=True))
        gains[self.baseline.name] = 0
        everyone = [self.baseline, *self.experiments]
        return sorted(everyone, key=lambda one: -gains.get(one.name, float("-inf")))


def compare_revisions(
    revisions: Sequence[Revision], patterns: Sequence[str] = ()
) -> list[ProfileComparison]:
    """Compare the other revisions with the first, in each profile whose results have changed.

    `patterns` such as `*.zero_shot.chrf` limit the figures, and so the tests to correct for.
    """
    first, *others = revisions
    profiles = sorted({profile for revision in others for profile in revision.profiles()})
    if not profiles:
        names = ", ".join(revision.name for revision in others)
        raise PivotlabError(
            f"There are no results under reports/ in {names}. "
            "Run `pivotlab diff` in a pipeline's folder"
        )
    comparisons, known = [], set[str]()
    for profile in profiles:
        baseline = Experiment(first.name, first.results(profile))
        experiments = [Experiment(other.name, other.results(profile)) for other in others]
        known.update(key for one in experiments for key in one.figures(as_tested=True))
        if any(_differ(baseline, experiment) for experiment in experiments):
            tests = pd.concat(_tests(baseline, experiment, patterns) for experiment in experiments)
            tests = with_verdicts(tests.reset_index(drop=True))
            comparisons.append(ProfileComparison(profile, baseline, experiments, tests, patterns))
    for pattern in patterns:
        if not any(_fits(key, [pattern]) for key in known):
            raise PivotlabError(
                f"No figure fits {pattern}. Figures have the dotted keys of metrics.json, such as "
                "translation.tiny.zero_shot.chrf, and * stands for any text"
            )
    return comparisons


def has_tests(baseline: Experiment, experiment: Experiment) -> bool:
    return baseline.left_out is not None and experiment.left_out is not None


def _differ(baseline: Experiment, experiment: Experiment) -> bool:
    as_tested = has_tests(baseline, experiment)
    return baseline.figures(as_tested) != experiment.figures(as_tested)


def _tests(baseline: Experiment, experiment: Experiment, patterns: Sequence[str]) -> pd.DataFrame:
    if baseline.left_out is None or experiment.left_out is None:
        return pd.DataFrame(columns=[*COLUMNS, "experiment"])
    before, after = baseline.results, experiment.results
    is_same_engine = before.engine() is not None and before.engine() == after.engine()
    covers_engine = is_same_engine or (before.varies_engine() and after.varies_engine())
    tests = changes(baseline.left_out, experiment.left_out, covers_engine)
    chosen = [key for key in tests.key if _fits(key, patterns)]
    return tests[tests.key.isin(chosen)].assign(experiment=experiment.name)


def _fits(key: str, patterns: Sequence[str]) -> bool:
    """Say whether a key is one of the patterns or fits one. Every key fits where there are none."""
    return not patterns or key in patterns or any(fnmatchcase(key, one) for one in patterns)
