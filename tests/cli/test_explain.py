"""`explain` on any model's table: its layout, what the model saw, and which way a score runs."""

import json
import re
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pivotlab import api
from pivotlab.core.files import write_lines
from pivotlab.core.languages import LANGUAGES
from pivotlab.core.tables import write_table
from pivotlab.report.exports import Exports, Image
from pivotlab.report.results import Results
from pivotlab.report.translation import figures
from pivotlab.translation.analysis.background import read_pieces
from pivotlab.translation.analysis.explanation import explanation
from pivotlab.translation.analysis.features import Background
from pivotlab.translation.analysis.score_table import read_scores
from pivotlab.translation.analysis.variation import long_form, variation
from pivotlab.translation.scoring.metrics.registry import error_scores
from tests.commands import pivotlab, refusal, table
from tests.conftest import ROOT
from tests.pages import as_text, opening

CODES = ["en", "de", "nl", "fr", "es", "ru", "hi", "zh"]
SEEN = [("de", "nl"), ("nl", "de"), ("fr", "es")]


@pytest.fixture(autouse=True)
def _without_figures(in_tmp_path, monkeypatch):
    monkeypatch.setattr(Exports, "image", lambda *_, **__: Image("", {"SVG": "index.html"}))


def matrix(codes=CODES):
    """Scores fall with the target's place among `codes`. The `SEEN` directions get 30 more."""
    rows = pd.DataFrame(permutations(codes, 2), columns=["src", "tgt"])
    seen = [pair in SEEN for pair in zip(rows.src, rows.tgt, strict=True)]
    noise = np.random.default_rng(0).uniform(0, 2, len(rows))
    quality = 50 - 30 * rows.tgt.map(codes.index) / len(codes)
    return rows.assign(chrf=(quality + noise + 30 * np.array(seen)).round(2))


def without_english(rows):
    return rows[(rows.src != "en") & (rows.tgt != "en")]


def translation_part():
    page = Path("out/index.html").read_text()
    return as_text(page.partition('<h2 id="translation">')[2].partition('<h2 id="method">')[0])


def results_of(tables):
    for name, rows in tables.items():
        write_table(Path("tables", f"{name}.csv"), rows)
    return Results(Path(), {})


@pytest.mark.parametrize(
    ("direction", "sides"),
    [
        ("deu_Latn-ace_Arab", ("de", "ace_arab")),
        ("de → fr", ("de", "fr")),
        ("DE_FR", ("de", "fr")),
        ("pt-BR-en", ("pt", "en")),
        ("de-tlh", ("de", "tlh")),
    ],
)
def test_one_column_may_hold_the_direction(direction, sides):
    write_lines(Path("Big.tsv"), ["Direction\tspBLEU\tchrF++\tlen_ratio", f"{direction}\t8.7\t32"])
    scores, *_ = read_scores(Path("Big.tsv"), [], "utf-8")
    expected = {"system": "Big", "src": sides[0], "tgt": sides[1], "chrf": 32, "spbleu": 8.7}
    assert scores.to_dict("records") == [expected]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["direction,chrf", "de-fr,1", "eng_Latn,2"], "line 3: the direction 'eng_Latn' is not"),
        (["pair,chrf", "de-fr,1"], "One column `direction` would serve too"),
        (["direction,seed,chrf", "de-fr,1,1", "de-fr,1,2"], "line 3: de-fr occurs twice"),
        (["direction,seed,chrf", "de-fr,1.5,1"], "line 2: seed is '1.5'"),
    ],
)
def test_a_faulty_direction_or_seed_is_named(lines, message):
    write_lines(Path("scores.csv"), lines)
    assert message in refusal("explain scores.csv --out out")


def test_a_table_named_like_a_control_is_not_taken_for_one():
    write_lines(Path("copy.csv"), ["direction,chrf", "de-fr,1"])
    assert list(read_scores(Path("copy.csv"), [], "utf-8")[0].system) == ["copy model"]


@pytest.mark.slow
def test_nllbs_published_table_is_explained_as_it_is():
    path = next((ROOT.parent / "shared" / "mirror").glob("*/naver/*/*/scores/*-54B.tsv"), None)
    if path is None:
        pytest.skip("needs the real data in ../shared/mirror")
    result = api.explain(path, "out")
    published = pd.read_csv(path, sep="\t")
    rows = published[~published.direction.str.contains("eng_Latn")]
    means = result.tables["variation"].set_index(["metric", "group"])
    assert means.n["chrf", "zero_shot"] == len(rows) == 40200
    assert means["mean"]["spbleu", "zero_shot"] == pytest.approx(rows.spBLEU.mean())
    assert "Chinese (194 against 91)" in result.findings[-1]
    assert "zero-shot" not in " ".join(result.findings).lower()


def test_seeds_are_averaged_and_each_systems_own_give_its_interval():
    shifts = {"a": {1: 0.0, 2: 3.0, 3: 9.0}, "b": {7: 1.0, 8: 2.0}, "engine": {None: 0.0}}
    pd.concat(
        matrix().assign(system=name, seed=seed, chrf=40 + shift)
        for name, seeds in shifts.items()
        for seed, shift in seeds.items()
    ).to_csv("scores.csv", index=False)
    result = api.explain("scores.csv", "out")
    means = result.tables["variation"].query("group == 'zero_shot'").set_index("system")
    for name in ("a", "b"):
        test = stats.ttest_1samp(40 + np.array(list(shifts[name].values())), 0)
        ends = means.mean_low[name], means.mean_high[name]
        assert ends == pytest.approx(test.confidence_interval())
    assert (means["mean"]["engine"], set(means.n)) == (40, {42})
    assert "the mean of 3 training seeds" in opening("out")[0]


def test_no_direction_is_called_zero_shot_unless_the_training_is_known():
    matrix().to_csv("big.csv", index=False)
    result = api.explain("big.csv", "out")
    assert not re.search("zero-shot|supervised", " ".join([*result.findings, translation_part()]))
    assert "give --seen-pairs or --english-centric" in result.findings[0]
    stored = json.loads(Path("out/metrics.json").read_text())["translation"]["big"]
    mean = without_english(matrix()).chrf.mean()
    assert stored["zero_shot"]["chrf"] == pytest.approx(mean, abs=0.005)

    pivotlab("explain big.csv --english-centric --out out")
    assert "The zero-shot scores of the system “big”" in opening("out")[1]
    assert "non-English" not in translation_part()


@pytest.mark.parametrize("english", ["", "en-*, *-eng_Latn"])
def test_seen_pairs_leave_every_zero_shot_figure(english):
    scores = matrix().assign(off_target=lambda rows: rows.index % 7)
    copy = scores.assign(system="copy", chrf=1.0)
    pd.concat([copy, scores.assign(system="big")]).to_csv("scores.csv", index=False)
    write_lines(Path("seen.txt"), ["deu_Latn-nld_Latn,NL-de", "fr-CA-es", english])
    result = api.explain("scores.csv", "out", factors=api.Factors(seen_pairs="seen.txt"))
    tables = {name: rows.query("system == 'big'") for name, rows in result.tables.items()}
    unseen = without_english(scores)
    unseen = unseen[[pair not in SEEN for pair in zip(unseen.src, unseen.tgt, strict=True)]]

    means = tables["variation"].query("metric == 'chrf'").set_index("group")
    assert means.n[["supervised", "zero_shot"]].tolist() == [14 + 3, 42 - 3]
    assert means["mean"]["zero_shot"] == pytest.approx(unseen.chrf.mean())
    assert means.over_copy["zero_shot"] == pytest.approx(unseen.chrf.mean() - 1)
    seen = tables["seen"].query("metric == 'chrf'").set_index("group")["mean"]
    assert list(seen[["seen", "unseen"]]) == list(means["mean"][["supervised", "zero_shot"]])
    into_target = unseen.tgt.map(scores.query("src == 'en'").set_index("tgt").chrf)
    found = tables["correlations"].set_index("feature").pearson["en_to_tgt"]
    assert found == pytest.approx(stats.pearsonr(into_target, unseen.chrf)[0])
    assert {*tables["regressions"].n, tables["off_target"].n.max()} == {39}
    assert tables["languages"].query("group == 'zero_shot' and metric == 'chrf'").n.sum() == 2 * 39
    assert "over 39 zero-shot directions, against" in opening("out")[0]
    assert f"to {unseen.chrf.max():.1f} (" in result.findings[0]


def test_a_model_that_saw_every_direction_has_no_zero_shot_score():
    matrix().to_csv("scores.csv", index=False)
    write_lines(Path("seen.txt"), ["*-*"])
    pivotlab("explain scores.csv --seen-pairs seen.txt --out out")
    assert "zero_shot" not in set(table("variation").group)
    assert "trained on every direction" in table("omitted").set_index("factor").reason["all"]
    assert "over 56 supervised directions." in opening("out")[0]


def test_a_list_of_seen_pairs_that_matches_nothing_is_warned_of(warnings):
    matrix().to_csv("scores.csv", index=False)
    write_lines(Path("seen.txt"), ["dee-nl"])
    api.explain("scores.csv", "out", factors=api.Factors(seen_pairs="seen.txt"))
    assert "does not know: dee" in warnings()
    assert "scores has no score in any direction that is listed as seen" in warnings()


def test_a_pretrained_engine_beside_a_trained_model_gets_its_own_words_and_directions():
    scores = long_form(pd.concat([matrix().assign(system=name) for name in ("ours", "m2m")]))
    background = Background(english_centric=["ours"])
    results = results_of(explanation(scores, background, "paper"))
    names = [results.group_name("zero_shot", system) for system in ("ours", "m2m", None)]
    assert names == ["zero-shot", "non-English", "non-English"]

    background = Background(english_centric=["ours"], seen_pairs={"m2m": SEEN})
    tables = explanation(scores, background, "paper")
    counts = tables["variation"].set_index(["group", "system"]).n
    assert counts["zero_shot"].to_dict() == {"ours": 39, "m2m": 39}
    assert counts["all_zero_shot"].to_dict() == {"ours": 42}
    assert tables["correlations"].groupby("system").n.max().to_dict() == {"ours": 42, "m2m": 39}
    assert results_of(tables).group_name("zero_shot") == "zero-shot"


@pytest.mark.parametrize("option", ["", "--lower-is-better MetricX"])
def test_findings_and_figures_follow_the_way_that_a_score_runs(option):
    sizes = {code: 10**place for place, code in enumerate(CODES[1:], 2)}
    errors = {code: 20 - 2 * np.log10(size) for code, size in sizes.items()}
    errors |= {"fr": 22.0, "ru": 1.0}
    rows = [f"{pair},{x}" for code, x in errors.items() for pair in (f"en-{code}", f"{code}-en")]
    write_lines(Path("scores.csv"), ["direction,MetricX", *rows])
    write_lines(Path("sizes.csv"), ["language,pairs", *(f"{x},{y}" for x, y in sizes.items())])
    printed = pivotlab(f"explain scores.csv --metric metricx --sizes sizes.csv {option} --out out")
    way, worst, colours = ("Lower", "fr", "viridis_r") if option else ("Higher", "ru", "viridis")
    assert f"{way} is taken to be better in metricx" in printed.stdout
    *_, shortfall, extremes = opening("out")
    assert shortfall.startswith(f"{LANGUAGES[worst].name} falls furthest short")
    assert f"weakest from English into {LANGUAGES[worst].name}" in extremes
    with error_scores(["metricx"] if option else [], ["metricx"]):
        results = Results(Path("out"), {})
        heat_map = figures.heat_map(results, "scores", "metricx").axes[0]
        ticks = figures.english_centric(results, "scores", "metricx").axes[0].get_xticklabels()
    assert (heat_map.images[0].cmap.name, ticks[-1].get_text()) == (colours, worst)


def test_systems_on_different_scales_get_a_caution():
    rows = matrix(CODES[:3])
    both = [rows.assign(system="a"), rows.assign(system="b", chrf=rows.chrf / 100)]
    pd.concat(both).to_csv("scores.csv", index=False)
    assert "seem to be on different scales" in api.explain("scores.csv", "out").findings[-1]


def test_fewer_errors_than_a_control_is_a_lead():
    rows = matrix().assign(system="big", ter=lambda rows: rows.chrf, copy=99.0, unrelated=1.0)
    scores = long_form(rows, ["ter"]).assign(copy=rows["copy"], unrelated=rows.unrelated)
    verdicts = variation(scores)[["over_copy_verdict", "over_unrelated_verdict"]]
    assert verdicts.drop_duplicates().to_numpy().tolist() == [["ahead", "not shown"]]


def test_chrf_across_scripts_gets_a_warning_that_names_the_target_that_it_sinks():
    scores = matrix(["zh", *CODES[:-1]]).assign(spbleu=lambda rows: rows.chrf)
    scores.loc[scores.tgt == "zh", "chrf"] = 5
    scores.to_csv("scores.csv", index=False)
    caution = api.explain("scores.csv", "out").findings[-1]
    assert "chrF++ is not comparable across scripts, and these targets are written in 4" in caution
    assert caution.endswith("spBLEU: Chinese (8 against 1).")
    matrix(CODES[:5]).to_csv("latin.csv", index=False)
    assert "scripts" not in " ".join(api.explain("latin.csv", "out").findings)


@pytest.mark.parametrize(("metric", "unit", "digits"), [("chrf", 2, 1), ("comet", 100, 3)])
def test_each_evidence_link_leads_to_a_table_with_its_findings_figures(metric, unit, digits):
    scores = matrix()
    scores[metric] = scores.pop("chrf") / unit
    scores.to_csv("scores.csv", index=False)
    api.explain("scores.csv", "out")
    assert f"averages {without_english(scores)[metric].mean():.{digits}f} " in opening("out")[0]
    page = Path("out/index.html").read_text()
    findings = page.partition('<ol id="findings">')[2].partition("</ol>")[0]
    links = re.findall(r'<li>(.*) <a href="#([^"]*)">Evidence', findings)
    assert len(links) == 3
    for text, target in links:
        first_table = page.partition(f'id="{target}"')[2].partition("</table>")[0]
        for figure in re.findall(r"\d+\.\d+", as_text(text)):
            assert f">{figure}<" in first_table


def test_a_crowded_map_goes_by_family_and_names_families_in_readable_type():
    codes = list(LANGUAGES)[:130]
    scores = matrix(codes).assign(system="big")
    results = results_of({"directions": scores, "variation": variation(long_form(scores))})
    order = results.languages_by_tier[""]
    slavic = [code for code in codes if LANGUAGES[code].family == "Slavic"]
    start = order.index(slavic[0])
    assert order[start : start + len(slavic)] == slavic
    ticks = figures.heat_map(results, "big", "chrf").axes[0].get_xticklabels()
    assert "Slavic" in [tick.get_text() for tick in ticks]
    assert min(tick.get_fontsize() for tick in ticks) >= 6


def test_pieces_count_only_if_they_occur_often_enough():
    rows = ["de,a,9", "de,b,2", "de,c,0", "nl,a,1", "nl,a,2", "nl,b,5", "nl,c,5"]
    write_lines(Path("pieces.csv"), ["language,piece,Count", *rows])
    assert read_pieces(Path("pieces.csv"), 1)["de", "nl"] == pytest.approx(2 / 3)
    overlaps = api.Factors(pieces="pieces.csv", min_piece_count=3).read(["big"]).overlaps
    assert (overlaps["de", "nl"], overlaps["nl", "de"]) == pytest.approx((1 / 3, 1))


@pytest.mark.parametrize(("serbian", "alike"), [("srp_Cyrl", "ru"), ("sr", "de")])
def test_serbian_has_the_script_that_the_table_names(serbian, alike):
    scores = matrix(["en", "de", "ru", "hi", serbian])
    scores["chrf"] = [50.0 if {*pair} == {serbian, alike} else 10 for pair in scores.values[:, :2]]
    scores.to_csv("scores.csv", index=False)
    found = api.explain("scores.csv", "out").tables["correlations"].set_index("feature")
    assert found.pearson["same_script"] == pytest.approx(1)
