"""Profiles that run one study, or extend another profile."""

import copy
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from pivotlab.api import init
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_json, write_text
from pivotlab.core.settings import read_params
from pivotlab.pipeline.dry_run import dry_run
from pivotlab.pipeline.launch import is_idle, launch
from pivotlab.pipeline.plan import estimate
from pivotlab.pipeline.profile import check_profile, read_profile
from pivotlab.pipeline.section_files import section_texts, write_section_files
from pivotlab.pipeline.sections import given_sections, profile_sections
from tests.commands import refusal
from tests.conftest import ROOT
from tests.pipeline.test_dependencies import STAGES

pytestmark = pytest.mark.usefixtures("in_tmp_path")

CLASSIFY = {
    "tasks": {"spoken": {"languages": ["de"], "methods": ["zero-shot"]}},
    "translate_tasks": {"engine": "a/b"},
    "encoders": {"multilingual": "c/d", "english": "c/d"},
    "finetune": {"recipe": {"learning_rate": 0.1, "schedule": "linear", "warmup": 1}},
}


@pytest.fixture
def params():
    return read_params(ROOT / "params.yaml")


@pytest.fixture
def own():
    """The settings of a new pipeline for the user's own corpus, which is the current folder."""
    init(".", translation=True)
    return read_params(Path("params.yaml"))


def test_inheritance_on_a_case_worked_by_hand():
    params = YAML(typ="safe").load("""
    a:
      corpus: {sources: [cldr, opus], quotas: {de: 1, fr: 2}, length_ratio: 2}
      train: {models: {big: {width: 8}, tiny: {width: 4, heads: 2}}, data: {steps: 1}}
      remedies: {run: all}
    b:
      extends: a
      corpus: {sources: [files], quotas: {de: null}, length_ratio: null}
      train: {models: {big: null}, data: {}}
    c: {extends: b, train: {models: {tiny: {width: 6}}}, remedies: null}
    """)
    before = copy.deepcopy(params)
    assert given_sections(params, "c") == {
        "corpus": {"sources": ["files"], "quotas": {"fr": 2}, "length_ratio": None},
        "train": {"models": {"tiny": {"width": 6, "heads": 2}}, "data": {"steps": 1}},
    }
    assert params == before


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"extends": "Demo"}, "must name one profile of: demo, small, replay, paper, mine"),
        ({"extends": "jobs"}, "mine.extends is 'jobs'"),
        ({"extends": ["demo", "small"]}, "must name one profile"),
        ({"extends": "mine"}, "mine extends mine"),
        ({"extend": "demo"}, "mine.extend: no such setting"),
        ({"report": {}}, "runs neither study"),
        ({"extends": "demo", "corpus": None}, "translation study, which also needs: corpus."),
        ({"extends": "demo", "tasks": None}, "set mine.classification_study to false"),
        ({"extends": "demo", "classification_study": "no"}, "must be true or false"),
        ({"extends": "demo", "train": {"data": {"step": 1}}}, "mine.train.data.step: no such"),
        (CLASSIFY | {"score": {}}, "has score, so it runs the translation study"),
        (CLASSIFY | {"tasks": {"spoken": {"languages": ["de"]}}}, "needs the section `adapt`"),
    ],
)
def test_a_mistake_in_a_profile_is_named(params, block, message):
    with pytest.raises(PivotlabError, match=re.escape(message)):
        read_profile(params | {"mine": block}, "mine")


def test_four_sections_are_enough_for_either_study(params):
    sections = ("testsets", "corpus", "subwords", "train")
    params |= {"first": {name: params["demo"][name] for name in sections}, "second": CLASSIFY}
    first, second = read_profile(params, "first"), read_profile(params, "second")
    assert (first.classification, second.translation) == (None, None)
    assert first.translation.remedies.names == []
    assert second.classification.translate_tasks.sampling.top_p == 0.8
    working = {
        name: {stage for stage in STAGES if not is_idle(stage, profile_sections(params, name))}
        for name in ("first", "second")
    }
    assert working["first"] & working["second"] == {"check", "report"}
    assert working["first"] | working["second"] == set(STAGES) - {"reproduce"}


@pytest.mark.parametrize(
    ("key", "value", "changed"),
    [
        ("demo.train.data.steps", 7, {"profile", "train", "train.data"}),
        ("demo.train.recipe.warmup", 7, {"profile", "train"}),
        ("demo.corpus.valid_pairs", 7, set()),  # overridden
        ("demo.finetune.epochs", 7, set()),  # of the study that is left out
        ("model", "deberta", set()),
        ("mine.detector", {"lines": 1000}, set()),  # as inherited
        ("mine.score", {"ter": True}, {"profile", "score"}),
    ],
)
def test_a_setting_changes_the_files_of_just_the_sections_that_get_it(params, key, value, changed):
    params["mine"] = {"extends": "demo", "classification_study": False}
    params["mine"]["corpus"] = {"valid_pairs": 3}
    before = section_texts(params, "mine")
    *path, last = key.split(".")
    section = params
    for name in path:
        section = section[name]
    section[last] = value
    after = section_texts(params, "mine")
    assert {name for name in before if before[name] != after[name]} == changed


def test_an_idle_stage_leaves_all_that_others_depend_on_and_loads_no_script(own):
    for script, arguments in [("encoders", []), ("finetune", ["fixed"]), ("finetune", ["english"])]:
        launch(Path(f"absent/{script}.py"), ["mine", *arguments])
    for name in ("encoders/fixed", "predictions/fixed/pivotlab.json", "predictions/english"):
        assert Path("data/mine", name).exists()


def test_a_stage_refuses_settings_that_dvc_has_not_recorded(own):
    write_section_files(own, "mine")
    write_text(Path("train.py"), "open('ran', 'w').close()")
    own["mine"]["train"]["data"]["temperature"] = 2
    write_json(Path("params.yaml"), own)
    with pytest.raises(PivotlabError, match="without --single-item"):
        launch(Path("train.py"), ["mine"])
    assert not Path("ran").exists()
    write_section_files(own, "mine")
    launch(Path("train.py"), ["mine"])
    assert Path("ran").exists()


def test_a_new_pipeline_says_where_the_users_text_goes(own):
    profile = read_profile(own, "mine")
    assert profile.translation.train.seeds == (1, 2, 3)
    with pytest.raises(PivotlabError, match=r"(?s)inputs/corpus/ .*/valid/ .*/test/ .*de, fr, ru"):
        check_profile(profile)
    write_text(Path("inputs/corpus/en-de.tsv"), "a\tb\n")
    for name in ("valid/en", "valid/de", "test/en", "test/German"):
        write_text(Path(f"inputs/testsets/{name}.txt"), "a\n")
    with pytest.raises(PivotlabError, match="no text in fr, ru, only in"):
        check_profile(profile)
    assert "an upgrade keeps params.yaml" in refusal("init . --upgrade --translation")


def test_the_plan_of_one_study_counts_every_seed(own):
    own["mine"]["remedies"]["run"] = ["pivot"]
    amounts = {item.what: item.amount for item in estimate(read_profile(own, "mine"), "default")}
    assert amounts["Translation models to train"] == 3
    assert amounts["Translating the test set, at most"] == 3 * 2 * 12  # seeds, systems, directions
    assert "Classifiers to fine-tune" not in amounts


def test_checking_a_translation_study_loads_neither_classifiers_nor_torch(own):
    code = (
        "import sys\n"
        "from pivotlab.pipeline.profile import read_profile\n"
        "from pivotlab.pipeline.stage import open_params\n"
        "read_profile(*open_params(None))\n"
        "print(*sys.modules)"
    )
    path = f"import sys; sys.path.insert(0, {str(ROOT / 'src')!r})\n"
    modules = subprocess.check_output([sys.executable, "-c", path + code], text=True).split()
    assert "pivotlab.translation.trainers" in modules
    packages = ("adapt", "analysis", "data.benchmarks", "learners", "translate")
    unused = ("torch", *(f"pivotlab.classification.{name}" for name in packages))
    assert [name for name in modules if name.startswith(unused)] == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("mine.corpus.seed=2", r"use \+mine.corpus.seed=2"),
        ("mine.train.data.steps=1,2", "is a sweep"),
        ("mine.train.data.steps", "DVC would refuse"),
        ("mine.train.seeds=[1,1]", "none twice"),
        ("profile=yours", "no block for the profile 'yours'"),
    ],
)
def test_a_dry_run_refuses_what_the_real_one_would(own, change, message):
    before = Path("params.yaml").read_text()
    with pytest.raises(PivotlabError, match=message):
        dry_run([change])
    assert Path("params.yaml").read_text() == before
