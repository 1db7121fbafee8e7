import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from pivotlab.classification.analysis.by_language import by_language
from tests.analysis.test_classification import rows


def verdicts(right):
    """`right` has, by language and method, how many of 100 examples were predicted."""
    parts = [rows(method, code, n) for code, row in right.items() for method, n in row.items()]
    table = by_language([pd.concat(parts)])
    return table.set_index(["language", "method"]).fillna({"verdict": ""})


def test_a_method_is_best_only_if_it_beats_every_other():
    found = verdicts({"de": {"a": 90, "b": 60, "c": 50}, "am": {"a": 40, "b": 80, "c": 78}})
    assert found.verdict["de"].to_dict() == {"a": "best", "b": "worse", "c": "worse"}
    assert found.verdict["am"].to_dict() == {"a": "worse", "b": "tied", "c": "tied"}
    assert found.difference["am", "a"] == pytest.approx(-40)
    paired = ttest_rel(1.0 * (np.arange(100) < 90), 1.0 * (np.arange(100) < 60))
    assert paired.pvalue < found.p["de", "b"] < 10 * paired.pvalue  # for the one extra example


def test_the_source_language_official_translations_and_a_lone_method_get_no_verdict():
    right = {"a": 80, "b": 40, "b-official": 100}
    found = verdicts({"en": right, "de": right, "am": {"a": 50}}).verdict
    assert found[found != ""].to_dict() == {("de", "a"): "best", ("de", "b"): "worse"}


def test_equal_methods_seldom_have_a_best_one_in_any_language():
    rng, runs = np.random.default_rng(0), 60

    def has_best():
        parts = [rows(m, code, rng.random(150) < 0.7) for m in "ab" for code in "uvwxyz"]
        return (by_language([pd.concat(parts)]).verdict == "best").any()

    assert sum(has_best() for _ in range(runs)) <= 0.1 * runs  # 26% without the correction
