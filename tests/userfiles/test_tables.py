import pytest

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import LANGUAGES, language_code
from pivotlab.userfiles.language_table import add_languages
from pivotlab.userfiles.tables import read_user_table


def saved(folder, text):
    (folder / "table.csv").write_bytes(text.encode())
    return folder / "table.csv"


@pytest.mark.parametrize(
    "text",
    [
        "src,off_target\nno,1.5\nNA,\n",
        "\ufeffSrc;Off-Target\r\nno;1,5\r\n;\r\nNA;n/a\r\n",
        "My scores, March\n\n SRC \t off target \n no \t 1.5 \nNA",
        '"src","off_target",\r\r\n"no","1,5",\r\r\n"NA","",\r\r\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    rows = read_user_table(saved(tmp_path, text), ["src", "off_target"])
    assert [(row["src"], row.number("off_target")) for row in rows] == [("no", 1.5), ("NA", None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,x\nde,1\n", "no header with the columns src, x"),
        ("src,x\nde,1,5\n", "line 2: 3 fields under a header of 2"),
        ("src,x,X\nde,1,2\n", "the column x occurs twice"),
        ('src,x\n"de,1\nfr,2\n', "line 2: a field that opens with a quotation mark"),
        ("src,x\n\nde,high\n", "line 3: x is 'high'"),
        ("src,x\rde,1\rfr,high\r", "line 3: x is 'high'"),
        ('src,x,note\rde,1,"two\nlines"\rfr,2,\r', "with a carriage return"),
        ("src,x\nde,inf\n", "x is 'inf'"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(PivotlabError, match=message):
        [row.number("x") for row in read_user_table(saved(tmp_path, text), ["src", "x"])]


def texts_and_labels(folder, rows):
    table = read_user_table(saved(folder, "text\tlabel\n" + rows), ["text", "label"])
    return [(row["text"], row["label"]) for row in table]


def test_a_quoted_tsv_cell_with_a_tab_and_a_line_break_is_one_cell(tmp_path, warnings):
    rows = texts_and_labels(tmp_path, '"a\tb\nc ""d"""\tyes\ne\tno\n')
    assert rows == [('a\tb\nc "d"', "yes"), ("e", "no")]
    assert "join line 2 to line 3 into one row" in warnings()


@pytest.mark.parametrize(
    "rows",
    [
        [('"Hello', "a"), ('bye"', "b"), ('a 5" nail', "c")],
        [('"Hello', "a"), ("bye", 'b"')],
        [('"Hello', "a"), ("bye", "b")],
        [("stray\rreturn", "a"), ("next\u2028line", "b")],
    ],
)
def test_each_line_of_a_tsv_file_without_quoting_is_a_row(tmp_path, warnings, rows):
    found = texts_and_labels(tmp_path, "".join(f"{text}\t{label}\n" for text, label in rows))
    assert found == [(text.replace("\r", "\n"), label) for text, label in rows]
    assert not warnings()


def test_a_language_table_adds_languages_and_changes_known_ones(tmp_path):
    text = "Code;Name;Tier;Family\nfo;Faroese;Extremely low;Germanic\nkn;;low;Dravidian\n"
    add_languages(saved(tmp_path, text))
    assert (language_code("FAROESE"), LANGUAGES["fo"].tier) == ("fo", "extremely_low")
    kannada = LANGUAGES["kn"]
    assert (kannada.name, kannada.tier, kannada.paper_family) == ("Kannada", "low", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("code,tier\nfo,huge\n", "the tier 'huge'"),
        ("code,famly\nfo,Germanic\n", "no such column: famly"),
        ("code\n../fo\n", "not a plain word"),
        ("code\nfo\nFO\n", "line 3"),
    ],
)
def test_a_faulty_language_table_is_refused(tmp_path, text, message):
    with pytest.raises(PivotlabError, match=message):
        add_languages(saved(tmp_path, text))
