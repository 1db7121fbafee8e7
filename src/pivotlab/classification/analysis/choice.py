"""The rule by which `compare` chooses a method for each language, and the accuracy of that rule."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pivotlab.classification.analysis.accuracy import Accuracies, source_language
from pivotlab.classification.analysis.f1 import METRICS
from pivotlab.core.intervals import Array, Estimate
from pivotlab.core.verdicts import LEVEL, holm

ALL = "all"  # in the `language` column: the mean over the target languages
_KEYS = ["language", "method"]
_SAME_COST = 1.25  # times within this factor of each other count as equal
_GIVEN_UP = 1.0  # the most points that a method may trail the best by, and be kept for its speed

Costs = Mapping[tuple[str, str], float]  # seconds per 1,000 predictions, by method and language


def in_language(predictions: pd.DataFrame, language: str) -> pd.DataFrame:
    """Keep the predictions in one language or, for ALL, in every target language."""
    if language == ALL:
        return predictions[predictions.language != source_language(predictions)]
    return predictions[predictions.language == language]


def in_every_language(predictions: pd.DataFrame) -> pd.DataFrame:
    """Keep the methods that ran in every language, whose means can be compared."""
    counts = predictions.groupby("method").language.transform("nunique")
    return predictions[counts == predictions.language.nunique()]


class Ranking:
    """The methods' scores in one language, or the means of those that have all target languages."""

    def __init__(self, predictions: pd.DataFrame, language: str, metric: str) -> None:
        rows = in_language(predictions, language)
        if language == ALL:
            rows = in_every_language(rows)
        self.scores: Accuracies = METRICS[metric](rows, _KEYS)
        self.vectors: dict[str, Array] = {
            method: vector for (method,), vector in self.scores.means("method").items()
        }

    def value(self, method: str) -> float:
        return round(self.scores.value(self.vectors[method]), 9)

    def ranked(self, methods: Collection[str]) -> list[str]:
        """Order methods from best to worst. A tie keeps their order in the predictions."""
        present = [method for method in self.vectors if method in methods]
        return sorted(present, key=self.value, reverse=True)

    def difference(self, method: str, other: str) -> Estimate:
        """Estimate one method's score minus another's, paired by example."""
        return self.scores.estimate(self.vectors[method] - self.vectors[other])

    def level_with_best(self, methods: Collection[str]) -> list[str]:
        """Return the best method, then those that a corrected, paired test cannot tell from it."""
        best, *others = self.ranked(methods)
        adjusted = holm([self.difference(method, best).p() for method in others])
        level = [method for method, p in zip(others, adjusted, strict=True) if not p < LEVEL]
        return [best, *level]


@dataclass(frozen=True)
class Choice:
    """The method that is kept, and the languages in which another one is clearly better."""

    overall: str
    by_language: Mapping[str, str] = field(default_factory=dict)
    # A slower candidate that scored higher than `overall`, but not clearly so.
    level_with: str | None = field(default=None, compare=False)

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
    # Returns the methods to choose among, which may depend on how the cheaper ones rank.
    candidates: Callable[[Ranking], Collection[str]] = lambda ranking: ranking.vectors
    per_language: bool = True

    def __call__(self, predictions: pd.DataFrame) -> Choice:
        overall = Ranking(predictions, ALL, self.metric)
        methods = self.candidates(overall)
        level = overall.level_with_best(methods)
        kept = self._cheapest(overall, level, ALL)
        departures = {}
        if self.per_language and predictions.language.nunique() > 1:
            departures = self._departures(predictions, methods, kept)
        return Choice(kept, departures, level_with=None if kept == level[0] else level[0])

    def _departures(
        self, predictions: pd.DataFrame, methods: Collection[str], kept: str
    ) -> dict[str, str]:
        """Choose again where a method clearly beats `kept`, correcting over all such tests."""
        rankings = {
            language: Ranking(predictions, language, self.metric)
            for language in predictions.language.unique()
        }
        p_values = {}
        for language, ranking in rankings.items():
            for method in methods:
                if method == kept or method not in ranking.vectors:
                    continue
                is_ahead = ranking.value(method) > ranking.value(kept)
                p_values[language, method] = ranking.difference(method, kept).p() if is_ahead else 1
        better: dict[str, list[str]] = {}
        for (language, method), p in zip(p_values, holm(list(p_values.values())), strict=True):
            if p < LEVEL:
                better.setdefault(language, []).append(method)
        return {
            language: self._cheapest(
                rankings[language], rankings[language].level_with_best(rivals), language
            )
            for language, rivals in better.items()
        }

    def _cheapest(self, ranking: Ranking, level: list[str], language: str) -> str:
        """Return the best-ranked of the methods that are near the best and cost about the least.

        A small test set cannot tell even several points apart, so being level is not enough.
        """
        ranked = [m for m in level if ranking.value(m) >= ranking.value(level[0]) - _GIVEN_UP]
        limit = _SAME_COST * min(self.costs[method, language] for method in ranked)
        return next(method for method in ranked if self.costs[method, language] <= limit)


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


def with_mean_cost(costs: Costs, targets: Collection[str]) -> Costs:
    """Add each method's mean cost over the target languages, under ALL, if it has them all."""
    found = dict(costs)
    for method, _ in costs:
        if all((method, code) in costs for code in targets):
            found[method, ALL] = float(np.mean([costs[method, code] for code in targets]))
    return found
