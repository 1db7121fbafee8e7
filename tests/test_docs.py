"""The docs name code that exists."""

import re
from functools import reduce
from importlib import import_module

import pytest

from tests.conftest import ROOT

PLACE = re.compile(r"`([\w/]+)\.py: ([\w.]+)`")
ARCHITECTURE = (ROOT / "docs" / "architecture.md").read_text()


def test_every_function_that_the_architecture_names_exists():
    places = PLACE.findall(ARCHITECTURE)
    assert len(places) > 60
    for path, name in places:
        module = import_module(f"pivotlab.{path.replace('/', '.')}")
        found = reduce(getattr, name.split("."), module)
        assert getattr(found, "__module__", module.__name__) == module.__name__, name


@pytest.mark.parametrize("page", ["architecture", "development"])
def test_every_path_into_a_package_exists(page):
    packages = "|".join(path.name for path in (ROOT / "src" / "pivotlab").iterdir())
    paths = re.findall(rf"`((?:{packages})/[\w/.]+)", (ROOT / "docs" / f"{page}.md").read_text())
    assert paths
    assert [path for path in paths if not (ROOT / "src" / "pivotlab" / path).exists()] == []
