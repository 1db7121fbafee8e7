"""A new metric, benchmark or strategy takes at most one file and one entry."""

import json
import shutil
from pathlib import Path

from ruamel.yaml import YAML

from tests.pipeline.projects import Project, shrunk

ADDITIONS = {  # a registry, the new file beside it, and the new entry
    "translation/scoring/metrics/registry.py": (
        "exact_match.py",
        "from pivotlab.translation.scoring.metrics.exact_match import ExactMatch\n"
        'METRICS["exact"] = Metric("exact match %", ExactMatch)',
    ),
    "classification/data/benchmarks/registry.py": (
        "units.py",
        "from pivotlab.classification.data.benchmarks import units\n"
        'BENCHMARKS["units"] = Benchmark(\n'
        '    units.read, ("en", "de"), {"units": partial(units.read, "train", "en")}\n'
        ")",
    ),
    "classification/strategies.py": (
        None,
        'STRATEGIES["translate-both"] = Strategy(\n'
        '    "translates the training and the test set.", MULTILINGUAL, "beam", VANILLA\n'
        ")",
    ),
}


def test_each_addition_reaches_the_tables_the_metrics_and_the_page(project, finished, tmp_path):
    project = Project(project.folder, shutil.copytree(finished.cache, tmp_path / "warm"))
    for registry, (file, entry) in ADDITIONS.items():
        if file:
            source = Path(__file__).with_name("additions") / file
            shutil.copyfile(source, (project.folder / "src/pivotlab" / registry).with_name(file))
        project.append(registry, entry)
    params = shrunk()
    params["demo"]["tasks"] = {"units": {"methods": ["zero-shot", "translate-both"]}}
    params["demo"]["finetune"]["keep"] = {}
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
    assert set(metrics["accuracy"]["units"]) == {"zero-shot", "translate-both"}
    page = (project.folder / "reports/demo/index.html").read_text()
    assert "exact match %" in page
    assert "translates the training and the test set." in page
    assert "translate-both" in (project.folder / "reports/demo/latex/main.tex").read_text()
