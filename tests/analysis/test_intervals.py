from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pivotlab.core.intervals import Estimate, Variance, jackknife
from pivotlab.core.verdicts import holm
from pivotlab.translation.analysis.resamples import Resamples
from pivotlab.translation.analysis.variation import long_form, variation, with_controls
from scripts.check_intervals import coverage
from scripts.check_seeds import rates


def directions(languages, score):
    table = pd.DataFrame(permutations(languages, 2), columns=["src", "tgt"])
    return table.assign(system="s", chrf=score, score=score)


def without_each(x):
    return (x.sum() - x) / (len(x) - 1)


@pytest.mark.slow
def test_each_kind_of_interval_covers_the_truth_nine_times_in_ten():
    found = coverage(200)
    assert len(found) == 24
    assert found.min() >= 90, found.to_string()
    assert found.median() < 98  # nor are they all far too wide


def test_for_a_mean_it_is_students_interval_and_for_two_sources_welchs():
    rng = np.random.default_rng(0)
    x, y = rng.normal(1, 1, 12), rng.normal(0, 3, 3)
    one = Estimate(x.mean(), {"x": jackknife(without_each(x))})
    both = Estimate(x.mean() - y.mean(), {**one.variances, "y": jackknife(without_each(y))})
    for ours, test in (
        (one, stats.ttest_1samp(x, 0)),
        (both, stats.ttest_ind(x, y, equal_var=False)),
    ):
        assert ours.interval == pytest.approx(test.confidence_interval())
        assert ours.p() == pytest.approx(test.pvalue)


def test_three_seeds_that_happen_to_agree_do_not_make_small_p_values_common():
    """The seeds carry nine tenths of the variance. Satterthwaite's rule fails here."""
    rng, draws = np.random.default_rng(0), 4000
    seeds, lines = 0.9 * rng.chisquare(2, draws) / 2, 0.1 * rng.chisquare(39, draws) / 39
    estimates = [
        Estimate(value, {"seeds": Variance(one, 2), "lines": Variance(other, 39)})
        for value, one, other in zip(rng.normal(size=draws), seeds, lines, strict=True)
    ]
    p_values = np.array([estimate.p() for estimate in estimates])
    assert 0.03 < (p_values < 0.05).mean() < 0.055
    assert (p_values < 0.01).mean() < 0.014
    excludes_zero = [np.prod(estimate.interval) > 0 for estimate in estimates]
    assert excludes_zero == list(p_values < 0.05)


def test_with_seeds_that_shift_every_score_the_interval_is_students_over_the_seeds():
    means = [20.0, 23.0, 29.0]
    table = pd.concat(directions("abcdef", x).assign(seed=n) for n, x in enumerate(means))
    control = directions("abcdef", 5.0).assign(system="copy")
    row = variation(with_controls(long_form(pd.concat([table, control])))).iloc[0]
    low, high = stats.ttest_1samp(means, 0).confidence_interval()
    assert (row["mean"], row.n, row.mean_low, row.mean_high) == pytest.approx((24, 30, low, high))
    assert (row.over_copy_low, row.over_copy_high) == pytest.approx((low - 5, high - 5))


@pytest.mark.slow
def test_with_three_seeds_intervals_cover_the_truth_and_equal_recipes_seldom_get_a_verdict():
    found = rates(120)
    assert found.filter(like="covered").min() >= 90, found.to_string()
    assert found.filter(like="false verdict").max() <= 5, found.to_string()
    assert rates(10, seeds=1).filter(like="false verdict").min() > 50  # so the seeds do matter


def test_holms_correction_worked_by_hand():
    found = holm([0.04, np.nan, 0.01, 0.03, 0.6])
    assert found == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True)


def test_luck_that_all_directions_share_shows_only_when_lines_are_resampled():
    table, luck = directions("abcdef", 20.0), np.random.default_rng(0).normal(0, 5, 20)
    luck -= luck.mean()
    blocks = table[["system", "src", "tgt"]].assign(metric="chrf")
    blocks[list(map(str, range(20)))] = [20 + without_each(luck)] * len(table)
    (blind,), (seeing,) = (
        variation(long_form(table, blocks=x)).itertuples() for x in (None, blocks)
    )
    assert (blind.mean_low, blind.mean_high) == pytest.approx((20, 20))
    expected = stats.ttest_1samp(20 + luck, 0).confidence_interval()
    assert (seeing.mean_low, seeing.mean_high) == pytest.approx(expected)


def test_a_few_languages_give_no_interval_and_say_so():
    few = Resamples(directions(["en", *"abcd"], np.arange(20.0)))
    found = few.estimate(few.mean(few["score"]))
    assert found.columns("x") == pytest.approx(
        {"x": 9.5, "x_low": np.nan, "x_high": np.nan}, nan_ok=True
    )
    assert few.doubt(found) == "no interval from fewer than 5 languages"


def test_one_source_into_many_targets_gets_the_targets_interval():
    scores = np.random.default_rng(0).normal(size=8)
    found = Resamples(pd.DataFrame({"src": "de", "tgt": list("abcdefgh"), "score": scores}))
    interval = found.estimate(found.mean(found["score"])).interval
    assert interval == pytest.approx(stats.ttest_1samp(scores, 0).confidence_interval())


def test_what_rounding_leaves_of_a_tie_is_no_difference():
    tie = np.mean([0.1, 0.2, 0.3]) - np.mean([0.3, 0.2, 0.1])
    assert tie != 0
    found = Resamples(directions("abcde", 0.0)).estimate(np.full(6, tie))
    assert (found.interval, found.p()) == ((0, 0), 1)
