"""Saving the page's tables and figures as files, and the links that lead to them."""

import base64
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from pivotlab.core.digests import digest
from pivotlab.core.files import atomic, write_text
from pivotlab.core.tables import write_table
from pivotlab.report.classification import figures as classification_figures
from pivotlab.report.grids import Grid, as_frame, as_latex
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
_LONGEST = 150  # characters of a file's name


@dataclass(frozen=True)
class Image:
    source: str  # the PNG, as a data URL
    links: dict[str, str]


@dataclass(frozen=True)
class Exports:
    folder: Path
    results: Results

    def table(self, grid: Grid, *name: str) -> dict[str, str]:
        """Save a table of the page as CSV and as LaTeX, and return the addresses of both."""
        paths = {"CSV": f"csv/{_file_name(name)}.csv", "LaTeX": f"latex/{_file_name(name)}.tex"}
        write_table(self.folder / paths["CSV"], as_frame(grid))
        write_text(self.folder / paths["LaTeX"], as_latex(grid))
        return {kind: quote(path) for kind, path in paths.items()}

    def image(self, kind: str, *subject: str, **details: object) -> Image:
        """Draw a figure, and save it in `figures/` as PNG, PDF and SVG."""
        path = f"figures/{_file_name([kind, *subject])}"
        png = self.folder / f"{path}.png"
        with rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings(
                "ignore", "Glyph .* missing|Matplotlib currently does not support"
            )
            figure = _FIGURES[kind](self.results, *subject, **details)
            _fix_layout(figure)
            with atomic(png) as scratch:
                figure.savefig(scratch, dpi=_DPI, metadata={"Software": None})
            for ending, keys in _UNDATED.items():
                with atomic(self.folder / f"{path}.{ending}") as scratch:
                    figure.savefig(scratch, dpi=200, metadata=dict.fromkeys(keys))
        source = "data:image/png;base64," + base64.b64encode(png.read_bytes()).decode()
        return Image(source, {ending.upper(): quote(f"{path}.{ending}") for ending in _UNDATED})


def _fix_layout(figure: Figure) -> None:
    """Lay a figure out once. With any layout engine, even "none", each file is drawn twice."""
    figure.set_dpi(_DPI)
    ConstrainedLayoutEngine().execute(figure)
    with rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)


def _file_name(words: Sequence[str]) -> str:
    name = quote("-".join(words), safe="")
    return name if len(name) <= _LONGEST else f"{words[0]}-{digest(name)[:12]}"
