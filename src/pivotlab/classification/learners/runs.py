"""Training one classifier and predicting its test sets, once, through the work cache."""

import gc
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Self

from pivotlab.classification.data.examples import Examples, Probabilities
from pivotlab.classification.learners.base import ClassifierRun, Trained, TrainingSummary
from pivotlab.classification.learners.registry import LEARNERS
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.core.digests import digest
from pivotlab.core.files import read_json, write_json
from pivotlab.runtime import hardware
from pivotlab.runtime.cache import cached
from pivotlab.runtime.console import log
from pivotlab.runtime.splits import cached_training, read_halvings
from pivotlab.training.curves import Point


@dataclass(frozen=True)
class RunResult:
    curve: list[Point]
    summary: TrainingSummary
    predictions: list[list[Probabilities]]  # for each test set
    precision: str  # the numerical precision of training
    classifier: Path  # this folder exists only if the run had `keep` set

    @classmethod
    def read(cls, entry: Path) -> Self:
        result = read_json(entry / "result.json")
        return cls(
            **result | {"summary": TrainingSummary(**result["summary"])},
            classifier=entry / "classifier",
        )


def train_classifier(settings: FinetuneSettings, run: ClassifierRun) -> Path:
    """Return the cache entry that holds the run's `RunResult`, training only if necessary."""
    learner = LEARNERS[settings.learner]
    precision = learner.precision(settings, run.encoder)
    of_this_run = replace(settings, seeds=(run.seed,), gap_seeds=(run.seed,), keep={})
    data = run.train, run.originals, run.unlabelled, run.self_trained
    training = digest(run.encoder.revision, data, of_this_run, hardware.device(), precision)

    def build(folder: Path) -> None:
        state = folder / "checkpoint.pt"

        @cache
        def trained() -> Trained:
            done = learner.train(run, settings, state)
            if learner.updates_encoder:  # probes take seconds, and would fill the screen
                right = done.summary.train_accuracy
                log.info("%s: %.0f%% right on its training data", run.title, right)
            return done

        def part(subject: object, compute: Callable[[], object]) -> object:
            """Cache one result separately, so that a run with other test sets can reuse it."""

            def write(entry: Path) -> None:
                write_json(entry / "part.json", compute())

            inputs = [training, read_halvings(state), subject]
            return read_json(cached("predictions", __name__, inputs, write) / "part.json")

        def predict(examples: Examples) -> list[Probabilities]:
            return trained().classifier.probabilities(list(examples), settings.batch)

        result = {
            "curve": part("curve", lambda: trained().curve),
            "summary": part("summary", lambda: asdict(trained().summary)),
            "predictions": [part(test, partial(predict, test)) for test in run.tests],
            "precision": precision,
        }
        if run.keep:
            trained().classifier.save(folder / "classifier", run.encoder)
        write_json(folder / "result.json", result)
        state.unlink(missing_ok=True)
        trained.cache_clear()
        if learner.updates_encoder:
            gc.collect()  # accelerate leaves a reference cycle that would keep the model in memory

    return cached_training("classifiers", __name__, [training, run.tests, run.keep], build)
