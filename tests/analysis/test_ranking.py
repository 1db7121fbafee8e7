import pandas as pd
import pytest

from pivotlab.analysis.classification.ranking import choice, ranking


def half(**right):
    """100 examples, of which each method gets the first so many right."""
    return pd.DataFrame(
        {"task": "own", "encoder": "e", "method": method, "language": "de", "seed": 1}
        | {"id": str(n), "label": "yes" if n < 70 else "no"}
        | {"prediction": ("yes" if n < 70 else "no") if n < count else "other"}
        for method, count in right.items()
        for n in range(100)
    )


def ranked(choose, report):
    cost = pd.DataFrame({"method": list(choose), "language": "de", "seconds_per_1000": 2.0})
    return ranking(half(**choose), half(**report), cost).query("language == 'de'")


def test_the_reporting_half_has_no_say_in_the_order():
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


def test_each_languages_choice_is_measured_against_the_overall_one():
    report = pd.concat([half(a=80, b=60), half(a=50, b=70).assign(language="hi")])
    rows = choice(report, "a", {"de": "a", "hi": "b"}).set_index("language")
    assert rows.accuracy.to_dict() == pytest.approx({"all": 75, "de": 80, "hi": 70})
    assert rows.difference.to_dict() == pytest.approx({"all": 10, "de": 0, "hi": 20})
