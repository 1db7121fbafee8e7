from itertools import permutations

import pandas as pd
import pytest

from pivotlab.classification.analysis.gap import SOURCES
from pivotlab.core.tables import write_table
from pivotlab.core.verdicts import sign_verdict
from pivotlab.report.classification.tables import ClassificationTables
from pivotlab.report.facts import RunFacts
from pivotlab.report.findings import cautions, findings
from pivotlab.report.results import Results
from pivotlab.report.translation.findings import correlations
from pivotlab.report.translation.remedy_findings import remedies


@pytest.fixture
def said(tmp_path):
    def sentences(facts, **tables):
        for name, rows in tables.items():
            write_table(tmp_path / "tables" / f"{name}.csv", pd.DataFrame(rows))
        results = Results(tmp_path, {})
        return [found.text for found in findings(results, RunFacts(**facts))] + cautions(results)

    return sentences


def estimate(name, value, margin):
    return {name: value, f"{name}_low": value - margin, f"{name}_high": value + margin}


def gap(language, **points):
    row = {"task": "own", "language": language} | estimate("total", sum(points.values()), 2.0)
    for source in SOURCES:
        row |= estimate(source, value := points.get(source, 0), 2.0)
        row[f"{source}_verdict"] = sign_verdict(value, 0.01 if abs(value) > 2 else 0.2)
    return row


def test_advice_is_given_only_for_a_loss_that_the_corrected_test_finds(said):
    rows = [gap("de", mt_shift=1.9, misalignment=-5), gap("hi", mt_shift=2.1, target_quality=2)]
    hindi, german, advice = said({"command": "diagnose"}, gap=rows, gap_accuracy={"seed": [1, 2]})
    assert "None of the gap's five sources is a clear loss." in german
    assert "is clearly lost to translated text reading unlike the training text (2.1)." in hindi
    assert "translate-test-roundtrip" in advice
    assert advice.startswith("In Hindi, accuracy")


def test_a_loss_is_given_with_the_parts_that_offset_it(said):
    text = said({"command": "diagnose"}, gap=[gap("de", mt_shift=9, misalignment=-1.5)])[0]
    assert "offset that: English training not carrying over (-1.5)." in text


def test_a_finding_from_one_seed_says_so(said):
    for seeds, says in ([1], True), ([1, 2], False):
        text = said({"command": "diagnose"}, gap=[gap("de")], gap_accuracy={"seed": seeds})[0]
        assert text.endswith("Intervals leave out training seeds.") == says


def test_a_classifier_that_has_not_fitted_is_named(said):
    rows = {"task": "t", "method": ["a", "b"], "train_accuracy": [35.0, 99.0]}
    (caution,) = said({}, classifiers=rows)
    assert "not fitted their training data. Of those examples, a gets 35% right." in caution


def test_missing_translations_of_an_adapted_engine_are_told_from_those_of_the_engine(said):
    row = {"engine": "e", "src": "de", "tgt": "en", "copied": 0.0, "off_target": 0.0}
    tables = {"translated_tasks": [row | {"failed": 38}], "adapted_tasks": [row | {"failed": 3}]}
    plain, adapted = said({}, **tables)
    assert "the engine e gave no translation for 38 sentences" in plain
    assert "the adapted engine e gave no translation for 3 sentences" in adapted


def test_a_factor_that_copying_shows_too_comes_with_a_caution(tmp_path):
    row = {"system": "m", "metric": "chrf", "feature": "same_script", "verdict": "positive"}
    row |= estimate("pearson", 0.5, 0.2) | {"copy": 0.9, "also_in": "copy"}
    unclear = row | {"feature": "overlap", "verdict": "cannot tell"}
    write_table(tmp_path / "tables" / "correlations.csv", pd.DataFrame([row, unclear]))
    finding = correlations(Results(tmp_path, {}), "correlations", "m", "chrf")
    assert "overlap" not in finding.text
    assert finding.headline.endswith("But so do the scores of a control that translates nothing.")
    assert finding.text.endswith("the source also correlate with the same script (r = 0.90).")


def test_without_a_clear_loss_no_change_is_suggested(said):
    assert "suggests no change" in said({"command": "diagnose"}, gap=[gap("de", mt_shift=1)])[-1]


def test_a_winner_no_better_than_the_commonest_label_or_its_rival_is_called_so(said):
    shared = {"language": "all", "n": 40, "majority": 50.0}
    rows = [
        shared | {"method": "a", "verdict": "first", "accuracy": 58.0, "seconds_per_1000": 12.0},
        shared
        | {"method": "b", "verdict": "cannot tell", "seconds_per_1000": 2.0}
        | estimate("difference", -3.0, 5),
    ]
    choice = {"language": "all", "macro_f1": None, "rival": "a", "verdict": "cannot tell"}
    choice |= {"majority_verdict": "not shown"} | estimate("accuracy", 55.0, 10)
    choice |= estimate("rival_difference", -3.0, 5)
    kept, rival = said(
        {"kept": "b", "rank_by": "accuracy"},
        ranking=rows,
        choice=[choice],
        thresholds=[{"language": "all", "min_probability": 0.7, "answered": 0}],
    )
    assert "the data cannot tell it from a, which takes 12 s" in kept
    assert "-3.0 points (95% interval -8.0 to +2.0), and the interval includes zero" in kept
    assert "55.0% (95% interval 45.0 to 65.0)" in kept
    assert "not shown to be above the 50.0%" in kept
    assert rival == (
        "The method a ranks first, with accuracy 58.0. It is 3.0 points above b, which may be "
        "chance. That is because the interval includes zero."
    )


def test_a_language_that_gets_another_method_is_named_with_the_scope_of_that_verdict(said):
    first = {"language": "all", "method": "a", "verdict": "first", "seconds_per_1000": 1.0}
    scores = estimate("accuracy", 80.0, 5) | estimate("difference", 4.0, 2)
    scores["majority_verdict"] = "ahead"
    _, departure = said(
        {"kept": "a"},
        ranking=[first],
        choice=[
            scores | {"language": "all"},
            scores | {"language": "de", "method": "a"},
            scores | {"language": "hi", "method": "b", "rival": "a", "verdict": "better"},
        ],
        thresholds=[{"language": "all", "min_probability": 0.7, "answered": 0}],
    )
    assert departure.startswith(
        "In Hindi, b beats a, so predict uses it there. That holds on these test examples, for "
        "these training runs."
    )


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
        | {"in_english": 6.0, "carried_by": "am", "against": "de no", "without_carrier": 3.1}
        for x, y in permutations(scores, 2)
    ]
    single, better, worse = said(
        {}, methods=methods, differences=differences, accuracy={"seed": [1, 2]}
    )
    assert "(translate-test) has the highest accuracy of any single strategy: 80.0%" in single
    assert (
        "10.0 points above using no translation (zero-shot), which is more than chance." in single
    )
    assert "5.0 points above translating the test data (translate-test), which is more" in better
    assert "+5.0 points (95% interval +2.0 to +8.0)" in better
    assert "4.0 points below translating the test data (translate-test), which is more" in worse
    assert "Amharic carries most of this difference: without it, the mean is +3.1 points." in single
    assert "It goes the other way in German and Norwegian" in single
    assert "where nothing is transferred, the difference is already +6.0 points." in single
    rows = ClassificationTables(Results(tmp_path, {})).ensembles().rows
    assert [row[-2].text for row in rows] == ["15.0", "5.0", "6.0", "-4.0"]


def remedy_headline(folder, tests, updates=0):
    """Word a remedy whose tests are given as (src, tgt, number of directions, verdict)."""
    names = {"system": "remedy", "baseline": "tiny", "metric": "chrf"}
    effects = estimate("gain", 20.0, 5.0) | estimate("supervised_change", 0.0, 1.0)
    effects |= {"zero_shot": 50.0, "over_unrelated": None, "gap_closed": None, "off_target": None}
    tests = pd.DataFrame(tests, columns=["src", "tgt", "directions", "verdict"])
    tables = {
        "variation": pd.DataFrame([names]),
        "directions": pd.DataFrame({"lines": [10]}),
        "remedies": pd.DataFrame([names | effects | {"updates": updates}]),
        "significance": tests.assign(**names, p=0.001, p_adjusted=0.4),
    }
    for name, table in tables.items():
        write_table(folder / "tables" / f"{name}.csv", table)
    (finding,) = remedies(Results(folder, {}))
    return finding.headline


@pytest.mark.parametrize(
    ("src", "tgt", "count"), [("non-en", "non-en", 2), ("all", "all", 2), ("de", "fr", 1)]
)
def test_a_remedys_verdict_is_the_stored_one_on_just_the_zero_shot_directions(
    tmp_path, src, tgt, count
):
    tests = [(src, tgt, count, "cannot tell")]
    if src != "all":
        tests = [("all", "all", count + 1, "better"), *tests, ("en", "de", 1, "better")]
    if count > 1:
        tests += [("de", "fr", 1, "better"), ("fr", "de", 1, "better")]
    assert "may be chance. The test rests on 10 lines, and its p is 0.40" in remedy_headline(
        tmp_path, tests
    )


@pytest.mark.parametrize(("updates", "scope"), [(0, "for this model"), (9, "for these two runs")])
def test_a_verdict_on_a_remedy_that_trains_is_limited_to_the_two_runs(tmp_path, updates, scope):
    text = remedy_headline(tmp_path, [("de", "fr", 1, "better")], updates)
    assert "is more than chance in these directions" in text
    assert text.endswith(f"{scope}.")


@pytest.mark.parametrize("scope", [None, "for this model"])
def test_the_count_of_claims_says_how_many_verdicts_rest_on_one_seed(said, scope):
    claims = {"verdict": ["shown", "contradicted", "cannot tell"], "scope": [scope, None, None]}
    (text,) = said({}, claims=claims)
    assert text.startswith("Of the papers' 3 main claims, this run shows 1. It contradicts 1.")
    assert ("For 1 of the 2 that it decides, the seed was not varied" in text) == bool(scope)


def test_each_rival_encoder_has_its_own_finding_on_whether_translation_helps(said):
    scores = {
        ("hub/strong", "zero-shot", "multilingual"): 70.0,
        ("hub/english", "translate-test", "english"): 60.0,
        ("hub/weak", "zero-shot", "compared"): 40.0,
        ("hub/weak", "translate-test", "compared"): 75.0,
    }
    keys = {x: {"task": "t", "encoder": x[0], "method": x[1]} for x in scores}
    methods = [keys[x] | {"role": x[2]} | estimate("accuracy", y, 9) for x, y in scores.items()]
    differences = [
        keys[x]
        | {"baseline_encoder": y[0], "baseline_method": y[1]}
        | estimate("difference", scores[x] - scores[y], 3)
        | {"verdict": "better" if scores[x] > scores[y] else "worse"}
        | {"in_english": 0.0, "carried_by": None, "against": None}
        for x, y in permutations(scores, 2)
    ]
    main, ahead, rival = said(
        {}, methods=methods, differences=differences, accuracy={"seed": [1, 2]}
    )
    assert "with strong and english, using no translation (zero-shot) has the highest" in main
    assert "10.0 points above translating the test data (translate-test), which" in main
    assert "5.0 points above using no translation (zero-shot) with strong, which" in ahead
    assert "with weak alone, translating the test data (translate-test) has the highest" in rival
    assert "35.0 points above using no translation (zero-shot), which" in rival
