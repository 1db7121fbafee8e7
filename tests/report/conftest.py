import json
import shutil
from dataclasses import fields

import pytest

from pivotlab.report.exports import Exports, Image
from pivotlab.report.facts import RunFacts
from pivotlab.report.page import write_report
from tests.conftest import ROOT

_PIXEL = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="


@pytest.fixture(scope="session")
def rebuild():
    """Return a function that writes a run folder's report again, with blanks for its figures."""

    def rebuild(run):
        record = json.loads((run / "pivotlab.json").read_text())
        names = {field.name for field in fields(RunFacts)}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Exports, "image", lambda *_, **__: Image(_PIXEL, {"SVG": "index.html"}))
            write_report(run, RunFacts(**{key: record[key] for key in names & set(record)}))
        return run

    return rebuild


@pytest.fixture(scope="session")
def demo_report(rebuild, tmp_path_factory):
    """The report that this code writes on the committed demo's tables."""
    unused = shutil.ignore_patterns("figures", "csv", "latex")
    run = tmp_path_factory.mktemp("demo") / "run"
    return rebuild(shutil.copytree(ROOT / "reports" / "demo", run, ignore=unused))
