"""The profile `replay` under DVC, on the real stored files and with miniature encoders."""

import shutil

import pandas as pd
import pytest
from transformers import AutoModelForSequenceClassification

from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.core.languages import EC40, LANGUAGES
from pivotlab.core.settings import read_params
from pivotlab.runtime.downloads import fetch, read_pins
from pivotlab.translation.scoring import nllb_scores
from tests.conftest import ROOT
from tests.pages import opening
from tests.pipeline.projects import Project


def classifier(folder, labels):
    shutil.copytree(stand_in("roberta").folder, folder)
    model = AutoModelForSequenceClassification.from_pretrained(
        folder, id2label=dict(enumerate(labels))
    )
    model.save_pretrained(folder)


def test_stored_translations_and_scores_reach_the_page(mirror, tmp_path):
    params = read_params(ROOT / "params.yaml") | {"profile": "replay"}
    replay = params["replay"]
    for task in replay["tasks"].values():
        task |= {"languages": ["sw", "zh"], "test": 12}
    replay["tasks"]["xcopa"]["train"] = 4
    replay["reproduce"]["nllb"] = ["3.3B"]
    (folder := tmp_path / "project").mkdir()
    project = Project.create(folder, tmp_path / "cache", params)
    # Folders with the names of the paper's encoders take their place.
    shutil.copytree(stand_in("roberta").folder, folder / replay["encoders"]["english"])
    shutil.copytree(stand_in("xlmr").folder, folder / replay["encoders"]["multilingual"])
    mnli = folder / replay["encoders"]["classifier"]
    classifier(mnli, ["CONTRADICTION", "ENTAILMENT"])
    assert "lacks the labels 'neutral'" in project.run("dvc repro check", 255).stderr
    shutil.rmtree(mnli)
    classifier(mnli, ["CONTRADICTION", "NEUTRAL", "ENTAILMENT"])
    project.run("dvc repro")

    table = project.table("reproduction", "replay")
    assert (
        ",".join(table) == "paper,table,task,method,published,ours,ours_low,ours_high,differences"
    )
    xnli = table.query("task == 'xnli-500'").set_index("method").loc["translate-test with RoBERTa"]
    rows = pd.read_csv(folder / "data/replay/predictions/fixed/xnli-500.csv")
    rows = rows.query("method == 'translate-test'")
    assert (len(rows), xnli.published) == (3 * 12, 79.9)
    assert xnli.ours == pytest.approx(100 * (rows.label == rows.prediction).mean(), abs=1e-4)
    assert "the mean covers 3 of 15 languages" in xnli.differences
    assert list(table.query("task == 'xcopa'").published.dropna().sort_values()) == pytest.approx(
        [-3.8, 3.0, 69.1, 72.9, 75.9]
    )

    published = pd.read_csv(fetch(read_pins(nllb_scores.__file__)["3.3B"]), sep="\t")
    scores = published.set_index("direction").spBLEU
    tags = [LANGUAGES[code].flores for code in EC40]
    pairs = [(scores[f"{x}-{y}"], scores[f"eng_Latn-{y}"]) for x in tags for y in tags if x != y]
    (ours,) = table.ours[table.method.str.endswith("English into the target")]
    assert ours == pytest.approx(pd.DataFrame(pairs).corr().iloc[0, 1], abs=1e-6)
    claims = project.table("nllb_claims", "replay")
    assert len(claims) == 11
    assert not (claims.claim + claims.measure).str.contains("ero-shot").any()

    report = folder / "reports" / "replay"
    assert "Artetxe et al. published 79.9%." in opening(report)[0]
    assert len(project.table("directions", "replay")) == 0  # NLLB's own rows stay out of git
