"""`pivotlab diff`: how the results of commits and experiments differ, as Markdown.

The GitHub workflow runs this with only DVC, pandas and SciPy installed.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from pivotlab.core.errors import PivotlabError
from pivotlab.core.verdicts import BETTER, TWO_RUNS, UNCLEAR, WORSE
from pivotlab.pipeline.changes import BEYOND_NOISE, INCOMPARABLE, THESE_RUNS, TRANSLATION
from pivotlab.pipeline.experiments import (
    Experiment,
    ProfileComparison,
    compare_revisions,
    has_tests,
)
from pivotlab.pipeline.markdown import code, folded, table
from pivotlab.pipeline.stored_results import LEFT_OUT_FILE, WORKSPACE, Figures, Revision

_NAMED_SETTINGS = 5  # the most changed settings that are listed


def diff(*names: str, figures: Sequence[str] = ()) -> str:
    """Compare results, as `find_revisions` reads the `names`, and return Markdown."""
    revisions = find_revisions(names)
    parts: list[str] = []
    for comparison in compare_revisions(revisions, figures):
        parts.append(f"### {code(comparison.profile)}")
        if len(comparison.experiments) == 1:
            parts += _changes(comparison, comparison.experiments[0])
        else:
            parts += _several(comparison)
    return "\n\n".join(parts or [f"No result has changed since {code(revisions[0].name)}."]) + "\n"


def find_revisions(names: Sequence[str]) -> list[Revision]:
    """Return the baseline and what is compared with it.

    As in `dvc metrics diff`, the baseline is HEAD by default, and the other side the workspace.
    """
    if len(names) < 2:
        names = [*(names or ["HEAD"]), WORKSPACE]
    for name in names:
        if list(names).count(name) > 1:
            raise PivotlabError(f"{name} would be compared with itself. Name each revision once")
    return [Revision.find(name) for name in names]


def _several(comparison: ProfileComparison) -> Iterator[str]:
    """Rank several experiments, and then give each one's changes in a fold."""
    key, baseline = comparison.ranked_by, comparison.baseline
    ranked = comparison.ranked()
    if key is not None:
        is_lower_better = baseline.results.lower_is_better(key)
        yield (
            f"Ranked by {code(key)}, {'lowest' if is_lower_better else 'highest'} first. Each "
            f"experiment is tested against {code(baseline.name)}, with Holm's correction for all "
            f"{comparison.tests.p.count()} tests. The order of two experiments is not tested."
        )
        header = ["Experiment", "Settings", "Verdict", "Value", "Change", "95% interval"]
        rows = [_ranking_row(comparison, experiment, key) for experiment in ranked]
        yield table([*header, "Corrected p"], rows, text_columns=3)
    for experiment in ranked:
        if experiment is not baseline:
            details = [f"#### {code(experiment.name)}", *_changes(comparison, experiment)]
            clear = comparison.of(experiment).verdict.isin([BEYOND_NOISE, THESE_RUNS]).sum()
            title = f"Row {ranked.index(experiment) + 1}, all figures. Clear changes: {clear}"
            yield folded(title, "\n\n".join(details))


def _ranking_row(comparison: ProfileComparison, experiment: Experiment, key: str) -> list[str]:
    baseline = comparison.baseline
    value = experiment.figures(as_tested=True).get(key)
    start = [code(experiment.name), _settings(experiment, baseline)]
    if experiment is baseline:
        return [*start, "baseline", _figure(value), "", "", ""]
    test = comparison.test(experiment, key)
    if test is None:
        return [*start, "not comparable", _figure(value), "", "", ""]
    verdict = UNCLEAR
    if test.verdict != UNCLEAR:
        verdict = BETTER if (test.change < 0) == baseline.results.lower_is_better(key) else WORSE
        verdict += f", {BEYOND_NOISE if test.verdict == BEYOND_NOISE else TWO_RUNS}"
    return [*start, verdict, _figure(value), *_test_cells(test)]


def _changes(comparison: ProfileComparison, experiment: Experiment) -> Iterator[str]:
    """Yield the Markdown blocks on how one experiment's figures differ from the baseline's."""
    tests, is_tested = comparison.of(experiment), has_tests(comparison.baseline, experiment)
    old, new = comparison.baseline.figures(is_tested), experiment.figures(is_tested)
    settings = _settings(experiment, comparison.baseline)
    if settings:
        yield f"Changed settings: {settings}."
    if is_tested:
        yield from _verdicts(tests)
    else:
        yield f"Nothing could be tested, because one of the runs has no `{LEFT_OUT_FILE}`."
    incomparable = list(tests.key[tests.verdict == INCOMPARABLE])
    if incomparable:
        yield "**Not comparable, because the means cover other directions or languages:**"
        yield _untested(incomparable, old, new)
    # A figure that is gone or new, or a changed name such as an encoder's, needs no test.
    replaced, untested = [], []
    tested = set(tests.key)
    for key in old | new:
        if key in tested or old.get(key) == new.get(key) or not comparison.is_chosen(key):
            continue
        if isinstance(old.get(key), float | int) and isinstance(new.get(key), float | int):
            untested.append(key)
        else:
            replaced.append(key)
    if replaced:
        yield "**Added, removed or replaced:**"
        yield _untested(replaced, old, new)
    unclear = tests[(tests.verdict == UNCLEAR) & (tests.change != 0)]
    if len(unclear):
        yield folded(f"Changes that may be chance: {len(unclear)}", _tested(unclear))
    if untested:
        yield folded(f"Changes without a test: {len(untested)}", _untested(untested, old, new))


def _settings(experiment: Experiment, baseline: Experiment) -> str:
    changed = experiment.changed_settings(baseline)
    named = ", ".join(code(setting) for setting in changed[:_NAMED_SETTINGS])
    if len(changed) > _NAMED_SETTINGS:
        return f"{named} and {len(changed) - _NAMED_SETTINGS} more"
    return named


def _verdicts(tests: pd.DataFrame) -> Iterator[str]:
    """List the significant changes, apart by whether their test covers the training seeds."""
    tests = tests[tests.verdict != INCOMPARABLE]
    total = len(tests)
    covered, uncovered = tests[tests.verdict == BEYOND_NOISE], tests[tests.verdict == THESE_RUNS]
    if len(covered):
        yield f"**Changed beyond noise: {len(covered)} of {total} figures.**"
        yield _tested(covered)
    if len(uncovered):
        yield f"**Changed {TWO_RUNS}: {len(uncovered)} of {total} figures.**"
        yield (
            "These rest on a model that a run trained only once, so another seed alone could "
            "change them as much."
        )
        yield _tested(uncovered)
    if total and covered.empty and uncovered.empty:
        yield f"None of the {total} figures that can be compared shows a clear change."
    moved = tests[tests.key.str.startswith(TRANSLATION) & (tests.change != 0)]
    if not moved.covers_training.all():
        yield (
            "The intervals of the translation scores do not cover the training seed. They do once "
            "both runs have several `train.seeds`."
        )


def _tested(tests: pd.DataFrame) -> str:
    rows = []
    for test in tests.sort_values("p", kind="stable").itertuples():
        rows.append([code(test.key), _figure(test.before), _figure(test.after), *_test_cells(test)])
    return table(["Figure", "Before", "After", "Change", "95% interval", "Corrected p"], rows)


def _test_cells(test: Any) -> list[str]:
    """Return a change, its interval and its corrected p-value."""
    if pd.isna(test.change_low):
        return [f"{test.change:+z.1f}", "", ""]
    interval = f"{test.change_low:+z.1f} to {test.change_high:+z.1f}"
    p = f"{test.p_adjusted:.3f}" if test.p_adjusted >= 0.001 else "<0.001"
    return [f"{test.change:+z.1f}", interval, p]


def _untested(keys: list[str], old: Figures, new: Figures) -> str:
    rows = [[code(key), _figure(old.get(key)), _figure(new.get(key))] for key in keys]
    return table(["Figure", "Before", "After"], rows)


def _figure(value: object) -> str:
    if value is None:
        return "absent"
    return f"{value:z.1f}" if isinstance(value, float) else code(value)
