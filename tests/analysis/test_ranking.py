import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import f1_score, precision_recall_fscore_support

from pivotlab.classification.analysis.calibration import calibration, with_logits
from pivotlab.classification.analysis.choice import Choice, Rule, held_out, with_mean_cost
from pivotlab.classification.analysis.f1 import MacroF1s, by_class
from pivotlab.classification.analysis.ranking import choice, labelled_rows, ranking


def scored(language="de", **right):
    """100 examples, of which each method gets the first so many right."""
    return pd.DataFrame(
        {"encoder": "e", "method": method, "strategy": method, "learner": "probe", "seed": 1}
        | {"language": language, "id": str(n), "fold": n % 10, "label": "yes" if n < 70 else "no"}
        | {"prediction": ("yes" if n < 70 else "no") if n < count else "other"}
        for method, count in right.items()
        for n in range(100)
    )


def rule(metric="accuracy", **seconds):
    costs = {(x, code): cost for x, cost in seconds.items() for code in ("de", "hi")}
    return Rule(metric, with_mean_cost(costs, ["de", "hi"]))


def ranked(choose, report):
    table = ranking(scored(**choose), scored(**report), rule(**dict.fromkeys(choose, 2)), False)
    return table.query("language == 'de'")


def test_with_dev_data_the_test_data_has_no_say_in_the_order():
    rows = ranked({"a": 60, "b": 90, "c": 70, "d": 50}, {"a": 95, "b": 80, "c": 79, "d": 60})
    assert list(rows.method) == ["b", "c", "a", "d"]
    assert list(rows.accuracy) == pytest.approx([80, 79, 95, 60])
    assert list(rows.difference.iloc[1:]) == pytest.approx([-1, 15, -20])
    assert list(rows.verdict) == ["first", "cannot tell", "better", "worse"]
    assert set(rows.majority) == {70}


def test_intervals_are_paired():
    """Eight points are within the noise of either accuracy, but all eight go one way."""
    first, second = ranked({"a": 58, "b": 50}, {"a": 58, "b": 50}).itertuples()
    assert first.accuracy_low < second.accuracy
    assert second.verdict == "worse"


def test_a_tie_goes_to_the_earlier_method():
    assert list(ranked({"a": 80, "b": 80}, {"a": 70, "b": 90}).method) == ["a", "b"]


@pytest.mark.parametrize(
    ("cheap", "seconds", "kept"),
    [(79, 1, "cheap"), (78, 1, "best"), (60, 1, "best"), (79, 9, "best")],
)
def test_the_cheapest_method_that_is_level_with_the_best_and_within_a_point_is_kept(
    cheap, seconds, kept
):
    assert rule(cheap=seconds, best=10)(scored(cheap=cheap, best=80)) == Choice(kept)


@pytest.mark.parametrize(("in_hindi", "departures"), [(53, {}), (65, {"hi": "b"})])
def test_a_language_departs_from_the_overall_choice_only_on_evidence(in_hindi, departures):
    rows = pd.concat([scored(a=90, b=50), scored("hi", a=50, b=in_hindi)], ignore_index=True)
    kept = rule(a=1, b=1)(rows)
    assert kept == Choice("a", departures)
    table = choice(rows, rows, rule(a=1, b=1), kept, False)
    gain = 15 * bool(departures)
    assert list(table.accuracy) == pytest.approx([70 + gain / 2, 90, 50 + gain])
    assert list(table.difference) == pytest.approx([gain / 2, 0, gain])
    decided = table.dropna(subset="verdict")[["language", "rival", "verdict"]]
    assert decided.values.tolist() == [[code, "a", "better"] for code in departures]
    overall = "ahead" if departures else "not shown"  # the commonest label gets 70%
    assert list(table.majority_verdict) == [overall, "ahead", "not shown"]


def test_the_choice_records_the_slower_method_that_it_could_not_be_told_from():
    rows, choose = scored(cheap=79, best=80), rule(cheap=1, best=10)
    found = choice(rows, rows, choose, choose(rows), False).iloc[0]
    assert (found.rival, found.verdict) == ("best", "cannot tell")


def test_where_the_folds_choose_otherwise_the_interval_still_spans_the_kept_method(monkeypatch):
    """Six examples are just enough evidence, so each fold that holds one of them keeps `cheap`."""
    monkeypatch.setattr("pivotlab.classification.analysis.choice._GIVEN_UP", 100)
    rows, choose = scored(cheap=74, best=80), rule(cheap=1, best=10)
    assert choose(rows) == Choice("best")
    found = choice(rows, rows, choose, Choice("best"), False).iloc[0]
    assert found.accuracy == pytest.approx(74)
    assert found.accuracy_high == pytest.approx(ranking(rows, rows, choose, False).accuracy_high[0])


def test_macro_f1_can_choose_another_method_than_accuracy():
    """Ten of the labels have one example each, and `common` never gives any of them."""
    labels = ["usual"] * 90 + list("abcdefghij")
    predictions = ["usual"] * 100 + ["a"] * 12 + labels[12:]
    rows = scored(common=0, even=0).assign(label=labels * 2, prediction=predictions)
    assert rule(common=1, even=1)(rows).overall == "common"
    assert rule("macro_f1", common=1, even=1)(rows).overall == "even"


def test_the_cross_validated_choice_does_not_gain_from_picking_among_equals():
    rng, best, estimates = np.random.default_rng(0), [], []
    methods = dict.fromkeys("abcdef", 100)
    for _ in range(12):
        rows = scored(**methods)
        rows["prediction"] = rows.label.where(rng.random(len(rows)) < 0.6, "other")
        best.append(rows.eval("label == prediction").groupby(rows.method).mean().max())
        kept = held_out(rule(**methods), rows, rows).query("method == 'kept'")
        estimates.append(kept.eval("label == prediction").mean())
    assert np.mean(best) > 0.64
    assert np.mean(estimates) == pytest.approx(0.6, abs=0.04)


def test_the_worth_of_extra_rows_is_a_paired_difference():
    table = labelled_rows(scored(a=70, b=61), scored(a=60, b=60), "accuracy").query(
        "language == 'all'"
    )
    assert table[["difference", "verdict"]].values.tolist() == [[10, "better"], [1, "cannot tell"]]


@pytest.mark.parametrize("seed", range(4))
def test_macro_f1_its_jackknife_and_the_classes_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    labels, guesses = rng.integers([[8], [11]], size=(2, 20)).astype(str)
    guesses = np.where(rng.random(20) < 0.5, labels, guesses)
    rows = pd.DataFrame({"label": labels, "prediction": guesses, "seed": 1, "method": "a"})
    scores = MacroF1s(rows.assign(id=rows.index), ["method"])
    (vector,) = scores.means("method").values()
    assert scores.value(vector) == pytest.approx(100 * f1_score(labels, guesses, average="macro"))
    without = [f1_score(*np.delete([labels, guesses], n, 1), average="macro") for n in range(20)]
    assert vector[20:40] == pytest.approx(100 * np.array(without))
    table = by_class(rows).sort_values("label")
    expected = precision_recall_fscore_support(labels, guesses, zero_division=0)
    found = table[["precision", "recall", "f1", "n"]].fillna(0) / [100, 100, 100, 1]
    assert pytest.approx(np.array(expected)) == found.to_numpy().T


def calibrated(chances, labels):
    rows = pd.DataFrame({"label": labels.astype(str), "prediction": chances.argmax(1).astype(str)})
    rows["probabilities"] = [json.dumps(dict(enumerate(x))) for x in chances.round(6).tolist()]
    rows = with_logits(rows.assign(language="de", method="a", fold=rows.index % 10))
    return calibration(rows, rows, Choice("a"))


def test_calibration_finds_the_temperature_by_which_a_classifier_is_too_sure():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(3000, 4))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    temperatures, tables = calibrated(softmax(2.5 * logits, axis=1), labels)
    assert temperatures["de"] == pytest.approx(2.5, rel=0.1)
    row = tables["calibration"].iloc[0]
    assert row.ece_calibrated < 3 < 15 < row.ece_raw
    above = tables["thresholds"].query("min_probability == 0.7").iloc[0]
    assert above.accuracy > 70 > above.answered


def test_a_few_examples_without_an_error_do_not_make_a_classifier_certain():
    _, tables = calibrated(np.tile([0.8, 0.2], (20, 1)), np.zeros(20, int))
    assert tables["calibration"].confidence_calibrated.iloc[0] == pytest.approx(95, abs=0.1)
