"""Writes the report: metrics.json, figures, LaTeX tables and a self-contained HTML page."""

import base64
import hashlib
import json
import shutil
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pivotlab.classification.analysis.gap import TESTS
from pivotlab.core.controls import CONTROLS
from pivotlab.core.files import write_json, write_text
from pivotlab.core.manifests import Format
from pivotlab.report.classification.tables import Comparison
from pivotlab.report.exports import Exports
from pivotlab.report.facts import RunFacts
from pivotlab.report.findings import cautions, findings
from pivotlab.report.grids import plain
from pivotlab.report.headlines import headlines
from pivotlab.report.metrics import summarise
from pivotlab.report.results import Results
from pivotlab.report.translation.comparison import Systems, marked
from pivotlab.report.translation.explorer import explorer
from pivotlab.report.translation.remedies import Remedies
from pivotlab.report.translation.tables import Tables
from pivotlab.report.wording import label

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
    stored = asdict(facts) | {"libraries": {name: metadata.version(name) for name in _LIBRARIES}}
    write_json(folder / "metrics.json", summarise(results, facts.kept))
    for name in ("figures", "csv", "latex"):
        shutil.rmtree(folder / name, ignore_errors=True)

    templates = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    exports, opening = Exports(folder, results), headlines(results, facts)
    tables = Tables(results, with_published=bool(facts.profile))
    templates.globals.update(image=exports.image, label=label, plain=plain, tables=tables)
    templates.globals.update(
        comparison=Comparison(results), export=exports.table, explorer=explorer
    )
    templates.globals.update(remedies=Remedies(results), controls=CONTROLS, gap_tests=TESTS)
    templates.globals.update(systems=Systems(results), marked=marked)
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    script = (_TEMPLATES / "explorer.js").read_text(encoding="utf-8")
    sentences, warned = findings(results, facts), cautions(results)
    page = templates.get_template("page.html").render(
        results=results,
        facts=facts,
        headlines=opening,
        findings=[x for x in sentences if x not in warned],
        cautions=warned,
        listing=json.dumps({x: y for x, y in stored.items() if y}, indent=2, ensure_ascii=False),
        script=script,
        # The page's Content-Security-Policy allows only this script, and no network requests.
        script_hash="sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_text(folder / "index.html", page + "\n")
    is_short = facts.command == "score" or "english_centric" in results
    RUN.write(folder, **stored)
    return [*(finding.text for finding in opening), *warned] if is_short else sentences
