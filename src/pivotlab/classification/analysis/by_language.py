"""Which method is best in each language of a task, and which cannot be told from it."""

from collections.abc import Iterable
from itertools import combinations

import pandas as pd

from pivotlab.classification.analysis.accuracy import (
    KEYS,
    Accuracies,
    distinct_methods,
    source_language,
)
from pivotlab.core import intervals
from pivotlab.core.intervals import PERCENT
from pivotlab.core.verdicts import LEVEL, WORSE, holm

BEST = "best"  # it beats every other method in its language
TIED = "tied"  # it has the highest accuracy but is not best, or cannot be told from the highest
BY_LANGUAGE = [
    *KEYS,
    "accuracy",
    *intervals.columns("accuracy"),
    "difference",
    *intervals.columns("difference"),
    "p",
    "p_adjusted",
    "verdict",
]

_Key = tuple[str, ...]  # the values of KEYS


def by_language(tasks: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Test each method against the most accurate one in each target language.

    `tasks` yields one table of predictions per task. The source language gets no verdict, since
    nothing is transferred there. Nor does a method that needs the benchmark's own translations,
    since new text has none.
    """
    rows = []
    for predictions in tasks:
        methods = distinct_methods(predictions[~predictions.role.str.startswith("gap")])
        if len(methods):
            rows += _of_task(methods)
    return pd.DataFrame(rows, columns=BY_LANGUAGE)


def _of_task(predictions: pd.DataFrame) -> list[dict[str, object]]:
    accuracies, source = Accuracies(predictions, KEYS), source_language(predictions)
    vectors = accuracies.means(*KEYS)
    rows: dict[_Key, dict[str, object]] = {}
    rivals: dict[str, list[_Key]] = {}  # by language, the most accurate first
    for key in sorted(vectors, key=lambda key: -round(accuracies.value(vectors[key]), 9)):
        _, _, method, language = key
        accuracy = accuracies.estimate(vectors[key], PERCENT)
        rows[key] = {**dict(zip(KEYS, key, strict=True)), **accuracy.columns("accuracy")}
        if language != source and not method.endswith("-official"):
            rivals.setdefault(language, []).append(key)

    # Any method may come out on top, and a reader looks for a best one in every language. So the
    # correction covers all pairs of methods in all languages.
    differences = {
        (higher, lower): accuracies.estimate(vectors[lower] - vectors[higher])
        for keys in rivals.values()
        for higher, lower in combinations(keys, 2)
    }
    p_values = {pair: difference.p() for pair, difference in differences.items()}
    adjusted = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    for top, *others in rivals.values():
        for other in others:
            rows[other].update(
                differences[top, other].columns("difference"),
                p=p_values[top, other],
                p_adjusted=adjusted[top, other],
                verdict=WORSE if adjusted[top, other] < LEVEL else TIED,
            )
        if others:
            beats_all = all(rows[other]["verdict"] == WORSE for other in others)
            rows[top]["verdict"] = BEST if beats_all else TIED
    return [rows[key] for key in vectors]
