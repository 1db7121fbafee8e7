"""What users stored with a release opens whole. These tests stay for good."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from pivotlab import api
from pivotlab.core.files import write_json
from pivotlab.core.settings import read_params
from tests.commands import pivotlab, table
from tests.conftest import ROOT
from tests.release import later_program, program
from tests.release.test_interface import flattened

pytestmark = pytest.mark.usefixtures("no_drawing")


def run_stages(monkeypatch, *commands):
    for name, *arguments in map(str.split, commands):
        monkeypatch.setattr(sys, "argv", [name, "demo", *arguments])
        runpy.run_path(str(ROOT / "stages" / f"{name}.py"), run_name="__main__")


def texts(folder, pattern):
    found = {path: path.read_text(encoding="utf-8") for path in Path(folder).glob(pattern)}
    assert found
    return found


@pytest.mark.parametrize("backend", ["ctranslate2", "transformers"])
def test_a_model_translates_as_it_did(release, backend):
    assert program.translate(backend) == release["translations"]


def test_a_run_folder_predicts_as_it_did(release):
    for folder in ("data", "encoder"):
        shutil.rmtree(folder)
    for found, expected in zip(program.predict("run"), release["predictions"], strict=True):
        assert found == pytest.approx(expected, abs=1e-4)
    pivotlab("predict run test.csv --out labelled.csv")
    labels = [x["label"] for x in release["predictions"]]
    assert [x.removeprefix("'") for x in pd.read_csv("labelled.csv").prediction] == labels


@pytest.mark.parametrize("release", ["418328a"], indirect=True)
def test_a_model_translates_with_its_shortlists_as_it_did(release):
    assert later_program.translate_with_shortlists() == release["shortlisted"]


@pytest.mark.parametrize("release", ["418328a"], indirect=True)
def test_a_probes_run_folder_predicts_as_it_did(release):
    shutil.rmtree("encoder")
    found = later_program.predict_english("probe-float32")
    for prediction, expected in zip(found, release["probes"]["float32"], strict=True):
        assert prediction == pytest.approx(expected, abs=1e-3)
    # CPUs round differently in int8, which may flip a near tie.
    found = later_program.predict_english("probe-int8")
    pairs = zip(found, release["probes"]["int8"], strict=True)
    clear = [(new["label"], old["label"]) for new, old in pairs if old["probability"] > 0.7]
    assert len(clear) >= 8
    assert [new for new, _ in clear] == [old for _, old in clear]


def test_a_table_of_scores_is_explained_as_it_was(release):
    factors = api.Factors(sizes="sizes.csv", temperature=5, pieces="data/demo/pieces.csv")
    api.explain("reports/demo/tables/directions.csv", "out", factors=factors)
    keys, figures = ["system", "metric", "feature"], ["pearson", "spearman", "n"]
    expected = pd.DataFrame(release["explained"]).set_index(keys)[figures].dropna()
    assert len(expected) > 10
    found = table("correlations").set_index(keys).loc[expected.index, figures]
    assert found.to_numpy(float) == pytest.approx(expected.to_numpy(float), abs=1e-4)


def test_stored_translations_and_predictions_give_the_same_report(release, monkeypatch):
    reports = Path("reports/demo")
    columns = {path.stem: set(pd.read_csv(path)) for path in (reports / "tables").glob("*.csv")}
    metrics = flattened(json.loads((reports / "metrics.json").read_text()))
    if "remedies" not in release["stages"]:  # the changelog's upgrade step for such a pipeline
        params = read_params(Path("params.yaml"))
        params["demo"]["remedies"] = {}
        write_json(Path("params.yaml"), params)
        run_stages(monkeypatch, "remedies")
    run_stages(monkeypatch, "check", "detector", "score", "analyse", "accuracy", "report")

    for name, expected in columns.items():
        assert expected <= set(table(name, reports)), name
    found = flattened(json.loads((reports / "metrics.json").read_text()))
    # A share of the pivot's gain is left out where, over test lines too, that gain may be none.
    assert [key for key in metrics if key not in found and "gap_closed" not in key] == []
    # The detector was trained afresh, so off-target rates may differ.
    kept = {key: x for key, x in metrics.items() if key in found and "off_target" not in key}
    assert {key: found[key] for key in kept} == pytest.approx(kept, abs=0.011)


@pytest.mark.slow
def test_a_stored_corpus_and_stored_tasks_train_again(release, monkeypatch):
    pieces = texts("data/demo", "pieces.csv")
    examples = table("accuracy", "reports/demo")[["task", "method", "language", "n"]]
    params = Path("params.yaml")
    params.write_text(params.read_text().replace("steps: 700", "steps: 5"))
    run_stages(monkeypatch, "subwords", "train", "finetune fixed", "finetune english", "accuracy")
    assert texts("data/demo", "pieces.csv") == pieces
    assert table("accuracy", "reports/demo")[list(examples)].equals(examples)
    assert len(program.translate("transformers")) == len(release["translations"])
