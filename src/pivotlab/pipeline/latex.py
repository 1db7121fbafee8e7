"""`pivotlab diff --latex`: a table of experiments for a paper, with the same tests."""

from collections.abc import Sequence
from itertools import groupby

from pivotlab.core.errors import PivotlabError
from pivotlab.pipeline.changes import BEYOND_NOISE, THESE_RUNS, TRANSLATION, seed_deviations
from pivotlab.pipeline.diff import find_revisions
from pivotlab.pipeline.experiments import Experiment, ProfileComparison, compare_revisions
from pivotlab.report.grids import Cell, Grid, as_latex
from pivotlab.report.wording import label

_MARKS = {BEYOND_NOISE: "*", THESE_RUNS: "(*)"}
_LEGEND = """\
% Each figure is the mean over training seeds, with their standard deviation if there are several.
% * differs from the first row at 5%, by a test that covers the seeds (Holm, {tests} tests).
% (*) differs for these two runs only: another seed alone could do the same.
% n/a is absent, or a mean over other directions or languages than the first row's.
"""


def latex_tables(*names: str, figures: Sequence[str] = ()) -> str:
    """Return a `tabular` for each profile that changed, with the baseline in its first row."""
    tables = []
    for comparison in compare_revisions(find_revisions(names), figures):
        if len(comparison.tests):
            legend = _LEGEND.format(tests=comparison.tests.p.count())
            tables.append(legend + as_latex(_grid(comparison)))
    if not tables:
        raise PivotlabError("No figure that can be tested has changed, so there is no table")
    return "\n".join(tables)


def _grid(comparison: ProfileComparison) -> Grid:
    titles = {key: _titles(key) for key in comparison.tests.key}
    tops = list(dict.fromkeys(top for top, _ in titles.values()))
    keys = sorted(titles, key=lambda key: tops.index(titles[key][0]))
    groups = [(top, len(list(run))) for top, run in groupby(titles[key][0] for key in keys)]
    columns = [(titles[key][1], True) for key in keys]
    others = [one for one in comparison.ranked() if one is not comparison.baseline]
    rows = [_row(comparison, experiment, keys) for experiment in (comparison.baseline, *others)]
    return Grid([("", 1), *groups], [("experiment", False), *columns], rows)


def _titles(key: str) -> tuple[str, str]:
    """Return a figure's upper and lower heading, such as "tiny, zero-shot" and "chrF++"."""
    if key.startswith(TRANSLATION):
        system, group, metric = key.removeprefix(TRANSLATION).rsplit(".", 2)
        return f"{system}, {label(group)}", label(metric)
    kind, _, rest = key.partition(".")
    task, _, name = rest.rpartition(".")
    return f"{task}, {kind}", label(name)


def _row(comparison: ProfileComparison, experiment: Experiment, keys: list[str]) -> list[Cell]:
    values = experiment.figures(as_tested=True)
    left_out = experiment.left_out
    deviations = seed_deviations(left_out) if left_out is not None else {}
    cells = [Cell(experiment.name)]
    for key in keys:
        test = comparison.test(experiment, key)
        if test is None and experiment is not comparison.baseline:
            cells.append(Cell("n/a"))
            continue
        mark = _MARKS.get(test.verdict, "") if test else ""
        deviation = f"{deviations[key]:.1f}" if key in deviations else ""
        cells.append(Cell(f"{values[key]:z.1f}{mark}", sd=deviation))
    return cells
