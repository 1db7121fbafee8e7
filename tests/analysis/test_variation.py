from itertools import permutations

import pandas as pd
import pytest

from pivotlab.translation.analysis.seen import by_seen
from pivotlab.translation.analysis.variation import KEYS, by_language, by_tier, long_form, variation

DIRECTIONS = pd.DataFrame(
    [
        ("en", "de", 30, 0),
        ("en", "is", 10, None),
        ("de", "en", 40, 0),
        ("is", "en", 20, 0),
        ("de", "is", 1, None),
        ("is", "de", 9, 50),
    ],
    columns=["src", "tgt", "bleu", "off_target"],
).assign(system="model", comet=None)
SCORES = long_form(DIRECTIONS)


def test_means_and_variation_worked_by_hand():
    table = variation(SCORES).set_index(["metric", "group"])[["mean", "cv", "n"]]
    assert table.loc["bleu", "en_to_x"].tolist() == [20, 0.5, 2]
    assert table.loc["bleu", "x_to_en"].tolist() == pytest.approx([30, 1 / 3, 2])
    assert table.loc["bleu", "supervised"].tolist() == pytest.approx([25, 125**0.5 / 25, 4])
    assert table.loc["bleu", "zero_shot"].tolist() == [5, 0.8, 2]


def test_a_missing_score_is_not_a_zero():
    table = variation(SCORES).set_index(["metric", "group"])
    assert table.loc[("off_target", "zero_shot"), ["mean", "n"]].tolist() == [50, 1]
    assert pd.isna(table.cv["off_target", "supervised"])
    assert "comet" not in table.index


def test_tiers_keep_source_and_target_apart():
    table = by_tier(SCORES, {"de": "high", "is": "low"})
    means = table.set_index(["metric", "src_tier", "tgt_tier"])["mean"]["bleu"]
    assert (means["high", "low"], means["low", "high"], means["english", "low"]) == (1, 9, 10)
    assert (means["any", "any"], means["english", "any"], means["any", "high"]) == (5, 20, 9)


def test_a_languages_zero_shot_mean_is_from_it_and_into_it():
    means = by_language(SCORES).set_index(["metric", "language", "group"])["mean"]["bleu"]["is"]
    assert means.to_dict() == {"en_to_x": 10, "x_to_en": 20, "zero_shot": 5}


def test_directions_are_grouped_by_what_a_model_saw():
    fewer = SCORES.query("src != 'en'").assign(system="other")
    table = by_seen(pd.concat([SCORES, fewer]), {"other": {("is", "de")}}, {"model": ["is"]})
    means = table.query("metric == 'bleu' and system == 'model'").groupby("according_to")
    found = {name: dict(zip(x.group, x["mean"], strict=True)) for name, x in means}
    assert found["other"] == {"english_centric": 30, "seen": 9, "unseen": (40 + 20 + 1) / 3}
    assert found["model"] == {
        **{"en_to_x_seen": 30, "en_to_x_unseen": 10, "x_to_en_seen": 40, "x_to_en_unseen": 20},
        "zero_shot_unseen": 5,
    }


def test_an_interval_stays_within_what_its_metric_can_be():
    scores = {"de": 100, "fr": 100, "is": 100, "hi": 100, "am": 60}
    rows = pd.DataFrame({"system": "model", "src": "en", "tgt": list(scores)})
    rows = rows.assign(chrf=scores.values(), own=scores.values())
    highs = variation(long_form(rows, ["chrf", "own"])).groupby("metric").mean_high.max()
    assert highs["chrf"] == 100 < highs["own"]


def test_a_spread_that_one_direction_makes_has_no_interval():
    pairs = permutations(["de", "fr", "hi", "is", "ru"], 2)
    rows = [("model", *pair, 99 if pair == ("de", "fr") else 100) for pair in pairs]
    (row,) = variation(long_form(pd.DataFrame(rows, columns=[*KEYS, "bleu"]))).itertuples()
    assert row.cv == pytest.approx(0.19**0.5 / 2 / 99.95)
    assert pd.isna(row.cv_high)
