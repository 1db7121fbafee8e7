from itertools import permutations

import pandas as pd
import pytest

from pivotlab.classification.analysis.gap import SOURCES
from pivotlab.core.tables import write_table
from pivotlab.report import headlines
from pivotlab.report.classification.tables import Comparison
from pivotlab.report.facts import RunFacts
from pivotlab.report.findings import findings
from pivotlab.report.results import Results
from pivotlab.report.translation.findings import factors


@pytest.fixture
def said(tmp_path):
    def sentences(facts, **tables):
        for name, rows in tables.items():
            write_table(tmp_path / "tables" / f"{name}.csv", pd.DataFrame(rows))
        return findings(Results(tmp_path, {}), RunFacts(**facts))

    return sentences


def estimate(name, value, margin):
    return {name: value, f"{name}_low": value - margin, f"{name}_high": value + margin}


def gap(language, **points):
    row = {"task": "own", "language": language} | estimate("total", sum(points.values()), 2.0)
    for source in SOURCES:
        row |= estimate(source, value := points.get(source, 0), 2.0)
        row[f"{source}_p_adjusted"] = 0.01 if abs(value) > 2 else 0.2
    return row


def test_advice_is_given_only_for_a_loss_that_the_corrected_test_finds(said):
    rows = [gap("de", mt_shift=1.9, misalignment=-5), gap("hi", mt_shift=2.1, target_quality=2)]
    german, hindi, advice = said({"command": "diagnose"}, gap=rows)
    assert german.endswith("No source is clearly above zero.")
    assert hindi.endswith("the training text (2.1).")
    assert "translate-test-roundtrip" in advice
    assert advice.endswith("in hi.")


def test_a_loss_is_given_with_the_parts_that_offset_it(said):
    text = said({"command": "diagnose"}, gap=[gap("de", mt_shift=9, misalignment=-1.5)])[0]
    assert text.endswith("offset that: English training not carrying over (-1.5).")


def test_a_finding_from_one_seed_says_so(said):
    for seeds, says in ([1], True), ([1, 2], False):
        text = said({"command": "diagnose"}, gap=[gap("de")], gap_accuracy={"seed": seeds})[0]
        assert text.endswith("Intervals leave out training seeds.") == says


def test_a_classifier_that_has_not_fitted_is_named(said):
    rows = {"task": "t", "method": ["a", "b"], "train_accuracy": [35.0, 99.0]}
    (caution,) = said({}, classifiers=rows)
    assert "not fitted their training data. Of those examples, a gets 35% right." in caution


def test_a_factor_that_copying_shows_too_comes_with_a_caution(said, tmp_path):
    row = {"system": "m", "metric": "chrf", "feature": "same_script", "p_adjusted": 0.01}
    row |= estimate("pearson", 0.5, 0.2) | {"copy": 0.9, "also_in": "copy"}
    unclear = row | {"feature": "overlap", "p_adjusted": 0.06}
    write_table(tmp_path / "tables" / "correlations.csv", pd.DataFrame([row, unclear]))
    finding, caution = factors(Results(tmp_path, {}), "m", "chrf")
    assert "overlap" not in finding
    assert caution.endswith("copying the source also go with the same script (r = 0.90).")


def test_without_a_clear_loss_no_change_is_suggested(said):
    assert "suggests no change" in said({"command": "diagnose"}, gap=[gap("de", mt_shift=1)])[-1]


def test_a_winner_no_better_than_the_commonest_label_or_its_rival_is_called_so(said):
    shared = {"language": "all", "n": 40, "majority": 50.0}
    rows = [
        shared | {"method": "a", "verdict": "first", "accuracy": 58.0, "seconds_per_1000": 12.0},
        shared
        | {"method": "b", "verdict": "cannot tell", "difference": -3.0, "seconds_per_1000": 2.0},
    ]
    kept, weak, rival = said(
        {"kept": "b", "rank_by": "accuracy"},
        ranking=rows,
        choice=[{"language": "all", "macro_f1": None} | estimate("accuracy", 55.0, 10)],
        thresholds=[{"language": "all", "min_probability": 0.7, "answered": 0}],
    )
    assert "the data cannot tell it from a, which takes 12 s" in kept
    assert "55.0% (95% interval 45.0 to 65.0)" in kept
    assert "not clearly above the 50.0%" in weak
    assert rival == "a ranks first, with accuracy 58.0. The data cannot tell it from b (-3.0)."


def test_an_engine_that_copies_is_named_with_its_direction(said):
    rows = [
        {"engine": "e", "src": "en", "tgt": x, "copied": y, "off_target": None}
        for x, y in (("de", 1), ("hi", 60))
    ]
    (caution,) = said({}, translated_tasks=rows)
    assert "copies its input in up to 60% of en→hi, which" in caution


def test_a_system_that_left_sentences_untranslated_is_named(said):
    rows = {"system": ["a", "b"], "src": "en", "tgt": "de", "failed": [55, 0]}
    (caution,) = said({}, directions=rows)
    assert "a gave no translation for 55 sentences in 1 direction" in caution


def test_an_ensemble_is_set_against_the_highest_single_method(said, tmp_path):
    scores = {"zero-shot": 70.0, "translate-test": 80.0, "ensemble": 85.0, "ensemble-b": 76.0}
    roles = dict(zip(scores, ["multilingual", "english", "ensemble", "ensemble"], strict=True))
    keys = {x: {"task": "t", "encoder": roles[x], "method": x} for x in scores}
    methods = [keys[x] | {"role": roles[x]} | estimate("accuracy", y, 9) for x, y in scores.items()]
    differences = [
        keys[x]
        | {"baseline_encoder": roles[y], "baseline_method": y}
        | estimate("difference", scores[x] - scores[y], 3)
        | {"verdict": "better" if scores[x] > scores[y] else "worse"}
        | {"in_english": 6.0, "carried_by": "am", "against": "de no"}
        for x, y in permutations(scores, 2)
    ]
    single, better, worse = said({}, methods=methods, differences=differences)
    assert "translate-test is the highest single method, at 80.0%. It beats zero-shot" in single
    assert "It beats translate-test: +5.0 points (95% interval +2.0 to +8.0)" in better
    assert "It loses to translate-test: -4.0 points" in worse
    assert "Without am, less than half of that is left." in single
    assert "It goes the other way in de and no." in single
    assert "In the source language, with no transfer, it is +6.0 already." in single
    rows = Comparison(Results(tmp_path, {})).ensembles().rows
    assert [row[-2].text for row in rows] == ["15.0", "5.0", "6.0", "-4.0"]


@pytest.mark.parametrize(("p", "words"), [(0.01, "is more than chance"), (0.03, "may be chance")])
def test_the_best_remedy_is_corrected_for_the_remedies_and_not_for_the_whole_table(
    tmp_path, p, words
):
    names = {"baseline": "tiny", "metric": "chrf"}
    gains = {"pivot": 60.0, "backtranslation": 50.0}
    test = {"src": "non-en", "tgt": "non-en", "p": p, "p_adjusted": 0.4, "verdict": "cannot tell"}
    tables = {
        "variation": [names],
        "remedies": [names | {"system": x} | estimate("gain", y, 5.0) for x, y in gains.items()],
        "significance": [names | {"system": x} | test for x in gains],
    }
    for name, rows in tables.items():
        write_table(tmp_path / "tables" / f"{name}.csv", pd.DataFrame(rows))
    (finding,) = headlines._remedy(Results(tmp_path, {}))
    assert words in finding.text


@pytest.mark.parametrize(("updates", "scope"), [(0, "for this model"), (9, "for these two runs")])
def test_a_verdict_on_a_remedy_that_trains_is_limited_to_the_two_runs(tmp_path, updates, scope):
    names = {"system": "remedy", "baseline": "tiny", "metric": "chrf"}
    tables = {
        "variation": names,
        "remedies": names | {"updates": updates} | estimate("gain", 20.0, 5.0),
        "significance": names | {"src": "non-en", "tgt": "non-en", "p": 0.001},
    }
    for name, row in tables.items():
        write_table(tmp_path / "tables" / f"{name}.csv", pd.DataFrame([row]))
    (finding,) = headlines._remedy(Results(tmp_path, {}))
    assert finding.text.endswith(f"{scope}.")
