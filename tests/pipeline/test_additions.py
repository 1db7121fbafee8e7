"""The examples of docs/extending.md in the pipeline, and a benchmark added to the source."""

import json
import shutil
from pathlib import Path

from ruamel.yaml import YAML

from tests.pipeline.additions.examples import code, settings
from tests.pipeline.projects import Project, shrunk

BENCHMARK = """from pivotlab.classification.data.benchmarks import units
BENCHMARKS["units"] = Benchmark(
    units.read, ("en", "de"), {"units": partial(units.read, "train", "en")}
)"""


def test_each_addition_reaches_the_tables_the_metrics_and_the_page(project, finished, tmp_path):
    project = Project(project.folder, shutil.copytree(finished.cache, tmp_path / "warm"))
    benchmarks = project.folder / "src/pivotlab/classification/data/benchmarks"
    shutil.copy(Path(__file__).with_name("additions") / "units.py", benchmarks)
    project.append("classification/data/benchmarks/registry.py", BENCHMARK)
    (project.folder / "methods.py").write_text(code("loss", "remedy", "metric", "strategy"))
    params = shrunk()
    demo = params["demo"]
    demo["additions"] = "methods.py"
    demo["remedies"] |= settings("remedy")["remedies"]
    demo["remedies"]["options"]["distilled"] |= {"lines": 5, "steps": [2]}
    demo["tasks"] = {"units": settings("strategy")["tasks"]["continent"]}
    demo["finetune"]["keep"] = {}
    YAML().dump(params, project.folder / "params.yaml")
    assert "train" not in project.stages_run("dvc repro")

    references = project.folder / "data/demo/testsets/references"
    english, german = ((references / f"{x}.txt").read_text().splitlines() for x in ("en", "de"))
    same = 100 * sum(a == b for a, b in zip(english, german, strict=True)) / len(english)
    scores = project.table("directions").set_index(["system", "src", "tgt"]).exact
    assert scores["copy", "en", "de"] == same
    assert scores.notna().all()
    metrics = json.loads((project.folder / "reports/demo/metrics.json").read_text())
    assert "exact" in metrics["translation"]["tiny"]["zero_shot"]
    assert "exact" in metrics["remedies"]["distilled"]["zero_shot"]
    assert set(metrics["accuracy"]["units"]) == {"zero-shot", "translate-both", "two-votes"}
    page = (project.folder / "reports/demo/index.html").read_text()
    assert "exact match %" in page
    assert "It learns from its own translations through English." in page
    assert "trains on translations, and translates the test set too." in page
    assert "translate-both" in (project.folder / "reports/demo/latex/main.tex").read_text()

    # No setting changes, so only the file itself can tell DVC.
    methods = project.folder / "methods.py"
    methods.write_text(methods.read_text().replace("100 * (translation == reference)", "7"))
    assert project.stages_run("dvc repro score") - {"settings"} == {"check", "remedies", "score"}
    assert set(project.table("directions").exact) == {7}
