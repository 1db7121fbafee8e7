"""The rule by which `compare` chooses a method for each language, and the accuracy of that rule."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pandas as pd

from pivotlab.classification.analysis.accuracy import Accuracies, source_language
from pivotlab.classification.analysis.f1 import METRICS
from pivotlab.core.intervals import Array
from pivotlab.core.verdicts import LEVEL, holm

ALL = "all"  # in the `language` column: the mean over the target languages
_KEYS = ["language", "method"]
_SAME_COST = 1.25  # times within this factor of each other count as equal

Costs = Mapping[tuple[str, str], float]  # seconds per 1,000 predictions, by method and language


def rows_of(predictions: pd.DataFrame, language: str) -> pd.DataFrame:
    if language == ALL:
        return predictions[predictions.language != source_language(predictions)]
    return predictions[predictions.language == language]


def everywhere(predictions: pd.DataFrame) -> pd.DataFrame:
    """Keep the methods that ran in every language, whose means can be compared."""
    counts = predictions.groupby("method").language.transform("nunique")
    return predictions[counts == predictions.language.nunique()]


class Standing:
    """The methods' scores in one language, or the means of those that have all target languages."""

    def __init__(self, predictions: pd.DataFrame, language: str, metric: str) -> None:
        rows = rows_of(predictions, language)
        self.scores: Accuracies = METRICS[metric](
            everywhere(rows) if language == ALL else rows, _KEYS
        )
        self.vectors: dict[str, Array] = {x: y for (x,), y in self.scores.means("method").items()}

    def value(self, method: str) -> float:
        return round(self.scores.value(self.vectors[method]), 9)

    def ranked(self, methods: Collection[str]) -> list[str]:
        """Order methods from best to worst. A tie keeps their order in the predictions."""
        return sorted((x for x in self.vectors if x in methods), key=self.value, reverse=True)

    def p(self, method: str, other: str) -> float:
        return self.scores.estimate(self.vectors[method] - self.vectors[other]).p()

    def level_with_best(self, methods: Collection[str]) -> list[str]:
        """Return the best method, then those that a corrected, paired test cannot tell from it."""
        best, *others = self.ranked(methods)
        adjusted = holm([self.p(method, best) for method in others])
        return [best, *(x for x, p in zip(others, adjusted, strict=True) if not p < LEVEL)]


@dataclass(frozen=True)
class Choice:
    overall: str
    by_language: Mapping[str, str] = field(default_factory=dict)  # departures from `overall`

    def method_for(self, language: str) -> str:
        return self.by_language.get(language, self.overall)

    def apply(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """Keep the rows of each language's chosen method."""
        methods = {code: self.method_for(code) for code in predictions.language.unique()}
        return predictions[predictions.method == predictions.language.map(methods)]


@dataclass(frozen=True)
class Rule:
    """Keep the cheapest method that is level with the best, and depart from it only on evidence."""

    metric: str
    costs: Costs
    # Returns the methods to choose among. Fine-tuned ones exist because their probes led, so a
    # fold may use them only if they lead in that fold's data too.
    candidates: Callable[[Standing], Collection[str]] = lambda standing: standing.vectors
    per_language: bool = True

    def __call__(self, predictions: pd.DataFrame) -> Choice:
        overall = Standing(predictions, ALL, self.metric)
        methods = self.candidates(overall)
        kept = self._cheapest(overall.level_with_best(methods), ALL)
        languages = list(predictions.language.unique()) if self.per_language else []
        if len(languages) < 2:
            return Choice(kept)
        standings = {code: Standing(predictions, code, self.metric) for code in languages}
        tests = [(x, y) for x, y in product(languages, methods) if y != kept]
        tests = [(code, method) for code, method in tests if method in standings[code].vectors]
        ahead = [standings[code].value(x) > standings[code].value(kept) for code, x in tests]
        p = [standings[x].p(y, kept) if a else 1 for (x, y), a in zip(tests, ahead, strict=True)]
        clear = [test for test, adjusted in zip(tests, holm(p), strict=True) if adjusted < LEVEL]
        departures = {}
        for code, standing in standings.items():
            if better := [method for language, method in clear if language == code]:
                departures[code] = self._cheapest(standing.level_with_best(better), code)
        return Choice(kept, departures)

    def _cheapest(self, ranked: list[str], language: str) -> str:
        lowest = min(self.costs[method, language] for method in ranked)
        return next(x for x in ranked if self.costs[x, language] <= _SAME_COST * lowest)


def splits(choose: pd.DataFrame, report: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """Pair examples to learn from with others to test on. Without dev data, pair them by `fold`."""
    if choose is not report:
        return [(choose, report)]
    return [(report[report.fold != fold], rows) for fold, rows in report.groupby("fold")]


def held_out(rule: Rule, choose: pd.DataFrame, report: pd.DataFrame) -> pd.DataFrame:
    """Return each reported example's prediction by a method that was chosen without seeing it.

    The method `kept` follows the whole choice, and `overall` leaves out its departures by language.
    """
    found = []
    for seen, unseen in splits(choose, report):
        choice = rule(seen)
        found.append(choice.apply(unseen).assign(method="kept"))
        found.append(Choice(choice.overall).apply(unseen).assign(method="overall"))
    return pd.concat(found).sort_index(kind="stable")


def with_mean(costs: Costs, targets: Collection[str]) -> Costs:
    """Add each method's mean cost over the target languages, under ALL, if it has them all."""
    whole = {x for x, _ in costs if all((x, code) in costs for code in targets)}
    means = {(x, ALL): float(np.mean([costs[x, code] for code in targets])) for x in whole}
    return {**costs, **means}
