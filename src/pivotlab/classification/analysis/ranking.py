"""The tables of `compare`: all methods side by side, the choice, and the worth of extra labels."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pivotlab.classification.analysis.choice import ALL, Choice, Rule, Standing, held_out, rows_of
from pivotlab.classification.analysis.f1 import METRICS
from pivotlab.core.intervals import PERCENT, Estimate, columns
from pivotlab.core.verdicts import holm, verdict

FIRST = "first"  # the verdict of the top-ranked method, which the others are compared with
_SCORES = [name for metric in METRICS for name in (metric, *columns(metric))]


def _standings(predictions: pd.DataFrame, language: str, choices: bool) -> dict[str, Standing]:
    """Score the methods by each metric. Multiple choice has no classes, and so no macro-F1."""
    metrics = ["accuracy"] if choices else METRICS
    return {metric: Standing(predictions, language, metric) for metric in metrics}


def _scores(standings: Mapping[str, Standing], method: str) -> dict[str, float]:
    found = dict.fromkeys(_SCORES, np.nan)
    for metric, standing in standings.items():
        found |= standing.scores.estimate(standing.vectors[method], PERCENT).columns(metric)
    return found


def _difference(standing: Standing, method: str, other: str) -> Estimate:
    return standing.scores.estimate(standing.vectors[method] - standing.vectors[other])


def ranking(choose: pd.DataFrame, report: pd.DataFrame, rule: Rule, choices: bool) -> pd.DataFrame:
    """Rank the methods on the examples that `choose`, and score them on those that `report`.

    `difference` is the paired difference from the top method in the rule's metric, Holm-corrected
    within a language. `majority` is the accuracy of always giving the commonest label.
    """
    rows, about = [], report.drop_duplicates("method").set_index("method")
    for language in [ALL, *report.language.unique()]:
        standings = _standings(report, language, choices)
        chosen = standings
        if choose is not report and len(rows_of(choose, language)):
            chosen = _standings(choose, language, choices)
        order = chosen[rule.metric].ranked(about.index)
        differences = [_difference(standings[rule.metric], x, order[0]) for x in order[1:]]
        differences.insert(0, Estimate(np.nan))
        adjusted = holm([difference.p() for difference in differences])

        examples = rows_of(report, language).drop_duplicates(["language", "id"])
        shares = examples.groupby("language").label.value_counts(normalize=True)
        majority = 100 * shares.groupby("language").max().mean()
        for place, method in enumerate(order):
            difference, p = differences[place], adjusted[place]
            rows.append(
                {"language": language, "rank": place + 1, "method": method}
                | about.filter(["strategy", "engine", "learner", "encoder"]).loc[method].to_dict()
                | {"choice_accuracy": chosen["accuracy"].value(method)}
                | _scores(standings, method)
                | difference.columns("difference")
                | {"verdict": verdict(difference.value, p) if place else FIRST}
                | {"seconds_per_1000": rule.costs[method, language], "majority": majority}
                | {"n": len(examples), "p_adjusted": p}
            )
    return pd.DataFrame(rows)


def choice(
    choose: pd.DataFrame, report: pd.DataFrame, rule: Rule, kept: Choice, choices: bool
) -> pd.DataFrame:
    """Score the choice on examples that did not make it, and what its departures gain.

    Where the folds choose differently, their score mixes methods, of which only one is kept. So
    each interval is widened to take in that of the kept methods' own score.
    """
    rows, metric, own = [], rule.metric, kept.apply(report).assign(method="own")
    predictions = pd.concat([held_out(rule, choose, report), own])
    for language in [ALL, *report.language.unique()]:
        standings = _standings(predictions, language, choices)
        scores = _scores(standings, "kept")
        for name, end in _scores(standings, "own").items():
            if name not in METRICS:
                scores[name] = (min if name.endswith("_low") else max)(scores[name], end)
        difference = _difference(standings[metric], "kept", "overall")
        vectors = standings[metric].vectors
        if np.array_equal(vectors["kept"], vectors["overall"], equal_nan=True):
            difference = Estimate.zero()
        rows.append(
            {"language": language, "method": None if language == ALL else kept.method_for(language)}
            | scores
            | difference.columns("difference")
            | {"p": difference.p()}
        )
    return pd.DataFrame(rows)


def worth(with_rows: pd.DataFrame, without: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Tabulate each method's gain from the training rows that are not in the source language."""
    both = pd.concat([with_rows, without.assign(method=without.method + "/without")])
    rows = []
    for language in [ALL, *with_rows.language.unique()]:
        standing = Standing(both, language, metric)
        methods = [method for method in with_rows.method.unique() if method in standing.vectors]
        gains = [_difference(standing, method, f"{method}/without") for method in methods]
        for method, gain, p in zip(methods, gains, holm([x.p() for x in gains]), strict=True):
            rows.append(
                {"language": language, "method": method, "metric": metric}
                | {"with": standing.value(method), "without": standing.value(f"{method}/without")}
                | gain.columns("difference")
                | {"p_adjusted": p, "verdict": verdict(gain.value, p)}
            )
    return pd.DataFrame(rows)
