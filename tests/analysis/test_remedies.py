from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from pivotlab.translation.analysis.explanation import explanation
from pivotlab.translation.analysis.features import Background
from pivotlab.translation.analysis.remedies import zero_shot_estimates
from pivotlab.translation.analysis.variation import long_form

LANGUAGES = ["en", "de", "nl", "sv", "da", "fr", "es", "hi"]
SYSTEMS = pd.DataFrame({"system": ["base", "pivot", "cure"], "baseline": "base"})


def directions(**gains):
    """The baseline is noisy. Each other system adds a constant, or loses 0.5 where supervised."""
    table = pd.DataFrame(permutations(LANGUAGES, 2), columns=["src", "tgt"])
    noise = np.random.default_rng(0).uniform(10, 50, len(table))
    zero_shot = (table != "en").all(axis=1)
    return pd.concat(
        table.assign(system=name, chrf=noise + np.where(zero_shot, gain, -0.5 * bool(gain))).assign(
            off_target=np.where(zero_shot, 2 if gain else 60, 0)
        )
        for name, gain in {"base": 0, **gains}.items()
    )


def tables(table, systems=SYSTEMS):
    return explanation(long_form(table), Background(), "paper", systems)


def test_a_case_worked_by_hand_with_paired_intervals():
    table = directions(pivot=40, cure=30)
    base, _, cure = tables(table)["remedies"].itertuples()
    own = table.query("system == 'cure' and src != 'en' and tgt != 'en'").chrf
    assert (cure.zero_shot, cure.sd) == pytest.approx((own.mean(), own.std(ddof=0)))
    assert cure.zero_shot_high - cure.zero_shot_low > 2
    for name, value in {"gain": 30, "over_pivot": -10, "gap_closed": 75}.items():
        assert [getattr(cure, name + x) for x in ("", "_low", "_high")] == pytest.approx(
            [value] * 3
        )
    assert cure.cv_change == pytest.approx(
        own.std(ddof=0) * (1 / own.mean() - 1 / (own.mean() - 30))
    )
    assert cure.supervised_change == pytest.approx(-0.5)
    assert (base.off_target, cure.off_target) == pytest.approx((60, 2))
    assert (base.on_target, cure.on_target) == pytest.approx((0, 100))


def test_no_gap_is_closed_where_the_pivot_is_no_better():
    assert tables(directions(pivot=-3, cure=-2))["remedies"].gap_closed.isna().all()


def test_the_papers_tables_are_the_same_with_remedies():
    found = tables(directions(pivot=40, cure=30))
    for name, table in tables(directions(), None).items():
        pd.testing.assert_frame_equal(found[name], table)
    assert set(found["remedy_correlations"].system) == {"pivot", "cure"}


@pytest.mark.parametrize(("leads", "given"), [([9, -8, 7, -6, 1], False), ([9, 8, 7, 6, 5], True)])
def test_a_share_of_the_gap_is_given_only_where_the_pivot_clearly_gains(leads, given):
    rows = [(str(x), str(y), 20.0 + leads[y]) for x, y in permutations(range(5), 2)]
    table = pd.DataFrame(rows, columns=["src", "tgt", "pivot"])
    table = table.assign(metric="chrf", base=20.0, score=20.5, rate=0.0)
    assert ("gap_closed" in zero_shot_estimates(table)) == given
