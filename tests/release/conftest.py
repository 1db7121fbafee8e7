import json
import shutil
import tarfile
from pathlib import Path

import pytest

from tests.conftest import ROOT

RELEASES = sorted(x.name.removesuffix(".tar.xz") for x in Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=RELEASES)
def release(request, tmp_path, monkeypatch):
    """Work in a folder of what a release stored, and return what that release answered there."""
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.xz")) as tar:
        tar.extractall(tmp_path, filter="data")
    shutil.copytree(ROOT / "inputs", tmp_path / "inputs", ignore=shutil.ignore_patterns("massive"))
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())
