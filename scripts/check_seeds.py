"""Check the intervals and verdicts on translation models whose training seeds differ.

Each simulated experiment trains one of two equally good recipes three times, and scores it on 40
lines in the directions among English and six other languages. A seed moves all zero-shot scores
together, and those into each target language on their own. In the skewed kind of study, most seeds
are alike and a few are much worse, as when a model fails to keep to the target language.
"""

import sys
from itertools import permutations

import numpy as np
import pandas as pd

from pivotlab.classification.analysis.comparison import AccuracySettings
from pivotlab.core.languages import NON_ENGLISH
from pivotlab.core.verdicts import UNCLEAR
from pivotlab.pipeline.changes import changes, with_verdicts
from pivotlab.pipeline.left_out import left_out_table
from pivotlab.translation.analysis.variation import long_form, summary
from pivotlab.translation.scoring.directions import Measurements, score_tables
from pivotlab.translation.scoring.hypotheses import DirectionSet, Key
from pivotlab.translation.scoring.targets import Scores

Random = np.random.Generator

LANGUAGES = ["en", "de", "fr", "hi", "ru", "am", "is"]
DIRECTIONS = list(permutations(LANGUAGES, 2))
LINES = 40
TRUE_MEAN = 0.4
SYSTEMS = ("one", "other")


def study(rng: Random, seeds: int, is_skewed: bool) -> dict[str, pd.DataFrame]:
    """Return the tables that scoring makes of two systems that differ only by chance."""
    lines = rng.normal(TRUE_MEAN, 0.05, LINES)
    ease = dict(zip(LANGUAGES, rng.normal(0, 0.02, len(LANGUAGES)), strict=True))
    runs = []
    for _ in range(seeds):
        scores = {}
        for system in SYSTEMS:
            luck = 0.04 * (1 - rng.exponential() if is_skewed else rng.normal())
            by_target = dict(zip(LANGUAGES, rng.normal(0, 0.02, len(LANGUAGES)), strict=True))
            for source, target in DIRECTIONS:
                weight = 0.2 if "en" in (source, target) else 1
                mean = lines + ease[target] + weight * (luck + by_target[target])
                checksums = rng.integers(2**32, size=LINES, dtype=np.uint32)
                measured = Scores(LINES, checksums=checksums)
                measured.add_means("chrf", rng.normal(mean, 0.05).tolist())
                scores[Key(system, source, target)] = measured
        runs.append(Measurements({}, scores, pd.DataFrame()))
    tables = score_tables(runs, dict.fromkeys(DIRECTIONS, DirectionSet(())))
    tables["directions"]["seed"] = np.repeat(range(seeds), len(SYSTEMS) * len(DIRECTIONS))
    return tables


def outcomes(tables: dict[str, pd.DataFrame]) -> dict[str, bool]:
    """Say which intervals cover the truth, and which tables hold a verdict that is false."""
    scores = long_form(tables["directions"], ["chrf"], tables["blocks"])
    one, other = (scores[scores.system == name].assign(system="model") for name in SYSTEMS)
    mean = summary(one[(one.src != "en") & (one.tgt != "en")], ["metric"]).iloc[0]
    tests = tables["significance"]
    test = tests[tests.src == NON_ENGLISH].iloc[0]
    before, after = (left_out_table(run, "lines", [], AccuracySettings()) for run in (one, other))
    changed = with_verdicts(changes(before, after))
    change = changed[changed.key.str.contains("zero_shot")].iloc[0]
    return {
        "covered: a zero-shot mean": mean.mean_low <= 100 * TRUE_MEAN <= mean.mean_high,
        "covered: a difference between systems": test.difference_low <= 0 <= test.difference_high,
        "covered: a change between experiments": change.change_low <= 0 <= change.change_high,
        "false verdict: in significance.csv": (tests.verdict != UNCLEAR).any(),
        "false verdict: in diff": (changed.verdict != UNCLEAR).any(),
    }


def rates(simulations: int, seeds: int = 3, is_skewed: bool = False) -> pd.Series:
    """Return the percentage of simulated studies with each outcome."""
    rng = np.random.default_rng(1)
    found = [outcomes(study(rng, seeds, is_skewed)) for _ in range(simulations)]
    return 100 * pd.DataFrame(found).mean()


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    columns = {
        "three seeds": rates(count),
        "three seeds, skewed": rates(count, is_skewed=True),
        "one seed": rates(count, seeds=1),
    }
    print(pd.DataFrame(columns).round(1).to_string())
