from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from pivotlab.core.languages import EC40, LANGUAGES
from pivotlab.translation.analysis import features
from pivotlab.translation.analysis.explanation import explanation
from pivotlab.translation.analysis.factors import BLOCKS
from pivotlab.translation.analysis.variation import is_zero_shot, long_form

FULL = "english+overlap+linguistic"
PLANTED = {"src_to_en": 0, "en_to_tgt": 0.5, "overlap": 40, "same_family": 3, "same_script": 0}


@pytest.fixture(scope="module")
def world():
    """Zero-shot scores with the `PLANTED` effects, and with noise for each language and pair."""
    rng = np.random.default_rng(0)
    scores = {pair: rng.uniform(10, 50) for x in EC40 for pair in (("en", x), (x, "en"))}
    overlaps = {pair: rng.uniform(0.1, 0.6) for pair in permutations(EC40, 2)}
    luck = {code: rng.normal(0, 0.5) for code in EC40}
    for (src, tgt), shared in overlaps.items():
        kin = LANGUAGES[src].family == LANGUAGES[tgt].family
        scores[src, tgt] = 0.5 * scores["en", tgt] + 40 * shared + 3 * kin
        scores[src, tgt] += luck[src] + luck[tgt] + rng.normal()
    rows = [("model", *pair, score, rng.uniform(0, 20)) for pair, score in scores.items()]
    table = pd.DataFrame(rows, columns=["system", "src", "tgt", "chrf", "off_target"])
    sizes = {x: int(rng.integers(100, 9999)) for x in EC40}
    return table, features.Background(sizes, {x: LANGUAGES[x].tier for x in EC40}, overlaps)


def explain(directions, background):
    return explanation(long_form(directions), background, "corrected")


def sample(directions, background, labels="corrected"):
    (found,) = features.samples(long_form(directions), background, labels)
    return found.table


@pytest.fixture(scope="module")
def tables(world):
    return explain(*world)


def excludes_zero(table, name):
    return (table[f"{name}_low"] > 0) | (table[f"{name}_high"] < 0)


def test_planted_effects_are_recovered(tables):
    found = tables["coefficients"].query("features == @FULL").set_index("feature")
    for name, planted in PLANTED.items():
        assert found.coefficient_low[name] < planted < found.coefficient_high[name]
        assert excludes_zero(found, "coefficient")[name] == bool(planted)
    r2 = tables["regressions"].set_index(["fit", "features"]).r2["held_out_target"]
    assert r2["data_size"] < 0.1 < 0.3 < r2["english"] < 0.6 < 0.9 < r2["english+overlap"]
    assert r2["english+overlap"] < r2[FULL]
    assert set(tables["regressions"].n) == {1560}
    assert list(tables["omitted"].factor) == ["test lines in the intervals"]


def test_shuffled_scores_show_no_effect(world):
    directions, background = world[0].copy(), world[1]
    rows = is_zero_shot(directions)
    directions.loc[rows, "chrf"] = np.random.default_rng(1).permutation(directions.chrf[rows])
    tables = explain(directions, background)
    assert not excludes_zero(tables["correlations"], "pearson").any()
    assert not excludes_zero(tables["correlations"], "spearman").any()
    assert not excludes_zero(tables["coefficients"], "coefficient").any()
    assert not excludes_zero(tables["groups"], "difference").any()
    assert tables["regressions"].r2.max() < 0.01
    unclear = tables["correlations"][["verdict", "reason"]].drop_duplicates()
    assert unclear.to_numpy().tolist() == [["cannot tell", "the interval includes zero"]]


def test_correlations_are_scipys(world, tables):
    table = sample(*world)
    for row in tables["correlations"].itertuples():
        assert row.pearson == pytest.approx(stats.pearsonr(table[row.feature], table.score)[0])
        assert row.spearman == pytest.approx(stats.spearmanr(table[row.feature], table.score)[0])
    few = world[0].query("off_target < 5 and src != 'en' and tgt != 'en'")
    row = tables["off_target"].set_index("group").loc["below_5"]
    assert row.spearman == pytest.approx(stats.spearmanr(few.off_target, few.chrf)[0])
    assert (row["min"], row["max"], row.n) == (few.chrf.min(), few.chrf.max(), len(few))


def test_regressions_are_scikit_learns(world, tables):
    table = sample(*world)
    for row in tables["regressions"].itertuples():
        x, y = table[[x for block in row.features.split("+") for x in BLOCKS[block]]], table.score
        if row.fit == "in_sample":
            fitted = LinearRegression().fit(x, y).predict(x)
        else:
            folds = {"groups": table.tgt, "cv": LeaveOneGroupOut()}
            fitted = cross_val_predict(LinearRegression(), x, y, **folds)
        expected = metrics.r2_score, metrics.mean_absolute_error, metrics.root_mean_squared_error
        assert [row.r2, row.mae, row.rmse] == pytest.approx([f(y, fitted) for f in expected])


def test_r2_is_fitted_again_without_each_language(world, tables):
    table, names, fits = sample(*world), BLOCKS["english"], []
    for code in EC40:
        rest = table[(table.src != code) & (table.tgt != code)]
        fits.append(LinearRegression().fit(rest[names], rest.score).score(rest[names], rest.score))
    row = tables["regressions"].query("features == 'english' and fit == 'in_sample'").iloc[0]
    margin = stats.t.ppf(0.975, 39) * np.sqrt(39 * np.var(np.arctanh(np.sqrt(fits))))
    expected = np.tanh(np.arctanh(np.sqrt(row.r2)) + np.array([-margin, margin])) ** 2
    assert [row.r2_low, row.r2_high] == pytest.approx(expected)
    assert (tables["regressions"].query("fit == 'in_sample'").r2_low >= 0).all()


def test_a_control_that_shows_the_same_effect_is_named(world):
    directions, background = world
    shared = [
        background.overlaps.get(pair, 0.3)
        for pair in zip(directions.src, directions.tgt, strict=True)
    ]
    copy = directions.assign(system="copy", chrf=10 * np.array(shared))
    tables = explain(pd.concat([directions, copy]), background)
    found = tables["correlations"].query("system == 'model'").set_index("feature")
    assert found.also_in.dropna().to_dict() == {"overlap": "copy"}
    assert found["copy"]["overlap"] == pytest.approx(1)
    lead = tables["variation"].query("system == 'model' and metric == 'chrf'").set_index("group")
    expected = (directions.chrf - copy.chrf)[is_zero_shot(copy)].mean()
    assert lead.over_copy["zero_shot"] == pytest.approx(expected)


@pytest.mark.parametrize(("count", "words"), [(0, "there are none"), (1, "there is one")])
def test_a_blank_correlation_gives_its_reason(world, count, words):
    directions = world[0].assign(off_target=world[0].off_target + 5)
    directions.loc[directions.index[is_zero_shot(directions)][:count], "off_target"] = 1
    row = explain(directions, world[1])["off_target"].set_index("group").loc["below_5"]
    assert np.isnan(row.pearson)
    assert row.reason == f"a correlation needs three directions, and {words}"


def test_group_tests_are_welchs(world, tables):
    table = sample(*world).query("tgt_tier == 'low'")
    same, different = (table.score[table.same_family == x] for x in (1, 0))
    row = tables["groups"].set_index(["feature", "side", "tier"]).loc[("same_family", "tgt", "low")]
    assert (row.t, row.p) == pytest.approx(stats.ttest_ind(same, different, equal_var=False)[:2])
    assert row.difference == pytest.approx(same.mean() - different.mean())


def test_too_few_directions_give_no_fit(world):
    few = world[0].query("src in ('en', 'de', 'hi') and tgt in ('en', 'de', 'hi')")
    tables = explain(few, world[1])
    assert len(tables["regressions"]) > 0
    assert tables["regressions"].r2.isna().all()
    assert tables["coefficients"].coefficient.isna().all()
    assert tables["correlations"].pearson.isna().all()  # two points always lie on a line
    for name in ("regressions", "coefficients", "correlations"):
        assert tables[name].reason.notna().all()


def test_what_is_left_out_is_named_with_its_reason(world):
    romance = ["fr", "es", "it", "pt", "ro", "ca"]
    tables = explain(world[0].query(f"src in {romance} and tgt in {romance}"), world[1])
    assert tables["omitted"].set_index("factor").reason.to_dict() == {
        "test lines in the intervals": "a table of scores does not have them",
        "src_to_en": "no score into English for 30 of 30 directions",
        "en_to_tgt": "no score out of English for 30 of 30 directions",
        "same_family": "the same for every direction",
        "same_script": "the same for every direction",
    }
    assert set(tables["regressions"].features) == {"data_size", "overlap"}


def test_languages_with_too_few_pairs_leave_only_the_factor_analysis(world):
    assert len(sample(world[0], replace(world[1], too_small=["sd"]))) == 39 * 38
    tables = explain(world[0], replace(world[1], too_small=EC40))
    assert tables["regressions"].empty
    assert tables["variation"].query("metric == 'chrf'").set_index("group").n["zero_shot"] == 1560


def test_overlap_is_a_share_of_the_targets_frequent_pieces():
    pieces = {"language": ["de"] * 5 + ["nl"] * 2, "piece": list("abcdeae")}
    found = features.overlaps(pd.DataFrame(pieces | {"count": [2] * 4 + [1, 2, 2]}), min_count=2)
    assert (found["de", "nl"], found["nl", "de"]) == (1 / 2, 1 / 4)


def test_sizes_after_temperature_sampling():
    sizes = features.sampled_sizes({"de": 3200, "is": 100}, 5)
    assert sizes == pytest.approx({"de": 2200, "is": 1100})


@pytest.mark.parametrize(("labels", "same"), [("paper", 1), ("corrected", 0)])
def test_kannada_under_both_labellings(world, labels, same):
    row = sample(*world, labels).set_index(["src", "tgt"]).loc["kn", "hi"]
    assert (row.same_family, row.same_script) == (same, same)
