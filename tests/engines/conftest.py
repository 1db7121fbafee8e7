import pytest

from tests.figures import skip_drawing


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch):
    skip_drawing(monkeypatch)


@pytest.fixture(autouse=True)
def _in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
