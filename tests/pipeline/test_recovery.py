"""Stages that are killed, that fill the disk, or that run twice at once."""

import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pivotlab.core.digests import digest
from tests.pipeline.projects import LONG_STAGES, Project

_KEY = "*[0-9a-f]"  # a finished entry's name, and not one that ends in .partial
KEPT = {
    "train": "*/models/*/checkpoint.pt",
    "translate": f"*/translations/{_KEY}/ids.jsonl",
    "finetune": f"*/classifiers/{_KEY}/result.json",
}


@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize("stage", LONG_STAGES)
def test_a_rerun_keeps_what_was_done_and_gives_the_same(project, stage, fault):
    command, out = LONG_STAGES[stage]
    unbroken = digest(project.folder / out)
    path = os.pathsep.join(["src", str(Path(__file__).with_name("faulty"))])
    broken = subprocess.run(
        command.split(),
        cwd=project.folder,
        env=project.env | {"PYTHONPATH": path, "FAULT": fault, "FAULT_AFTER": KEPT[stage]},
        capture_output=True,
        text=True,
        start_new_session=True,  # so that the kill reaches its workers, and nothing else
    )
    assert broken.returncode == (-signal.SIGKILL if fault == "kill" else 1)
    assert ("no space is left" in broken.stderr) == (fault == "full")
    assert "Traceback" not in broken.stderr
    done = {path: path.stat().st_mtime_ns for path in project.cache.glob(KEPT[stage])}

    rerun = project.run(command)
    assert digest(project.folder / out) == unbroken
    if stage == "train":
        assert "resuming after update 1\n" in rerun.stderr
    else:
        assert 0 < len(done) < len(list(project.cache.glob(KEPT[stage])))
        assert done == {path: path.stat().st_mtime_ns for path in done}


@pytest.mark.parametrize("stage", LONG_STAGES)
def test_two_runs_share_a_cache(project, tmp_path, stage):
    command, out = LONG_STAGES[stage]
    alone = digest(project.folder / out)
    both = [project, Project(shutil.copytree(project.folder, tmp_path / "other"), project.cache)]
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda x: x.run(command), both))
    assert [digest(x.folder / out) for x in both] == [alone, alone]
    assert not list(project.cache.glob("*/*/*.partial"))
