"""A user's own files as a task in params.yaml."""

import json
from pathlib import Path

import pandas as pd
import pytest

from pivotlab.classify.benchmarks.settings import Tasks, plan_tasks
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_json
from pivotlab.core.settings import read_params, validate
from tests.conftest import ROOT
from tests.own_data import labelled
from tests.release.test_stored import run_stages

FILES = {"train": "inputs/tasks/all.csv", "test": "inputs/tasks/all.csv", "label": "kind"}
FILES |= {"where": "split=train", "test_where": "split=test"}


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train = pd.concat([labelled("hi", 120, 1), labelled("en", 9, 3)])
    parts = {"train": train, "test": labelled("en", 40, 2)}
    rows = pd.concat(parts, names=["split"]).reset_index(level=0).rename(columns={"label": "kind"})
    Path("inputs/tasks").mkdir(parents=True)
    rows.to_csv("inputs/tasks/all.csv", index=False)
    Path("inputs/languages.csv").write_text("code\n")


def test_it_runs_through_the_stages_into_metrics_json(own_data, monkeypatch):
    params = read_params(ROOT / "params.yaml")
    demo, encoder = params["demo"], str(own_data.encoder)
    demo |= {"translation_study": False, "encoders": {"multilingual": encoder, "english": encoder}}
    demo["tasks"] = {"tickets": {"files": FILES, "methods": ["zero-shot", "translate-test"]}}
    demo["translate_tasks"]["engine"] = str(own_data.engine)
    demo["finetune"]["seeds"] = [1]
    write_json(Path("params.yaml"), params)
    stages = ["check", "encoders", "tasks", "translate_tasks", "adapt", "finetune fixed"]
    run_stages(monkeypatch, *stages, "finetune english", "accuracy", "report")
    accuracy = json.loads(Path("reports/demo/metrics.json").read_text())["accuracy"]["tickets"]
    assert accuracy["translate-test"] > 85
    assert accuracy["translate-test"] > accuracy["zero-shot"]
    sizes = pd.read_csv("reports/demo/tables/tasks.csv")[["split", "language", "examples"]]
    assert sizes.values.tolist() == [["train", "hi", 120], ["train", "en", 9], ["test", "en", 40]]


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ({"mine": {"files": FILES | {"train": "elsewhere.csv"}}}, "must be under inputs/tasks"),
        ({"mine": {"files": FILES | {"label": "label"}}}, "no header with the columns"),
        ({"mine": {"files": FILES, "gap": True}}, "English"),
        ({"mine": {"files": FILES, "languages": ["de"]}}, "no test set in de"),
        ({"xnli": {"files": FILES}}, "a benchmark has that name"),
        ({"mine": {}}, "needs `files`"),
    ],
)
def test_a_mistake_shows_in_the_plan(tasks, message):
    with pytest.raises(PivotlabError, match=message):
        plan_tasks(validate(Tasks, tasks, "tasks"), {"all": ("de",)})
