"""The figures of the classification study. Figure numbers refer to Artetxe et al."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pivotlab.classification.analysis.choice import ALL
from pivotlab.classification.analysis.gap import SOURCES
from pivotlab.report.classification.tables import ClassificationTables, in_order, short_name
from pivotlab.report.results import Results, select
from pivotlab.report.style import COLOURS, legend_above, look, panels
from pivotlab.report.wording import label

_ROLES = {"multilingual": "XLM-R", "english": "RoBERTa"}  # and the paper's encoder in each


def accuracy(results: Results) -> Figure:
    """Plot each method's accuracy on each task, beside any published value (Figure 1)."""
    table, theirs = results["methods"], ClassificationTables(results).published
    by_encoder = (table.role == "compared").any()
    if by_encoder:
        table = table.assign(series=table.encoder.map(short_name))
        series = list(table.series.unique())
    else:
        table = table.assign(series=table.role.map(_role_name))
        series = [_role_name(role) for role in [*_ROLES, "ensemble"]]
    methods = in_order(table.method)
    row_height = 0.36 if by_encoder else 0.22
    figure, plots = panels(table.task.nunique(), 3, 0.9 + row_height * len(methods))
    for number, (task, rows) in enumerate(table.groupby("task", sort=False)):
        axes = plots[number]
        for row in rows.itertuples():
            y, style = methods.index(row.method), look(series.index(row.series))
            neighbours = list(select(rows, method=row.method).series)
            place = y + (neighbours.index(row.series) - (len(neighbours) - 1) / 2) * 0.25
            axes.hlines(place, row.accuracy_low, row.accuracy_high, color=style["color"])
            axes.plot(row.accuracy, place, linestyle="", label=row.series, **style)
            if row.role == "compared":
                continue
            printed = select(theirs, task=task, method=row.method)
            for value in printed[printed.encoder.str.startswith(_ROLES.get(row.role, ""))].accuracy:
                axes.plot(value, y, "x", color="#555555", label="published, at full size")
        axes.set_yticks(range(len(methods)), [""] * len(methods) if number % 3 else methods)
        axes.set(title=task, xlabel="accuracy, %", ylim=(len(methods) - 0.5, -0.5))
        axes.grid(axis="y", color="#e6e6e6")
    legend_above(figure, columns=2 if by_encoder else 6)
    return figure


def _role_name(role: str) -> str:
    return f"{label(role)} encoder" if role in _ROLES else label(role)


def ranking(results: Results) -> Figure:
    """Plot the accuracies from `compare` by language, and against prediction time."""
    table = results["ranking"]
    languages, methods = list(table.language.unique()), in_order(table.method)
    figure, (left, right) = panels(2, 2, max(2.4, 0.6 + len(table) * 0.14))
    for index, method in enumerate(methods):
        rows, style = select(table, method=method), look(index)
        offset = (index - (len(methods) - 1) / 2) * 0.7 / len(methods)
        y = rows.language.map(languages.index) + offset
        left.hlines(y, rows.accuracy_low, rows.accuracy_high, color=style["color"])
        left.plot(rows.accuracy, y, linestyle="", label=method, **style)
        mean = select(rows, language=ALL)
        right.vlines(
            mean.seconds_per_1000, mean.accuracy_low, mean.accuracy_high, color=style["color"]
        )
        right.plot(mean.seconds_per_1000, mean.accuracy, linestyle="", **style)
    left.set_yticks(range(len(languages)), languages)
    left.set(xlabel="accuracy, %", ylim=(len(languages) - 0.5, -0.5))
    right.set(xlabel="seconds per 1,000 predictions", ylabel="accuracy over all languages, %")
    right.set_xlim(-0.03 * right.get_xlim()[1])
    legend_above(figure, columns=3)
    return figure


def reliability(results: Results) -> Figure:
    """Plot accuracy against confidence, and against the share of texts above each threshold."""
    figure, (left, right) = panels(2, 2, 2.6)
    left.plot([0, 100], [0, 100], color="#999999", linewidth=0.8)
    for index, (kind, rows) in enumerate(
        results["reliability"].groupby("probabilities", sort=False)
    ):
        sizes = 10 + 200 * rows.n / rows.n.sum()
        left.scatter(rows.confidence, rows.accuracy, sizes, label=kind, alpha=0.8, **look(index))
    left.set(xlabel="confidence, % (marker area: examples)", ylabel="accuracy, %")
    rows = results.rows("thresholds", language=ALL).query("n > 0").drop_duplicates("n")
    right.plot(rows.answered, rows.accuracy, **look(1))
    for row in rows.itertuples():
        place = row.answered, row.accuracy
        right.annotate(f"{row.min_probability:g}", place, (4, 4), textcoords="offset points")
    right.set(xlabel="texts labelled at each --min-probability, %", ylabel="their accuracy, %")
    right.set_xlim(0, 108)
    legend_above(figure)
    return figure


def gap(results: Results, by: str) -> Figure:
    """Plot the gap's sources by `group` or `language`, negative ones to the left (Figure 2)."""
    table: pd.DataFrame = results["gap_groups" if by == "group" else "gap"]
    figure, plots = panels(table.task.nunique(), 3, 1 + 0.25 * table[by].nunique())
    for axes, (task, rows) in zip(plots, table.groupby("task", sort=False), strict=True):
        places, values = np.arange(len(rows)), rows[SOURCES].to_numpy()
        right, left = values.clip(min=0).cumsum(axis=1), values.clip(max=0).cumsum(axis=1)
        starts = np.where(values < 0, left, right) - values
        for n, name in enumerate(SOURCES):
            axes.barh(places, values[:, n], 0.7, starts[:, n], color=COLOURS[n], label=label(name))
        axes.plot(rows.total, places, "D", color="black", markersize=4, label="total")
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_yticks(places, rows[by].map(label))
        axes.set(title=task, xlabel="points of accuracy lost", ylim=(len(rows) - 0.5, -0.5))
        axes.use_sticky_edges = False
        if axes is not plots[0]:
            axes.sharex(plots[0])
    plots[0].autoscale(axis="x")
    legend_above(figure, columns=3)
    return figure
