"""Check that each kind of 95% interval covers a known truth, in seeded simulations.

Translation has 16 languages and 20 blocks of test lines. Scores vary by language, by direction and
by block, and some of a block's luck is shared by all directions. Classification has three
languages that translate the same examples, and three seeds that differ in skill.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pivotlab.classification.analysis.comparison import AccuracySettings, compare_strategies
from pivotlab.classification.analysis.gap import transfer_gap
from pivotlab.core.intervals import Array
from pivotlab.translation.analysis.factors import coefficients, correlations, regressions
from pivotlab.translation.analysis.features import Sample
from pivotlab.translation.analysis.groups import group_tests
from pivotlab.translation.analysis.remedies import zero_shot_estimates
from pivotlab.translation.analysis.resamples import BLOCKS
from pivotlab.translation.analysis.variation import summary

Random = np.random.Generator
Interval = tuple[str, float, float]  # its kind, and its ends

LANGUAGES, LINE_BLOCKS = 16, 20
FEATURES = ["en_to_tgt", "same_family"]
# The chance of a right answer with each of the transfer gap's classifiers.
CHANCES = {"src-src": 0.85, "bt-bt": 0.8, "src-bt": 0.76, "tgt-tgt": 0.72, "src-tgt": 0.6}


def directions(rng: Random, src: Any, tgt: Any, shared_luck: float) -> dict[str, Array]:
    """Draw each column's value in each direction and block of lines: [directions, blocks]."""
    count = max(src.max(), tgt.max()) + 1
    quality, reading, writing, tagging = rng.normal(size=(4, count, 1))
    family = rng.integers(5, size=(count, 1))
    shared, of_target = (
        shared_luck * rng.normal(size=LINE_BLOCKS),
        rng.normal(size=(count, LINE_BLOCKS)),
    )

    def noise(of_direction: float) -> Array:
        own = of_direction * rng.normal(size=(len(src), 1))
        return np.asarray(
            own + shared + 3 * of_target[tgt] + 4 * rng.normal(size=(len(src), LINE_BLOCKS))
        )

    kin = np.tile(family[src] == family[tgt], LINE_BLOCKS).astype(float)
    base = 15 + 2.5 * quality[tgt] + reading[src] + 1.5 * writing[tgt] + 3 * kin + noise(1.5)
    pivot = 32 + 4 * quality[tgt] + 2 * reading[src] + noise(1)
    return {
        "en_to_tgt": 40 + 6 * quality[tgt] + shared + 3 * of_target[tgt],
        "same_family": kin,
        "base": base,
        "pivot": pivot,
        "remedy": 0.2 * base + 0.8 * pivot + writing[tgt] + 0.3 * noise(2),
        "rate": 1.0
        * rng.binomial(10, 0.04 * np.exp(0.5 * tagging[tgt]).clip(max=9), kin.shape)
        * 10,
    }


def translation_truth() -> dict[str, float]:
    """Compute each statistic with NumPy and SciPy, on directions that share no language."""
    size = 100_000
    drawn = directions(np.random.default_rng(0), np.arange(size), size + np.arange(size), 0)
    x = pd.DataFrame({name: values.mean(axis=1) for name, values in drawn.items()})
    design = np.column_stack([x[FEATURES], np.ones(size)])
    slopes = np.linalg.lstsq(design, x.base)[0]
    errors = x.base - design @ slopes
    return {
        "mean": x.base.mean(),
        "cv": stats.variation(x.base),
        "pearson": stats.pearsonr(x.en_to_tgt, x.base)[0],
        "spearman": stats.spearmanr(x.en_to_tgt, x.base)[0],
        **dict.fromkeys(("r2 in_sample", "r2 held_out_target"), 1 - errors.var() / x.base.var()),
        **dict.fromkeys(("mae in_sample", "mae held_out_target"), errors.abs().mean()),
        **dict.fromkeys(("rmse in_sample", "rmse held_out_target"), errors.std()),
        "coefficient": slopes[0],
        "group difference": 3,
        "gain": (x.remedy - x.base).mean(),
        "gap_closed": 100 * (x.remedy - x.base).mean() / (x["pivot"] - x.base).mean(),
        "sd": x.remedy.std(),
        "cv_change": stats.variation(x.remedy) - stats.variation(x.base),
        "off_target": x.rate.mean(),
        "on_target": 100 * (x.rate < 5).mean(),
    }


def _ends(kind: str, table: pd.DataFrame, column: str) -> Interval:
    return kind, table[f"{column}_low"].iloc[0], table[f"{column}_high"].iloc[0]


def translation_intervals(rng: Random) -> Iterator[Interval]:
    src, tgt = np.array(list(permutations(range(LANGUAGES), 2))).T
    columns: dict[str, Any] = {"src": src.astype(str), "tgt": tgt.astype(str), "metric": "chrf"}
    for name, values in directions(rng, src, tgt, shared_luck=3).items():
        without = (values.sum(axis=1, keepdims=True) - values) / (LINE_BLOCKS - 1)
        columns |= {name: values.mean(axis=1), name + BLOCKS: list(without)}

    def scored(name: str) -> pd.DataFrame:
        own = {"score": columns[name], f"score{BLOCKS}": columns[name + BLOCKS]}
        return pd.DataFrame(columns | own).assign(system=name, src_tier="", tgt_tier="")

    table = scored("base")
    sample = [Sample({"system": "", "metric": "chrf"}, table, FEATURES, {})]
    means, tied = summary(table, ["metric"]), correlations(sample)
    yield from (_ends(name, means, name) for name in ("mean", "cv"))
    yield from (_ends(name, tied, name) for name in ("pearson", "spearman"))
    for fit, rows in regressions(sample).tail(2).groupby("fit"):
        yield from (_ends(f"{name} {fit}", rows, name) for name in ("r2", "mae", "rmse"))
    yield _ends("coefficient", coefficients(sample).tail(2), "coefficient")
    yield _ends("group difference", group_tests(sample), "difference")
    found = zero_shot_estimates(scored("remedy"))
    for name in ("gain", "gap_closed", "sd", "cv_change", "off_target", "on_target"):
        yield name, *found[name].interval


def predictions(
    rng: Random, examples: int, cells: list[tuple[str, str, str, float]]
) -> pd.DataFrame:
    """Each cell is a role, a method, a language, and the chance of a right answer."""
    difficulty, tables = rng.normal(size=examples), []
    skills: dict[object, float] = defaultdict(rng.normal)
    for (role, method, language, chance), seed in product(cells, (1, 2, 3)):
        luck = 0.8 * difficulty + 0.06 * skills[method, seed] + 0.597 * rng.normal(size=examples)
        right = luck < stats.norm.ppf(chance)  # the three parts have a variance of 1 together
        key = {"role": role, "method": method, "language": language, "seed": seed}
        tables.append(pd.DataFrame(key | {"id": range(examples), "prediction": right}))
    return pd.concat(tables).assign(task="", encoder=lambda table: table.role, label=True)


def classification_intervals(rng: Random) -> Iterator[Interval]:
    chances = {"a": 0.9, "b": 0.85}
    cells = [("", x, code, y) for x, y in chances.items() for code in ("de", "hi", "am")]
    for examples in (30, 500):
        tables = compare_strategies(predictions(rng, examples, cells), AccuracySettings())
        yield _ends(f"accuracy, {examples} examples", tables["methods"], "accuracy")
        yield _ends(f"difference, {examples} examples", tables["differences"], "difference")
    cells = [("gap", x, "en" if x == "src-src" else "de", y) for x, y in CHANCES.items()]
    drawn = predictions(rng, 500, [*cells, ("gap-monolingual", "src-src", "en", 0.88)])
    gap = transfer_gap(drawn, {"all": ["de"]})["gap"]
    yield _ends("source of the gap", gap, "misalignment")
    yield _ends("transfer gap", gap, "total")


CLASSIFICATION_TRUTH = {
    **{f"accuracy, {examples} examples": 90 for examples in (30, 500)},
    **{f"difference, {examples} examples": 5 for examples in (30, 500)},
    "source of the gap": 72 - 60 - (80 - 76) / 2,
    "transfer gap": 88 - 60,
}


def coverage(simulations: int) -> pd.Series:
    """Return the percentage of simulations in which each kind of interval covers the truth."""
    truth, rng, covered = translation_truth() | CLASSIFICATION_TRUTH, np.random.default_rng(1), []
    for _ in range(simulations):
        intervals = [*translation_intervals(rng), *classification_intervals(rng)]
        covered.append({kind: low <= truth[kind] <= high for kind, low, high in intervals})
    return 100 * pd.DataFrame(covered).mean()


if __name__ == "__main__":
    print(coverage(int(sys.argv[1]) if sys.argv[1:] else 1000).round(1).to_string())
