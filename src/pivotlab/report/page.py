"""Writes the report: metrics.json, figures, LaTeX tables and a self-contained HTML page."""

import base64
import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib import rc_context

from pivotlab.analysis.classification.gap import TESTS
from pivotlab.core.controls import CONTROLS
from pivotlab.core.files import atomic, write_json, write_text
from pivotlab.core.manifests import Format
from pivotlab.report.classification import figures as classification_figures
from pivotlab.report.classification.tables import Comparison
from pivotlab.report.facts import RunFacts
from pivotlab.report.findings import findings
from pivotlab.report.grids import Grid, plain
from pivotlab.report.latex import tabular
from pivotlab.report.metrics import summarise
from pivotlab.report.results import Results
from pivotlab.report.style import STYLE
from pivotlab.report.translation import figures
from pivotlab.report.translation.explorer import explorer
from pivotlab.report.translation.remedies import Remedies
from pivotlab.report.translation.tables import Tables
from pivotlab.report.wording import label

RUN = Format("run", 1)
_TEMPLATES = Path(__file__).with_name("templates")
_LIBRARIES = [
    *("pivotlab", "torch", "transformers", "ctranslate2", "sentencepiece"),
    *("sacrebleu", "sacremoses", "fasttext-numpy2", "babel", "peft", "py3langid", "scikit-learn"),
]


def write_report(folder: Path, facts: RunFacts) -> list[str]:
    """Write the report on the result tables in `folder`, and return its findings.

    The page has a part for each table present. `facts` is shown on it, and stored in `folder`.
    """
    results = Results(folder, facts.tiers)
    stored = asdict(facts) | {"libraries": {name: metadata.version(name) for name in _LIBRARIES}}
    write_json(folder / "metrics.json", summarise(results, facts.kept))
    for name in ("figures", "latex"):
        shutil.rmtree(folder / name, ignore_errors=True)

    def export(grid: Grid, *name: str) -> str:
        write_text(folder / "latex" / f"{_file_name(name)}.tex", tabular(grid))
        return ""

    def image(kind: str, *subject: str, **details: object) -> str:
        """Save a figure in `figures/` as PNG and PDF, and return the PNG as a data URL."""
        path = folder / "figures" / f"{_file_name([kind, *subject])}.png"
        with rc_context(STYLE):  # type: ignore[arg-type]
            draw = (vars(figures) | vars(classification_figures))[kind]
            figure = draw(results, *subject, **details)
            with atomic(path) as scratch:
                figure.savefig(scratch, dpi=130, metadata={"Software": None})
            figure.set_layout_engine("none")  # reuse the layout computed for the PNG
            with atomic(path.with_suffix(".pdf")) as scratch:
                figure.savefig(
                    scratch, metadata=dict.fromkeys(("CreationDate", "Creator", "Producer"))
                )
        return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()

    templates = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    tables = Tables(results, with_published=bool(facts.profile))
    templates.globals.update(image=image, label=label, plain=plain, tables=tables)
    templates.globals.update(comparison=Comparison(results), export=export, explorer=explorer)
    templates.globals.update(remedies=Remedies(results), controls=CONTROLS, gap_tests=TESTS)
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    script = (_TEMPLATES / "explorer.js").read_text(encoding="utf-8")
    sentences = findings(results, facts)
    page = templates.get_template("page.html").render(
        results=results,
        facts=facts,
        findings=sentences,
        listing=json.dumps({x: y for x, y in stored.items() if y}, indent=2, ensure_ascii=False),
        script=script,
        # The page's Content-Security-Policy allows only this script, and no network requests.
        script_hash="sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_text(folder / "index.html", page + "\n")
    RUN.write(folder, **stored)
    return sentences


def _file_name(words: Sequence[str]) -> str:
    return quote("-".join(words), safe="")
