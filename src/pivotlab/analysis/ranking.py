"""Strategies ranked on one half of the test data, and measured on the other."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pivotlab.analysis import intervals
from pivotlab.analysis.accuracy import drawn_accuracy
from pivotlab.analysis.intervals import Array
from pivotlab.core.languages import ENGLISH

ALL = "all"  # in place of a language: the mean over all but English
FIRST, WORSE, BETTER, UNCLEAR = "first", "worse", "better", "cannot tell"


def _by_language(predictions: pd.DataFrame) -> dict[str, dict[str, Array]]:
    """Each method's accuracy, followed by its resamples."""
    drawn = drawn_accuracy(predictions, ["language", "method"])
    targets = drawn.drop(ENGLISH, level="language", errors="ignore")
    tables = {ALL: targets.groupby("method", sort=False).mean(skipna=False)}
    tables |= {x: rows.droplevel("language") for x, rows in drawn.groupby("language", sort=False)}
    return {x: dict(zip(y.index, y.to_numpy(), strict=True)) for x, y in tables.items()}


def ranking(choose: pd.DataFrame, report: pd.DataFrame, cost: pd.DataFrame) -> pd.DataFrame:
    """The order comes from `choose` alone; in a tie, the method that comes first there leads.

    `difference` is paired, and against the first. `majority` is the commonest label's share.
    """
    chosen, reported, rows = _by_language(choose), _by_language(report), []
    examples = report.drop_duplicates(["language", "id"])
    encoders = dict(zip(report.method, report.encoder, strict=True))
    for language, draws in reported.items():
        if language not in chosen:  # a few English examples may all be in one half
            continue

        def own(table: pd.DataFrame, language: str = language) -> pd.DataFrame:
            return table[
                table.language != ENGLISH if language == ALL else table.language == language
            ]

        shares = own(examples).groupby("language").label.value_counts(normalize=True)
        majority = 100 * shares.groupby("language").max().mean()
        seconds = own(cost).groupby("method").seconds_per_1000.mean()
        scores = pd.Series({method: x[0] for method, x in chosen[language].items()})
        order = scores.round(9).sort_values(ascending=False, kind="stable").index
        for rank, method in enumerate(order, 1):
            difference = intervals.estimate("difference", draws[method] - draws[order[0]])
            rows.append(
                {"language": language, "rank": rank, "method": method, "encoder": encoders[method]}
                | {"choice_accuracy": scores[method]}
                | intervals.estimate("accuracy", draws[method])
                | (difference if rank > 1 else dict.fromkeys(difference, np.nan))
                | {"verdict": _verdict(*difference.values()) if rank > 1 else FIRST}
                | {
                    "seconds_per_1000": seconds[method],
                    "majority": majority,
                    "n": len(own(examples)),
                }
            )
    return pd.DataFrame(rows)


def choice(report: pd.DataFrame, overall: str, by_language: Mapping[str, str]) -> pd.DataFrame:
    """How each language's own method does, and its paired `difference` from the overall one."""
    reported = _by_language(report)
    methods = {x: by_language.get(x, overall) for x in reported if x != ALL}
    own = {language: reported[language][method] for language, method in methods.items()}
    own = {ALL: np.mean([x for language, x in own.items() if language != ENGLISH], axis=0)} | own
    return pd.DataFrame(
        {"language": language, "method": methods.get(language)}
        | intervals.estimate("accuracy", draws)
        | intervals.estimate("difference", draws - reported[language][overall])
        for language, draws in own.items()
    )


def _verdict(difference: float, low: float, high: float) -> str:
    return WORSE if high < 0 else BETTER if low > 0 else UNCLEAR
