"""Timing each method's predictions, as the sum of its translating and its classifying."""

import time
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

from pivotlab.classification.analysis.choice import Costs, with_mean
from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.splits import ORIGINAL
from pivotlab.classification.data.user.task import UserTask
from pivotlab.classification.serving.deployment import BATCH, Deployment, engines_of
from pivotlab.classification.strategies import Method
from pivotlab.core.sampling import evenly_spaced

_TIMED = 32  # test examples of each language
_REPEATS, _ENOUGH = 3, 0.1  # a step is timed this often, or until it has taken this many seconds


class Stopwatch:
    """Times each step once, however many methods share it, with the work cache off.

    So methods that do the same work cost exactly the same, and an ensemble never costs less than
    one of its members. A server or a command is not asked again: its recorded times count.
    """

    def __init__(self, task: UserTask) -> None:
        self._task = task
        self._steps: dict[Hashable, tuple[float, object]] = {}  # seconds, and the step's result

    def costs(
        self, deployment: Deployment, tested: list[list[str]], kinds: Mapping[str, Hashable]
    ) -> Costs:
        """Time each method in each language `tested`. Classifiers of one kind cost the same."""

        engines = list(map(deployment.engine, engines_of(method for method, _ in tested)))
        for engine in engines:
            engine.start_timing()

        def clock() -> float:
            return time.perf_counter() + sum(engine.recalled_seconds for engine in engines)

        def classify(name: str, examples: list[Example]) -> object:
            return deployment.classifier(name).probabilities(examples, BATCH)

        def cost(method: str, language: str) -> float:
            examples = [row.example for row in evenly_spaced(self._task.tests[language], _TIMED)]
            total = 0.0
            for vote in Method.parse(method).votes(language == self._task.source):
                seconds, texts, read = 0.0, examples, (language, ORIGINAL, "")
                if vote.way != ORIGINAL:
                    read = language, vote.way, vote.engine
                    step = partial(deployment.translated, language, vote)
                    seconds, texts = self._time(read, step, examples, clock)
                key, classifier = (kinds[vote.classifier], read), partial(classify, vote.classifier)
                total += seconds + self._time(key, classifier, texts, clock)[0]
            return 1000 * total / len(examples)

        found = {(x, code): cost(x, code) for x, code in tested}
        for engine in engines:
            engine.close()
        return with_mean(found, self._task.targets)

    def _time(
        self,
        key: Hashable,
        step: Callable[[list[Example]], Any],
        examples: list[Example],
        clock: Callable[[], float],
    ) -> tuple[float, Any]:
        if key not in self._steps:
            step(examples[:1])  # loads the models
            times: list[float] = []
            while len(times) < _REPEATS and sum(times) < _ENOUGH:
                start = clock()
                result = step(examples)
                times.append(clock() - start)
            self._steps[key] = min(times), result
        return self._steps[key]
