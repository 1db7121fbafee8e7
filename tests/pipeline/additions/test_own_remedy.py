"""Remedies of the user's, on a model that translates German and Hindi with English alone."""

# ruff: noqa: F811

from pathlib import Path

import pytest
import sacrebleu

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, read_lines
from pivotlab.core.settings import validate
from pivotlab.engines.jobs import TranslationJob
from pivotlab.runtime.jobs import use_cluster
from pivotlab.runtime.workers import JobSettings
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.remedies.pivot import Pivot
from pivotlab.translation.remedies.registry import REMEDIES, RemedySettings
from pivotlab.translation.remedies.study import run_remedies
from pivotlab.translation.translate import translate_systems
from tests.pipeline.additions.examples import code, load, settings
from tests.translation.remedies.test_study import baseline  # noqa: F401

API = "from pivotlab.api import add_remedy\n"
THROUGH_ENGLISH = """
@add_remedy(passes=2)
def through(model):
    def translate(texts, source, target):
        if "en" not in (source, target):
            texts, source = model.translate(texts, source, "en"), "en"
        return model.translate(texts, source, target)
    return {"copying": lambda texts, source, target: texts, "pivoting": translate}
"""


def candidates(body, baseline):
    load(f"{code('loss')}{API}@add_remedy\ndef mine(model):\n    return {body}")
    return list(REMEDIES["mine"].candidates({}, baseline))


def test_the_pages_remedy_teaches_the_missing_directions(baseline):
    load(code("remedy"))
    given = settings("remedy")["remedies"]
    given["options"]["distilled"] |= {"lines": 200, "steps": [2, 150]}
    use_cluster(JobSettings(workers=1))
    choices = run_remedies(validate(RemedySettings, given, ""), baseline, Path("out"))
    own = choices[choices.system == "distilled"]
    assert list(own.setting[own.chosen]) == ["150 steps"]
    assert list(own.updates) == [2, 150]
    assert own.synthetic_pairs.between(380, 400).all()
    references = read_testset(baseline.data / "testsets", "references")["hi"]
    found = read_lines(Path("out/translations/distilled/de-hi.txt"))
    assert sacrebleu.corpus_chrf(found, [references], word_order=2).score > 60
    assert read_json(Path("out/models/distilled/pivotlab.json"))["steps"] == 150


@pytest.mark.slow
def test_a_function_that_pivots_writes_what_the_built_in_pivot_does_in_workers(baseline):
    load(API + THROUGH_ENGLISH)
    use_cluster(JobSettings(workers=2))
    (_, candidate) = REMEDIES["through"].candidates({}, baseline)
    references = read_testset(baseline.data / "testsets", "references")
    engines = {"through": candidate.engine}
    translate_systems(engines, {}, baseline.translate, references, Path("out"))
    job = TranslationJob(references["de"], "de", "hi")
    (expected,) = Pivot(baseline.engine).translate([job], baseline.translate.decoding)
    assert read_lines(Path("out/through/de-hi.txt")) == expected.texts
    assert (candidate.setting, candidate.engine.passes) == ("pivoting", 2)


def test_a_remedy_may_train_afresh_with_a_loss_of_the_users(baseline, monkeypatch):
    monkeypatch.setattr("pivotlab.translation.train.batches._POOL", 8)
    (candidate,) = candidates("model.retrained(loss='focal', steps=2)", baseline)
    facts = read_json(candidate.engine.checkpoint.folder / "pivotlab.json")
    assert (facts["loss"], facts["steps"]) == ("focal", 2)


def test_a_remedy_cannot_train_on_validation_or_test_sentences(baseline, warnings):
    test, valid = (read_testset(baseline.data / "testsets", x)["de"][0] for x in ("test", "valid"))
    pairs = [("de", "hi", test.upper(), "a"), ("hi", "de", "a", valid), ("de", "hi", "a", " ")]
    with pytest.raises(PivotlabError, match="no pairs to train on"):
        candidates(f"model.finetuned({pairs}, steps=1, learning_rate=0.1)", baseline)
    assert "3 pairs are left out" in warnings()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("None", r"mine \(methods.py, line \d+\) must return a model"),
        ("model.retrained(temprature=1)", "temprature: no such setting"),
        ("model.finetuned([('a', 'b', 'de', 'hi')], steps=1, learning_rate=1)", "a pair is two"),
    ],
)
def test_a_mistake_in_a_remedy_is_named(baseline, body, message):
    with pytest.raises(PivotlabError, match=message):
        candidates(body, baseline)
