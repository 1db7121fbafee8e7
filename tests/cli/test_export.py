"""`pivotlab export`, whose result must label as `Predictor` does with the scored models."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tokenizers

from pivotlab import api
from pivotlab.classification.data.examples import Example
from pivotlab.classification.learners.embeddings import CachedEmbedder
from pivotlab.classification.learners.probe import Probe
from pivotlab.classification.learners.settings import ProbeSettings
from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.classification.serving import onnx_export
from pivotlab.classification.serving.classify import Classifier
from pivotlab.classification.serving.deployment import Deployment
from pivotlab.core.errors import PivotlabError
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.runtime.checkpoints import find_checkpoint
from tests.classification import test_pooling as encoders
from tests.classification.test_export import saved
from tests.commands import pivotlab, refusal
from tests.own_data import labelled

AWKWARD = ["a", "a Longer </s> text <pad> than that", "größer 日本", "x" * 99]


def examples(language, texts=1):
    rows = labelled(language, 30, 1)
    return [
        Example(str(n), (text, rows.text[n // 2])[:texts], rows.label[n], language=language)
        for n, text in enumerate(rows.text)
    ]


def probe(name, encoder, precision="int8", texts=1, unlabelled=()):
    embedder = CachedEmbedder(encoder, 64, precision)
    trained = Probe.fit(embedder, examples("en", texts), ProbeSettings(c=(300,)), 1, unlabelled)
    trained.save(Path(name), encoder)
    return {name: Path(name)}


def write_run(folders, text="text", by_language=None, temperatures=None):
    settings = Runtime(), Decoding(), Decoding()
    kept = Deployment(next(iter(folders)), by_language or {}, folders, {}, *settings)
    kept = replace(kept, temperatures=temperatures or {})
    kept.save(Path("run/model"), columns={"text": text}, languages=["de", "hi", "pt_br"])


def assert_labels_as_scored(languages, texts=1, run="run"):
    exported, predictor = Classifier("out", threads=1), api.Predictor(run, exact=True)
    given = [(text, AWKWARD[1])[:texts] for text in AWKWARD]
    for language in languages:
        expected = predictor.predict_proba(given, "fr" if language == "other" else language)
        found = [exported.probabilities(*example, language=language) for example in given]
        found = [[row[label] for label in predictor.classes_] for row in found]
        assert found == pytest.approx(expected, abs=2e-4)
        assert np.ptp(expected, axis=0).max() > 0.01


@pytest.mark.parametrize("texts", [1, 2])
def test_each_language_keeps_its_method_centre_and_temperature(texts):
    encoder = find_checkpoint(str(encoders.like_labse(Path("encoder"))))
    unlabelled = examples("hi", texts)
    folders = probe("zero-shot", encoder, texts=texts, unlabelled=unlabelled)
    folders |= probe("translate-train", encoder, texts=texts)
    write_run(folders, ["text", "second"][:texts], {"de": "translate-train"}, {"de": 0.5, "": 1.5})
    checks = api.export("run", "out")
    assert [(x.precision, x.texts, x.agreement) for x in checks] == [("int8", "generated", 100)] * 2
    assert_labels_as_scored(["de", "hi", "pt-BR", "en", "other"], texts)
    assert len(list(Path("out").glob("*/encoder.weights"))) == 1
    with pytest.raises(ValueError, match="one of de, hi, pt-BR, en, other"):
        Classifier("out").label(*AWKWARD[:texts], language="German")


@pytest.mark.parametrize("make", [encoders.every_mode_without_the_prompt, encoders.older_files])
def test_each_pooling_is_exported(make):
    write_run(probe("zero-shot", find_checkpoint(str(make(Path("encoder")))), "float32"))
    assert api.export("run", "out")[0].precision == "float32"
    assert_labels_as_scored(["de"])


@pytest.mark.parametrize(("kind", "texts"), [("bert", 2), ("distilbert", 1), ("xlm-roberta", 2)])
def test_a_finetuned_classifier_is_exported(kind, texts):
    write_run({"zero-shot": saved(Path(), kind, ["b", "a"])[1]}, ["text", "second"][:texts])
    api.export("run", "out")
    assert_labels_as_scored(["de"], texts)


def test_int8_needs_enough_of_the_users_texts_and_their_agreement(finetuned, monkeypatch):
    rows = labelled("en", 200, 5)
    rows.to_csv("check.csv")
    rows[:20].drop(columns="language").to_csv("few.csv")

    def exported(file):
        (checked,) = api.export(finetuned, "out", check=file, languages="en")
        (weights,) = Path("out").glob("*/encoder.weights")
        return checked, weights.stat().st_size

    few, large = exported("few.csv")
    assert (few.precision, few.n, few.agreement) == ("float32", 20, 100)
    many, small = exported("check.csv")
    assert (many.precision, many.n) == ("int8", 200)
    assert small < large * 0.6
    monkeypatch.setattr(onnx_export, "AGREEMENT", 101)
    with pytest.raises(PivotlabError, match=r"Nothing was exported.* 100.0% of 200"):
        exported("check.csv")
    assert json.loads(Path("out/pivotlab.json").read_text())["checks"][0]["precision"] == "int8"


def test_the_readmes_lines_run_without_pivotlab_and_only_an_export_is_replaced(compared):
    command = f"export {compared} --out out"
    refused = " ".join(refusal(command).split())
    assert "keeps translate-test for" in refused
    assert "--languages en" in refused
    assert not Path("out").exists()

    pivotlab(f"{command} --languages English")
    lines = Path("out/README.md").read_text().split("```")[1].removeprefix("python")
    blocked = "import sys; sys.modules.update(dict.fromkeys(['pivotlab', 'torch', 'onnx']))"
    printed = subprocess.check_output([sys.executable, "-c", blocked + lines], cwd="out", text=True)
    assert printed.splitlines()[0] == api.Predictor(compared).predict("A text", "en")[0].label
    assert f"tokenizers=={tokenizers.__version__}" in Path("out/requirements.txt").read_text()

    pivotlab(f"{command} --languages en")
    Path("out/notes.txt").write_text("mine")
    assert "notes.txt" in refusal(f"{command} --languages en")
    shutil.copytree(compared, "run")
    assert "Choose another --out" in " ".join(refusal("export run --out run").split())


@pytest.mark.parametrize(
    ("kind", "labels", "fault"),
    [("deberta", ["a", "b"], "of the type deberta-v2"), ("bert", [], "multiple choice")],
)
def test_what_has_no_onnx_form_is_refused(kind, labels, fault):
    write_run({"zero-shot": saved(Path(), kind, labels)[1]})
    with pytest.raises(PivotlabError, match=fault):
        api.export("run", "out")


def test_rows_are_checked_with_the_classifier_of_their_language():
    encoder = stand_in("minilm")
    folders = probe("zero-shot", encoder) | probe("translate-train", encoder)
    write_run(folders, by_language={"hi": "translate-train"})
    languages = ["German", "fr", "hi", "", "de"]
    pd.DataFrame({"text": [*AWKWARD, ""], "language": languages}).to_csv("check.csv")
    checks = api.export("run", "out", check="check.csv")
    assert [(x.method, x.n) for x in checks] == [("zero-shot", 3), ("translate-train", 2)]
