"""A user's own files as a task in params.yaml."""

import json
from pathlib import Path

import pandas as pd
import pytest

from pivotlab.classification.data.benchmarks.settings import Tasks, plan_tasks
from pivotlab.classification.data.examples import StoredExamples
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_json, write_text
from pivotlab.core.settings import read_params, validate
from pivotlab.pipeline.profile import check_profile, read_profile
from tests.commands import pivotlab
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


def write_params(own_data, engine):
    params = read_params(ROOT / "params.yaml")
    demo, encoder = params["demo"], str(own_data.encoder)
    demo |= {"translation_study": False, "encoders": {"multilingual": encoder, "english": encoder}}
    demo["tasks"] = {"tickets": {"files": FILES, "methods": ["zero-shot", "translate-test"]}}
    demo["translate_tasks"]["engine"] = str(engine)
    demo["finetune"]["seeds"] = [1]
    write_json(Path("params.yaml"), params)


def test_an_engine_file_serves_the_stages_and_plan_lists_what_it_lacks(own_data, monkeypatch):
    for name in ("inputs/engines/bought.yaml", "elsewhere.yaml"):
        write_text(Path(name), "saved: bought.csv")
    write_params(own_data, "elsewhere.yaml")
    with pytest.raises(SystemExit, match="must be under inputs/engines"):
        run_stages(monkeypatch, "check")
    write_params(own_data, "inputs/engines/bought.yaml")
    assert "without a saved translation" in pivotlab("plan").stderr
    rows = pd.read_csv("inputs/engines/bought.missing.csv", dtype=str)
    rows.assign(translation="भारत").to_csv("inputs/engines/bought.csv", index=False)
    run_stages(monkeypatch, "check", "tasks", "translate_tasks")
    found = StoredExamples(Path("data/demo/translated_tasks/tickets/test.en.vanilla.jsonl"))
    assert [example.texts for example in found] == [("भारत",)] * 40


def test_it_runs_through_the_stages_into_a_report_that_quotes_none_of_it(own_data, monkeypatch):
    write_params(own_data, own_data.engine)
    stages = ["check", "encoders", "tasks", "translate_tasks", "adapt", "finetune fixed"]
    run_stages(monkeypatch, *stages, "finetune english", "accuracy", "report")
    accuracy = json.loads(Path("reports/demo/metrics.json").read_text())["accuracy"]["tickets"]
    assert accuracy["translate-test"] > 85
    assert accuracy["translate-test"] > accuracy["zero-shot"]
    sizes = pd.read_csv("reports/demo/tables/tasks.csv")[["split", "language", "examples"]]
    assert sizes.values.tolist() == [["train", "hi", 120], ["train", "en", 9], ["test", "en", 40]]
    in_git = "".join(
        path.read_text(errors="replace") for path in Path("reports").rglob("*.*") if path.is_file()
    )
    texts = pd.read_csv("inputs/tasks/all.csv").text
    assert [text for text in texts if len(text) > 8 and text in in_git] == []


def test_an_english_encoder_is_refused_for_labels_in_another_language():
    params = read_params(ROOT / "params.yaml")
    params["demo"]["tasks"] = {"tickets": {"files": FILES, "methods": ["translate-test"]}}
    profile = read_profile(params, "demo")
    with pytest.raises(PivotlabError, match="all-MiniLM-L12-v2 knows only English"):
        check_profile(profile)
    check_profile(profile, model="multilingual-minilm")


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
