from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from pivotlab.classification.analysis.claims import classification_claims
from pivotlab.classification.analysis.comparison import AccuracySettings
from pivotlab.core.claims import Claim, Evidence, verdicts
from pivotlab.core.intervals import Estimate, Variance
from pivotlab.core.languages import EC40, LANGUAGES
from pivotlab.core.published import figure, published
from pivotlab.translation.analysis.claims import translation_claims
from pivotlab.translation.analysis.features import Background
from pivotlab.translation.analysis.variation import long_form
from tests.analysis.test_classification import rows


def claim(value, error, **more):
    return Claim("", "", 0, Evidence(Estimate(value, {"": Variance(error**2, 1000)})), **more)


def about(table, words):
    (row,) = table[table.claim.str.contains(words)].itertuples()
    return row


@pytest.mark.parametrize(
    ("tested", "verdict"),
    [
        (claim(3, 1), "shown"),
        (claim(-3, 1), "contradicted"),
        (claim(1.9, 1), "cannot tell"),
        (claim(0.2, 0.1, margin=1), "shown"),
        (
            claim(0, 1, margin=1),
            "cannot tell",
        ),  # no sign of an effect is not enough
        (claim(-3, 0.5, margin=1), "contradicted"),
        (Claim("", "", 0, Evidence(Estimate(9.0))), "cannot tell"),
        (Claim("", "", 0, Evidence(None)), "not run"),
    ],
)
def test_the_rule_for_a_verdict(tested, verdict):
    assert verdicts("", [tested]).verdict[0] == verdict


def test_a_papers_claims_are_corrected_together():
    assert verdicts("", [claim(2.1, 1)]).verdict[0] == "shown"
    assert verdicts("", [claim(2.1, 1), claim(0, 1)]).verdict[0] == "cannot tell"


def world(copying):
    """The target decides, a shared script adds 3 and a shared family takes 3 away."""
    rng = np.random.default_rng(0)
    quality, found = {x: rng.uniform(30, 50) for x in EC40}, []
    for src, tgt in permutations(["en", *EC40], 2):
        one, other = LANGUAGES[src], LANGUAGES[tgt]
        script, family = one.script == other.script, one.family == other.family
        score = quality[tgt] if src == "en" else rng.uniform(30, 50)
        if "en" not in (src, tgt):
            score = quality[tgt] / 4 + 3 * script - 3 * family + rng.normal()
        scores = {"big": score, "little": score - 2, "copy": 1 + copying * script + rng.random()}
        found += [(name, src, tgt, x, x) for name, x in scores.items()]
    table = pd.DataFrame(found, columns=["system", "src", "tgt", "bleu", "chrf"])
    sizes = {"little": 1, "big": 2}
    return translation_claims(long_form(table), Background(), "corrected", sizes)


def test_planted_effects_get_their_verdicts():
    table = world(copying=0)
    for words, verdict in {
        "score below supervised": "shown",
        "follows the score from English": "shown",
        "English-centric score matters more": "shown",
        "one script": "shown",
        "one family": "contradicted",
        "overlap": "not run",
        "off-target": "not run",
        "larger model": "cannot tell",  # each model was trained with one seed
    }.items():
        assert about(table, words).verdict == verdict
    assert set(table.scope[table.verdict.isin(["shown", "contradicted"])]) == {"for this model"}
    assert about(table, "larger model").ours == pytest.approx(2)
    assert "on these test lines, for these two runs" in about(table, "larger model").note
    by_hand = [50.4 - 25.3, 0.47 - 0.24, 0.68, 0.68 - 0.41, 0.53 - 0.16, 0.68 - 0.53]
    assert list(table.published[:6]) == pytest.approx(by_hand)


def test_an_effect_that_copying_has_too_is_not_shown():
    row = about(world(copying=5), "one script")
    assert row.ours_low > 0
    assert row.verdict == "cannot tell"
    assert "copy" in row.note


def test_table_12_is_stored_as_the_metric_whose_mean_it_has():
    cells = published("groups", ["bleu"]).query("feature == 'same_family' and side == 'tgt'")
    mean = (32 * cells.different.mean() + 7 * cells.same.mean()) / 39  # each language has 7 kin
    where = {"system": "mT-large", "group": "zero_shot", "statistic": "mean"}
    assert mean == pytest.approx(figure("variation", metric="bleu", **where), abs=0.1)


def test_classification_claims_average_the_tasks_that_can_test_them():
    first = {"zero-shot": 50, "translate-train": 80, "translate-test": 20}
    second = {"zero-shot": 50, "translate-train": 60}
    tasks = [
        pd.concat(rows(method, "de", n) for method, n in scores.items()).assign(task=name)
        for name, scores in (("a", first), ("b", second))
    ]
    table = classification_claims(tasks, AccuracySettings())
    train, test = (about(table, f"^Translate-{x} beats zero-shot") for x in ("train", "test"))
    assert (train.ours, test.ours) == pytest.approx((20, -30))
    assert (train.verdict, test.verdict) == ("shown", "contradicted")
    assert "one seed" in train.note
    assert train.scope == test.scope == "on these test examples, for these training runs"
    assert (train.published, test.published) == pytest.approx((70.9 - 69.6, 70.6 - 69.6), abs=0.1)
    assert about(table, "quality matters more").published == pytest.approx(3.1 - 0.2)
    assert (table.verdict == "not run").sum() == 9


def test_a_verdict_over_several_seeds_has_no_limit():
    task = pd.concat([rows("zero-shot", "de", 50), rows("translate-train", "de", 80)])
    task = pd.concat([task.assign(seed=seed) for seed in (1, 2)])
    row = about(classification_claims([task], AccuracySettings()), "^Translate-train beats")
    assert row.verdict == "shown"
    assert pd.isna(row.scope)


@pytest.mark.parametrize(("zero_shot", "verdict"), [(40, "shown"), (80, "not run")])
def test_sampling_is_judged_only_where_translate_train_helps(zero_shot, verdict):
    scores = {"zero-shot": zero_shot, "translate-train": 70, "translate-train-beam": 50}
    task = pd.concat(rows(method, "de", n) for method, n in scores.items())
    assert about(classification_claims([task], AccuracySettings()), "sampling").verdict == verdict
