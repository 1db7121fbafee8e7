"""A copy of the pipeline in a git repository of its own."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from pivotlab.core.settings import read_params
from pivotlab.core.tables import read_table
from tests.conftest import ROOT
from tests.miniatures import TIERS

NOTE = "<script>alert(1)</script> & $5"
LONG_STAGES = {  # a command, and what it writes
    "train": ("python stages/train.py demo", "data/demo/models"),
    "translate": ("python stages/translate.py demo", "data/demo/translations"),
    "finetune": ("python stages/finetune.py demo fixed", "data/demo/predictions/fixed"),
}


def shrunk():
    """The pipeline's settings, with a demo of smaller sizes."""
    params = read_params(ROOT / "params.yaml") | {"profile": "demo", "model": "default"}
    demo = params["demo"]
    demo["testsets"] |= {"languages": ["de", "hi", "no", "am"], "lines": 5}
    demo["corpus"]["tiers"] = TIERS | {"high": 200}
    demo["subwords"] |= {"size": 400, "sample_pairs": 600}
    demo["train"]["models"]["tiny"] |= {"width": 32, "feed_forward": 64}
    demo["train"]["data"] |= {"steps": 200, "batch_tokens": 200}
    demo["train"]["recipe"] |= {"interval": 20, "checkpoint_seconds": 0}
    demo["remedies"]["backtranslation"] |= {"lines": 10, "pairs": 40, "steps": [10]}
    demo["detector"]["lines"] = 100
    for task in demo["tasks"].values():
        task |= {"languages": ["de", "no"], "train": 24, "test": 6}
    demo["tasks"]["mention"]["methods"] = ["translate-train", "translate-test-domain"]
    demo["gap"]["groups"] = {"related": ["no"]}
    demo["adapt"]["steps"] = 12
    demo["finetune"]["keep"] = {"spoken": ["translate-test"]}
    demo["finetune"] |= {"learner": "finetune", "seeds": [1], "gap_seeds": [1], "held_out": None}
    demo["finetune"] |= {"epochs": 1, "augmented_epochs": 1}
    demo["report"]["note"] = NOTE
    return params


class Project:
    def __init__(self, folder, cache, **env):
        self.folder, self.cache = folder, cache
        self.env = os.environ | {
            "PIVOTLAB_CACHE": str(cache),
            "DVC_SITE_CACHE_DIR": str(cache / "dvc"),
            "PYTHONPATH": "src",  # its own copy, for the `pivotlab` command too
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            **env,
        }

    @classmethod
    def create(cls, folder, cache, params):
        project = cls(folder, cache)
        (folder / ".dvc").mkdir()
        for name in ("src", "stages", "inputs", "envs"):
            shutil.copytree(ROOT / name, folder / name)
        for name in (".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore"):
            shutil.copyfile(ROOT / name, folder / name)
        for name in ("dvc.yaml", "requirements.txt"):
            shutil.copyfile(ROOT / name, folder / name)
        YAML().dump(params, folder / "params.yaml")
        for command in ("init", "config user.name test", "config user.email test@example.org"):
            project.run(f"git {command}")
        project.run("git commit --allow-empty -m start")
        return project

    def run(self, command, status=0):
        result = subprocess.run(
            command.split(), cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def append(self, source_file, code):
        with (self.folder / "src" / "pivotlab" / source_file).open("a") as file:
            print(f"\n{code}", file=file)

    def edit(self, source_file, old, new):
        path = self.folder / "src" / "pivotlab" / source_file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def stages_run(self, command):
        self.last = self.run(command)
        return set(re.findall(r"Running stage '(\w+)@", self.last.stdout))

    def stages_foretold(self, arguments):
        return set(re.findall(r"^  (\w+) ", self.run(f"pivotlab dry-run {arguments}").stdout, re.M))

    def table(self, name, profile="demo"):
        return read_table(self.folder / "reports" / profile / "tables" / f"{name}.csv")
