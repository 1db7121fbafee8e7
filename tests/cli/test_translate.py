from pathlib import Path

import pandas as pd
import pytest

from pivotlab.api import Translator
from pivotlab.core.files import read_lines, write_lines
from tests.commands import pivotlab, refusal
from tests.miniatures import phrase_lines

GERMAN, HINDI = (phrase_lines(code, 3) for code in ("de", "hi"))


@pytest.fixture
def model(study):
    return study / "models" / "tiny"


def test_lines_go_to_standard_output_at_their_places(model, monkeypatch):
    monkeypatch.setattr("pivotlab.api.translator.CHUNK", 2)
    lines = [GERMAN[0], "", f"{GERMAN[1]}\u2028{GERMAN[2]}", "", GERMAN[0]]
    Path("in.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    output = pivotlab(f"translate in.txt --from German --to en --model {model}").stdout
    assert output.split("\n") == [*Translator(model).translate(lines, "de", "en"), ""]
    assert [bool(x) for x in output.splitlines()] == [True, False, True, False, True]


def test_a_table_keeps_its_other_columns_and_each_row_has_its_language(model):
    given = {"id": ["007", "NA", "3"], "Text": [GERMAN[0], HINDI[0], "as it is"]}
    pd.DataFrame(given | {"language": ["de", "hin", "en"]}).to_csv("in.tsv", sep="\t", index=False)
    pivotlab(f"translate in.tsv --to en --model {model} --out out.csv")
    translator = Translator(model)
    texts = translator.translate(GERMAN[:1], "de", "en") + translator.translate(
        HINDI[:1], "hi", "en"
    )
    assert pd.read_csv("out.csv", dtype=str, keep_default_na=False).to_dict("list") == {
        "id": given["id"],
        "Text": [*texts, "as it is"],
        "language": ["en"] * 3,
    }


def test_the_pivot_is_one_option_and_a_remedy_that_trains_is_refused(model):
    write_lines(Path("in.txt"), GERMAN)
    command, plain = f"translate in.txt --from de --to hi --model {model}", Translator(model)
    through = plain.translate(plain.translate(GERMAN, "de", "en"), "en", "hi")
    assert pivotlab(f"{command} --remedy Pivot").stdout.splitlines() == through
    assert "The others train a model" in refusal(f"{command} --remedy tags")
    assert "--contrast must be" in refusal(f"{command} --remedy contrastive --contrast 2")


def test_several_targets_fill_a_folder_and_may_fill_it_again(model):
    write_lines(Path("in.txt"), phrase_lines("en", 3))
    for targets in ("de,hi", "hi,de"):
        pivotlab(f"translate in.txt --from en --to {targets} --model {model} --out out")
    assert [len(read_lines(Path(f"out/in.{x}.txt"))) for x in ("de", "hi")] == [3, 3]


def test_another_encoding_is_named_and_then_read(model):
    Path("in.txt").write_bytes("Österreich\n".encode("cp1252"))
    command = f"translate in.txt --from de --to en --model {model}"
    assert "--encoding" in refusal(command)
    expected = Translator(model).translate(["Österreich"], "de", "en")
    assert pivotlab(f"{command} --encoding cp1252").stdout.splitlines() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("in.txt --to en", "--from"),
        ("in.txt --from de --to fr", "does not translate de-fr"),
        ("in.txt --from de --to deu", "both de"),
        ("in.txt --from de --to en,hi", "a folder as --out"),
        ("in.txt --from de --to en --out in.txt", "another file than the input"),
        ("missing.txt --from de --to en", "missing.txt"),
    ],
)
def test_a_mistake_ends_in_one_message(model, options, message):
    write_lines(Path("in.txt"), GERMAN)
    assert message in refusal(f"translate {options} --model {model}")
    assert read_lines(Path("in.txt")) == GERMAN
