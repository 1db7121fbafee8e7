"""A wheel, installed outside the checkout, and the pipeline that it writes."""

import pytest
from ruamel.yaml import YAML

from tests.commands import refusal
from tests.pipeline.projects import Project, shrunk


@pytest.fixture
def new(site, tmp_path):
    """Its work cache is empty, so that the installed code computes everything."""
    (folder := tmp_path / "new").mkdir()
    project = Project(folder, tmp_path / "cache", PYTHONPATH=str(site))
    project.run("pivotlab init .")
    YAML().dump(shrunk(), folder / "params.yaml")
    return project


def test_the_installed_pipeline_gives_the_checkouts_results(new, finished):
    assert not (new.folder / "src").exists()
    assert new.stages_run("dvc repro") == finished.first_run
    metrics = [(x.folder / "reports/demo/metrics.json").read_text() for x in (new, finished)]
    assert metrics[0] == metrics[1]
    assert new.stages_run("dvc repro") == set()


def test_another_installed_version_stops_the_pipeline_until_it_is_upgraded(new):
    (new.folder / "installed.txt").write_text("pivotlab 0.0.1 (000000000000)\n")
    assert "pivotlab init --upgrade" in new.run("dvc repro", 255).stderr
    settings = (new.folder / "params.yaml").read_text()
    new.run("pivotlab init --upgrade .")
    assert (new.folder / "params.yaml").read_text() == settings
    assert new.stages_run("dvc repro check") == {"check"}


def test_a_folder_with_files_is_left_alone(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    assert "is not empty" in refusal(f"init {tmp_path}")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_new_pipeline_has_no_remote_and_sends_no_analytics(new):
    assert new.run("dvc remote list").stdout.strip() == ""
    assert new.run("dvc config --project core.analytics").stdout.strip() == "false"
