"""Sharing results: a real S3 server on loopback, a second clone, and a pull request's diff."""

import shutil
import socket
import subprocess
import time

import pytest
from ruamel.yaml import YAML

from pivotlab.core.digests import digest
from pivotlab.core.files import write_lines
from pivotlab.core.tables import write_table
from tests.conftest import ROOT
from tests.miniatures import phrase_lines
from tests.pipeline.projects import Project, shrunk

KEYS = {"AWS_ACCESS_KEY_ID": "dummy-user", "AWS_SECRET_ACCESS_KEY": "dummy-password"}
WORKFLOW = ROOT / ".github" / "workflows" / "metrics.yml"


@pytest.fixture(scope="module")
def s3(tools, tmp_path_factory):
    """MinIO's address, with the bucket `results`."""
    folder = tmp_path_factory.mktemp("minio")
    (folder / "disk" / "results").mkdir(parents=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    env = dict(zip(("MINIO_ROOT_USER", "MINIO_ROOT_PASSWORD"), KEYS.values(), strict=True))
    env |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "HOME": str(folder)}
    command = [tools / "minio", "server", "--quiet", "--address", "{}:{}".format(*address), "disk"]
    with subprocess.Popen(command, cwd=folder, env=env) as server:
        try:
            while True:
                assert server.poll() is None
                with socket.socket() as probe:
                    if probe.connect_ex(address) == 0:
                        break
                time.sleep(0.1)
            yield "http://{}:{}".format(*address)
        finally:
            server.kill()


@pytest.fixture(scope="module")
def origin(finished, s3, tmp_path_factory):
    """`demo` and then `small` have run and been pushed. `small` differs in its beam."""
    folder = shutil.copytree(finished.folder, tmp_path_factory.mktemp("origin") / "project")
    project, params = Project(folder, finished.cache, **KEYS), shrunk()
    project.run("dvc remote add --default store s3://results/pivotlab")
    project.run(f"dvc remote modify store endpointurl {s3}")
    project.run("dvc remote modify store region us-east-1")
    project.run("dvc push")
    project.digests = {"demo": digest(folder / "data" / "demo")}
    params |= {"profile": "small", "small": shrunk()["demo"]}
    params["small"]["translate"]["decoding"]["beam"] = 2
    YAML().dump(params, folder / "params.yaml")
    for command in ("dvc repro", "dvc push", "git add .", "git commit -m small"):
        project.run(command)
    project.digests["small"] = digest(folder / "data" / "small")
    return project


@pytest.fixture
def clone(origin, tmp_path):
    origin.run(f"git clone . {tmp_path / 'clone'}")
    return Project(tmp_path / "clone", tmp_path / "cache", **KEYS)


def activate(project, profile):
    params = project.folder / "params.yaml"
    params.write_text(params.read_text().replace("profile: small", f"profile: {profile}"))


@pytest.mark.parametrize("profile", ["demo", "small"])
def test_a_clone_pulls_either_profile_and_has_nothing_to_rerun(origin, clone, profile):
    activate(clone, profile)
    clone.run("dvc pull")
    assert [x.name for x in clone.folder.glob("data/*")] == [profile]
    assert digest(clone.folder / "data" / profile) == origin.digests[profile]
    assert clone.stages_run("dvc repro") == set()
    assert clone.run("git status --short reports dvc.lock").stdout == ""


def test_a_clone_pulls_one_model_and_translates_with_it(finished, clone):
    activate(clone, "demo")
    clone.run("dvc pull data/demo/models/tiny")
    assert [x.name for x in clone.folder.glob("data/demo/*")] == ["models"]
    write_lines(text := clone.folder / "de.txt", phrase_lines("de", 3))
    command = f"pivotlab translate {text} --from de --to en --beam 1 --model data/demo/models/tiny"
    assert clone.run(command).stdout == finished.run(command).stdout != "\n" * 3


def test_the_workflow_shows_a_change_in_the_profile_that_is_not_active(clone, tmp_path):
    table = clone.table("left_out")
    table.loc[table.key == "accuracy.spoken.zero-shot", "value"] = 12.34
    write_table(clone.folder / "reports/demo/tables/left_out.csv", table)
    clone.run("git -c user.name=test -c user.email=test@example.org commit --all -m change")
    steps = YAML().load(WORKFLOW)["jobs"]["diff"]["steps"]
    (script,) = (step["run"] for step in steps if "metrics diff" in step.get("run", ""))
    env = clone.env | {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(tmp_path / "out")}
    subprocess.run(["bash", "-e", "-c", script], cwd=clone.folder, env=env, check=True)
    lines = (tmp_path / "comment").read_text().splitlines()
    (row,) = (line for line in lines if line.startswith("| `"))
    cells = [cell.strip() for cell in row.split("|")]
    assert (cells[1], cells[3]) == ("`accuracy.spoken.zero-shot`", "12.3")
    assert "### `demo`" in lines


def test_actionlint_accepts_the_workflow(tools):
    command = [tools / "actionlint", "-shellcheck", tools / "shellcheck", WORKFLOW]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")
