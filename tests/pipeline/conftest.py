import shutil
import subprocess
import sys

import pytest
from filelock import FileLock

from pivotlab.core.files import read_json, write_json
from tests.conftest import ROOT
from tests.pipeline.projects import Project, shrunk


@pytest.fixture(scope="session")
def finished(tmp_path_factory, worker_id):
    """All workers share it, so run DVC only in a copy."""
    base = tmp_path_factory.getbasetemp()
    base = base if worker_id == "master" else base.parent
    folder, cache, ran = (base / f"finished-{name}" for name in ("project", "cache", "stages.json"))
    with FileLock(base / "finished.lock"):
        if not ran.exists():
            folder.mkdir()
            project = Project.create(folder, cache, shrunk())
            stages = project.stages_run("dvc repro")
            project.run("git add .")
            project.run("git commit -m results")
            write_json(ran, sorted(stages))
    project = Project(folder, cache)
    project.first_run = set(read_json(ran))
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy of the finished project, with an empty work cache."""
    return Project(shutil.copytree(finished.folder, tmp_path / "project"), tmp_path / "cache")


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """It has pivotlab alone. The libraries are those that the tests run on."""
    folder, pip = tmp_path_factory.mktemp("site"), [sys.executable, "-m", "pip"]
    alone = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", *alone, "--wheel-dir", folder, ROOT], check=True)
    (wheel,) = folder.iterdir()
    subprocess.run([*pip, "install", *alone, "--target", folder / "site", wheel], check=True)
    return folder / "site"
