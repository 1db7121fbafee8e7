"""The style and layout shared by all figures, with a colour-blind-safe palette."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"]  # Okabe-Ito palette
MARKERS = "os^Dv<P"
WIDTH = 8.2  # inches
STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "pdf.fonttype": 42,  # embed TrueType fonts, since publishers refuse Type 3
    "svg.fonttype": "none",  # text stays text, which a browser can show in any script
    "svg.hashsalt": "pivotlab",  # or ids are random, and every run changes the file
    "text.parse_math": False,  # a $ in a user-supplied name must not start math mode
}


def short(name: str) -> str:
    """Shorten a user's name in the middle, so that it leaves room for the plot."""
    return name if len(name) <= 24 else f"{name[:12]}…{name[-11:]}"


def look(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def panels(count: int, columns: int, height: float) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(WIDTH, 0.5 + height * rows))
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def legend_above(figure: Figure, markerscale: float = 1, columns: int = 6) -> None:
    """Add one legend above the panels, with an entry for each distinct label."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    if entries:
        figure.legend(
            entries.values(),
            entries.keys(),
            markerscale=markerscale,
            loc="outside upper center",
            ncols=min(columns, len(entries)),
        )
