import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import (
    read_lines,
    stream_lines,
    stream_parallel,
    visible_files,
    write_lines,
)
from pivotlab.core.manifests import Format
from pivotlab.core.tables import read_table, write_table


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("a\u2028b\u0085c\fd\re\n", ["a\u2028b\u0085c\fd\re"]),
        ("\ufeffa\r\nb\r\n", ["a", "b"]),
        ("a\n\nb", ["a", "", "b"]),
        ("", []),
    ],
)
def test_only_a_line_feed_ends_a_line(tmp_path, content, lines):
    (tmp_path / "text").write_bytes(content.encode())
    assert read_lines(tmp_path / "text") == lines


@pytest.mark.parametrize("encoding", ["utf-8", "UTF8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_is_no_part_of_the_first_line(tmp_path, encoding):
    (tmp_path / "text").write_bytes("\ufeffGröße\r\nb".encode(encoding))
    assert list(stream_lines(tmp_path / "text", encoding)) == ["Größe", "b"]


def test_lines_that_end_in_cr_alone_are_not_read_as_one(tmp_path):
    (tmp_path / "text").write_bytes(b"a\r\rb\r")
    assert read_lines(tmp_path / "text") == ["a", "", "b"]


def test_hidden_files_and_folders_are_not_listed(tmp_path):
    for name in ("b.txt", "a/c.txt", "a/d.csv", ".e.txt", ".hidden/f.txt"):
        write_lines(tmp_path / name, [])
    assert visible_files(tmp_path) == [tmp_path / "b.txt"]
    assert visible_files(tmp_path, "**/*.txt") == [tmp_path / "a/c.txt", tmp_path / "b.txt"]


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n\r\ufeff"))))
def test_lines_come_back_as_written(tmp_path_factory, lines):
    path = tmp_path_factory.mktemp("lines") / "text"
    write_lines(path, lines)
    assert read_lines(path) == lines


def test_misaligned_files_are_named_with_their_counts(tmp_path):
    write_lines(tmp_path / "a.en", "123")
    write_lines(tmp_path / "a.de", "12")
    with pytest.raises(PivotlabError, match=r"a\.en has 3 lines, .*a\.de has 2"):
        list(stream_parallel(tmp_path / "a.en", tmp_path / "a.de"))


def test_another_encoding_is_refused(tmp_path):
    (tmp_path / "text").write_bytes("Größe".encode("cp1252"))
    with pytest.raises(PivotlabError, match=r"not UTF-8.*--encoding"):
        read_lines(tmp_path / "text")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_lines(tmp_path / "text", ["old"])
    with pytest.raises(ValueError, match="misalign"):
        write_lines(tmp_path / "text", ["new", "two\nlines"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old\n"]


def test_text_in_a_table_stays_text_and_a_missing_score_stays_missing(tmp_path):
    table = pd.DataFrame(
        {"label": ["NA", "null", "007"], "id": ["007", "1", "2"], "bleu": [1.5, None, 0.0]}
    )
    write_table(tmp_path / "table.csv", table)
    pd.testing.assert_frame_equal(read_table(tmp_path / "table.csv"), table)


def test_a_folder_must_be_finished_of_its_kind_and_not_from_the_future(tmp_path):
    with pytest.raises(PivotlabError, match="not a finished pivotlab model"):
        Format("model", 1).read(tmp_path)
    Format("model", 2).write(tmp_path, size=3)
    assert Format("model", 3).read(tmp_path)["size"] == 3
    with pytest.raises(PivotlabError, match="not a finished pivotlab corpus"):
        Format("corpus", 2).read(tmp_path)
    with pytest.raises(PivotlabError, match="upgrade pivotlab"):
        Format("model", 1).read(tmp_path)
