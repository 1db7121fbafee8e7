import pytest


@pytest.fixture(autouse=True)
def _in_tmp_path(in_tmp_path):
    pass
