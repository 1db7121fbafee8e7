"""The translation study's figures. Numbers refer to Tan and Monz."""

import math
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from numpy.typing import ArrayLike

from pivotlab.core.controls import CONTROLS
from pivotlab.core.languages import ENGLISH, TIERS
from pivotlab.report.results import SMALLEST_BAND, Results, select
from pivotlab.report.style import WIDTH, legend_above, look, panels, short
from pivotlab.report.wording import label
from pivotlab.translation.analysis.off_target import LOW, with_rates
from pivotlab.translation.analysis.training import is_non_english
from pivotlab.translation.analysis.variation import is_zero_shot
from pivotlab.translation.scoring.metrics.registry import OFF_TARGET, lower_is_better
from pivotlab.translation.shared_directions import on_shared_directions

_THIN: dict[str, Any] = {"linewidth": 0.6, "alpha": 0.6}
_MOST_CODES = 60  # that can be read along one axis
_MANY_POINTS = 2000  # more than these are drawn smaller and fainter


def _dots(axes: Axes, x: ArrayLike, y: ArrayLike, index: int, name: str | None = None) -> None:
    """Draw a point for each direction, in the colour and shape of `index`."""
    shrink = min(1, (_MANY_POINTS / max(1, np.size(x))) ** 0.3)
    style = {
        "linestyle": "",
        "markersize": 3 * shrink,
        "markeredgewidth": 0,
        "alpha": 0.5 * shrink**1.5,
    }
    axes.plot(x, y, label=name, rasterized=True, **style, **look(index))


def _legend_of_dots(figure: Figure) -> None:
    legend_above(figure)
    for legend in figure.legends:
        for line in legend.get_lines():
            line.set(markersize=6, alpha=0.8)


def _axis_label(metric: str) -> str:
    if lower_is_better(metric) and metric != OFF_TARGET:
        return f"{label(metric)} (lower is better)"
    return label(metric)


def distributions(results: Results) -> Figure:
    """Plot the distributions of each system's supervised and zero-shot scores (Figure 1)."""
    height = 0.7 + 0.55 * len(results.systems(results.metrics[0]))
    figure, plots = panels(len(results.metrics), 2, height)
    spread = np.random.default_rng(0)
    for axes, metric in zip(plots, results.metrics, strict=True):
        systems = results.systems(metric)
        scores = select(results.scores, metric=metric)
        shared = on_shared_directions(scores.assign(side=is_zero_shot(scores)), ["side"])
        for place, system in enumerate(systems):
            table = select(shared, system=system)
            groups = {"supervised": ~is_zero_shot(table), "zero_shot": is_zero_shot(table)}
            for index, (group, rows) in enumerate(groups.items()):
                x = table.score[rows]
                if len(x):
                    y = place + (index - 0.5) * 0.4
                    heights = y + spread.uniform(-0.14, 0.14, len(x))
                    _dots(axes, x, heights, index, results.group_name(group))
                    axes.vlines(x.mean(), y - 0.18, y + 0.18, color="black", linewidth=1.2)
        axes.set_yticks(range(len(systems)), list(map(short, systems)))
        axes.set(xlabel=_axis_label(metric), ylim=(len(systems) - 0.5, -0.5))
    _legend_of_dots(figure)
    return figure


def remedies(results: Results, metric: str) -> Figure:
    """Plot the zero-shot scores of the baseline and each remedy. The paper has no such figure."""
    systems = list(results["remedies"].system.unique())
    scores = results.with_remedies[is_non_english(results.with_remedies)]
    metrics = [name for name in (metric, OFF_TARGET) if name in set(scores.metric)] or [metric]
    figure, plots = panels(len(metrics), 2, 0.3 + 0.4 * len(systems))
    spread = np.random.default_rng(0)
    for axes, name in zip(plots, metrics, strict=True):
        for place, system in enumerate(systems):
            x = select(scores, system=system, metric=name).score
            if len(x):
                heights = place + spread.uniform(-0.3, 0.3, len(x))
                _dots(axes, x, heights, 1)
                axes.vlines(x.mean(), place - 0.38, place + 0.38, color="black", linewidth=1.2)
        axes.set_yticks(range(len(systems)), systems if axes is plots[0] else [""] * len(systems))
        axes.set(xlabel=_axis_label(name), ylim=(len(systems) - 0.5, -0.5))
    return figure


def heat_map(results: Results, system: str, metric: str) -> Figure:
    """Plot one system's score for every source and target language (Figures 12 and 13).

    Bright is good. Where the languages are too many to name, their tiers or families are named.
    """
    tier = {code: name for name, codes in results.languages_by_tier.items() for code in codes}
    order = list(tier)
    table = select(results.scores, system=system, metric=metric)
    grid = table.pivot(index="src", columns="tgt", values="score")
    figure = Figure(figsize=(WIDTH, min(7.3, 1.5 + 0.45 * len(order))))
    axes = figure.subplots()
    image = axes.imshow(
        grid.reindex(index=order, columns=order),
        cmap="viridis_r" if lower_is_better(metric) else "viridis",
        vmin=min(0, table.score.min()),
        interpolation="nearest",
    )
    figure.colorbar(image, label=_axis_label(metric), shrink=0.6)
    axes.set(xlabel="target", ylabel="source")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)

    is_crowded = len(order) > _MOST_CODES
    names = [label(tier[code]) for code in order]
    if is_crowded and not set(tier.values()) & set(TIERS):
        names = [label("english") if x == ENGLISH else results.families[x] for x in order]
    bands = _draw_bands(axes, names, 0.5 if is_crowded else 1.2)
    if is_crowded and any(bands.values()):
        ticks = {place: name or "other" for place, name in bands.items()}
    else:
        ticks = dict(list(enumerate(order))[:: math.ceil(len(order) / _MOST_CODES)])
        for place, name in bands.items():
            if name != label("english"):
                axes.text(place, -0.6, name, ha="center", va="bottom")
    size = min(8, 380 / len(ticks))
    axes.set_xticks(list(ticks), ticks.values(), rotation=90, fontsize=size)
    axes.set_yticks(list(ticks), ticks.values(), fontsize=size)
    return figure


def _draw_bands(axes: Axes, names: list[str], width: float) -> dict[float, str]:
    """Draw lines between the runs of one name. Return the middle of each that has room for it."""
    middles, start = {}, -0.5
    for name, run in groupby(names):
        length = len(list(run))
        if start > 0:
            axes.axvline(start, color="white", linewidth=width)
            axes.axhline(start, color="white", linewidth=width)
        if length >= SMALLEST_BAND * len(names) - 1:  # English is taken out of its family
            middles[start + length / 2] = name
        start += length
    return middles


def english_sides(results: Results, system: str, metric: str) -> Figure:
    """Plot zero-shot scores against source-to-English and English-to-target scores (Figure 2)."""
    table = select(results.scores, system=system, metric=metric)
    zero_shot = table[is_zero_shot(table) & is_non_english(table)]
    has_tiers = not set(results.languages_by_tier).isdisjoint(TIERS)
    figure, plots = panels(2, 2, 3)
    for axes, side, other in zip(plots, ("src", "tgt"), ("tgt", "src"), strict=True):
        supervised = table[table[other] == ENGLISH].set_index(side).score
        for index, tier in enumerate([*TIERS, ""]):
            rows = zero_shot[zero_shot[side].isin(results.languages_by_tier.get(tier, []))]
            if len(rows):
                x = rows[side].map(supervised)
                _dots(axes, x, rows.score, index if has_tiers else 0, label(tier) or None)
    name, kind = label(metric), results.group_name("zero_shot", system)
    plots[0].set(xlabel=f"{name}, source into English", ylabel=f"{kind} {_axis_label(metric)}")
    plots[1].set(xlabel=f"{name}, English into target")
    _legend_of_dots(figure)
    return figure


def off_target(results: Results, system: str, metric: str) -> Figure:
    """Plot zero-shot scores against the off-target rate, overall and at low rates (Figure 3)."""
    table = select(with_rates(results.scores), system=system, metric=metric)
    figure, (every, few) = panels(2, 2, 2.6)
    low = table[table.rate < LOW]
    _dots(every, table.rate, table.score, 0)
    _dots(few, low.rate, low.score, 0)
    kind = results.group_name("zero_shot", system)
    every.set(xlabel="off-target, %", ylabel=f"{kind} {_axis_label(metric)}", xlim=(-2, 102))
    few.set(xlabel=f"off-target, below {LOW}%", xlim=(-0.1, LOW), ylim=every.get_ylim())
    if low.empty:
        few.text(0.5, 0.5, "no direction", ha="center", transform=few.transAxes)
    return figure


def english_centric(results: Results, system: str, metric: str) -> Figure:
    """Plot each language's scores into and out of English, beside what its data size predicts.

    The strongest language comes first. Many languages take several rows, on one scale.
    """
    table = results.rows("english_centric", system=system, metric=metric)
    means = table.groupby("language").score.mean()
    order = list(means.sort_values(ascending=lower_is_better(metric)).index)
    count = math.ceil(len(order) / _MOST_CODES)
    figure, plots = panels(count, 1, 2.8 if count == 1 else 2.2)
    for axes, part in zip(plots, np.array_split(order, count), strict=True):
        codes = list(part)
        for index, (group, rows) in enumerate(table.groupby("group", sort=False)):
            shown, style = rows.set_index("language").reindex(codes), look(index)
            scores, name = shown.score.to_numpy(), label(group)
            axes.plot(scores, linestyle="", markersize=4, label=name, **style)
            axes.plot(shown.expected.to_numpy(), "_", color=style["color"])
        axes.set_xticks(
            range(len(codes)),
            codes,
            rotation=90 if len(codes) > 25 else 0,
            fontsize=min(9, 450 / len(codes)),
        )
        axes.set(ylabel=_axis_label(metric))
        if axes is not plots[0]:
            axes.sharey(plots[0])
    legend_above(figure)
    return figure


def curves(results: Results, system: str) -> Figure:
    """Plot the training and validation losses, then perplexity by tier (Figures 4 and 5).

    Further seeds are drawn as thin lines.
    """
    curve, *further = results.curves[system]
    titles = {"supervised": "supervised, by tier", "zero_shot": "zero-shot, by the target's tier"}
    kinds = [kind for kind in titles if any(name.startswith(kind) for name in curve)]
    figure, (losses, *watched) = panels(1 + len(kinds), 3, 2.6)
    for name, dashes in (("train_loss", "-"), ("valid_loss", "--")):
        if name in curve:
            losses.plot(curve[name], dashes, color="#333333", label=label(name))
            for other in further:
                losses.plot(other[name], dashes, color="#333333", **_THIN)
    losses.set(xlabel="update", ylabel="loss per token")
    for axes, kind in zip(watched, kinds, strict=True):
        for index, tier in enumerate(TIERS):
            name = f"{kind}_{tier}_loss"
            if name in curve:
                axes.plot(np.exp(curve[name]), markersize=3, label=label(tier), **look(index))
                for other in further:
                    axes.plot(np.exp(other[name]), color=look(index)["color"], **_THIN)
        axes.set(xlabel="update", ylabel="perplexity", title=titles[kind], yscale="log")
        axes.yaxis.set_major_formatter("{x:,.0f}")
        low, high = axes.get_ylim()
        if high < 100 * low:  # ticks at powers of ten alone would be too few
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 5 * low else "all"))
        axes.yaxis.set_minor_formatter("")
    legend_above(figure)
    return figure


def seen_languages(results: Results, system: str, metric: str, unseen: list[str]) -> Figure:
    """Plot each language's mean scores, with those seen in pretraining first (Figures 9 to 11)."""
    table = results.rows("languages", metric=metric)
    codes = sorted(select(table, system=system).language.unique(), key=lambda code: code in unseen)
    systems = [name for name in results.systems(metric) if name not in CONTROLS]
    figure, plots = panels(table.group.nunique(), 1, 2)
    for axes, (group, rows) in zip(plots, table.groupby("group", sort=False), strict=True):
        for index, name in enumerate(systems):
            means = select(rows, system=name).set_index("language")["mean"].reindex(codes)
            axes.plot(
                means.to_numpy(), linestyle="", markersize=4, label=short(name), **look(index)
            )
        first = sum(code not in unseen for code in codes)
        axes.axvspan(first - 0.5, len(codes) - 0.5, color="#eeeeee", zorder=0)
        axes.set_xticks(range(len(codes)), codes, fontsize=7)
        title = results.group_name(group) if group == "zero_shot" else label(group)
        axes.set(ylabel=_axis_label(metric), title=title, xlim=(-0.5, len(codes) - 0.5))
    legend_above(figure)
    return figure
