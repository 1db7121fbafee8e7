import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pivotlab.core.cells import shielded, unshielded
from pivotlab.userfiles.formats import TableSource
from pivotlab.userfiles.output import write_rows
from pivotlab.userfiles.tables import Table, open_table

TEXT = st.text("a1=+-@'\",;\t\n\r\x0c\u2028é", max_size=6).map(lambda x: f"{x.strip()}.")


@given(TEXT)
def test_shielding_is_undone_exactly(text):
    assert unshielded(shielded(text)) == text
    assert shielded(text)[0] not in "=@"


@pytest.mark.parametrize("text", ["-1", "+3,5", "-2e-3", "-", "'tis"])
def test_what_is_no_formula_is_left_alone(text):
    assert shielded(text) == text


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
@given(rows=st.lists(st.lists(TEXT, min_size=2, max_size=2), min_size=1, max_size=3))
def test_what_is_written_reads_back(suffix, rows):
    def texts(rows):
        return [[x.replace("\r\n", "\n").replace("\r", "\n") for x in row] for row in rows]

    like = Table(Path("in.csv"), TableSource(["first"], lambda: iter(())))
    with tempfile.TemporaryDirectory() as folder:
        write_rows(path := Path(folder, f"out{suffix}"), like, ["second"], iter(rows))
        assert texts(row.values for row in open_table(path, ["first"])) == texts(rows)
