from dataclasses import replace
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
from pivotlab.core.tables import write_table
from pivotlab.report.results import Results
from pivotlab.report.translation.tables import TranslationTables
from pivotlab.translation.analysis.claims import translation_claims
from pivotlab.translation.analysis.explanation import explanation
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


@pytest.mark.parametrize(
    ("tested", "reason"),
    [
        (claim(1.9, 1), "the interval includes zero"),
        (claim(2.1, 1), "corrected for 2 tests"),
        (claim(0, 1, margin=1), "partly within ±1"),
        (Claim("", "", 0, Evidence(Estimate(9.0))), "has no interval"),
        (Claim("", "", 0, replace(claim(9, 1).evidence, confounded=True)), "another cause"),
    ],
)
def test_every_cannot_tell_has_its_reason(tested, reason):
    table = verdicts("", [tested, claim(0, 1)])
    assert table.verdict[0] == "cannot tell"
    assert reason in table.reason[0]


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
    return translation_claims(
        long_form(table),
        Background(english_centric=list(table.system.unique())),
        "corrected",
        sizes,
    )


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


def test_a_floor_that_differs_by_target_does_not_show_that_the_target_decides():
    rng, pairs = np.random.default_rng(0), list(permutations(["en", *EC40[:12]], 2))
    table = pd.DataFrame(pairs, columns=["src", "tgt"])
    floor = table.tgt.map({code: rng.uniform(5, 30) for code in table.tgt.unique()})
    lead = pd.Series(rng.uniform(5, 9, len(table)))
    systems = {"model": floor + lead, "unrelated": floor}
    scores = pd.concat(table.assign(system=name, bleu=x, chrf=x) for name, x in systems.items())
    # The luck of the test lines is the same for both systems, so none is left in the lead.
    luck = np.tile(rng.normal(0, 3, (len(table), 4)), (2, 1))
    blocks = scores[["system", "src", "tgt"]].assign(metric="chrf")
    blocks[list("abcd")] = scores.chrf.to_numpy()[:, None] + luck
    row, without_blocks = (
        about(translation_claims(long_form(scores, blocks=x), Background(), "paper", {}), "follows")
        for x in (blocks, None)
    )

    def by_hand(values):
        from_english = values[table.src == "en"].set_axis(table.tgt[table.src == "en"])
        rows = (table != "en").all(axis=1)
        return np.corrcoef(table.tgt[rows].map(from_english), values[rows])[0, 1]

    assert (row.ours, row.raw) == pytest.approx((by_hand(lead), by_hand(floor + lead)))
    assert row.ours_low == pytest.approx(without_blocks.ours_low)
    assert without_blocks.raw_low > 0.9
    assert (row.verdict, row.reason) == ("cannot tell", "the interval includes zero")
    assert "leads over unrelated" in row.measure


@pytest.mark.parametrize(("in_bleu", "verdict"), [(0, "shown"), (2.8, "cannot tell")])
def test_the_claim_on_scripts_and_the_caution_on_copying_agree(tmp_path, in_bleu, verdict):
    """Copying gains from a script in chrF++. In BLEU, its gain is too uneven to be significant."""
    rng, found = np.random.default_rng(0), []
    uneven = {code: rng.normal(0, 6 * in_bleu) for code in EC40}
    for src, tgt in permutations(EC40[:20], 2):
        same = LANGUAGES[src].script == LANGUAGES[tgt].script
        score = 10 + 3 * same + rng.normal()
        copied = 40 + rng.random() + same * (in_bleu + uneven[src] - uneven[tgt]) + uneven[tgt]
        found += [("model", src, tgt, score, score), ("copy", src, tgt, copied, 1 + 9 * same)]
    scores = long_form(pd.DataFrame(found, columns=["system", "src", "tgt", "bleu", "chrf"]))
    tables = explanation(scores, Background(), "corrected")
    tables["claims"] = translation_claims(scores, Background(), "corrected", {})
    for name, table in tables.items():
        write_table(tmp_path / "tables" / f"{name}.csv", table)
    groups = tables["groups"].query("system == 'model' and feature == 'same_script'")
    assert groups.set_index("metric").also_in.dropna().to_dict() == {"chrf": "copy"}
    row = about(tables["claims"], "one script")
    assert (row.verdict, row.p_adjusted < 0.05) == (verdict, True)
    assert row.note.startswith("The control copy has this effect too")
    cautions = " ".join(TranslationTables(Results(tmp_path, {}), False).confounds("chrf"))
    assert "the scores of copy also correlate with the same script" in cautions
    assert (row.note in cautions) == (verdict == "shown")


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


def test_a_model_that_writes_nothing_gets_verdicts_too():
    codes, rng = ["en", *EC40[:6]], np.random.default_rng(0)
    table = pd.DataFrame(permutations(codes, 2), columns=["src", "tgt"])
    systems = {"model": 0.0, "unrelated": rng.uniform(5, 15, len(table))}
    scores = pd.concat(table.assign(system=name, bleu=x, chrf=x) for name, x in systems.items())
    background = Background(overlaps={pair: rng.random() for pair in permutations(codes, 2)})
    row = about(translation_claims(long_form(scores), background, "paper", {}), "overlap helps")
    assert (row.raw, row.verdict) == (0, "cannot tell")
