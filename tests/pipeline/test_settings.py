import re
from dataclasses import fields, is_dataclass
from typing import get_args

import pytest

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import LANGUAGES
from pivotlab.core.settings import read_params
from pivotlab.pipeline.classification_study import ClassificationStudy
from pivotlab.pipeline.profile import Profile, check_profile, read_profile
from pivotlab.pipeline.translation_study import TranslationStudy
from tests.conftest import ROOT


@pytest.fixture
def params():
    return read_params(ROOT / "params.yaml")


@pytest.mark.parametrize("name", ["demo", "small", "paper"])
def test_the_profiles_cover_ec40s_families_and_tiers_and_report_on_test_data(params, name):
    profile = read_profile(params, name)
    languages = [LANGUAGES[code] for code in profile.translation.testsets.languages]
    assert len(languages) == (16 if name == "small" else 40)
    assert len({x.paper_family or x.family for x in languages}) == 5
    assert len({x.tier for x in languages}) == 4
    assert {task.evaluate_on for task in profile.classification.tasks.values()} == {"test"}
    assert profile.classification.encoders.stand_ins == (name == "demo")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("demo.train.recipe.learning_rat", 0.1, "demo.train.recipe.learning_rat: no such setting"),
        ("demo.trian", {}, "demo.trian: no such setting"),
        ("modle", "deberta", "modle: no such setting"),
        ("demo.train.data.steps", 0, "steps: Input should be greater than or equal to 1"),
        ("demo.train.data.steps", True, "steps: Input should be a valid integer"),
        ("demo.train.models.tiny.heads", 7, "multiple of heads"),
        ("demo.train.models", {"../up": {}}, "should match pattern"),
        ("demo.train.models", {"copy": {}}, "none called copy"),
        ("demo.translate_tasks.beam.top_p", 0.8, "either top_p"),
        ("demo.train.trainer", "fairseq", "fairseq has no muon"),
        ("demo.train.finetuned", {"m": {"checkpoint": "no/such"}}, "no/such is not a folder"),
        ("demo.translate.pretrained", {"tiny": "a/b"}, "another system has that name"),
        ("demo.analyse.seen_pairs", {"m2m": "pairs.txt"}, "no such system"),
        ("demo.score.spbleu", "absent.model", "spBLEU cannot use absent.model"),
        ("demo.detector.model", "absent.bin", "absent.bin is not a fastText model"),
        ("demo.corpus.sources", ["opsu"], "unknown sources ['opsu']"),
        ("demo.tasks.continent.languages", ["de", "German"], "none twice"),
        ("demo.tasks.continent.languages", ["xx"], "Unknown language 'xx'"),
        ("demo.tasks.continent.languages", ["zh"], "continent has no test set in zh"),
        ("demo.tasks.continent.methods", ["zeroshot"], "unknown methods ['zeroshot']"),
        ("demo.tasks.xnlu", {"languages": ["de"]}, "Unknown task xnlu"),
        ("demo.tasks.marc", {"methods": ["translate-test-official"]}, "no official translation"),
        ("demo.tasks.exams", {"gap": True}, "no English test set for the gap"),
        ("demo.tasks.xcopa", {"train_on": ["paws"]}, "xcopa cannot train on paws"),
        ("demo.tasks.xnli", {"folder": "inputs/tasks"}, "cannot be read from a folder"),
        ("demo.tasks.continent.methods", [], "neither a method nor"),
        ("demo.gap.groups", {"a": ["de"], "b": ["German"]}, "each language once"),
        ("demo.gap.groups", {"a": ["om"]}, "tiny is not trained on om"),
        ("demo.finetune.keep", {"spoken": ["translate-train"]}, "does not run"),
        ("demo.translate_tasks.sampling", {"beam": 4}, "sampling needs top_p"),
        ("demo.testsets.languages", ["de", "fr"], "tiny is not trained on"),
        ("demo.testsets.languages", ["de"], "Remedies need two languages"),
        ("demo.translate_tasks.engine", "nobody/nothing", "nobody/nothing is not a folder"),
        ("demo.translation_study", False, "only the translation study trains"),
        ("demo.finetune.learner", "svm", "learner must be one of finetune, probe"),
        ("demo.remedies.run", ["pivott"], "run has no remedy pivott"),
        ("demo.translate_tasks.beam.splitter", "xx_absent", "no pipeline xx_absent"),
    ],
)
def test_a_mistake_is_named_before_any_work(params, key, value, message):
    *path, last = key.split(".")
    section = params
    for name in path:
        section = section[name]
    section[last] = value
    with pytest.raises(PivotlabError, match=re.escape(message)):
        check_profile(read_profile(params, "demo"))


def test_norwegian_is_not_false(params, tmp_path):
    (tmp_path / "params.yaml").write_text("languages: [no, German, fra_Latn]")
    params["demo"]["testsets"] |= read_params(tmp_path / "params.yaml")
    assert read_profile(params, "demo").translation.testsets.languages == ("no", "de", "fr")


def keys(kind):
    if not is_dataclass(kind):
        return {key for inner in get_args(kind) for key in keys(inner)}
    return {key for field in fields(kind) for key in (field.name, *keys(field.type))}


def test_every_setting_is_documented():
    text = (ROOT / "docs" / "settings.md").read_text()
    documented = set(re.findall(r"`([\w.<>]+)`", text))
    shared = keys(Profile) - {"translation", "classification"}
    switches = {"extends", "translation_study", "classification_study"}
    settings = switches | shared | keys(TranslationStudy) | keys(ClassificationStudy)
    assert settings <= {part for name in documented for part in name.split(".")}
