import pandas as pd
import pytest

from pivotlab.report.grids import Cell, Grid, as_frame, folded, plain, with_citations


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"language": ["de", "fr"], "tier": ["high", "low"]}, ["language"]),
        (
            {"metric": list("aabb"), "system": list("xyxy"), "note": list("pqrs")},
            ["metric", "system"],
        ),
        (
            {"task": list("aabb"), "encoder": list("efef"), "method": list("xyxy")},
            ["task", "method"],
        ),
        ({"rank": [1, 2], "system": ["a", "b"]}, ["system"]),
        ({"share": [0.5, 0.7]}, ["share"]),
    ],
)
def test_the_name_columns_are_those_that_tell_the_rows_apart(columns, expected):
    grid = plain(pd.DataFrame(columns).assign(n=1))
    assert [grid.columns[place][0] for place in grid.name_columns] == expected


def test_each_cannot_tell_has_its_own_reason():
    tests = [
        (-1, 3, 0.3, "cannot tell", "the interval includes zero"),
        (1, 3, 0.01, "cannot tell", "the correction for multiple tests"),
        (1, 3, 0.06, "cannot tell", "although the interval excludes zero"),
        (None, None, None, "cannot tell", "too little data"),
    ]
    table = pd.DataFrame(
        tests, columns=["difference_low", "difference_high", "p", "verdict", "why"]
    )
    for row in with_citations("differences", table.assign(p_adjusted=0.4)).itertuples():
        assert row.why in row.verdict.note


def test_a_tables_csv_has_its_groups_intervals_and_plain_numbers():
    rows = [("a, b", "de", 1560, 1.25, 1.0, 2.0), ("a, b", "fr", 3, -4.0, None, None)]
    table = pd.DataFrame(rows, columns=["system", "language", "n", "mean", "mean_low", "mean_high"])
    found = as_frame(folded(table, ["system"], "language", ["n", "mean"]))
    assert found.iloc[0].tolist() == ["a, b", "1560", "1.2", "1.0", "2.0", "3", "-4.0"]
    assert list(found)[1:5] == ["de n", "de mean", "de mean low", "de mean high"]


def test_a_spread_and_a_note_are_not_taken_for_an_interval():
    cells = [Cell("shown", note="It is close to zero."), Cell("97.5", sd="0.3")]
    found = as_frame(Grid([], [("verdict", False), ("xnli", True)], [cells]))
    assert found.iloc[0].to_dict() == {
        "verdict": "shown",
        "verdict note": "It is close to zero.",
        "xnli": "97.5",
        "xnli sd": "0.3",
    }
