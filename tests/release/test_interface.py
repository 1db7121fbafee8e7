"""A program written against a release keeps working. These tests stay for good."""

import json
from pathlib import Path

import pytest

from pivotlab.core.settings import read_params
from pivotlab.pipeline.profile import read_profile
from tests.conftest import ROOT
from tests.release import program
from tests.release.interface import command_interface, python_interface

documented = pytest.mark.parametrize("release", ["96daa05", "418328a"], indirect=True)

# Spellings that were withdrawn on purpose. CHANGELOG.md has the upgrade step for each.
RENAMED = {(x, "--languages"): "--language-table" for x in ("score", "explain", "evaluate")}


def flattened(values, prefix=""):
    if not isinstance(values, dict):
        return {prefix: values}
    parts = (flattened(value, f"{prefix}/{key}") for key, value in values.items())
    return {key: value for part in parts for key, value in part.items()}


@documented
@pytest.mark.parametrize(
    ("kind", "describe"), [("python", python_interface), ("commands", command_interface)]
)
def test_every_argument_and_option_is_kept_and_no_new_one_is_required(release, kind, describe):
    today = describe()
    for name, arguments in release[kind].items():
        for key, was in arguments.items():  # one that was required may have become optional
            spelling = RENAMED.get((name, key), key)
            assert today[name].get(spelling) in (was, was | {"required": False}), (name, key)
        added = {key: value for key, value in today[name].items() if key not in arguments}
        assert not [key for key, value in added.items() if value["required"]], name


@documented
def test_every_stage_keeps_its_name(release):
    assert set(release["stages"]) <= set(read_params(ROOT / "dvc.yaml")["stages"])


@documented
@pytest.mark.parametrize("profile", ["demo", "small", "paper"])
def test_released_settings_mean_what_they_did(release, profile):
    """Both as the release's params.yaml has them, and with every default written out."""
    params, expected = read_params(Path("released-params.yaml")), release["settings"][profile]
    for decoding in ("beam", "sampling"):  # the changelog's upgrade step
        params[profile]["translate_tasks"][decoding].setdefault("splitter", "rules")
    for given in (params, params | {profile: expected}):
        found = flattened(json.loads(json.dumps(read_profile(given, profile).settings())))
        assert {key: found.get(key, "gone") for key in flattened(expected)} == flattened(expected)


@pytest.mark.parametrize("release", ["418328a"], indirect=True)
@pytest.mark.slow
def test_the_program_runs_and_finds_every_table_and_column(release):
    """The latest release has every column of the earlier ones, because it passed this test."""
    found = program.call_every_function(Path("out"))
    missing = {
        name: set(old) - set(found.get(name, ())) for name, old in release["columns"].items()
    }
    assert {name: columns for name, columns in missing.items() if columns} == {}
