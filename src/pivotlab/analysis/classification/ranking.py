"""Strategies ranked on one half of the test data, and measured on the other."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pivotlab.analysis.classification.accuracy import Accuracies, verdict
from pivotlab.analysis.intervals import PERCENT, Estimate, holm
from pivotlab.core.languages import ENGLISH

ALL = "all"  # in the `language` column: the mean over all languages except English
FIRST = "first"  # the verdict of the top-ranked method, which the others are compared with


def _rows_of(table: pd.DataFrame, language: str) -> pd.DataFrame:
    return table[table.language != ENGLISH if language == ALL else table.language == language]


def _accuracies(predictions: pd.DataFrame, language: str) -> Accuracies:
    return Accuracies(_rows_of(predictions, language), ["language", "method"])


def ranking(choose: pd.DataFrame, report: pd.DataFrame, cost: pd.DataFrame) -> pd.DataFrame:
    """Rank the methods on the `choose` half, and measure their accuracy on the `report` half.

    Ties keep the order of `choose`. `difference` is the paired difference from the top method,
    Holm-corrected within a language. `majority` is the accuracy of the majority-class baseline.
    """
    rows, encoders = [], dict(zip(report.method, report.encoder, strict=True))
    for language in [ALL, *report.language.unique()]:
        if _rows_of(choose, language).empty:  # a few English examples may all be in one half
            continue
        chosen, reported = _accuracies(choose, language), _accuracies(report, language)
        scores = pd.Series({x: chosen.value(y) for (x,), y in chosen.means("method").items()})
        order = scores.round(9).sort_values(ascending=False, kind="stable").index
        by_method = reported.means("method")
        vectors = [by_method[method,] for method in order]
        differences = [Estimate(np.nan), *(reported.estimate(x - vectors[0]) for x in vectors[1:])]
        adjusted = holm([difference.p() for difference in differences])

        examples = _rows_of(report, language).drop_duplicates(["language", "id"])
        shares = examples.groupby("language").label.value_counts(normalize=True)
        majority = 100 * shares.groupby("language").max().mean()
        seconds = _rows_of(cost, language).groupby("method").seconds_per_1000.mean()
        for place, method in enumerate(order):
            difference, p = differences[place], adjusted[place]
            rows.append(
                {"language": language, "rank": place + 1, "method": method}
                | {"encoder": encoders[method], "choice_accuracy": scores[method]}
                | reported.estimate(vectors[place], PERCENT).columns("accuracy")
                | difference.columns("difference")
                | {"verdict": verdict(difference.value, p) if place else FIRST}
                | {"seconds_per_1000": seconds[method], "majority": majority}
                | {"n": len(examples), "p_adjusted": p}
            )
    return pd.DataFrame(rows)


def choice(report: pd.DataFrame, overall: str, by_language: Mapping[str, str]) -> pd.DataFrame:
    """Return the accuracy of each language's chosen method, and its paired gain over `overall`."""
    rows, methods = [], {x: by_language.get(x, overall) for x in report.language.unique()}
    for language in [ALL, *methods]:
        reported = _accuracies(report, language)
        vectors = reported.means("language", "method")
        own = np.mean([x for (code, name), x in vectors.items() if name == methods[code]], axis=0)
        difference = reported.estimate(own - reported.means("method")[overall,])
        if methods.get(language) == overall or set(methods.values()) == {overall}:
            difference = Estimate.zero()
        rows.append(
            {"language": language, "method": methods.get(language)}
            | reported.estimate(own, PERCENT).columns("accuracy")
            | difference.columns("difference")
            | {"p": difference.p()}
        )
    return pd.DataFrame(rows)
