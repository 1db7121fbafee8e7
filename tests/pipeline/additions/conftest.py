import pytest

from pivotlab.runtime.additions import load_additions


@pytest.fixture(autouse=True)
def _own_additions(in_tmp_path):
    yield
    load_additions(None)
