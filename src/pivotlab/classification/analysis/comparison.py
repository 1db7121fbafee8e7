"""Comparison of the strategies' accuracies on one task (Artetxe et al., Tables 1 to 4)."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import combinations, permutations

import pandas as pd

from pivotlab.classification.analysis.accuracy import (
    KEYS,
    Accuracies,
    accuracy,
    distinct_methods,
    source_language,
)
from pivotlab.classification.analysis.gap import GAP, GAP_GROUPS, transfer_gap
from pivotlab.core import intervals
from pivotlab.core.intervals import PERCENT
from pivotlab.core.settings import Section
from pivotlab.core.verdicts import holm, verdict

SYSTEM = ["task", "encoder", "method"]
METHODS = [*SYSTEM, "accuracy", *intervals.columns("accuracy"), "sd", "seeds", "languages", "role"]
DIFFERENCES = [
    *SYSTEM,
    "baseline_encoder",
    "baseline_method",
    "difference",
    *intervals.columns("difference"),
    "p",
    "p_adjusted",
    "verdict",
    "in_english",
    "carried_by",
    "against",
    "without_carrier",
]

_System = tuple[str, ...]  # the values of SYSTEM


class AccuracySettings(Section):
    with_english: bool = False  # include the source language in the mean, as the paper does

    def counted(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """Keep the predictions in the languages that a mean accuracy covers."""
        if self.with_english:
            return predictions
        return predictions[predictions.language != source_language(predictions)]


def compare_strategies(
    predictions: pd.DataFrame, settings: AccuracySettings
) -> dict[str, pd.DataFrame]:
    """Return the tables of accuracy per language, per method, and for each pair of methods.

    Languages are macro-averaged, and `sd` is the sample standard deviation over seeds.
    """
    counted, table = settings.counted(predictions), accuracy(predictions)
    accuracies, source = Accuracies(counted, KEYS), source_language(predictions)
    vectors = accuracies.means(*SYSTEM)
    methods, main = [], set()
    for key, rows in accuracy(counted).groupby(SYSTEM, sort=False):
        by_seed = rows.groupby("seed").accuracy.mean()
        if rows.role.iloc[-1] != "compared":
            main.add(key)
        methods.append(
            {
                **dict(zip(SYSTEM, key, strict=True)),
                **accuracies.estimate(vectors[key], PERCENT).columns("accuracy"),
                "sd": by_seed.std(),
                "seeds": len(by_seed),
                "languages": rows.language.nunique(),
                "role": rows.role.iloc[-1],
            }
        )

    pairs = {
        (one, other): accuracies.estimate(vectors[one] - vectors[other])
        for one, other in permutations(vectors, 2)
    }
    adjusted = _corrected({pair: pairs[pair].p() for pair in combinations(vectors, 2)}, main)
    by_language = table.pivot_table("accuracy", "language", SYSTEM, sort=False)
    differences = []
    for (one, other), estimate in pairs.items():
        p_adjusted = adjusted[frozenset((one, other))]
        _, baseline_encoder, baseline_method = other
        differences.append(
            {
                **dict(zip(SYSTEM, one, strict=True)),
                "baseline_encoder": baseline_encoder,
                "baseline_method": baseline_method,
                **estimate.columns("difference"),
                "p": estimate.p(),
                "p_adjusted": p_adjusted,
                "verdict": verdict(estimate.value, p_adjusted),
                **_across_languages(by_language[one] - by_language[other], estimate.value, source),
            }
        )
    return {
        "accuracy": table,
        "methods": pd.DataFrame(methods, columns=METHODS),
        "differences": pd.DataFrame(differences, columns=DIFFERENCES),
    }


def _corrected(
    p_values: Mapping[tuple[_System, _System], float], main: Container[object]
) -> dict[frozenset[_System], float]:
    """Correct each pair's p-value among the pairs from which a finding could have picked it.

    One finding names the best method of the main encoders, so adding other encoders changes none of
    their verdicts. Another names the best for one compared encoder. Any other pair is corrected
    among all.
    """
    families: dict[str, list[tuple[_System, _System]]] = defaultdict(list)
    for one, other in p_values:
        if one in main and other in main:
            families["main"].append((one, other))
        elif one not in main and other not in main and one[1] == other[1]:
            families[f"encoder {one[1]}"].append((one, other))
    adjusted: dict[frozenset[_System], float] = {}
    for pairs in [list(p_values), *families.values()]:  # a family replaces the first values
        corrected = holm([p_values[pair] for pair in pairs])
        adjusted.update(zip(map(frozenset, pairs), corrected, strict=True))
    return adjusted


def _across_languages(differences: pd.Series, mean: float, source: str) -> dict[str, object]:
    """Describe how the mean difference between two methods is spread over the languages.

    `in_english` is the difference in the source language. `carried_by` is a language without which
    less than half of the mean remains, and `without_carrier` is what remains. `against` lists the
    languages in which the sign is the opposite.
    """
    found: dict[str, object] = {
        "in_english": differences.get(source),
        "carried_by": None,
        "against": None,
        "without_carrier": math.nan,
    }
    if not mean:
        return found
    shares = differences.drop(source, errors="ignore").dropna() / mean
    found["against"] = " ".join(shares.index[shares < -intervals.NOISE]) or None
    if len(shares) > 1:
        remaining = shares.drop(shares.idxmax()).mean()
        if remaining < 0.5:
            found.update(carried_by=shares.idxmax(), without_carrier=remaining * mean)
    return found


_ACCURACY = [*KEYS, "seed", "accuracy", "n", "role"]
_TABLES = {
    "accuracy": _ACCURACY,
    "methods": METHODS,
    "differences": DIFFERENCES,
    "gap": GAP,
    "gap_groups": GAP_GROUPS,
    "gap_accuracy": _ACCURACY,
}


def classification_tables(
    tasks: Iterable[pd.DataFrame], groups: Mapping[str, Sequence[str]], settings: AccuracySettings
) -> dict[str, pd.DataFrame]:
    """Return the tables of the methods and of the transfer gap. `groups` groups the languages."""
    found = []
    for predictions in tasks:
        of_gap = predictions.role.str.startswith("gap")
        if of_gap.any():
            found.append(transfer_gap(predictions[of_gap], groups))
        if not of_gap.all():
            found.append(compare_strategies(distinct_methods(predictions[~of_gap]), settings))
    tables = {}
    for name, columns in _TABLES.items():
        parts = [task[name] for task in found if name in task and len(task[name])]
        tables[name] = pd.concat(parts) if parts else pd.DataFrame(columns=columns)
    return tables
