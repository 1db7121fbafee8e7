"""Saving the page's tables and figures as files, and the links that lead to them."""

import base64
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from pivotlab.core.digests import digest
from pivotlab.core.files import atomic, write_text
from pivotlab.report.classification import figures as classification_figures
from pivotlab.report.grids import Grid
from pivotlab.report.latex import tabular
from pivotlab.report.results import Results
from pivotlab.report.style import STYLE
from pivotlab.report.translation import figures as translation_figures

# The result table behind each of the page's tables that has another name.
_SOURCES = {
    **dict.fromkeys(("pearson", "spearman"), "correlations"),
    **dict.fromkeys(("same_family", "same_script"), "groups"),
    **dict.fromkeys(("scores", "faults"), "directions"),
    **dict.fromkeys(
        ("main", "engines", "training_data", "translate_train", "ensembles"), "methods"
    ),
    **{"leads": "variation", "symptom": "remedies", "by_language": "accuracy"},
}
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
        """Save a table in `latex/`. Return the addresses of its data and of that file."""
        write_text(self.folder / (path := f"latex/{_file_name(name)}.tex"), tabular(grid))
        source = "differences" if name[-1] == "differences" else _SOURCES.get(name[0], name[0])
        return {"CSV": f"tables/{source}.csv", "LaTeX": quote(path)}

    def image(self, kind: str, *subject: str, **details: object) -> Image:
        """Draw a figure, and save it in `figures/` as PNG, PDF and SVG."""
        path = f"figures/{_file_name([kind, *subject])}"
        with rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings(
                "ignore", "Glyph .* missing|Matplotlib currently does not support"
            )
            draw = (vars(translation_figures) | vars(classification_figures))[kind]
            figure = draw(self.results, *subject, **details)
            _fix_layout(figure)
            with atomic(png := self.folder / f"{path}.png") as scratch:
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
