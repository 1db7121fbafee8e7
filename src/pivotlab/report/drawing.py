"""Drawing a figure and saving it. Only a page that has figures pays for importing matplotlib."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from pivotlab.core.files import atomic
from pivotlab.report.classification import figures as classification_figures
from pivotlab.report.results import Results
from pivotlab.report.style import STYLE
from pivotlab.report.translation import figures as translation_figures

_FIGURES: dict[str, Callable[..., Figure]] = {
    "distributions": translation_figures.distributions,
    "remedies": translation_figures.remedies,
    "heat_map": translation_figures.heat_map,
    "english_sides": translation_figures.english_sides,
    "off_target": translation_figures.off_target,
    "english_centric": translation_figures.english_centric,
    "curves": translation_figures.curves,
    "seen_languages": translation_figures.seen_languages,
    "accuracy": classification_figures.accuracy,
    "ranking": classification_figures.ranking,
    "reliability": classification_figures.reliability,
    "gap": classification_figures.gap,
}
# The metadata to leave out of each kind of file, so that a rerun writes the same bytes.
_UNDATED = {"pdf": ("CreationDate", "Creator", "Producer"), "svg": ("Date", "Creator")}
_DPI = 130  # of the PNG


def save_figure(
    stem: Path, kind: str, results: Results, subject: Sequence[str], details: Mapping[str, object]
) -> None:
    """Draw a figure, and save it as `<stem>.png`, `<stem>.pdf` and `<stem>.svg`."""
    with rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = _FIGURES[kind](results, *subject, **details)
        figure.set_dpi(_DPI)
        ConstrainedLayoutEngine().execute(figure)
        # With any layout engine, even "none", each file is drawn twice. `savefig` gives the figure
        # the engine of the current settings, so these must stay off until the last file is saved.
        with rc_context({"figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)
            with atomic(Path(f"{stem}.png")) as scratch:
                figure.savefig(scratch, dpi=_DPI, metadata={"Software": None})
            _pin_axis_labels(figure)
            for ending, keys in _UNDATED.items():
                with atomic(Path(f"{stem}.{ending}")) as scratch:
                    figure.savefig(scratch, dpi=200, metadata=dict.fromkeys(keys))


def _pin_axis_labels(figure: Figure) -> None:
    """Keep the axes' labels where they were last drawn. Placing one measures every tick's text."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            to_axes = axis.label.get_transform() + axes.transAxes.inverted()
            axis.set_label_coords(*to_axes.transform(axis.label.get_position()))
