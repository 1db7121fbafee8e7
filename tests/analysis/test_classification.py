import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, bootstrap

from pivotlab.classification.analysis.comparison import AccuracySettings, classification_tables
from pivotlab.classification.analysis.gap import SOURCES, sources


def rows(method, language, right, seed=1, role="english", encoder="e"):
    """`right` says of each example whether it was predicted, or how many of 100 were."""
    right = np.arange(100) < right if np.isscalar(right) else np.asarray(right)
    key = {"task": "t", "encoder": encoder, "method": method, "language": language, "seed": seed}
    guesses = {"id": list(map(str, range(len(right)))), "prediction": np.where(right, "a", "b")}
    return pd.DataFrame(key | guesses | {"label": "a", "role": role})


def tables(*parts, groups=None, with_english=False):
    settings = AccuracySettings(with_english=with_english)
    return classification_tables([pd.concat(parts)], groups or {}, settings)


def test_the_five_sources_match_a_case_worked_by_hand():
    """de: (85 - 79) / 2 = 3, (79 - 75) / 2 = 2, 90 - 85 = 5, 85 - 76 - 3 = 6, 76 - 70 - 2 = 4."""
    measured = {
        "en": {"src-src": 85},
        "de": {"bt-bt": 79, "src-bt": 75, "tgt-tgt": 76, "src-tgt": 70},
        "fr": {"bt-bt": 87, "src-bt": 80, "tgt-tgt": 88, "src-tgt": 86},
        "om": {"bt-bt": 65, "src-bt": 65, "tgt-tgt": 50, "src-tgt": 40},
    }
    found = tables(
        rows("src-src", "en", 90, role="gap-monolingual", encoder="mono"),
        *(rows(m, code, n, role="gap") for code, row in measured.items() for m, n in row.items()),
        groups={"related": ["de", "fr"], "low": ["om"]},
    )
    columns = [*SOURCES, "total"]
    assert list(found["gap"])[:8] == ["task", "language", *columns]
    assert found["gap"].set_index("language")[columns].T.to_dict("list") == {
        "de": [3, 2, 5, 6, 4, 20],
        "fr": [-1, 3.5, 5, -2, -1.5, 4],
        "om": [10, 0, 5, 25, 10, 50],
    }
    assert found["gap_groups"][columns].iloc[0].tolist() == [1, 2.75, 5, 2, 1.25, 12]
    assert found["accuracy"].empty


@given(st.lists(st.floats(0, 100), min_size=6, max_size=6))
def test_the_sources_sum_to_the_total(values):
    names = ["src-src", "src-bt", "bt-bt", "src-tgt", "tgt-tgt"]
    found = sources(values[5], dict(zip(names, values, strict=False)))
    assert sum(found[name] for name in SOURCES) == pytest.approx(values[5] - values[3], abs=1e-9)
    assert found["total"] == values[5] - values[3]


@pytest.mark.parametrize(("with_english", "mean"), [(False, 60), (True, 70)])
def test_languages_weigh_the_same_and_the_spread_is_over_seeds(with_english, mean):
    parts = [rows("m", "en", n, seed) for seed, n in ((1, 80), (2, 100))]
    parts += [rows("m", "de", n, seed) for seed, n in ((1, 60), (2, 80))]
    parts += [rows("m", "fr", np.arange(10) < n, seed) for seed, n in ((1, 4), (2, 6))]
    (row,) = tables(*parts, with_english=with_english)["methods"].itertuples()
    assert (row.accuracy, row.sd, row.seeds) == pytest.approx((mean, 20 / 2**0.5, 2))


def test_a_paired_interval_is_scipys_and_translations_add_no_evidence():
    rng = np.random.default_rng(0)
    one = rng.random(500) < 0.6
    other = np.where(rng.random(500) < 0.1, True, one)
    expected = bootstrap([100.0 * other - 100.0 * one], np.mean, method="percentile", rng=0)
    for codes in (["de"], ["de", "fr", "es", "ro"]):
        parts = [rows(m, code, x) for m, x in (("a", one), ("b", other)) for code in codes]
        row = tables(*parts)["differences"].query("method == 'b'").iloc[0]
        assert row.difference == pytest.approx(100 * (other.mean() - one.mean()))
        found = row.difference_low, row.difference_high
        assert found == pytest.approx(expected.confidence_interval, abs=0.3)


def test_seeds_that_disagree_widen_the_interval_to_hold_zero():
    parts = [rows("a", "de", 50, seed) for seed in (1, 2, 3)]
    steady, erratic = (
        tables(*parts, *(rows("b", "de", n, seed) for seed, n in enumerate(scores, 1)))
        for scores in ((65, 65, 65), (90, 80, 25))
    )
    assert steady["differences"].difference_low.iloc[1] > 0
    assert erratic["differences"].difference_low.iloc[1] < 0


def test_with_few_discordant_examples_the_test_is_mcnemars_exact_one():
    """Five wins and no loss: the t interval would come close to calling that a difference."""
    row = tables(rows("a", "de", 55), rows("b", "de", 50))["differences"].iloc[0]
    assert row.p == pytest.approx(binomtest(5, 5).pvalue)
    assert row.verdict == "cannot tell"


def test_a_win_must_survive_the_correction_for_all_pairs():
    two = [rows("a", "de", 57), rows("b", "de", 50)]
    alone, among = (
        tables(*two, *(rows(x, "de", 53) for x in more))["differences"].iloc[0]
        for more in ("", "cde")
    )
    assert (alone.verdict, among.verdict) == ("better", "cannot tell")
    assert among.p_adjusted == pytest.approx(10 * alone.p)


def test_a_mean_says_which_language_carries_it_which_go_against_it_and_what_english_has():
    gains = {"en": 4, "de": -2, "fr": 2, "am": 30}
    parts = [rows(m, code, 50 + n * (m == "a")) for m in "ab" for code, n in gains.items()]
    row = tables(*parts)["differences"].iloc[0]
    assert (row.difference, row.in_english) == pytest.approx((10, 4))
    assert (row.carried_by, row.against) == ("am", "de")


def test_an_encoder_in_two_roles_counts_once():
    found = tables(rows("m", "de", 70, role="compared"), rows("m", "de", 70))
    assert found["accuracy"][["accuracy", "n", "role"]].to_numpy().tolist() == [
        [70, 100, "english"]
    ]


def test_other_encoders_change_no_verdict_among_the_main_ones():
    main = [rows("a", "de", 57), rows("b", "de", 50)]
    rival = [rows(x, "de", n, role="compared", encoder="rival") for x, n in (("a", 57), ("b", 50))]
    found = tables(*main, *rival)["differences"].query("method == 'a' and baseline_method == 'b'")
    within = found.encoder == found.baseline_encoder
    assert list(found.p_adjusted[within] / found.p[within]) == pytest.approx([1, 1])
    assert list(found.p_adjusted[~within] / found.p[~within]) == pytest.approx([6, 6])


def test_a_main_encoder_in_a_compared_role_is_corrected_among_all_pairs():
    found = tables(
        rows("a", "de", 57, role="compared"), rows("b", "de", 50), rows("c", "de", 53, encoder="x")
    )
    row = found["differences"].query("method == 'a' and baseline_method == 'b'").iloc[0]
    assert row.p_adjusted == pytest.approx(3 * row.p)
