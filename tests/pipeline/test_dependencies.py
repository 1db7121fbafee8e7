"""dvc.yaml lists the source folders that each stage imports. grimp reads the imports."""

import ast
import re

import grimp
import pytest

from pivotlab.core.settings import read_params
from pivotlab.pipeline.section_files import recorded_settings
from pivotlab.runtime.fingerprints import CHANGE_NO_RESULT
from tests.conftest import ROOT

STAGES = {name: stage["do"] for name, stage in read_params(ROOT / "dvc.yaml")["stages"].items()}


@pytest.fixture(scope="module")
def graph():
    graph = grimp.build_graph("pivotlab", cache_dir=None)
    for module in [x for x in graph.modules if x.startswith(CHANGE_NO_RESULT)]:
        graph.remove_module(module)
    return graph


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_lists_all_the_code_that_it_imports_and_no_other_folder(graph, name):
    script = re.search(r"stages/\w+\.py", STAGES[name]["cmd"])[0]
    direct = set(re.findall(r"^\s*from (pivotlab\S*) import", (ROOT / script).read_text(), re.M))
    direct &= graph.modules
    files = {
        ROOT / f"src/{module.replace('.', '/')}.py"
        for module in direct.union(*map(graph.find_upstream_modules, direct))
    }
    listed = {ROOT / path for path in STAGES[name]["deps"] if path.startswith("src/")}
    assert script in STAGES[name]["deps"]
    assert [file for file in files if not any(map(file.is_relative_to, listed))] == []
    assert [path for path in listed if not any(x.is_relative_to(path) for x in files)] == []


def test_packages_hold_no_code_that_would_escape_the_cache_keys():
    """The top one sets how threads wait, which changes no result. No cached work imports `api`."""
    for path in (ROOT / "src" / "pivotlab").glob("*/**/__init__.py"):
        assert path.parent.name == "api" or re.fullmatch(r'""".*"""\n', path.read_text())
    code = ast.parse((ROOT / "src" / "pivotlab" / "__init__.py").read_text()).body[1:]
    expected = ["import os", "os.environ.setdefault('OMP_WAIT_POLICY', 'PASSIVE')"]
    assert list(map(ast.unparse, code)) == expected


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_just_the_sections_that_it_reads(name):
    script = (ROOT / re.search(r"stages/\w+\.py", STAGES[name]["cmd"])[0]).read_text()
    read = set(re.findall(r'workspace\.settings\(\s*"([\w.]+)"', script))
    if "task_detector(" in script:
        read.add("detector")
    if name == "encoders":
        read.add("model")
    if name == "check":
        read |= {"profile", "additions"}
    listed = re.findall(r"/sections/(\S+)\.json", " ".join(STAGES[name]["deps"]))
    assert set(listed) == read
    assert read <= set(recorded_settings(read_params(ROOT / "params.yaml"), "demo"))


def test_the_report_depends_on_every_table_of_the_other_stages():
    outs = [out for name in STAGES if name != "report" for out in STAGES[name]["outs"]]
    tables = {path for out in outs if isinstance(out, dict) for path in out if "/tables/" in path}
    assert len(tables) > 30
    assert tables <= set(STAGES["report"]["deps"])
