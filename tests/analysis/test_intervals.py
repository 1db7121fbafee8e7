from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pivotlab.analysis import intervals

ROWS = st.lists(st.tuples(st.integers(1, 6), st.integers(1, 6), st.integers(0, 3)), max_size=20)


@given(ROWS)
def test_a_weight_is_the_same_as_repeating_a_row(rows):
    x, y, times = np.array([(1, 2, 1), (3, 1, 1), *rows], float).T
    many_x, many_y, weights = x.repeat(times.astype(int)), y.repeat(times.astype(int)), times[None]
    assert intervals.cv(x, weights)[0] == pytest.approx(stats.variation(many_x))
    for ours, theirs in (intervals.pearson, stats.pearsonr), (intervals.spearman, stats.spearmanr):
        assert ours(x, y, weights)[0] == pytest.approx(theirs(many_x, many_y)[0], abs=1e-9)


def test_intervals_cover_the_true_mean_although_directions_share_languages():
    table = pd.DataFrame(permutations(range(20), 2), columns=["src", "tgt"])
    rng, weights = np.random.default_rng(0), intervals.resampled(table.astype(str))
    covered, naive = 0, 0
    for _ in range(200):
        x = rng.normal(size=20)[table.tgt] + 0.3 * rng.normal(size=len(table))
        found = intervals.estimate("mean", intervals.mean(x, weights))
        covered += found["mean_low"] < 0 < found["mean_high"]
        naive += abs(x.mean()) < 1.96 * stats.sem(x)
    assert naive < 100 < 180 <= covered < 200


def test_a_few_languages_give_no_interval():
    table = pd.DataFrame(permutations(["en", *"abcd"], 2), columns=["src", "tgt"])
    found = intervals.estimate("x", intervals.mean(np.arange(20.0), intervals.resampled(table)))
    assert found == pytest.approx({"x": 9.5, "x_low": np.nan, "x_high": np.nan}, nan_ok=True)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_interval_that_ends_at_a_tie_does_not_exclude_zero(sign):
    tie = np.mean([0.1, 0.2, 0.3]) - np.mean([0.3, 0.2, 0.1])
    assert tie != 0
    found = intervals.estimate("x", sign * np.array([tie] * 101 + [2.0] * 900))
    assert sorted(found.values()) == sorted([0, 0, 2 * sign])
