"""Training the planned classifiers side by side, and tabulating what they predict."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from pivotlab.classification.data.splits import Splits
from pivotlab.classification.learners.base import ClassifierRun, TrainingSummary
from pivotlab.classification.learners.registry import LEARNERS
from pivotlab.classification.learners.runs import RunResult, train_classifier
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.plan import PlannedRun
from pivotlab.classification.predictions import COLUMNS, FIT_COLUMNS, answer
from pivotlab.classification.strategies import MONOLINGUAL, MULTILINGUAL, STRATEGIES, with_members
from pivotlab.core.verdicts import FITTED
from pivotlab.runtime.checkpoints import Checkpoint
from pivotlab.runtime.console import log
from pivotlab.runtime.jobs import run_jobs
from pivotlab.runtime.memory import TO_TRAIN, gigabytes_for
from pivotlab.training.curves import Point

_FEW_PROBES = 4  # so few are fitted sooner than worker processes would start


@dataclass(frozen=True)
class FinishedRun:
    """One trained classifier, with its predictions for all the evaluations that it serves."""

    name: str
    seed: int
    predictions: pd.DataFrame
    fits: list[dict[str, object]]  # its training summary, once for each task and strategy
    curve: list[Point]
    kept_for: list[tuple[str, str]]  # the tasks and strategies for which it is to be saved
    classifier: Path  # its folder in the work cache, which exists only if it is to be saved


def train_classifiers(
    planned_runs: Sequence[PlannedRun[Checkpoint]], splits: Splits, settings: FinetuneSettings
) -> Iterator[FinishedRun]:
    """Train all the runs, and then yield them one by one, so that memory need hold only one."""
    runs = [
        ClassifierRun(
            f"Classifier {_name(planned)}",
            planned.encoder,
            [splits[split] for split in planned.train],
            [splits[split] for split in planned.tests],
            planned.seed if planned.train else 0,  # without training, all seeds predict alike
            keep=bool(_kept_for(planned, settings)),
            originals=planned.originals,
            unlabelled=[splits[split] for split in planned.unlabelled],
            self_trained=planned.self_trained,
        )
        for planned in planned_runs
    ]
    in_place = not LEARNERS[settings.learner].updates_encoder and len(runs) <= _FEW_PROBES
    entries = run_jobs(
        "Training 1 classifier" if len(runs) == 1 else f"Training {len(runs)} classifiers",
        partial(train_classifier, settings),
        runs,
        size=lambda run: settings.epochs_for(run) * sum(map(len, run.train)),
        model=True,
        cpu_limit=1 if in_place else len(runs),
        gigabytes=max((gigabytes_for(run.encoder.folder, TO_TRAIN) for run in runs), default=0),
    )
    for planned, entry in zip(planned_runs, entries, strict=True):
        result = RunResult.read(entry)
        _warn_unless_fitted(_name(planned), result.summary)
        yield FinishedRun(
            _name(planned),
            planned.seed,
            _prediction_table(planned, result, splits),
            _fits(planned, result.summary, settings.learner),
            result.curve,
            _kept_for(planned, settings),
            result.classifier,
        )


def fit_table(fits: Sequence[dict[str, object]]) -> pd.DataFrame:
    return pd.DataFrame(fits, columns=FIT_COLUMNS).drop_duplicates()


def _name(planned: PlannedRun[Checkpoint]) -> str:
    encoder = Path(planned.encoder.name).name
    if not planned.train:
        return encoder
    split = planned.train[-1]
    scope = split.language if len(planned.train) == 1 else planned.evaluations[0].task
    return f"{split.name}.{split.translation}.{scope}.{encoder}.{planned.seed}"


def _kept_for(planned: PlannedRun[Checkpoint], settings: FinetuneSettings) -> list[tuple[str, str]]:
    kept = [
        (evaluation.task, evaluation.method)
        for evaluation in planned.evaluations
        if evaluation.method in with_members(settings.keep.get(evaluation.task, ()))
        and evaluation.role in (MULTILINGUAL, MONOLINGUAL)
    ]
    return list(dict.fromkeys(kept))


def _warn_unless_fitted(name: str, summary: TrainingSummary) -> None:
    if summary.train_accuracy is not None and summary.train_accuracy < FITTED:
        log.warning(
            "%s has not fitted its training data: it gets only %.0f%% of those examples right",
            name,
            summary.train_accuracy,
        )
    elif summary.converged is False:
        log.warning("%s ended with its held-out loss still falling; try more epochs", name)


def _fits(
    planned: PlannedRun[Checkpoint], summary: TrainingSummary, learner: str
) -> list[dict[str, object]]:
    return [
        {
            "task": evaluation.task,
            "encoder": planned.encoder.name,
            "method": evaluation.method,
            "seed": planned.seed,
            "role": evaluation.role,
            "learner": learner,
            **asdict(summary),
        }
        for evaluation in planned.evaluations
        if evaluation.method in STRATEGIES and summary.examples
    ]


def _prediction_table(
    planned: PlannedRun[Checkpoint], result: RunResult, splits: Splits
) -> pd.DataFrame:
    predicted = dict(zip(planned.tests, result.predictions, strict=True))
    rows = []
    for evaluation in planned.evaluations:
        examples = splits[evaluation.test]
        for example, probabilities in zip(examples, predicted[evaluation.test], strict=True):
            prediction, rounded = answer(probabilities)
            row = {
                "task": evaluation.task,
                "encoder": planned.encoder.name,
                "method": evaluation.method,
                "language": evaluation.language,
                "seed": planned.seed,
                "id": example.id,
                "label": example.label,
                "prediction": prediction,
                "probabilities": rounded,
                "role": evaluation.role,
                "precision": result.precision,
                "unit": example.unit or None,
            }
            rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS)
