"""An output that was prepared wrongly gets sacrebleu's score, and a warning that says why."""

import html
import random
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
import sacrebleu

from pivotlab import api
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_lines
from pivotlab.report.exports import Exports, Image
from tests.miniatures import phrase_lines

pytestmark = pytest.mark.usefixtures("in_tmp_path")

ENGLISH = phrase_lines("en", 40)
REFERENCES = [f"Müller's Liste: {line}." for line in phrase_lines("de", 40)]
OUTPUT = [line.replace("Liste", "Plan") for line in REFERENCES]


def score(output, references=REFERENCES, sources=ENGLISH, **options):
    for name, lines in {"out.txt": output, "ref.txt": references, "src.txt": sources}.items():
        write_lines(Path(name), lines)
    result = api.score("ref.txt", "out.txt", sources="src.txt", source="en", target="de", **options)
    return result.tables["directions"]


def in_line_7(change, lines=OUTPUT):
    return [*lines[:6], change(lines[6]), *lines[7:]]


def nfd(line):
    return unicodedata.normalize("NFD", line)


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (in_line_7(lambda x: x.replace("Pl", "Pl@@ ")), "subword marks such as @@ or ▁ (line 7)"),
        ([" ".join(f"▁{word}" for word in x.split()) for x in OUTPUT], "subword marks"),
        ([x.removesuffix(".") + " ." for x in OUTPUT], "full stops have a space before them"),
        (in_line_7(lambda x: x.encode().decode("latin-1")), "mojibake, such as Ã¤ for ä (line 7)"),
        (in_line_7(lambda x: "„Öl".encode().decode("cp1252")), "mojibake"),
        (in_line_7(html.escape), "HTML entities"),
        (in_line_7(lambda x: f"\x1b[1m{x}\x1b[0m"), "colour codes (line 7)"),
        (in_line_7(nfd), "as NFD is to NFC (line 7)"),
        (random.Random(0).sample(OUTPUT, 40), "seems not to be aligned"),
        (sorted(OUTPUT), "seems not to be aligned"),
        ([*OUTPUT[:25], *OUTPUT[26:], ""], "seems not to be aligned"),
    ],
)
def test_the_cause_is_named_and_the_score_is_sacrebleus(warnings, output, words):
    row = score(output).iloc[0]
    assert row.bleu == sacrebleu.corpus_bleu(output, [REFERENCES], force=True).score
    assert row.chrf == sacrebleu.corpus_chrf(output, [REFERENCES], word_order=2).score
    assert warnings().startswith("out.txt ")
    assert words in warnings()


@pytest.mark.parametrize(
    ("change", "words"),
    [(lambda x: x.encode().decode("latin-1"), "ref.txt has mojibake"), (nfd, "NFD")],
)
def test_a_fault_in_the_references_is_named_too(warnings, change, words):
    score(OUTPUT, in_line_7(change, REFERENCES))
    assert words in warnings()


@pytest.mark.parametrize(
    "output",
    [
        OUTPUT,
        [REFERENCES[3]] * 40,
        ENGLISH,
        [""] * 40,
        in_line_7(lambda _: "„Spaß“ für R&D; schreib @anna oder #1 ... ja ."),
    ],
)
def test_output_that_is_good_or_merely_poor_gets_no_warning(warnings, output):
    assert len(score(output)) == 1
    assert warnings() == ""


@pytest.mark.parametrize("longer", ["output", "references", "sources", "all"])
def test_blank_lines_at_the_end_of_a_file_change_nothing(warnings, longer):
    files = {"output": OUTPUT, "references": REFERENCES, "sources": ENGLISH}
    padded = {x: [*y, "", " "] if longer in (x, "all") else y for x, y in files.items()}
    pd.testing.assert_frame_equal(score(**padded), score(**files))
    assert warnings() == ""


def test_an_empty_last_translation_still_counts():
    output = [*OUTPUT[:-1], ""]
    row = score([*output, ""]).iloc[0]
    assert (row.lines, row["empty"]) == (40, 1)
    assert row.bleu == sacrebleu.corpus_bleu(output, [REFERENCES]).score
    with pytest.raises(PivotlabError, match=r"ref\.txt has 40 lines, out\.txt has 42"):
        score([*OUTPUT, "", "Done"])


def test_evaluate_allows_blank_last_lines_and_checks_the_engines_output(warnings, monkeypatch):
    monkeypatch.setattr(Exports, "image", lambda *_, **__: Image("", {}))
    write_lines(Path("refs/en.txt"), [*ENGLISH, "", ""])
    write_lines(Path("refs/de.txt"), REFERENCES)
    output = [line.replace("Plan", "Pl@@ an") for line in OUTPUT]
    known = dict(zip([*ENGLISH, *REFERENCES], [*output, *ENGLISH], strict=True))
    result = api.evaluate(lambda texts, *_: [known[text] for text in texts], "refs", "out")
    scores = result.tables["directions"]
    assert set(scores.lines) == {40}
    assert scores.query("tgt == 'de'").bleu.iloc[0] == pytest.approx(
        sacrebleu.corpus_bleu(output, [REFERENCES]).score
    )
    assert "en-de.txt has subword marks" in warnings()


def test_ter_refuses_a_line_that_its_search_cannot_hold(monkeypatch):
    def search(*_):
        raise AssertionError("The search was started")

    monkeypatch.setattr("sacrebleu.metrics.ter.translation_edit_rate", search)
    long = " ".join(f"w{number}" for number in range(20_000))
    with pytest.raises(PivotlabError, match=r"out\.txt, line 2 has 20,000 words.*limited to 2,000"):
        score(["ja", f"x {long[3:]}"], ["ja", long], ["yes", "long"], ter=True)


def test_ter_scores_a_runaway_output_against_a_short_reference():
    output = [" ".join(f"w{number}" for number in range(3000))]
    found = score(output, ["ein w7 Satz"], ["a sentence"], ter=True).ter[0]
    assert found == pytest.approx(sacrebleu.corpus_ter(output, [["ein w7 Satz"]]).score)
