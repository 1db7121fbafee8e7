"""Check by simulation that `compare` reports the accuracy of its choice without bias.

Each trial draws parallel test examples for methods whose true accuracies are known. The truth is
the accuracy of what the rule then keeps. Give the number of trials as the argument.
"""

import sys

import numpy as np
import pandas as pd
from scipy.stats import norm

from pivotlab.classification.analysis.choice import Rule, with_mean_cost
from pivotlab.classification.analysis.ranking import choice
from pivotlab.classification.data.user.folds import FOLDS

LANGUAGES, METHODS = ["de", "kn"], ["zero-shot", "translate-train", "translate-test", "ensemble"]
SECONDS = [1, 1, 8, 9]
EXAMPLES = 140
# The true accuracy of each method, in each language.
WORLDS = {
    "all methods equal": [[65, 65], [65, 65], [65, 65], [65, 65]],
    "a costly method just clear of the rest": [[62, 60], [63, 63], [63, 63], [71, 71]],
    "each language has its own best": [[72, 45], [70, 55], [60, 66], [68, 60]],
}


def trial(truth: np.ndarray, rule: Rule, rng: np.random.Generator) -> dict[str, float]:
    """An example's difficulty is shared by all, and partly also within a method or a language."""
    shapes = (1, 1), (len(METHODS), 1), (1, len(LANGUAGES)), truth.shape
    shares = 0.5, 0.15, 0.15, 0.2
    noise = sum(
        x**0.5 * rng.normal(size=(*y, EXAMPLES)) for x, y in zip(shares, shapes, strict=True)
    )
    right = noise < norm.ppf(truth / 100)[:, :, None]
    keys = [METHODS, LANGUAGES, range(EXAMPLES)]
    rows = pd.MultiIndex.from_product(keys, names=["method", "language", "id"]).to_frame(
        index=False
    )
    rows = rows.assign(label=True, prediction=right.ravel(), seed=1, fold=rows.id % FOLDS)
    kept = rule(rows)
    true = np.mean([truth[METHODS.index(kept.method_for(x)), n] for n, x in enumerate(LANGUAGES)])
    found = choice(rows, rows, rule, kept, has_choices=True).iloc[0]
    return {
        "bias": found.accuracy - true,
        "bias without cross-validation": 100 * kept.apply(rows).prediction.mean() - true,
        "coverage": 100 * (found.accuracy_low <= true <= found.accuracy_high),
    }


def main(trials: int) -> None:
    costs = {
        (x, code): cost for x, cost in zip(METHODS, SECONDS, strict=True) for code in LANGUAGES
    }
    rule, rng = Rule("accuracy", with_mean_cost(costs, LANGUAGES)), np.random.default_rng(1)
    for name, truth in WORLDS.items():
        found = pd.DataFrame(trial(np.array(truth), rule, rng) for _ in range(trials))
        margins = 1.96 * found.sem()
        figures = (f"{x} {mean:.2f} ± {margins[x]:.2f}" for x, mean in found.mean().items())
        print(f"{name}: {'; '.join(figures)}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
