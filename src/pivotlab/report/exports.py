"""Saving the page's tables and figures as files, and the links that lead to them."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pivotlab.core.digests import digest
from pivotlab.core.files import write_text
from pivotlab.core.tables import write_table
from pivotlab.report.grids import Grid, as_frame, as_latex
from pivotlab.report.results import Results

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
        from pivotlab.report.drawing import save_figure

        path = f"figures/{_file_name([kind, *subject])}"
        save_figure(self.folder / path, kind, self.results, subject, details)
        png = (self.folder / f"{path}.png").read_bytes()
        links = {ending.upper(): quote(f"{path}.{ending}") for ending in ("pdf", "svg")}
        return Image("data:image/png;base64," + base64.b64encode(png).decode(), links)


def _file_name(words: Sequence[str]) -> str:
    name = quote("-".join(words), safe="")
    return name if len(name) <= _LONGEST else f"{words[0]}-{digest(name)[:12]}"
