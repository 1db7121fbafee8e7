"""The examples of docs/extending.md, and a way to put them into a repository."""

import re
from pathlib import Path

from ruamel.yaml import YAML

from pivotlab.runtime.additions import load_additions
from tests.conftest import ROOT

PAGE = (ROOT / "docs" / "extending.md").read_text()


def _block(kind, language):
    section = PAGE.partition(f"## A {kind}\n")[2].partition("\n## ")[0]
    return re.search(rf"```{language}\n(.*?)```", section, re.S)[1]


def code(*kinds):
    return "\n".join(_block(kind, "python") for kind in kinds)


def settings(kind):
    return YAML(typ="safe", pure=True).load(_block(kind, "yaml"))


def load(text, **others):
    """Write methods.py and other modules into the current folder, and load the former."""
    for name, source in {"methods": text, **others}.items():
        Path(f"{name}.py").parent.mkdir(exist_ok=True)
        Path(f"{name}.py").write_text(source)
    load_additions("methods.py")
