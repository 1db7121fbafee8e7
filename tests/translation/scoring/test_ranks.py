"""Rank ranges, clusters and the agreement with people, by hand and against a known truth."""

import numpy as np
import pytest
from scipy import stats

from pivotlab.translation.scoring.hypotheses import DirectionSet, Key
from pivotlab.translation.scoring.metric_agreement import metric_agreement
from pivotlab.translation.scoring.metrics.bleu import Bleu
from pivotlab.translation.scoring.metrics.registry import error_scores
from pivotlab.translation.scoring.ranks import ranges_and_clusters, rank_tables
from pivotlab.translation.scoring.significance import LineScores, PairedTests
from tests.translation.scoring.test_significance import references, spoilt

SETS = {("cs", "en"): DirectionSet(())}


def keyed(systems):
    return {Key(name, "cs", "en"): by_metric for name, by_metric in systems.items()}


def ranked(metric="human", **segments):
    scores = {name: {metric: LineScores.of_segments(own)} for name, own in segments.items()}
    return rank_tables(PairedTests(keyed(scores), SETS))


def test_ranges_and_clusters_on_a_case_worked_by_hand():
    # a beats all. b beats d and e, but not c. c beats only e, and d beats e.
    wins = {tuple(pair) for pair in ["ab", "ac", "ad", "ae", "bd", "be", "ce", "de"]}
    expected = [(1, 1, 1), (2, 3, 2), (2, 4, 2), (3, 4, 2), (5, 5, 3)]
    assert ranges_and_clusters("abcde", wins) == expected
    assert ranges_and_clusters("abc", set()) == [(1, 3, 1)] * 3


def people(rng, systems):
    """Skewed penalties with many zeros, as in MQM. Each system lacks a fifth of the lines."""
    difficulty = rng.exponential(1, 100)
    for _ in range(systems):
        penalties = 5.0 * rng.poisson(0.3 * difficulty) + rng.poisson(difficulty)
        yield LineScores.of_segments(np.where(rng.random(100) < 0.2, np.nan, penalties))


@pytest.fixture(scope="module")
def bleu():
    rng = np.random.default_rng(0)
    metric = Bleu(lines := references(rng, 100), "de")
    counts = np.stack([metric.statistics(spoilt(rng, lines, x)) for x in np.linspace(0.1, 0.6, 40)])

    def draw(rng, systems):
        for _ in range(systems):
            own = counts[levels := rng.integers(0, 40, 100), np.arange(100)]
            total = own.sum(axis=0)
            score = metric.from_sums(total.tolist())
            yield LineScores(score, metric.from_many_sums(total - own), levels)

    return draw


@pytest.mark.parametrize(("kind", "systems"), [("people", 3), ("people", 6), ("bleu", 3)])
def test_equal_systems_seldom_fall_into_several_clusters(bleu, kind, systems):
    rng, draw = np.random.default_rng(1), {"people": people, "bleu": bleu}[kind]
    split = []
    for _ in range(200):
        scores = {f"s{n}": {"chrf": own} for n, own in enumerate(draw(rng, systems))}
        split.append(rank_tables(PairedTests(keyed(scores), SETS))["ranks"].cluster.max() > 1)
    assert np.mean(split) <= 0.05


def test_clear_gaps_make_clusters_and_an_error_score_turns_them_round():
    rng = np.random.default_rng(2)
    shared = rng.normal(0, 5, 300)
    segments = {
        name: shared + rng.normal(mean, 1, 300) for name, mean in {"a": 0, "b": 1, "c": 1}.items()
    }
    ranks = ranked(**segments)["ranks"].set_index("system")
    assert ranks.loc[["a", "b", "c"], ["rank_low", "rank_high", "cluster"]].values.tolist() == [
        [3, 3, 2],
        [1, 2, 1],
        [1, 2, 1],
    ]
    with error_scores(["errors"], ["errors"]):
        ranks = ranked("errors", **segments)["ranks"]
    assert (ranks.system[0], list(ranks.cluster)) == ("a", [1, 2, 2])


def test_systems_with_missing_lines_are_compared_on_the_lines_that_both_have():
    rng = np.random.default_rng(3)
    a = rng.normal(0, 1, 200) + 10 * (np.arange(200) < 40)  # the first lines are easy
    b = a + rng.normal(0.1, 0.5, 200)
    b[:40] = np.nan
    tables = ranked(a=a, b=b)
    assert list(tables["ranks"].score) == pytest.approx([a.mean(), b[40:].mean()])
    (test,) = tables["pairs"].itertuples()
    scipy = stats.ttest_rel(a[40:], b[40:])
    assert test.difference == pytest.approx(np.mean(a[40:] - b[40:]))
    interval = test.difference_low, test.difference_high
    assert interval == pytest.approx(tuple(scipy.confidence_interval()), abs=0.01)
    assert test.p == pytest.approx(scipy.pvalue, abs=0.01)


def test_systems_that_were_rated_on_different_lines_get_an_unpaired_test():
    rng = np.random.default_rng(4)
    a, b = rng.normal(0.3, 1, 200), rng.normal(0, 1, 200)
    a[100:], b[:100] = np.nan, np.nan
    (test,) = ranked(a=a, b=b)["pairs"].itertuples()
    assert not test.paired
    scipy = stats.ttest_ind(a[:100], b[100:], equal_var=False)
    assert abs(test.difference) == pytest.approx(abs(a[:100].mean() - b[100:].mean()))
    assert test.p == pytest.approx(scipy.pvalue, abs=0.02)


def test_agreement_with_people_on_a_case_worked_by_hand():
    # The metric swaps b and c, which people hardly tell apart, so 5 of 6 pairs agree.
    rng = np.random.default_rng(5)
    means = {"a": (3, 40), "b": (2.01, 20), "c": (2, 30), "d": (1, 10)}
    scores = {}
    for name, both in means.items():
        noise = rng.normal(0, 0.5, 200)
        lines = [LineScores.of_segments(mean + noise - noise.mean()) for mean in both]
        scores[name] = dict(zip(["human", "chrf"], lines, strict=True))
    pairs = rank_tables(PairedTests(keyed(scores), SETS))["pairs"]
    table = metric_agreement(keyed(scores), SETS, pairs)
    assert table[["among", "pairs"]].values.tolist() == [["all pairs", 6], ["separated pairs", 5]]
    assert list(table.agreement) == pytest.approx([100 * 5 / 6, 100])
    assert table.agreement_low[1] <= 100 * stats.binomtest(5, 5).proportion_ci().low + 1e-6
