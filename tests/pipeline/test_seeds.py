"""Several training seeds, through the remedies, the adapted engines and the classifiers."""

import shutil

import pytest
from ruamel.yaml import YAML

from pivotlab.core.digests import digest
from pivotlab.core.files import read_json
from tests.pages import opening
from tests.pipeline.projects import Project, shrunk


def test_a_further_seed_reaches_every_stage_and_leaves_the_first_as_it_was(
    project, finished, tmp_path
):
    project = Project(project.folder, shutil.copytree(finished.cache, tmp_path / "warm"))
    params = shrunk()
    params["demo"]["train"]["seeds"] = [1, 2]
    params["demo"]["finetune"] |= {"seeds": [1, 2], "keep": {}}
    del params["demo"]["tasks"]["spoken"]
    YAML().dump(params, project.folder / "params.yaml")
    before = set(project.cache.glob("*/models/*/"))
    project.run("dvc repro")

    data, report = project.folder / "data/demo", project.folder / "reports/demo"
    assert before
    assert len(set(project.cache.glob("*/models/*/")) - before) == 2  # the model and its remedy
    first = "models/tiny/model.safetensors"
    assert digest(data / first) == digest(finished.folder / "data/demo" / first)
    assert digest(data / first) != digest(data / "models/seed=2/tiny/model.safetensors")

    scores = project.table("directions").query("src != 'en' and tgt != 'en'")
    means = scores.groupby(["system", "seed"]).chrf.mean()
    stored = read_json(report / "metrics.json")
    metrics = stored["translation"] | stored["remedies"]
    for system in ("tiny", "pivot", "backtranslation"):
        assert list(means[system].index) == [1, 2]
        assert metrics[system]["zero_shot"]["chrf"] == pytest.approx(means[system].mean(), abs=0.01)
    assert set(project.table("significance").seeds) == {2}
    for name in ("translated_tasks", "adapted_tasks"):
        assert set(project.table(name).seed) == {1, 2}
    assert not any("for these two runs" in finding for finding in opening(report))
    assert "its own training run of the translation engine" in (report / "index.html").read_text()
