import csv
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest

from pivotlab.api import Columns, PivotlabError, inspect

ROWS = [
    ['Good, but "slow"; two\nlines', "1", "de"],
    ["NA", "2", "no"],
    ["007", "1", "de"],
    ["=1+1", "10", "no"],
]
HEADER = ["text", "label", "language"]
CLEAN = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
TYPED = [
    ["Reviews, March"],
    [],
    [" Text", "LABEL", "Language "],
    [ROWS[0][0], 1, "German"],
    [None, None, None],
    ["NA", 2.0, "nob_Latn"],
    ["007", " 1 ", "de-DE"],
    ["=1+1", 10, "NO"],
]


def separated(rows, separator=",", end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(rows)
    return text.getvalue()


def workbook(path, sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (x for row in sheet.rows for x in row if x.data_type == "f"):
            cell.data_type = "s"
    book.save(path)
    return path


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
@pytest.mark.parametrize("rows", [[HEADER, *ROWS], TYPED])
def test_a_labelled_file_reads_the_same_however_it_was_saved(
    tmp_path, separator, end, encoding, rows
):
    (tmp_path / "x.CSV").write_bytes(separated(rows, separator, end).encode(encoding))
    assert inspect(tmp_path / "x.CSV") == CLEAN


def test_the_typed_formats_read_the_same(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER).astype({"label": float})
    frame.to_parquet(tmp_path / "x.parquet")
    frame.to_json(tmp_path / "x.jsonl", orient="records", lines=True)
    workbook(tmp_path / "x.xlsx", {"Notes": [["Nothing here"]], "Data": TYPED})
    assert [inspect(path) for path in tmp_path.iterdir()] == [CLEAN] * 3


def test_of_two_sheets_one_must_be_named(tmp_path):
    path = workbook(tmp_path / "x.xlsx", {"Train": [HEADER, ROWS[1]], "Test": TYPED})
    with pytest.raises(PivotlabError, match=r"x\.xlsx#Train"):
        inspect(path)
    assert inspect(f"{path}#test") == CLEAN


def test_a_language_may_be_typed_in_full_width_or_with_separate_accents(tmp_path):
    rows = [
        ["text", "language"],
        ["a", "\uff44\uff45"],
        ["b", "Kriole\u0301"],
        ["c", "Kriol\u00e9"],
    ]
    (tmp_path / "x.csv").write_text(separated(rows))
    assert [x["language"] for x in inspect(tmp_path / "x.csv")] == ["de", "kriolé", "kriolé"]


def test_labels_take_their_commonest_spelling(tmp_path):
    labels = ["Very good", "very  good ", "Very good", "BAD", "bad", "007", "7"]
    (tmp_path / "x.csv").write_text(separated([HEADER[:2], *(["a", x] for x in labels)]))
    found = [example["label"] for example in inspect(tmp_path / "x.csv")]
    assert found == [*["Very good"] * 3, "bad", "bad", "007", "7"]


def test_an_unclosed_quotation_mark_in_tsv_loses_no_row(tmp_path):
    (tmp_path / "x.tsv").write_text('text\tlabel\n"Never closed\ta\nNext\tb\nSaid "so"\ta\n')
    assert [x["text"] for x in inspect(tmp_path / "x.tsv")] == [
        '"Never closed',
        "Next",
        'Said "so"',
    ]


@pytest.mark.parametrize("keys", ["B A C", "2 1 3", "1 0 2", "y x z", "cat ant eel"])
def test_the_right_choice_may_be_named_in_any_one_way(tmp_path, keys):
    choices = [["bee", "cat", ""], ["ant", "dog", ""], ["fox", "gnu", "eel"]]
    rows = [["q", *row, key] for row, key in zip(choices, keys.split(), strict=True)]
    (tmp_path / "x.csv").write_text(separated([["text", "x", "y", "z", "label"], *rows]))
    found = inspect(tmp_path / "x.csv", columns=Columns(choices="x,y,z"))
    assert [x["choices"][int(x["label"])] for x in found] == ["cat", "ant", "eel"]


def test_keys_that_could_count_from_zero_or_one_are_refused(tmp_path):
    (tmp_path / "x.jsonl").write_text(json.dumps({"text": "q", "of": ["a", "b"], "label": 1}))
    with pytest.raises(PivotlabError, match="a number from 0 or by a number from 1"):
        inspect(tmp_path / "x.jsonl", columns=Columns(choices="of"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.csv", "text,label\nCafé,a\n".encode("cp1252"), "not UTF-8 text.*--encoding"),
        ("x.csv", "text,label\nCafé,a\n".encode("utf-16"), "not UTF-8 text.*--encoding"),
        ("x.csv", b"", "it is empty"),
        ("x.csv", b"text,label\n", "no row with both"),
        ("x.csv", b"text,label\nyes, really,a\n", "line 2: 3 fields"),
        ("x.csv", b"text,language\na,../de\n", "is not a language"),
        ("x.csv", b"text\n" + b"a" * 10_000_001, "line 2, is over the limit"),
        ("x.jsonl", b'[{"text": "a"}', "one object on each line"),
        ("x.xlsx", b"text,label\n", "not a whole xlsx file"),
        ("x.parquet", b"PAR1", "not a whole Parquet file"),
        ("x.xls", b"", "Save it as one"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_gets_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(PivotlabError, match=message):
        inspect(tmp_path / name)


def test_a_workbook_that_would_unpack_hugely_is_refused(tmp_path):
    path = workbook(tmp_path / "x.xlsx", {"Data": TYPED})
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 101_000_000)
    with pytest.raises(PivotlabError, match="would unpack to 101 MB"):
        inspect(path)
