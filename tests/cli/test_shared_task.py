"""`score` on a shared task: WMT's folders, scores made elsewhere, and the ranking."""

import csv
import re
from pathlib import Path

import pandas as pd
import pytest
import sacrebleu

from pivotlab import api
from pivotlab.core.files import write_lines
from pivotlab.translation.scoring.names import without_shared_parts
from tests.commands import pivotlab, refusal, table
from tests.conftest import ROOT
from tests.miniatures import phrase_lines
from tests.pages import opening

GERMAN, ENGLISH, FRENCH = (phrase_lines(code, 40) for code in ("de", "en", "fr"))
SCORE = "score --references ref.txt --hypotheses a.txt b.txt c.txt --from en --to de"
SAMPLES = ROOT.parent / "shared" / "samples"

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def cut(lines, words):
    return [" ".join(line.split()[words:]) or "x" for line in lines]


@pytest.fixture
def systems():
    for name, lines in {"ref": GERMAN, "a": cut(GERMAN, 1), "b": GERMAN, "c": ENGLISH}.items():
        write_lines(Path(f"{name}.txt"), lines)


def write_scores(header, rows, name="scores.csv"):
    write_lines(Path(name), [header, *rows])


def error_rows(separator=","):
    """Errors for each line, by which c is best and b worst."""
    return [
        separator.join(map(str, [system, line, errors + line % 3]))
        for system, errors in {"a": 5, "b": 9, "c": 1}.items()
        for line in range(1, 41)
    ]


@pytest.mark.parametrize(
    ("source", "reference", "output"),
    [
        ("news.{s}-{t}.src.{s}", "news.{s}-{t}.ref.{name}.{t}", "news.{s}-{t}.hyp.{name}.{t}"),
        ("{s}-{t}.txt", "{s}-{t}.ref{name}.txt", "{s}-{t}/{name}.txt"),
    ],
)
def test_wmts_folder_is_read_with_its_references_and_its_systems(source, reference, output):
    second = cut(GERMAN, 2)
    files = [
        (f"sources/{source}", "de", "", ENGLISH),
        (f"sources/{source}", "fr", "", ENGLISH[:9]),
        (f"references/{reference}", "de", "A", GERMAN),
        (f"references/{reference}", "de", "B", second),
        (f"references/{reference}", "fr", "A", FRENCH[:9]),
        (f"system-outputs/{output}", "de", "Online-B", cut(GERMAN, 1)),
        (f"system-outputs/{output}", "de", "GPT-3.5", ENGLISH),
        (f"system-outputs/{output}", "fr", "Online-B", cut(FRENCH[:9], 1)),
    ]
    for pattern, target, name, lines in files:
        write_lines(Path("txt", pattern.format(s="en", t=target, name=name)), lines)
    pivotlab("score txt --plain-chrf --out out")
    scores = table("directions").set_index(["system", "tgt"])
    assert {("Online-B", "de"), ("GPT-3.5", "de"), ("Online-B", "fr")} < set(scores.index)
    assert ("GPT-3.5", "fr") not in scores.index
    ours, both = scores.loc["Online-B", "de"], [GERMAN, second]
    assert ours.bleu == pytest.approx(sacrebleu.corpus_bleu(cut(GERMAN, 1), both).score, abs=1e-3)
    plain = sacrebleu.corpus_chrf(cut(GERMAN, 1), both).score
    assert ours.chrf_plain == pytest.approx(plain, abs=1e-3)
    alone = table("by_reference").query("system == 'Online-B' and tgt == 'de'").bleu
    expected = [sacrebleu.corpus_bleu(cut(GERMAN, 1), [one]).score for one in both]
    assert list(alone) == pytest.approx(expected, abs=1e-3)
    assert scores.copied["GPT-3.5", "de"] > 30  # so the sources were found
    assert opening("out")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["test.de.big.detok", "test.de.small.detok"], ["big", "small"]),
        (["Online-A", "Online-B"], ["Online-A", "Online-B"]),
        (["run_gpt-3.5", "run_llama-3.5"], ["gpt", "llama"]),
        (["out.100", "out.200"], ["out.100", "out.200"]),
        (["my_copy", "my_model"], ["my_copy", "my_model"]),
    ],
)
def test_names_lose_what_they_all_share_while_they_stay_readable(names, expected):
    assert without_shared_parts(names) == expected


def test_the_ranking_is_the_same_in_the_table_the_terminal_and_latex(systems):
    printed = pivotlab(f"{SCORE} --out out").stdout
    ranks = table("ranks")
    assert ",".join(ranks) == "system,src,tgt,metric,score,rank_low,rank_high,cluster"
    rows = ranks.query("metric == 'chrf'")[["system", "rank_low", "rank_high", "cluster"]]
    assert rows.values.tolist() == [["b", 1, 1, 1], ["a", 2, 2, 2], ["c", 3, 3, 3]]
    assert re.findall(r"^([abc]) +[\d.]+ +(\d) +(\d)", printed, re.M) == [
        ("b", "1", "1"),
        ("a", "2", "2"),
        ("c", "3", "3"),
    ]
    (latex,) = Path("out/latex").glob("ranks*.tex")
    assert re.findall(r"^([abc]) &", latex.read_text(), re.M) == ["b", "a", "c"]
    assert any("there are 3 clusters" in finding for finding in opening("out"))


def test_an_unknown_metric_runs_the_way_that_the_user_says(systems):
    write_scores("system,line,MetricX", error_rows())
    for option, order, note in (
        ("", "bac", "Higher"),
        ("--lower-is-better MetricX", "cab", "Lower"),
    ):
        pivotlab(f"{SCORE} --segment-scores scores.csv {option} --out out")
        ranks = table("ranks").query("metric == 'metricx'")
        assert "".join(ranks.system) == order
        assert sorted(ranks.score) == pytest.approx([2, 6, 10])
        assert f"{note} is taken to be better in metricx" in Path("out/index.html").read_text()
    tests = table("significance").query("metric == 'metricx'")
    assert tests[["system", "difference", "verdict"]].values.tolist() == [
        ["b", 4, "worse"],
        ["c", -4, "better"],
    ]


def test_a_table_as_people_save_it_gives_the_same_scores(systems):
    write_scores("system,line,human", error_rows())
    typed = [row.upper().replace(";", ".txt;", 1) + ",0" for row in error_rows(";")]
    write_scores("Ratings, May", ["", "System;Seg_ID;Human", "", *reversed(typed)], "typed.csv")
    long = [f"en-de,{row.rpartition(',')[0]},human,{row.split(',')[2]}" for row in error_rows()]
    write_scores("lp,system,line,metric,score", long, "long.csv")
    clean, *others = (
        api.score(
            "ref.txt", ["a.txt", "b.txt", "c.txt"], source="en", target="de", segment_scores=x
        )
        for x in ("scores.csv", "typed.csv", "long.csv")
    )
    for other in others:
        pd.testing.assert_frame_equal(other.tables["ranks"], clean.tables["ranks"])
    # People's order is b, a, c, and so is that of the metrics.
    assert set(clean.tables["metric_agreement"].agreement) == {100}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("d,1,3", "line 122: 'd' is none of the systems in en-de: a, b, c"),
        ("a,41,3", "line 122: there is no line 41"),
        ("a,0,3", "line 122: there is no line 0"),
        ("a,x,3", "line 122: line is 'x'"),
        ("A,7,3", "line 122: line 7 of a is scored twice in human, first in scores.csv, line 8"),
    ],
)
def test_a_faulty_score_is_named_by_its_row(systems, row, message):
    write_scores("system,line,human", [*error_rows(), row])
    assert message in " ".join(refusal(f"{SCORE} --segment-scores scores.csv --out out").split())
    assert not Path("out").exists()


def test_a_users_column_cannot_replace_a_computed_metric(systems):
    write_scores("system,line,BLEU", error_rows())
    assert "my_bleu" in refusal(f"{SCORE} --segment-scores scores.csv")


def test_scores_on_different_scales_get_a_warning(systems):
    scales = {"a": 0.01, "b": 1, "c": 1}
    rows = [f"{x},{n},{scale * (50 + n)}" for x, scale in scales.items() for n in range(1, 41)]
    write_scores("system,line,quality", rows)
    printed = " ".join(pivotlab(f"{SCORE} --segment-scores scores.csv").stdout.split())
    assert "seem to be on different scales: they run from 0.51 to 0.9 for a" in printed


def test_mqm_annotations_on_a_case_worked_by_hand():
    write_lines(Path("ref.txt"), ["Eins.", "Zwei."])
    write_lines(Path("a.txt"), ["Ein.", "Zwei"])
    write_lines(Path("b.txt"), ["One.", "Zwei."])
    rows = [
        "a\t7\tr1\t<v>Ein</v>.\tAccuracy/Mistranslation\tMajor",
        "a\t7\tr1\tEin<v>.</v>\tStyle/Awkward\tMinor",
        "a\t7\tr2\tEin.\tNo-error\tNo-error",  # the two raters' mean is 3
        "a\t9\tr1\tZwei\tFluency/Punctuation\tMinor",
        "b\t7\tr1\tOne.\tNon-translation!\tMajor",
        "b\t9\tr1\tZwei.\tNo-error\tNo-error",
    ]
    write_scores("system\tseg_id\trater\ttarget\tcategory\tseverity", rows, "mqm.tsv")
    command = "score --references ref.txt --hypotheses b.txt a.txt --from en --to de"
    pivotlab(f"{command} --segment-scores mqm.tsv --out out")
    ranks = table("ranks").query("metric == 'mqm'")
    assert ranks[["system", "score"]].values.tolist() == [["a", 1.55], ["b", 12.5]]
    write_lines(Path("a.txt"), ["Zwei", "Ein."])
    message = " ".join(refusal(f"{command} --segment-scores mqm.tsv").split())
    assert "that the output of a does not have" in message


def test_wmt22s_published_scores_and_order(mirror):
    folder = SAMPLES / "wmt22"
    human = folder / "ad-seg-scores-cs-en.csv"
    tables = api.score(folder / "txt", segment_scores=human, plain_chrf=True).tables
    scores = pd.concat([tables["directions"].assign(reference="ref.all"), tables["by_reference"]])
    ours = {}
    for row in scores.itertuples():
        for metric, value in {"bleu": row.bleu, "chrf": row.chrf_plain}.items():
            ours[f"{row.src}-{row.tgt}", row.system, f"{metric}-{row.reference[4:]}"] = value
            if row.tgt == "fr":  # its only reference
                ours["de-fr", row.system, f"{metric}-A"] = value
    published = pd.read_csv(folder / "automatic-scores.tsv", sep="\t")
    published = published[published.pair.isin(["cs-en", "de-fr"])]
    published = published[published.metric.str.match("bleu|chrf")]
    expected = {(row.pair, row.system, row.metric): row.score for row in published.itertuples()}
    assert len(expected) == 90
    # sacrebleu gives a line that ties between two references to the first, and WMT put C first.
    tied = "cs-en", "ALMAnaCH-Inria", "chrf-all"
    assert ours.pop(tied) == pytest.approx(expected.pop(tied), abs=0.01)
    assert ours == pytest.approx(expected, abs=1e-6)

    order = pd.read_csv(folder / "ad-sys-ranking-cs-en-z-names.csv", sep=r"\s+", header=None)
    ranks = tables["ranks"].query("metric == 'human_z'")
    assert list(ranks.system) == list(order[5])
    assert list(ranks.score) == pytest.approx(list(order[1]), abs=0.0005)


def test_teds_systems_are_ranked_by_mqm_beside_the_metrics(mirror):
    path = SAMPLES / "ted-mqm" / "mqm_ted_ende.tsv"
    rows = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
    texts = rows.drop_duplicates(["system", "seg_id"]).sort_values("seg_id")
    for name, own in texts.groupby("system"):
        write_lines(Path(f"{name}.txt"), [re.sub("</?v>", "", text) for text in own.target])
    outputs = sorted(set(Path().glob("*.txt")) - {Path("ref.txt")})
    tables = api.score("ref.txt", outputs, source="en", target="de", segment_scores=path).tables
    ranks = tables["ranks"].query("metric == 'mqm'")
    weights = rows.severity.map({"Major": 5.0, "Minor": 1.0}).fillna(0)
    weights[(rows.severity == "Minor") & (rows.category == "Fluency/Punctuation")] = 0.1
    expected = (weights.groupby(rows.system).sum() / rows.seg_id.nunique()).sort_values()
    assert list(ranks.system) == list(expected.index)
    assert list(ranks.score) == pytest.approx(list(expected))
    assert ranks.system.iloc[0] == "ref"
    assert set(tables["metric_agreement"].query("among == 'all pairs'").pairs) == {78}
