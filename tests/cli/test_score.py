"""`score` on what people have, and the rows under "Scoring and explaining"."""

import json
import unicodedata
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import sacrebleu

from pivotlab.core.files import write_lines
from pivotlab.translation.analysis.score_table import read_scores
from tests.commands import pivotlab, refusal, table
from tests.miniatures import phrase_lines
from tests.pages import opening

GERMAN, ENGLISH = (phrase_lines(code, 40) for code in ("de", "en"))
WORSE = [line.partition(" ")[2] or "x" for line in GERMAN]
SCORE = "score --references ref.txt --hypotheses a.txt --hypotheses b.txt --from en --to de"


def write(**files):
    for name, lines in files.items():
        write_lines(Path(f"{name}.txt"), lines)


@pytest.fixture(autouse=True)
def _files(in_tmp_path):
    faulty = ["", ENGLISH[1], "ja ja ja ja ja <b>", *GERMAN[3:]]
    write(ref=GERMAN, src=ENGLISH, a=WORSE, b=faulty)


def test_two_files_get_a_verdict_and_a_page_that_shows_where_they_differ():
    result = pivotlab(f"{SCORE} --sources src.txt --baseline A.txt --out out")
    row = table("significance").set_index("metric").loc["chrf"]
    scores = [
        sacrebleu.corpus_chrf(Path(x).read_text().splitlines(), [GERMAN], word_order=2)
        for x in ("a.txt", "b.txt")
    ]
    assert (row.system, row.baseline, row.verdict) == ("b", "a", "better")
    assert row.difference == pytest.approx(scores[1].score - scores[0].score, abs=1e-4)
    assert opening("out")[0] == (
        f"b is {row.difference:.1f} chrF++ above a, which is more than chance on these test lines, "
        "for these two runs."
    )
    assert "nrefs:1|case:mixed|eff:no|tok:13a" in result.stdout
    counts = (
        table("directions").set_index("system").loc[["a", "b"], ["empty", "copied", "repeating"]]
    )
    assert counts.values.tolist() == [[0, 0, 0], [1, 1, 1]]
    assert set(table("sentences").query("difference < 0").line) == {1, 2, 3}
    assert "&lt;b&gt;</mark>" in Path("out/index.html").read_text()
    assert table("lengths").query("system == 'a' and metric == 'bleu'").lines.sum() == 40


def test_json_has_scores_with_several_references_and_their_signatures():
    write(other=WORSE[:20] + GERMAN[20:])
    found = json.loads(pivotlab(f"{SCORE} --references other.txt --json").stdout)
    expected = sacrebleu.corpus_bleu(WORSE, [GERMAN, WORSE[:20] + GERMAN[20:]]).score
    assert (found["directions"][0]["bleu"], found["directions"][0]["comet"]) == (expected, None)
    assert found["signatures"][0]["signature"].startswith("nrefs:2")
    assert {row["system"] for row in found["significance"]} == {"b"}


def test_each_direction_may_have_its_own_test_set():
    write(
        **{
            "refs/en-de": GERMAN,
            "refs/de_en": ENGLISH[:7],
            "x/en-de": WORSE,
            "x/deu-eng": ENGLISH[:7],
        }
    )
    write(**{"y/en-de": GERMAN, "y/de-en": ENGLISH[:7]})
    pivotlab("score --references refs --hypotheses x y --out out")
    rows = table("significance").query("metric == 'chrf'")
    assert rows[["src", "verdict"]].values.tolist() == [
        ["all", "better"],
        ["de", "cannot tell"],
        ["en", "better"],
    ]
    assert "It gains most from English into German" in " ".join(opening("out"))


def test_regions_are_scored_apart():
    write(**{"refs/en": ENGLISH, "refs/pt-BR": GERMAN, "refs/pt-PT": WORSE})
    write(**{"x/en-pt-BR": GERMAN, "x/en-pt-PT": GERMAN})
    rows = json.loads(pivotlab("score --references refs --hypotheses x --json").stdout)[
        "directions"
    ]
    assert [(x["tgt"], x["chrf"] == 100) for x in rows[:2]] == [("pt_br", True), ("pt_pt", False)]


def test_another_unicode_form_and_a_blank_reference_are_warned_of():
    lines = ["café fermé", "x"]
    write(ref=["café fermé", ""], a=lines, b=[unicodedata.normalize("NFD", x) for x in lines])
    result = pivotlab(f"{SCORE} --json")
    assert "b.txt has letters in another Unicode form than the references" in result.stderr
    assert "ref.txt has 1 blank lines, the first at line 2" in result.stderr
    expected = sacrebleu.corpus_chrf(
        Path("b.txt").read_text().splitlines(), [["café fermé", ""]], word_order=2
    )
    assert json.loads(result.stdout)["directions"][1]["chrf"] == expected.score < 100


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"b": GERMAN[:9]}, SCORE, "ref.txt has 40 lines, b.txt has 9"),
        ({"src": GERMAN[:9]}, f"{SCORE} --sources src.txt", "ref.txt has 40 lines, src.txt has 9"),
        ({"ref": [f"{x}\t{x}" for x in GERMAN]}, SCORE, "hold a tab"),
        ({}, f"{SCORE} --baseline c", "one of the systems: a, b"),
        ({}, f"{SCORE} --hypotheses c.txt", "c.txt does not exist"),
        ({}, f"{SCORE} --hypotheses a.txt", "needs a name, or a folder, of its own"),
        ({}, f"{SCORE} --hypotheses .", "all as files or all as folders"),
        ({}, f"{SCORE} --comet any", "COMET needs the source texts"),
        ({}, SCORE.partition(" --from")[0], "as in --from en --to de"),
    ],
)
def test_a_mistake_is_one_message(files, options, message):
    write(**files)
    assert message in refusal(options)


def matrix(codes, column="chrf", system="m"):
    rng = np.random.default_rng(0)
    rows = {pair: rng.uniform(20, 60) for x in codes for pair in (("en", x), (x, "en"))}
    rows |= {x: rows["en", x[1]] / 2 + rng.normal(0, 4) for x in permutations(codes, 2)}
    lines = [f"{system},{src},{tgt},{score}" for (src, tgt), score in rows.items()]
    write_lines(Path("scores.csv"), [f"system,src,tgt,{column}", *lines])
    return rows


def test_a_language_of_unknown_family_leaves_only_the_analyses_of_family_and_script():
    rows = matrix(["de", "nl", "fr", "es", "ru", "hi", "tlh"])
    pivotlab("explain scores.csv --out out")
    found = table("correlations").set_index("feature")
    assert found.n.to_dict() == {
        "src_to_en": 42,
        "en_to_tgt": 42,
        "same_family": 30,
        "same_script": 30,
    }
    sides = [(rows["en", pair[1]], score) for pair, score in rows.items() if "en" not in pair]
    assert found.pearson["en_to_tgt"] == pytest.approx(np.corrcoef(np.transpose(sides))[0, 1])
    assert table("regressions").groupby("features").n.first().tolist() == [42, 30]
    assert len(opening("out")) == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("letter", "ж中")
def test_any_name_of_a_column_or_a_system_gives_a_report(letter):
    matrix(["de", "nl", "fr"], "score", letter * 60)
    pivotlab("explain scores.csv --metric score --out out")
    assert letter * 60 in opening("out")[0]


def test_a_name_that_is_typed_in_two_ways_is_one_name_and_an_unknown_one_is_warned_of(warnings):
    decomposed = unicodedata.normalize("NFD", "modèle")
    rows = ["modèle,en.,de,1", f"{decomposed},ｅｎ,fr,2", "modèle,Englsh,fr,3", "modèle,de,fr,"]
    write_lines(Path("scores.csv"), ["system,src,tgt,chrf", *rows])
    scores, *_ = read_scores(Path("scores.csv"), [], "utf-8")
    assert (set(scores.system), list(scores.src)) == ({"modèle"}, ["en", "en", "englsh"])
    assert "'Englsh' (line 4)" in warnings()
    assert "without a score are left out. There are 1, the first at line 5" in warnings()


def test_a_table_without_rows_is_called_so():
    write_lines(Path("scores.csv"), ["src,tgt,bleu"])
    assert "has a header, but no rows" in refusal("explain scores.csv --out out")


def test_an_english_centric_table_shows_what_data_size_explains_and_what_it_does_not():
    codes = ["de", "fr", "ru", "hi", "am", "is", "sw", "kn", "ti", "ha", "so", "oc"]
    sizes = {code: 10 ** (8 - place // 2) for place, code in enumerate(codes)}
    scores = {x: 8 * np.log10(y) - 4 * (x == "hi") + ord(x[1]) % 4 for x, y in sizes.items()}
    rows = [row for x, y in scores.items() for row in (f"en,{x},{y - 5}", f"{x},en,{y}")]
    write_lines(Path("scores.csv"), ["src,tgt,chrf", *rows])
    write_lines(Path("sizes.csv"), ["language,pairs", *(f"{x},{y}" for x, y in sizes.items())])
    pivotlab("explain scores.csv --sizes sizes.csv --out out")
    r = np.corrcoef(np.log10(list(sizes.values())), list(scores.values()))[0, 1]
    means, factor, outlier, _ = opening("out")
    mean = np.mean(list(scores.values()))
    assert f"{mean - 5:.1f} out of English and {mean:.1f} into English" in means
    assert f"amount of training data, at r = {r:.2f}, which is more than chance" in factor
    assert outlier.startswith("Hindi falls furthest short")
