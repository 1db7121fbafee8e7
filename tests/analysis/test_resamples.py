"""The jackknife from sums, against one that drops the directions and computes afresh."""

import warnings
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pivotlab.core.controls import CONTROLS
from pivotlab.translation.analysis.least_squares import Regression
from pivotlab.translation.analysis.resamples import BLOCKS, SEEDS, Resamples
from pivotlab.translation.shared_directions import on_shared_directions

FEATURES = ["size", "noisy"]


def drawn(seed):
    """A table with gaps and ties, three blocks of lines and two training seeds."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(permutations(["en", *"abcdefg"], 2), columns=["src", "tgt"])
    table = table[rng.random(len(table)) < rng.uniform(0.5, 1)]
    count = len(table)
    return table.assign(
        size=1e9 + 1e6 * rng.integers(4, size=count),
        noisy=rng.normal(size=count),
        score=rng.integers(1, 9, count),
        only_a=0.1 + 0.7 * (table.src == "a"),
        **{
            f"noisy{BLOCKS}": list(rng.normal(size=(count, 3))),
            f"score{BLOCKS}": list(rng.integers(1, 9, (count, 3))),
            f"score{SEEDS}": list(rng.integers(1, 9, (count, 2))),
        },
    )


def plain_resamples(table):
    yield table
    for code in sorted({*table.src, *table.tgt} - {"en"}):
        yield table[(table.src != code) & (table.tgt != code)]
    for block in range(3):
        yield table.assign(**{x: np.stack(table[x + BLOCKS])[:, block] for x in ("noisy", "score")})
    for seed in range(2):
        yield table.assign(score=np.stack(table[f"score{SEEDS}"])[:, seed])


def fit(table):
    return np.linalg.lstsq(design(table), table.score)[0]


def design(table):
    return np.column_stack([table["size"] / 1e6 - 1e3, table.noisy, np.ones(len(table))])


@pytest.mark.parametrize("seed", range(8))
def test_means_spreads_and_correlations_are_scipys_in_every_resample(seed):
    table = drawn(seed)
    resamples, plain = Resamples(table), list(plain_resamples(table))
    scores = resamples["score"]
    assert resamples.mean(scores) == pytest.approx([x.score.mean() for x in plain])
    assert resamples.cv(scores) == pytest.approx([stats.variation(x.score) for x in plain])
    for name in (*FEATURES, "only_a"):
        values = resamples[name]
        for ours, theirs in (
            (resamples.pearson, stats.pearsonr),
            (resamples.spearman, stats.spearmanr),
        ):
            with warnings.catch_warnings(action="ignore", category=stats.ConstantInputWarning):
                expected = [theirs(x[name], x.score)[0] for x in plain]
            assert ours(values, scores) == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_regression_is_numpys_in_every_resample(seed):
    table = drawn(seed)
    resamples, plain = Resamples(table), list(plain_resamples(table))
    regression = Regression(resamples, FEATURES, resamples["score"])
    slopes = np.array([fit(x)[:2] for x in plain])
    assert regression.slopes()[0] * [1e6, 1] == pytest.approx(slopes)
    for held_out in (False, True):
        expected = []
        for rest in plain:
            errors = np.concatenate(
                [
                    rows.score - design(rows) @ fit(rest[rest.tgt != code] if held_out else rest)
                    for code, rows in rest.groupby("tgt")
                ]
            )
            expected.append((np.abs(errors).mean(), np.square(errors).mean()))
        assert np.transpose(regression.errors(held_out)) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("seed", range(20))
def test_shared_directions_are_the_intersection_of_the_real_systems_sets(seed):
    rng = np.random.default_rng(seed)
    choices = {"group": ["x", "y"], "system": ["a", "b", *CONTROLS], "tgt": ["de", "fr", "hi"]}
    count = rng.integers(1, 40)
    table = pd.DataFrame(
        {name: rng.choice(x, count) for name, x in choices.items()} | {"src": "en"}
    )
    expected = []
    for _, rows in table.groupby("group"):
        entered = {name: set(own.tgt) for name, own in rows.groupby("system")}
        real = [targets for name, targets in entered.items() if name not in CONTROLS]
        shared = set.intersection(*(real or entered.values()))
        expected += [x.Index for x in rows.itertuples() if {x.tgt} <= shared <= entered[x.system]]
    assert list(on_shared_directions(table, ["group"]).index) == sorted(expected)
