"""The real pipeline under real DVC, on a profile that is the demo's with smaller sizes."""

import json
import re
import shutil

import pandas as pd
import pytest

from pivotlab.core.digests import digest
from tests.conftest import ROOT
from tests.pipeline.projects import Project, shrunk
from tests.pipeline.test_dependencies import STAGES

SPEAKS = '    log.info("Training begins")\n    with progress('


def test_a_second_repro_runs_nothing(finished, project):
    assert finished.first_run == set(STAGES)
    assert project.stages_run("dvc repro") == set()


def test_the_result_files(finished):
    for name, columns in {
        "directions": "system src tgt bleu chrf spbleu comet off_target",
        "correlations": "system metric feature pearson spearman",
        "regressions": "system metric features fit r2 mae rmse n",
        "accuracy": "task encoder method language seed accuracy n",
        "claims": "paper claim published ours ours_low ours_high verdict",
        "gap": "task language mt_information mt_shift source_quality target_quality "
        "misalignment total",
    }.items():
        assert list(finished.table(name))[: len(columns.split())] == columns.split()
    directions, accuracy = finished.table("directions"), finished.table("accuracy")
    assert len(directions) == 5 * 5 * 4  # tiny, two remedies and two controls
    assert len(accuracy) == 3 * 2 * 3  # tasks, methods, languages

    metrics = json.loads((finished.folder / "reports/demo/metrics.json").read_text())
    zero_shot = directions.query("system == 'tiny' and src != 'en' and tgt != 'en'").chrf.mean()
    assert metrics["translation"]["tiny"]["zero_shot"]["chrf"] == pytest.approx(zero_shot, abs=0.01)
    rows = pd.read_csv(finished.folder / "data/demo/predictions/english/spoken.csv", dtype=str)
    rows = rows.query("language != 'en'")
    right = 100 * (rows.label == rows.prediction).mean()
    assert metrics["accuracy"]["spoken"]["translate-test"] == pytest.approx(right, abs=0.01)
    kept = finished.folder.glob("data/demo/predictions/*/classifiers/*")
    assert [path.name for path in kept] == ["spoken.translate-test.1"]


def test_the_page_stands_alone_and_keeps_text_as_text(finished):
    page = (finished.folder / "reports/demo/index.html").read_text()
    assert "&lt;script&gt;alert(1)&lt;/script&gt; &amp; $5" in page
    assert "<script>alert" not in page
    figures = list((finished.folder / "reports/demo/figures").glob("*.png"))
    assert all(path.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for path in figures)
    assert {path.stem for path in figures} >= {  # scatter plots need scores that vary
        *(f"heat_map-{x}-{y}" for x in ("tiny", "copy") for y in ("bleu", "chrf")),
        "distributions",
        "curves-tiny",
        "remedies-chrf",
        "accuracy",
        "gap-group",
        "gap-language",
    }
    assert re.findall(r'<img src="(data:image/png)', page) == ["data:image/png"] * len(figures)
    assert "minilm-stand-in is a miniature" in page
    assert not re.search(r">(nan|None)<", page)


def test_another_encoder_reruns_only_its_classifiers_and_the_report(project):
    foretold = project.stages_foretold("-S model=deberta")
    ran = project.stages_run("dvc exp run -S model=deberta")
    assert foretold == {"encoders", "finetune_english", "accuracy", "report"}
    assert ran == foretold | {"reproduce"}  # which has nothing to do in this profile
    assert "deberta-stand-in" in project.last.stderr
    (show,) = re.findall(r"^dvc exp show .*", (ROOT / "docs/pipeline.md").read_text(), re.M)
    header = project.run(show.replace("'", "") + " --csv").stdout.splitlines()[0]
    columns = [name for name in header.split(",") if not name.startswith("_headline.")]
    assert columns == ["Experiment", "model"]
    assert project.run("dvc metrics diff").stderr == ""
    diff = json.loads(project.run("dvc metrics diff --json").stdout)["reports/demo/metrics.json"]
    assert diff["encoder.translate-test"] == {"old": "minilm-stand-in", "new": "deberta-stand-in"}
    assert all("translate-test" in key for key in diff)
    assert "deberta-stand-in" in set(project.table("accuracy").encoder)


def test_editing_the_report_a_classifier_or_the_console_trains_no_translation_model(project):
    for package in ("report", "classification/learners", "translation/analysis", "runtime"):
        for path in (project.folder / "src" / "pivotlab" / package).rglob("[a-z]*.py"):
            path.write_text(path.read_text() + "\nEDITED = True\n")
    ran = project.stages_run("dvc repro")
    assert {"report", "finetune", "finetune_english"} <= ran
    assert not ran & {"corpus", "subwords", "train", "translate", "remedies", "score"}
    assert not ran & {"translate_tasks", "adapt"}
    # Nor did the numbers move, although every classifier was trained afresh.
    assert project.run("git status --short reports").stdout == ""


@pytest.mark.parametrize(
    ("file", "old", "new", "retrains"),
    [
        (
            "translation/train/loss.py",
            "self.smoothing if self.training",
            "0.3 if self.training",
            True,
        ),
        ("engines/model/conventions.py", '_JOINER.sub(r"\\1", tokens)', "tokens.lower()", True),
        ("training/loop.py", "    with progress(", SPEAKS, False),
    ],
)
def test_the_loss_and_the_tokeniser_retrain_a_model_and_a_message_does_not(
    project, finished, file, old, new, retrains
):
    shutil.copytree(finished.cache, project.cache)
    trained = set(project.cache.glob("*/models/*/"))
    project.edit(file, old, new)
    assert "train" in project.stages_run("dvc repro train")
    assert (set(project.cache.glob("*/models/*/")) != trained) == retrains
    weights = [digest(x.folder / "data/demo/models") for x in (project, finished)]
    assert (weights[0] != weights[1]) == retrains


def test_classification_with_a_given_engine_needs_no_corpus_and_no_trained_model(
    finished, tmp_path
):
    params, folder = shrunk(), tmp_path / "project"
    folder.mkdir()
    params["whole"] = params["demo"]
    params["demo"] = {
        "extends": "whole",
        "translation_study": False,
        "corpus": {"sources": ["files"]},  # there are none, so reading them would fail
        "translate_tasks": {"engine": str(finished.folder / "data/demo/models/tiny")},
    }
    project = Project.create(folder, shutil.copytree(finished.cache, tmp_path / "warm"), params)
    project.run("dvc repro")
    assert project.table("accuracy").equals(finished.table("accuracy"))
    assert set(project.table("claims").paper) == {"Artetxe et al."}
    assert "translation" not in json.loads((folder / "reports/demo/metrics.json").read_text())
    assert [path.name for path in (folder / "data/demo/models").iterdir()] == [".skipped.csv"]


def test_a_misspelt_setting_of_the_last_stage_stops_the_first(project):
    result = project.run("dvc exp run -S +demo.report.nose=x -S demo.corpus.valid_pairs=3", 255)
    assert "demo.report.nose: no such setting" in result.stderr
    assert "Traceback" not in result.stderr
    assert re.findall(r"Running stage '(\w+)@", result.stdout) == ["check"]


def test_plots_diff_draws_the_training_curves_of_both_revisions(project):
    project.run("dvc exp run train -S demo.train.data.steps=60")
    drawn = project.run("dvc plots diff --json")
    assert (drawn.stderr, list(json.loads(drawn.stdout))) == ("", ["data"])
    plots = json.loads(drawn.stdout)["data"]
    (plot,) = next(found for name, found in plots.items() if name.endswith("valid_loss.tsv"))
    last = pd.DataFrame(plot["content"]["data"]["values"]).astype({"step": int})
    assert last.groupby("rev").step.max().to_dict() == {"HEAD": 200, "workspace": 60}
