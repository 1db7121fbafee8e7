import json
import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest

from pivotlab.core.digests import digest
from pivotlab.core.files import write_lines
from pivotlab.translation.analysis.background import read_sizes
from tests.commands import pivotlab, refusal, table
from tests.miniatures import identifier, phrase_lines, pretrained

CODES = ["de", "nl", "fy", "sw", "ve", "za"]  # fy, ve and za are in no built-in table


@pytest.fixture
def scores(tmp_path):
    """Each zero-shot score is half that from English into its target, plus 2."""
    rng = np.random.default_rng(0)
    rows = {pair: rng.integers(10, 50) for x in CODES for pair in (("en", x), (x, "en"))}
    rows |= {(src, tgt): rows["en", tgt] / 2 + 2 for src, tgt in permutations(CODES, 2)}
    lines = [f"{src},{tgt},{score}" for (src, tgt), score in rows.items()]
    write_lines(tmp_path / "scores.csv", ["src,tgt,chrf", *lines])
    return lines


def test_help_loads_no_heavy_library():
    code = "import sys, pivotlab.cli.main; print({'torch', 'pandas', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.usefixtures("scores")
def test_explain_works_on_unknown_languages_and_says_what_it_left_out(tmp_path):
    result = pivotlab("explain scores.csv --out out")
    assert "Left out: overlap (no vocabulary overlap for 30 of 30 directions)" in result.stderr
    assert "R² of " in result.stdout
    slopes = table("coefficients").set_index("feature").coefficient.to_dict()
    assert slopes == pytest.approx({"src_to_en": 0, "en_to_tgt": 0.5}, abs=1e-6)
    assert {"src_size", "same_family", "same_script"} <= set(table("omitted").factor)
    assert "(published)" not in (tmp_path / "out" / "index.html").read_text()


@pytest.mark.usefixtures("scores", "no_drawing")
def test_explain_takes_each_factor_from_a_file(tmp_path):
    kinds = ["fy,Germanic,Latin", "sw,Bantu,Latin", "ve,Bantu,Other", "za,Bantu,Latin"]
    write_lines(tmp_path / "l.csv", ["code,family,script", *kinds])
    sizes = ["5.000.000", "4,000,000", "900 000", "100000", "90000", "1,000"]
    write_lines(tmp_path / "s.csv", ["Language;Pairs", *map("{};{}".format, CODES, sizes)])
    pieces = [f"{code},{piece}" for code in CODES for piece in {*code, "a", *"bc"[: code > "o"]}]
    write_lines(tmp_path / "p.csv", ["language,piece", *pieces])
    write_lines(tmp_path / "seen.txt", ["de-nl,nl-de, en-ve"])
    files = "--language-table l.csv --sizes s.csv --pieces p.csv --seen-pairs seen.txt"
    pivotlab(f"explain scores.csv --out out {files}")
    assert list(table("omitted").factor) == [
        "zero-shot directions with English, from the factor analysis",
        "off_target",
        "test lines in the intervals",
    ]
    assert len(table("correlations")) == 7
    assert table("seen").set_index("group").n["seen"] == 3
    tiers = json.loads((tmp_path / "out" / "pivotlab.json").read_text())["tiers"]
    assert list(tiers.values()) == ["high", "high", "medium", "low", "low", "extremely_low"]


@pytest.mark.usefixtures("no_drawing")
def test_a_spreadsheets_table_gives_the_same_result(scores, tmp_path):
    pivotlab("explain scores.csv --out out")
    clean = digest(tmp_path / "out" / "tables")
    rows = (x.replace(",", ";").replace(".", ",").replace("de", "German") for x in scores)
    text = "\r\n".join(["\ufeffOur results;;", ";;", "SRC;Tgt;chrF++", *rows, "de;de;", ";;"])
    (tmp_path / "scores.csv").write_bytes(text.encode())
    pivotlab("explain scores.csv --out out")
    assert digest(tmp_path / "out" / "tables") == clean


def test_users_names_stay_text_in_the_page(tmp_path):
    name = "<script>$x^$/../.."
    write_lines(
        tmp_path / "s.csv", [f"system,src,tgt,{name}", f"{name},de,en,1", f"{name},de,{name},2"]
    )
    pivotlab(f"explain s.csv --out out --metric {name}")
    assert "<script>$" not in (tmp_path / "out" / "index.html").read_text()
    assert len(list((tmp_path / "out" / "figures").glob("*.png"))) == 2


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["src,tgt,meteor", "de,en,1"], "Choose with --metric from its columns: meteor"),
        (["src,tgt,bleu", "de,en,1", "deu,EN,2"], "line 3: de-en occurs twice"),
        (["system,src,tgt,bleu", "Big,de,en,1", "big,de,en,2"], "line 3: de-en occurs twice"),
        (["src,tgt,bleu", "de,de,100"], "both de"),
        (["src,tgt,bleu", "de,en,"], "are empty"),
        (["src,tgt,bleu"], "a header, but no rows"),
    ],
)
def test_a_faulty_table_ends_in_one_message(tmp_path, lines, message):
    write_lines(tmp_path / "scores.csv", lines)
    assert message in refusal("explain scores.csv --out out")


@pytest.mark.usefixtures("scores")
def test_someone_elses_folder_is_never_overwritten(tmp_path):
    write_lines(tmp_path / "out" / "index.html", ["mine"])
    assert "Choose another --out" in refusal("explain scores.csv --out out")
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine\n"]


@pytest.mark.usefixtures("no_drawing")
def test_score_takes_several_systems_and_explain_reads_its_table(tmp_path):
    for code in ("en", "de", "fr"):
        write_lines(tmp_path / "refs" / f"{code}.txt", phrase_lines(code, 20))
    write_lines(tmp_path / "hyps" / "right" / "de-fr.txt", phrase_lines("fr", 20))
    write_lines(tmp_path / "hyps" / "007" / "de-fr.txt", phrase_lines("en", 20))
    identifier(tmp_path / "lid.bin", ["en", "de", "fr"])
    pivotlab("score --references refs --hypotheses hyps --detector lid.bin --out scored")
    pivotlab("explain scored/tables/directions.csv --out out")
    found = table("directions").set_index("system")
    assert found.chrf["right"] == 100 > 50 > found.chrf["007"]
    assert found.off_target["right"] < 20 < 80 < found.off_target["007"]


def test_evaluate_translates_scores_and_explains(study, tmp_path):
    model, references = study / "models" / "tiny", study / "testsets" / "references"
    options = "--remedies Contrastive --english-centric"
    result = pivotlab(f"evaluate --model {model} --references {references} --out out {options}")
    assert "non-English directions" not in result.stdout
    assert len(table("trained_directions").query("system == 'tiny'"))
    means = json.loads((tmp_path / "out" / "metrics.json").read_text())["translation"]
    assert means["tiny"]["supervised"]["chrf"] > 80 > means["copy"]["supervised"]["chrf"]
    assert len(list((tmp_path / "out" / "translations" / "tiny").iterdir())) == 6
    assert set(table("signatures").query("system == 'tiny'").beam) == {5}
    remedies = table("remedies").query("metric == 'chrf'").set_index("system")
    assert remedies.passes.to_dict() == {"tiny": 1, "pivot": 2, "contrastive": 3}
    assert remedies.gain["pivot"] > 40


@pytest.mark.usefixtures("no_drawing")
def test_evaluate_names_and_leaves_out_what_a_model_does_not_know(tmp_path):
    for code in ("en", "de", "kab"):
        write_lines(tmp_path / "refs" / f"{code}.txt", phrase_lines(code, 2))
    pretrained("m2m100", tmp_path / "m2m")
    result = pivotlab("evaluate --model m2m --references refs --out out")
    assert "m2m does not know kab: left out" in result.stderr
    assert set(table("directions").tgt) == {"en", "de"}
    assert "It does not know kab" in (tmp_path / "out" / "index.html").read_text()


@pytest.mark.parametrize("size", ["5000000", "5,000,000", "5.000.000", "5000000.0", "5.00E+06"])
def test_a_size_as_spreadsheets_write_it(tmp_path, size):
    (tmp_path / "sizes.csv").write_text(f"Language;Pairs\nGerman;{size}\nTotal;{size}\n")
    assert read_sizes(tmp_path / "sizes.csv", 1) == ({"de": 5e6}, {"de": "high"})
