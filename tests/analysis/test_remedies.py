from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from pivotlab.core.tables import write_table
from pivotlab.report.results import Results
from pivotlab.report.translation.remedy_findings import remedies
from pivotlab.report.translation.tables import RemedyTables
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


@pytest.mark.parametrize("sign", [1, -1])
def test_where_lower_is_better_the_gap_is_the_pivots_fall(sign):
    table = directions(pivot=8 * sign, cure=6 * sign).rename(columns={"chrf": "ter"})
    expected = 75 if sign < 0 else np.nan
    assert tables(table)["remedies"].gap_closed.iloc[-1] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("cure", "pivot", "shown"),
    [
        ("better", "better", True),
        ("cannot tell", "better", False),
        ("better", "cannot tell", False),
    ],
)
def test_a_share_of_the_gap_never_stands_beside_a_cannot_tell(tmp_path, cure, pivot, shown):
    scores = directions(pivot=40, cure=30).assign(lines=10)
    tests = pd.DataFrame({"system": ["cure", "pivot"], "verdict": [cure, pivot]}).assign(
        baseline="base", metric="chrf", src="de", tgt="nl", directions=1, p_adjusted=0.3
    )
    found = tables(scores, SYSTEMS.assign(passes=1))
    for name, table in (found | {"directions": scores, "significance": tests}).items():
        write_table(tmp_path / "tables" / f"{name}.csv", table)
    results = Results(tmp_path, {})
    grid = RemedyTables(results).effects("chrf")
    assert ("75" in [cell.text for cell in grid.rows[-1]]) == shown
    assert any("It gains 75%" in finding.text for finding in remedies(results)) == shown
    reasons = [cell.note for row in grid.rows for cell in row if cell.text == "cannot tell"]
    assert ["rests on 10 lines" in reason for reason in reasons] == ([] if shown else [True])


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
