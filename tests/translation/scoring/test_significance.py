"""Paired tests, against sacrebleu's approximate randomisation and against a known truth."""

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

from pivotlab import api
from pivotlab.core.files import write_lines
from pivotlab.translation.scoring.hypotheses import DirectionSet, Key
from pivotlab.translation.scoring.metrics.bleu import Bleu
from pivotlab.translation.scoring.significance import LineScores, PairedTests, significance

WORDS = [a + b + c for a in "bdfgk" for b in "aeiou" for c in "lmnrs"]


def references(rng, count):
    return [" ".join(rng.choice(WORDS, rng.integers(3, 18))) for _ in range(count)]


def spoilt(rng, lines, rates):
    """Replace each word with the chance that its line has."""
    pairs = zip(lines, np.broadcast_to(rates, len(lines)), strict=True)
    return [
        " ".join(rng.choice(WORDS) if rng.random() < y else w for w in x.split()) for x, y in pairs
    ]


def test_scores_and_p_values_are_sacrebleus(tmp_path):
    rng = np.random.default_rng(0)
    texts = {"ref": references(rng, 150)}
    texts |= {x: spoilt(rng, texts["ref"], y) for x, y in {"a": 0.3, "b": 0.28, "c": 0.26}.items()}
    texts["d"] = [" ".join(WORDS * 2), *texts["b"][1:]]  # one runaway line outweighs the rest
    for name, lines in texts.items():
        write_lines(tmp_path / f"{name}.txt", lines)
    files = [tmp_path / f"{name}.txt" for name in texts]
    tables = api.score(files[0], files[1:], source="en", target="de", ter=True).tables
    metrics = {"bleu": BLEU(), "chrf": CHRF(word_order=2), "ter": TER()}
    test = PairedTest(
        list(texts.items())[1:], metrics, [texts["ref"]], test_type="ar", n_samples=2000
    )
    _, *results = test()[1].values()
    for metric, theirs in zip(metrics, results, strict=True):
        assert list(tables["directions"][metric]) == pytest.approx([x.score for x in theirs])
        rows = tables["significance"].query("metric == @metric")
        assert list(rows.p) == pytest.approx([x.p_value for x in theirs[1:]], abs=0.035)
        assert (rows.difference.iloc[1] < 0) == (metric == "ter")
    assert set(tables["significance"].verdict) <= {"better", "cannot tell"}


@pytest.fixture(scope="module")
def study():
    """Return a function that draws two systems' BLEU in many directions, and tests them.

    All directions share their lines, and each system finds the same lines hard in all of them.
    """
    rng = np.random.default_rng(1)
    metric = Bleu(lines := references(rng, 60), "de")
    rates = np.linspace(0.1, 0.6, 40)
    counts = np.stack([metric.statistics(spoilt(rng, lines, rate)) for rate in rates])
    directions = [
        (x, y) for x in ("en", "de", "fr", "hi", "ru") for y in ("en", "de", "fr") if x != y
    ]

    def draw(size, lead=0):
        scores = {}
        for system, gain in ("a", 0), ("b", lead):
            shared = rng.integers(8, 28, size) - gain
            for pair in directions:
                own = counts[levels := shared + rng.integers(0, 12, size), np.arange(size)]
                total = own.sum(axis=0)
                found = metric.from_sums(total.tolist()), metric.from_many_sums(total - own), levels
                scores[Key(system, *pair)] = {"bleu": LineScores(*found)}
        return significance(PairedTests(scores, dict.fromkeys(directions, DirectionSet(()))), "a")

    return draw


@pytest.mark.parametrize("lines", [12, 60])
def test_equal_systems_seldom_get_any_verdict(study, lines):
    tables = [study(lines) for _ in range(300)]
    assert np.mean([(table.verdict != "cannot tell").any() for table in tables]) <= 0.05
    assert np.mean([x.difference_low[0] < 0 < x.difference_high[0] for x in tables]) > 0.9


def test_a_real_lead_is_found_over_all_directions(study):
    table = study(60, lead=8)
    assert list(table.src + ">" + table.tgt)[:4] == ["all>all", "en>all", "all>en", "non-en>non-en"]
    assert table.verdict[0] == "better"
    assert table.difference[0] == pytest.approx(table.difference[table.directions == 1].mean())
