"""Workbooks with errors, formulas and further sheets, and Parquet files that unpack hugely."""

import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from pivotlab.api import PivotlabError, inspect
from pivotlab.userfiles.tables import read_user_table


def workbook(path, rows, **other_sheets):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for name, first_row in other_sheets.items():
        book.create_sheet(name).append(first_row)
    book.save(path)
    return path


@pytest.mark.parametrize("broken", ["#REF!", "#N/A", "=B2"])
@pytest.mark.parametrize("column", range(3))
def test_a_row_with_an_error_or_an_unsaved_formula_is_left_out(tmp_path, warnings, broken, column):
    row = ["two", "b", "de"]
    row[column] = broken
    path = workbook(tmp_path / "x.xlsx", [["text", "label", "language"], ["one", "a", "de"], row])
    assert inspect(path) == [{"text": "one", "label": "a", "language": "de"}]
    assert "left out 1 of 2 rows" in warnings()
    assert "spreadsheet's error" in warnings()


def test_an_error_is_no_label_in_a_csv_file_either(tmp_path):
    (path := tmp_path / "x.csv").write_text("text,label\none,a\ntwo,#REF!\n#1 fan,#a\n")
    assert [row["label"] for row in inspect(path)] == ["a", "#a"]


def test_a_formula_gives_its_saved_value_even_if_that_is_empty(tmp_path, warnings):
    rows = [["text", "note"], ["=LOWER(C1)", None], ["plain", None], ["last", "=C1"]]
    cells = {
        b"><f>LOWER(C1)</f><v></v>": b' t="str"><f>LOWER(C1)</f><v>saved</v>',
        b"><f>C1</f><v></v>": b' t="str"><f>C1</f><v></v>',
    }
    with (
        zipfile.ZipFile(workbook(tmp_path / "new.xlsx", rows)) as new,
        zipfile.ZipFile(tmp_path / "x.xlsx", "w") as computed,
    ):
        for name in new.namelist():
            content = new.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            for unsaved, saved in cells.items():
                content = content.replace(unsaved, saved)
            computed.writestr(name, content)
    assert [row["text"] for row in inspect(tmp_path / "x.xlsx")] == ["saved", "plain", "last"]
    assert warnings() == ""


def test_an_unsaved_formula_is_no_missing_score(tmp_path):
    (row,) = read_user_table(workbook(tmp_path / "x.xlsx", [["src", "x"], ["de", "=1+2"]]), ["x"])
    with pytest.raises(PivotlabError, match=r"row 2: x is '=1\+2'"):
        row.number("x")


def test_further_sheets_are_named_unless_they_are_empty(tmp_path, warnings):
    inspect(workbook(tmp_path / "x.xlsx", [["text"], ["one"]], More=["two"], Empty=[]))
    assert warnings().endswith("left out, also of any output: More")


def repeated(text, times):
    return pa.DictionaryArray.from_arrays(pa.array([0] * times, pa.int32()), [text])


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
from pivotlab.api import PivotlabError, inspect
for name in sys.argv[1:]:
    try:
        inspect(name)
    except PivotlabError as error:
        print(error)
"""


def test_a_small_parquet_file_that_holds_gigabytes_is_refused_within_a_memory_cap(tmp_path):
    texts = repeated("x" * 5_000_000, 1000)
    tables = {
        "plain": {"text": texts},
        "categorical": {"text": texts},
        "listed": {"text": ["a"], "more": pa.ListArray.from_arrays([0, 1000], texts)},
    }
    paths = [tmp_path / f"{name}.parquet" for name in tables]
    for path, columns in zip(paths, tables.values(), strict=True):
        options = {"store_schema": path.stem == "categorical", "dictionary_pagesize_limit": 10**8}
        write_table(pa.table(columns), path, compression="zstd", **options)
        assert path.stat().st_size < 6000
    output = subprocess.check_output([sys.executable, "-c", CAPPED, *paths], text=True)
    assert output.count("over the limit of 200 times its size") == 3


def test_an_ordinary_parquet_file_with_repeats_and_nested_columns_is_read(tmp_path):
    columns = {
        "text": repeated("same", 3000),
        "tags": [["a", None], None, []] * 1000,
        "parts": [[{"name": "a", "size": 1}]] * 3000,
        "names": pa.array([[("a", "b")]] * 3000, pa.map_(pa.string(), pa.string())),
    }
    write_table(pa.table(columns), tmp_path / "x.parquet", row_group_size=2000)
    assert inspect(tmp_path / "x.parquet") == [{"text": "same"}] * 3000
