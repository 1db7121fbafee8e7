"""Timing each method's predictions, as the sum of its translating and its classifying."""

import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

from pivotlab.classification.analysis.choice import Costs, with_mean_cost
from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.splits import ORIGINAL
from pivotlab.classification.data.user.task import UserTask
from pivotlab.classification.methods import Method
from pivotlab.classification.serving.deployment import BATCH, Deployment, engines_of
from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.engine import Engine

_TIMED = 32  # test examples of each language
_REPEATS, _ENOUGH = 3, 0.1  # a step is timed this often, or until it has taken this many seconds


class Stopwatch:
    """Times each step once, however many methods share it, with the work cache off.

    So methods that do the same work cost exactly the same, and an ensemble never costs less than
    one of its members. A server or a command is not asked again: its recorded times count.
    """

    def __init__(self, task: UserTask) -> None:
        self._task = task
        self._steps: dict[Hashable, tuple[float, Any]] = {}  # seconds, and the step's result
        self._engines: list[Engine] = []

    def costs(
        self,
        deployment: Deployment,
        languages: Mapping[Method, Sequence[str]],
        kinds: Mapping[str, Hashable],
    ) -> Costs:
        """Time each method in its languages. Classifiers of the same kind cost the same."""
        self._engines = [deployment.engine(key) for key in engines_of(map(str, languages))]
        for engine in self._engines:
            engine.start_timing()
        costs = {
            (str(method), language): self._cost(deployment, method, language, kinds)
            for method in languages
            for language in languages[method]
        }
        for engine in self._engines:
            engine.close()
        return with_mean_cost(costs, self._task.targets)

    def _cost(
        self, deployment: Deployment, method: Method, language: str, kinds: Mapping[str, Hashable]
    ) -> float:
        """Return the seconds that 1,000 predictions take."""

        def classify(name: str, texts: list[Example]) -> object:
            return deployment.classifier(name).probabilities(texts, BATCH)

        examples = [row.example for row in evenly_spaced(self._task.tests[language], _TIMED)]
        total = 0.0
        for vote in method.votes(in_source=language == self._task.source):
            texts, origin = examples, (language, ORIGINAL, "")
            if vote.translation != ORIGINAL:
                origin = language, vote.translation, vote.engine
                translate = partial(deployment.translated, language, vote)
                seconds, texts = self._time(origin, translate, examples)
                total += seconds
            step = kinds[vote.classifier], origin
            total += self._time(step, partial(classify, vote.classifier), texts)[0]
        return 1000 * total / len(examples)

    def _time(
        self, key: Hashable, step: Callable[[list[Example]], Any], examples: list[Example]
    ) -> tuple[float, Any]:
        if key not in self._steps:
            step(examples[:1])  # loads the models
            times: list[float] = []
            while len(times) < _REPEATS and sum(times) < _ENOUGH:
                start = self._clock()
                result = step(examples)
                times.append(self._clock() - start)
            self._steps[key] = min(times), result
        return self._steps[key]

    def _clock(self) -> float:
        return time.perf_counter() + sum(engine.recalled_seconds for engine in self._engines)
