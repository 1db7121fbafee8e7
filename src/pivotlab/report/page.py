"""Writes the report: metrics.json, figures, LaTeX tables and a self-contained HTML page."""

import base64
import hashlib
import json
import shutil
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pivotlab.core.controls import CONTROLS
from pivotlab.core.files import write_json, write_text
from pivotlab.core.manifests import Format
from pivotlab.report.claims import claims_grid
from pivotlab.report.classification.tables import ClassificationTables, task_id
from pivotlab.report.exports import Exports
from pivotlab.report.facts import RunFacts
from pivotlab.report.findings import cautions, findings, headlines
from pivotlab.report.grids import Grid, plain
from pivotlab.report.metrics import summarise
from pivotlab.report.reproduction import ReproductionTables
from pivotlab.report.results import Results
from pivotlab.report.translation.comparison import SystemTables, marked
from pivotlab.report.translation.explorer import explorer
from pivotlab.report.translation.tables import RemedyTables, TranslationTables
from pivotlab.report.wording import Finding, label
from pivotlab.translation.scoring.metrics.registry import lower_is_better

RUN = Format("run", 1)
_TEMPLATES = Path(__file__).with_name("templates")
_LIBRARIES = [
    "pivotlab",
    "torch",
    "transformers",
    "ctranslate2",
    "sentencepiece",
    "sacrebleu",
    "sacremoses",
    "fasttext-numpy2",
    "babel",
    "peft",
    "py3langid",
    "scikit-learn",
]


def write_report(folder: Path, facts: RunFacts) -> list[str]:
    """Write the report on the result tables in `folder`, and return its findings.

    The page has a part for each table present. `facts` is shown on it, and stored in `folder`.
    """
    results = Results(folder, facts.tiers)
    record = asdict(facts)
    record["libraries"] = {name: metadata.version(name) for name in _LIBRARIES}
    metrics = results["variation"].metric.unique() if "variation" in results else []
    record["lower_is_better"] = [metric for metric in metrics if lower_is_better(metric)]
    write_json(folder / "metrics.json", summarise(results, facts.kept))
    for name in ("figures", "csv", "latex"):
        shutil.rmtree(folder / name, ignore_errors=True)

    found, warnings = findings(results, facts), [*facts.notes, *cautions(results)]
    page = _render(Exports(folder, results), facts, record, found, warnings)
    write_text(folder / "index.html", page + "\n")
    RUN.write(folder, **record)
    if facts.command == "score" or "english_centric" in results:
        return [finding.headline for finding in headlines(found)] + warnings
    return [finding.text for finding in found] + warnings


def _render(
    exports: Exports,
    facts: RunFacts,
    record: dict[str, object],
    found: list[Finding],
    warnings: list[str],
) -> str:
    """Return the page's HTML. Each table and figure that it shows is saved through `exports`."""
    results = exports.results
    templates = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # optimising a template costs more than its one rendering saves
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    templates.tests["published"] = Grid.is_published
    templates.globals.update(
        image=exports.image,
        export=exports.table,
        label=label,
        plain=plain,
        marked=marked,
        explorer=explorer,
        task_id=task_id,
        controls=CONTROLS,
        # A user's own systems are not comparable to the paper's.
        tables=TranslationTables(results, with_published=bool(facts.profile)),
        remedies=RemedyTables(results),
        claims_grid=claims_grid,
        reproduction=ReproductionTables(results),
        systems=SystemTables(results),
        classification=ClassificationTables(results),
    )
    scripts = ["explorer.js", "page.js"] if results.is_matrix else ["page.js"]
    script = "".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in scripts)
    filled = {name: value for name, value in record.items() if value}
    return templates.get_template("page.html").render(
        results=results,
        facts=facts,
        headlines=headlines(found),
        findings=found,
        cautions=warnings,
        listing=json.dumps(filled, indent=2, ensure_ascii=False),
        script=script,
        # The page's Content-Security-Policy allows only this script, and no network requests.
        script_hash="sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
