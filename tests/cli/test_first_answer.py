"""`compare` with its default models, without test data, and with a classifier that exists."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import accuracy_score
from transformers import pipeline

from pivotlab.api import Models, Predictor, compare
from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.core.files import read_json, write_json, write_lines
from pivotlab.core.tables import read_table
from pivotlab.runtime.checkpoints import UnavailableError
from tests.commands import pivotlab, refusal, table
from tests.own_data import FORMULA, SCRIPT, labelled, unseen

pytestmark = pytest.mark.usefixtures("no_drawing", "shared_cache")


@pytest.fixture
def defaults(own_data):
    """Options that put miniatures behind the default encoders' names."""
    names = {"labse": own_data.encoder, "minilm": stand_in("xlmr").folder}
    options = [f"-S encoders.names.{name}={folder}" for name, folder in names.items()]
    options += [f"--english-encoder {own_data.encoder} --train {own_data.folder / 'train.csv'}"]
    return " ".join(options) + " --out out"


def default_engine(monkeypatch, name):
    monkeypatch.setattr("pivotlab.classification.defaults.DEFAULT_ENGINE", str(name))


def unlabelled(language, count=60):
    return labelled(language, count, 9).drop(columns="label")


def test_encoders_and_adaptations_are_ranked_when_the_default_engine_cannot_be_had(
    own_data, defaults
):
    pd.concat([unlabelled("de"), unlabelled("hi"), labelled("de", 5, 2)]).to_csv(
        "u.csv", index=False
    )
    test = own_data.folder / "test.csv"
    result = pivotlab(
        f"compare {defaults} --test {test} --unlabelled u.csv --keep zero-shot-centred"
    )
    assert "unlabelled rows are left out" in result.stderr
    said = "Nothing was translated, because the default engine facebook/nllb"
    assert said in " ".join(result.stdout.split())
    assert said in Path("out/index.html").read_text()
    strategies = ["zero-shot", "zero-shot-centred", "zero-shot-self-trained"]
    ranked = table("ranking").query("language == 'hi'").set_index("method").accuracy
    assert set(ranked.index) == {f"{x}+{y}" for x in strategies for y in ("labse", "minilm")}
    assert ranked["zero-shot-centred+labse"] > ranked["zero-shot+labse"] + 10

    pivotlab(f"predict out {test} --out found.csv --exact")
    scored = (
        table("choice")
        .query("language != 'all'")[["language", "method"]]
        .merge(table("predictions"))
    )
    assert list(read_table("found.csv").prediction) == list(scored.prediction)


def test_the_default_engine_is_used_only_in_the_languages_that_it_has(
    own_data, defaults, monkeypatch
):
    default_engine(monkeypatch, own_data.engine)
    unseen(["hi", "fr"], 30, 2, own_data.train).to_csv("t.csv", index=False)
    result = pivotlab(f"compare {defaults} --test t.csv --encoder labse")
    assert result.stderr.index("out now holds this result") < result.stderr.index("Translating the")
    assert "The default engine lacks fr" in result.stdout
    ranked = table("ranking").groupby("language").method.agg(set)
    assert ranked["fr"] == ranked["all"] == {"zero-shot"}
    assert ranked["hi"] == {"zero-shot", "translate-train", "translate-test", "ensemble"}
    kept = table("choice").set_index("language").method
    assert kept["fr"] == "zero-shot" != kept["hi"]
    assert "Engine" not in pivotlab(f"compare {defaults} --test t.csv --quick --dry-run").stdout


def test_a_default_engine_whose_weights_fail_to_download_ends_no_run(
    own_data, defaults, monkeypatch
):
    def fail(checkpoint):
        raise UnavailableError("no network")

    default_engine(monkeypatch, own_data.engine)
    monkeypatch.setattr("pivotlab.classification.compare.fetch_weights", fail)
    result = pivotlab(f"compare {defaults} --test {own_data.folder / 'test.csv'} --encoder labse")
    assert set(table("ranking").method) == {"zero-shot"}
    assert "could not be downloaded" in " ".join(result.stdout.split())
    assert "had not finished" not in Path("out/index.html").read_text()


@pytest.mark.parametrize("asking", ["--methods translate-test", "--keep translate-test"])
def test_a_strategy_that_was_asked_for_needs_the_default_engine(own_data, defaults, asking):
    test = own_data.folder / "test.csv"
    assert "could not be downloaded" in refusal(f"compare {defaults} --test {test} {asking}")


def test_without_test_data_it_saves_a_model_and_claims_no_accuracy_in_other_languages(
    own_data, defaults
):
    write_lines(Path("de.txt"), unlabelled("de").text)
    write_lines(Path("hi.txt"), unlabelled("hi").text)
    result = pivotlab(f"compare {defaults} --unlabelled de.txt hi.txt")
    assert "accuracy in other languages is unknown" in " ".join(result.stdout.split())
    metrics = read_json(Path("out/metrics.json"))
    assert set(metrics) == {"kept", "source_accuracy", "agreement_with_kept"}
    assert metrics["kept"] == "zero-shot-centred+labse"
    in_source = table("source_accuracy")
    assert (set(in_source.language), set(in_source.n)) == ({"en"}, {160})
    assert in_source.accuracy.min() > 85
    assert table("agreement").query("language == 'all'").n.tolist() == [120] * 5

    found = Predictor("out", exact=True).predict(list(unlabelled("hi").text), "hi")
    shares = 100 * pd.Series([x.label for x in found]).value_counts(normalize=True)
    stored = table("label_shares").query("language == 'hi' and share > 0").set_index("label").share
    assert stored.to_dict() == pytest.approx(shares.to_dict(), abs=1e-3)
    assert "did not test" in pivotlab("predict out hi.txt --from hi").stderr


def test_cross_validation_finds_nothing_in_labels_that_are_noise(own_data):
    """Each text occurs three times, so a fold that shared texts with training would score well."""
    noise = own_data.train.head(60).assign(label=["a", "b"] * 30)
    models, settings = Models(encoder=own_data.encoder), {"finetune.probe.c": [10000]}
    result = compare(pd.concat([noise] * 3), out="out", models=models, settings=settings)
    assert result.tables["classifiers"].train_accuracy.item() > 90
    assert result.tables["source_accuracy"].accuracy.item() < 65


@pytest.fixture
def classifier(finetuned):
    """An English classifier as transformers saves one, with a label in other letter case."""
    trained = finetuned / "model" / "classifiers" / "translate-test"
    ours = shutil.ignore_patterns("pivotlab.json", "int8")
    path = shutil.copytree(trained, Path("theirs"), ignore=ours) / "config.json"
    path.write_text(path.read_text().replace("script", "SCRIPT"))
    return path.parent


def test_an_existing_classifier_is_scored_and_served_through_translation(own_data, classifier):
    test = unseen(["en", "hi"], 30, 2, own_data.train)
    models = Models(own_data.engine, classifier=classifier)
    result = compare(test=test, out="out", models=models)
    ranked = result.tables["ranking"].set_index(["language", "method"]).accuracy
    assert ranked["hi", "translate-test-existing"] > 85 > ranked["hi", "zero-shot-existing"]
    english = test.query("language == 'en'")
    theirs = [
        x["label"].lower() for x in pipeline("text-classification", "theirs")(list(english.text))
    ]
    assert ranked["en", "translate-test-existing"] == pytest.approx(
        100 * accuracy_score(english.label, theirs)
    )
    shutil.rmtree(classifier)
    date = test.query("language == 'hi' and label == @SCRIPT").text.iloc[0]
    assert Predictor("out").predict([date], "hi")[0].label == SCRIPT.replace("script", "SCRIPT")


def test_an_existing_classifier_needs_no_data_at_all(own_data, classifier):
    command = f"compare --classifier theirs --engine {own_data.engine} --out out"
    assert "--languages de,fr" in refusal(command)
    assert "translate-test-existing is kept" in pivotlab(f"{command} --languages hi").stdout
    amount = labelled("hi", 20, 3).query("label == @FORMULA").text.iloc[0]
    assert Predictor("out").predict([amount], "hi")[0].label == FORMULA


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        ({"id2label": dict(enumerate("abc"))}, "--test test.csv", "the classifier never saw"),
        ({"id2label": dict(enumerate("abc"))}, "--train train.csv", "The classifier lacks these"),
        ({"architectures": ["BertModel"]}, "--test test.csv", "give it as --encoder"),
        ({"problem_type": "multi_label_classification"}, "--test test.csv", "several labels"),
        ({}, "--test test.csv --methods translate-train", "Give them with --train"),
        ({}, "--dev test.csv", "--dev needs --test"),
        ({}, "--unlabelled texts.txt", "has no language"),
        ({}, "--test test.csv --unlabelled test.csv", "needs 20 texts"),
        ({}, "--train train.csv --methods zero-shot-centred", "Give it with --unlabelled"),
    ],
)
def test_a_mistake_is_refused_before_an_engine_is_opened(
    own_data, classifier, config, options, message
):
    for name in ("train.csv", "test.csv"):
        shutil.copy(own_data.folder / name, name)
    write_lines(Path("texts.txt"), unlabelled("de").text)
    path = classifier / "config.json"
    write_json(path, json.loads(path.read_text()) | config)
    assert message in refusal(f"compare --classifier theirs --engine nowhere {options} --out out")


def test_with_neither_data_nor_a_classifier_there_is_nothing_to_do():
    assert "with --train, or a trained --classifier" in refusal("compare --out out")
