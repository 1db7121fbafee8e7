"""The tables of `compare`: all methods side by side, the choice, and the worth of extra labels."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pivotlab.classification.analysis.choice import (
    ALL,
    Choice,
    Ranking,
    Rule,
    held_out,
    in_language,
)
from pivotlab.classification.analysis.f1 import METRICS
from pivotlab.core.intervals import PERCENT, Estimate, columns
from pivotlab.core.verdicts import BETTER, FIRST, UNCLEAR, holm, lead_verdict, verdict

_SCORES = [name for metric in METRICS for name in (metric, *columns(metric))]


def _by_metric(predictions: pd.DataFrame, language: str, has_choices: bool) -> dict[str, Ranking]:
    """Score the methods by each metric. Multiple choice has no classes, and so no macro-F1."""
    metrics = ["accuracy"] if has_choices else METRICS
    return {metric: Ranking(predictions, language, metric) for metric in metrics}


def _scores(by_metric: Mapping[str, Ranking], method: str) -> dict[str, float]:
    found = dict.fromkeys(_SCORES, np.nan)
    for metric, ranked in by_metric.items():
        found |= ranked.scores.estimate(ranked.vectors[method], PERCENT).columns(metric)
    return found


def _majority(examples: pd.DataFrame) -> float:
    """Return the accuracy of always giving a language's commonest label, averaged over them."""
    shares = examples.groupby("language").label.value_counts(normalize=True)
    return float(100 * shares.groupby("language").max().mean())


def _examples(predictions: pd.DataFrame, language: str) -> pd.DataFrame:
    return in_language(predictions, language).drop_duplicates(["language", "id"])


def ranking(
    choose: pd.DataFrame, report: pd.DataFrame, rule: Rule, has_choices: bool
) -> pd.DataFrame:
    """Rank the methods on the examples that `choose`, and score them on those that `report`.

    `difference` is the paired difference from the top method in the rule's metric, Holm-corrected
    within a language. `majority` is the accuracy of always giving the commonest label.
    """
    rows, about = [], report.drop_duplicates("method").set_index("method")
    for language in [ALL, *report.language.unique()]:
        by_metric = _by_metric(report, language, has_choices)
        chosen = by_metric
        if choose is not report and len(in_language(choose, language)):
            chosen = _by_metric(choose, language, has_choices)
        order = chosen[rule.metric].ranked(about.index)
        differences = [Estimate(np.nan)]
        differences += [by_metric[rule.metric].difference(other, order[0]) for other in order[1:]]
        adjusted = holm([difference.p() for difference in differences])

        examples = _examples(report, language)
        majority = _majority(examples)
        for place, method in enumerate(order):
            difference, p_adjusted = differences[place], adjusted[place]
            rows.append(
                {
                    "language": language,
                    "rank": place + 1,
                    "method": method,
                    **about.filter(["strategy", "engine", "learner", "encoder"]).loc[method],
                    "choice_accuracy": chosen["accuracy"].value(method),
                    **_scores(by_metric, method),
                    **difference.columns("difference"),
                    "verdict": FIRST if place == 0 else verdict(difference.value, p_adjusted),
                    "seconds_per_1000": rule.costs[method, language],
                    "majority": majority,
                    "n": len(examples),
                    "p_adjusted": p_adjusted,
                    "p": difference.p(),
                }
            )
    return pd.DataFrame(rows)


def choice(
    choose: pd.DataFrame, report: pd.DataFrame, rule: Rule, kept: Choice, has_choices: bool
) -> pd.DataFrame:
    """Score the choice on examples that did not make it, and what its departures gain.

    Where the folds choose differently, their score mixes methods, of which only one is kept. So
    each interval is widened to take in that of the kept methods' own score.

    `verdict` records the test that decided the choice: that of the row's method against `rival`,
    on the examples that `choose`, where it leads by `rival_difference`. `majority_verdict` judges
    the accuracy against that of always giving the commonest label.
    """
    own = kept.apply(report).assign(method="own")
    predictions = pd.concat([held_out(rule, choose, report), own])
    rows = []
    for language in [ALL, *report.language.unique()]:
        by_metric = _by_metric(predictions, language, has_choices)
        scores, own_scores = _scores(by_metric, "kept"), _scores(by_metric, "own")
        for metric in METRICS:
            low, high = columns(metric)
            scores[low] = min(scores[low], own_scores[low])
            scores[high] = max(scores[high], own_scores[high])

        ranked = by_metric[rule.metric]
        if np.array_equal(ranked.vectors["kept"], ranked.vectors["overall"], equal_nan=True):
            difference = Estimate.zero()
        else:
            difference = ranked.difference("kept", "overall")

        rival, decided = None, None
        if language == ALL and kept.level_with:
            rival, decided = kept.level_with, UNCLEAR
        elif language in kept.by_language:
            rival, decided = kept.overall, BETTER
        against_rival = Estimate(np.nan)
        if rival:
            method = kept.overall if language == ALL else kept.method_for(language)
            against_rival = Ranking(choose, language, rule.metric).difference(method, rival)
        majority = _majority(_examples(report, language))
        rows.append(
            {
                "language": language,
                "method": None if language == ALL else kept.method_for(language),
                **scores,
                **difference.columns("difference"),
                "p": difference.p(),
                "rival": rival,
                "verdict": decided,
                "majority_verdict": lead_verdict(
                    scores["accuracy"] - majority, scores["accuracy_low"] - majority
                ),
                **against_rival.columns("rival_difference"),
            }
        )
    return pd.DataFrame(rows)


def labelled_rows(with_rows: pd.DataFrame, without: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Tabulate each method's gain from the training rows that are not in the source language."""
    both = pd.concat([with_rows, without.assign(method=without.method + "/without")])
    rows = []
    for language in [ALL, *with_rows.language.unique()]:
        ranked = Ranking(both, language, metric)
        methods = [method for method in with_rows.method.unique() if method in ranked.vectors]
        gains = [ranked.difference(method, f"{method}/without") for method in methods]
        adjusted = holm([gain.p() for gain in gains])
        for method, gain, p_adjusted in zip(methods, gains, adjusted, strict=True):
            rows.append(
                {
                    "language": language,
                    "method": method,
                    "metric": metric,
                    "with": ranked.value(method),
                    "without": ranked.value(f"{method}/without"),
                    **gain.columns("difference"),
                    "p_adjusted": p_adjusted,
                    "verdict": verdict(gain.value, p_adjusted),
                }
            )
    return pd.DataFrame(rows)
