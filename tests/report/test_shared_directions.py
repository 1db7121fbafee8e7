"""Systems that entered different directions are averaged only over those that they share."""

import json
from itertools import permutations
from pathlib import Path

import pandas as pd
import pytest
import sacrebleu

from pivotlab import api
from pivotlab.classification.analysis.comparison import AccuracySettings
from pivotlab.core.files import write_lines
from pivotlab.pipeline.left_out import left_out_table
from pivotlab.report.exports import Exports, Image
from pivotlab.translation.analysis.explanation import explanation
from pivotlab.translation.analysis.features import Background
from pivotlab.translation.analysis.variation import long_form
from tests.commands import pivotlab, table
from tests.miniatures import phrase_lines

TEXTS = {code: phrase_lines(code, 30) for code in ("en", "de", "fr", "es")}


@pytest.fixture(autouse=True)
def _in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for code, lines in TEXTS.items():
        write_lines(Path(f"refs/{code}.txt"), lines)


@pytest.fixture
def _without_figures(monkeypatch):
    monkeypatch.setattr(Exports, "image", lambda *_, **__: Image("", {}))


def enter(system, target, kept):
    """Write an output that keeps a percentage of each reference's letters. Return its chrF++."""
    lines = [line[: len(line) * kept // 100] for line in TEXTS[target]]
    write_lines(Path(f"systems/{system}/en-{target}.txt"), lines)
    return sacrebleu.corpus_chrf(lines, [TEXTS[target]], word_order=2).score


@pytest.mark.usefixtures("_without_figures")
def test_the_worst_system_does_not_get_the_best_mean_by_skipping_a_hard_direction():
    german = {"base": enter("base", "de", 85), "best": enter("best", "de", 95)}
    german["skipper"] = enter("skipper", "de", 75)
    enter("base", "fr", 30)
    enter("best", "fr", 20)
    printed = pivotlab("score --references refs --hypotheses systems --out out").stdout
    rows = [line.split() for line in printed.partition("\n\n")[0].splitlines()]
    assert {x[0]: x[2] for x in rows if x[0] in german} == {
        name: f"{score:.1f}" for name, score in german.items()
    }
    stored = json.loads(Path("out/metrics.json").read_text())["translation"]
    means = {name: stored[name]["supervised"]["chrf"] for name in german}
    assert means == pytest.approx(german, abs=0.005)
    page = Path("out/index.html").read_text()
    findings = page.partition('<ol id="findings">')[2].partition("</ol>")[0]
    assert f"best is highest, with {german['best']:.1f} chrF++." in findings
    assert findings.count("highest") == 1
    latex = Path("out/latex/scores.tex").read_text()
    assert latex.index("best") < latex.index("base") < latex.index("skipper")
    lengths = table("lengths").query("metric == 'chrf'").groupby("system").lines.sum()
    assert lengths.to_dict() == dict.fromkeys(german, 30)


@pytest.mark.usefixtures("_without_figures")
def test_systems_with_no_direction_in_common_get_no_mean():
    scores = {"one": enter("one", "de", 90), "other": enter("other", "fr", 50)}
    printed = pivotlab("score --references refs --hypotheses systems --out out").stdout
    assert "no direction in common" in printed
    assert all(f"{score:.1f}" in printed for score in scores.values())
    assert "translation" not in json.loads(Path("out/metrics.json").read_text())
    assert " nan" not in printed + Path("out/index.html").read_text()


def uneven():
    """Every direction of `whole` scores 40, or 10 with Hindi. `part` scores 35 and skips Hindi."""
    pairs = list(permutations(["en", "de", "fr", "hi"], 2))
    rows = [("whole", *pair, 10 if "hi" in pair else 40) for pair in pairs]
    rows += [("part", *pair, 35) for pair in pairs if "hi" not in pair]
    return pd.DataFrame(rows, columns=["system", "src", "tgt", "chrf"])


def test_every_table_of_means_keeps_the_systems_in_their_order():
    scores = long_form(uneven())
    tiers = dict.fromkeys(["de", "fr", "hi"], "high")
    background = Background(tiers=tiers, seen_pairs={"whole": {("de", "fr"), ("de", "hi")}})
    tables = explanation(scores, background, "corrected")
    tables["left_out"] = left_out_table(scores, "", [], AccuracySettings())
    for name in ("variation", "tiers", "languages", "seen"):
        rows = tables[name]
        for column in {"group", "language"} & set(rows):
            rows = rows[~rows[column].str.match("all_|hi$")]
        assert set(zip(rows.system, rows["mean"], strict=True)) == {("whole", 40), ("part", 35)}
    assert set(tables["left_out"].value) == {40, 35}


@pytest.mark.usefixtures("_without_figures")
def test_a_system_with_every_direction_keeps_its_mean_over_all_of_them():
    uneven().to_csv("scores.csv", index=False)
    result = api.explain("scores.csv", "out")
    means = result.tables["variation"].set_index(["system", "group"])["mean"]
    assert means["whole", "all_zero_shot"] == pytest.approx((2 * 40 + 4 * 10) / 6)
    assert ("part", "all_zero_shot") not in means
    assert (
        "English, the system “whole” averages 40.0 chrF++ over 2 directions" in result.findings[0]
    )
    assert "These are the directions that the systems share." in result.findings[0]
    assert "The systems that have every direction" in Path("out/index.html").read_text()
