"""A user's own files and local models under real DVC and git.

The pipeline keeps its dependencies, but the stages of dvc.yaml do no work.
"""

import json
import re
import shutil

import pytest
from ruamel.yaml import YAML

from pivotlab.api import init
from pivotlab.core.files import write_json, write_text
from pivotlab.core.settings import read_params
from pivotlab.pipeline.init import list_metrics
from tests.conftest import ROOT
from tests.pipeline.projects import Project

OWN = [f"inputs/{x}/own.txt" for x in ("corpus", "engines", "monolingual", "tasks", "testsets")]
SECRET = "What a customer wrote"


def hollow_out(folder, names):
    """Keep the named stages, each with one output and no dependency on the others."""
    pipeline = read_params(folder / "dvc.yaml")["stages"]
    stages = {name: pipeline[name] for name in names}
    of_stages = re.compile(r"(data|reports)/\$\{item\}/(?!sections)")
    for name, stage in stages.items():
        deps = [path for path in stage["do"]["deps"] if not of_stages.match(path)]
        stage["do"] |= {"cmd": f"echo done > {name}.out", "outs": [f"{name}.out"], "deps": deps}
    YAML().dump({"stages": stages}, folder / "dvc.yaml")


def opened(folder, tmp_path):
    return Project(folder, tmp_path / "cache", PYTHONPATH=str(ROOT / "src"))


@pytest.fixture
def new(tmp_path):
    init(tmp_path / "new")
    project = opened(tmp_path / "new", tmp_path)
    project.run("git config user.name test")
    project.run("git config user.email test@example.org")
    return project


@pytest.mark.slow
def test_own_files_go_to_the_remote_and_not_into_git(new, tmp_path):
    hollow_out(new.folder, ["tasks"])
    new.run(f"dvc remote add --default store {tmp_path}/remote")
    for name in OWN:
        write_text(new.folder / name, SECRET)
    new.run("git add .")
    new.run("git commit -m start")
    assert not new.run("git ls-files *own.txt").stdout
    for command in ("dvc exp run", "git add .", "git commit -m run", "dvc push"):
        new.run(command)
    assert SECRET not in new.run("git log --all --patch").stdout

    new.run(f"git clone . {tmp_path}/clone")
    clone = opened(tmp_path / "clone", tmp_path)
    clone.run("dvc pull")
    for project in (new, clone):
        assert {(project.folder / name).read_text() for name in OWN} == {SECRET}
    assert "Running stage" not in clone.run("dvc repro").stdout

    shutil.rmtree(clone.folder / "inputs/monolingual")
    refused = clone.run("pivotlab stage folders inputs/files.dvc", status=1)
    assert "Fetch them with `dvc pull`" in refused.stderr


def test_the_repository_keeps_own_files_out_of_git(tmp_path):
    project = opened(tmp_path, tmp_path)
    shutil.copyfile(ROOT / ".gitignore", tmp_path / ".gitignore")
    shutil.copytree(ROOT / "inputs", tmp_path / "inputs", ignore=shutil.ignore_patterns("massive"))
    for name in [*OWN, "inputs/own.txt", "inputs/elsewhere/own.txt"]:
        write_text(tmp_path / name, SECRET)
    project.run("git init")
    project.run("git add .")
    tracked = project.run("git ls-files").stdout
    assert "own.txt" not in tracked
    assert "inputs/languages.csv" in tracked


def test_an_upgrade_takes_own_files_out_of_git_and_leaves_them_in_place(tmp_path, warnings):
    project = opened(tmp_path, tmp_path)
    for name in ("installed.txt", "dvc.yaml", "inputs/tasks/.gitkeep", *OWN):
        write_text(tmp_path / name, SECRET)
    shutil.copyfile(ROOT / "params.yaml", tmp_path / "params.yaml")
    project.run("git init")
    project.run("git add .")
    init(tmp_path, upgrade=True)
    project.run("git add .")
    assert not project.run("git ls-files *own.txt inputs/tasks").stdout
    assert {(tmp_path / name).read_text() for name in OWN} == {SECRET}
    assert "Earlier commits still hold them" in warnings()


@pytest.mark.slow
def test_the_stages_that_read_a_local_model_run_again_when_it_changes(new, tmp_path):
    weights = {
        "encoder": tmp_path / "encoder" / "model.safetensors",
        "route": new.folder / "models" / "opus-de-en" / "pytorch_model.bin",
        "comet": tmp_path / "comet" / "checkpoints" / "model.ckpt",
        "mbart": tmp_path / "mbart" / "model.safetensors",
        "detector": tmp_path / "lid.bin",
    }
    for path in weights.values():
        write_text(path, "first")
    routes = {"routes": {"default": "../../models/opus-{source}-{target}"}}
    write_json(new.folder / "inputs/engines/routes.yaml", routes)
    params = read_params(new.folder / "params.yaml") | {"model": str(tmp_path / "encoder")}
    demo = params["demo"]
    demo["translate"]["pretrained"] = {"opus": "inputs/engines/routes.yaml"}
    demo["score"]["comet"] = {"checkpoint": str(tmp_path / "comet")}
    demo["train"]["finetuned"] = {"mbart": {"checkpoint": str(tmp_path / "mbart")}}
    demo["detector"]["model"] = str(weights["detector"])
    YAML().dump(params, new.folder / "params.yaml")
    hollow_out(new.folder, ["encoders", "translate", "score", "train", "detector"])
    new.run("dvc repro")

    weights["mbart"].touch()
    weights["detector"].write_text("other")
    weights["comet"].write_text("other")
    write_text(weights["route"].with_name("model.safetensors"), "preferred to the .bin")
    weights["encoder"].write_text("other")
    assert new.stages_run("dvc repro") == {"encoders", "translate", "score", "detector"}
    ran = re.findall(r"Running stage '(.*)'", new.run("dvc repro").stdout)
    assert ran == ["inputs/dvc.yaml:watch@files"]


@pytest.mark.slow
def test_an_inherited_setting_reruns_the_stages_that_read_it_as_foretold(new):
    params = read_params(new.folder / "params.yaml")
    params |= {"profile": "mine", "mine": {"extends": "demo", "classification_study": False}}
    YAML().dump(params, new.folder / "params.yaml")
    hollow_out(new.folder, ["corpus", "train", "analyse", "finetune"])
    for command in ("dvc repro", "git add .", "git commit -m start"):
        new.run(command)
    for changes, expected in [
        ("-S demo.train.recipe.warmup=1 -S demo.finetune.epochs=1", {"train"}),
        ("-S ++mine.train.data.temperature=2", {"train", "analyse"}),
    ]:
        assert new.stages_foretold(changes) == expected
        assert new.stages_run(f"dvc exp run {changes}") == expected


def test_dvc_lists_the_metrics_of_the_active_profile_and_of_those_that_have_run(new):
    params = read_params(new.folder / "params.yaml")
    YAML().dump(params | {"profile": "mine"}, new.folder / "params.yaml")
    for name in ("mine", "earlier"):
        write_json(new.folder / "reports" / name / "metrics.json", {"chrf": 1})
    list_metrics(new.folder / "reports" / "earlier")
    init(new.folder, upgrade=True)
    shown = json.loads(new.run("dvc metrics show --json").stdout)[""]["data"]
    assert set(shown) == {"reports/mine/metrics.json", "reports/earlier/metrics.json"}
