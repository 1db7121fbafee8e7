"""Training the planned classifiers for some of the encoders, and storing what they predict."""

import shutil
from collections import defaultdict
from dataclasses import asdict
from functools import partial
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from pivotlab.classification.data.examples import read_examples
from pivotlab.classification.learners.base import ClassifierRun, TrainingSummary
from pivotlab.classification.learners.encoders import open_encoders
from pivotlab.classification.learners.registry import LEARNERS
from pivotlab.classification.learners.runs import RunResult, train_classifier
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.plan import Plan, PlannedRun
from pivotlab.classification.predictions import (
    FIT_COLUMNS,
    FITS,
    PREDICTIONS,
    answer,
    append_predictions,
)
from pivotlab.classification.strategies import (
    MONOLINGUAL,
    MULTILINGUAL,
    STRATEGIES,
    with_members,
)
from pivotlab.core.study import Study
from pivotlab.core.tables import write_table
from pivotlab.core.verdicts import FITTED
from pivotlab.runtime.checkpoints import Checkpoint
from pivotlab.runtime.console import log
from pivotlab.runtime.jobs import run_jobs
from pivotlab.runtime.memory import TO_TRAIN, gigabytes_for
from pivotlab.training.curves import live_curves

_FEW_PROBES = 4  # so few are fitted sooner than worker processes would start


def train_classifiers(study: Study, part: str) -> None:
    """Train classifiers from the encoders in `encoders/<part>`, and write `predictions/<part>`."""
    settings, data = study.settings("finetune", FinetuneSettings), study.data
    out, curves = study.output(f"predictions/{part}"), study.curves(part)
    roles = open_encoders(data / "encoders" / part)
    grid = Plan.read(data).runs(roles, settings.seeds, settings.gap_seeds)
    runs = [
        ClassifierRun(
            f"Classifier {_name(planned)}",
            planned.encoder,
            [split.file(data) for split in planned.train],
            [split.file(data) for split in planned.tests],
            planned.seed,
            keep=bool(_kept(planned, settings)),
            originals=planned.originals,
        )
        for planned in grid
    ]
    in_place = not LEARNERS[settings.learner].updates_encoder and len(runs) <= _FEW_PROBES
    entries = run_jobs(
        "Training 1 classifier" if len(runs) == 1 else f"Training {len(runs)} classifiers",
        partial(train_classifier, settings),
        runs,
        size=lambda run: settings.epochs_for(run) * sum(x.stat().st_size for x in run.train),
        model=True,
        cpu_limit=1 if in_place else len(runs),
        gigabytes=max((gigabytes_for(x.encoder.folder, TO_TRAIN) for x in runs), default=0),
    )
    fits = []
    for planned, result in zip(grid, map(RunResult.read, entries), strict=True):
        _warn_unless_fitted(planned, result.summary)
        fits += [
            {"task": evaluation.task, "encoder": planned.encoder.name, "method": evaluation.method}
            | {"seed": planned.seed, "role": evaluation.role, "learner": settings.learner}
            | asdict(result.summary)
            for evaluation in planned.evaluations
            if evaluation.method in STRATEGIES
        ]
        name = quote(_name(planned), safe="+")
        with live_curves(curves if result.curve else None, name) as record:
            for point in result.curve:
                record(point)
        for folder in _kept(planned, settings):
            shutil.copytree(result.classifier, out / "classifiers" / folder)
        _store(planned, result, data, out)
    write_table(out / FITS, pd.DataFrame(fits, columns=FIT_COLUMNS).drop_duplicates())
    PREDICTIONS.write(out)


def _warn_unless_fitted(planned: PlannedRun[Checkpoint], summary: TrainingSummary) -> None:
    if summary.train_accuracy < FITTED:
        log.warning(
            "%s has not fitted its training data: it gets only %.0f%% of those examples right",
            _name(planned),
            summary.train_accuracy,
        )
    elif summary.converged is False:
        log.warning(
            "%s ended with its held-out loss still falling; try more epochs", _name(planned)
        )


def _name(planned: PlannedRun[Checkpoint]) -> str:
    first = planned.evaluations[0]
    split, encoder = first.train[-1], Path(planned.encoder.name).name
    scope = split.language if len(first.train) == 1 else first.task
    return ".".join([split.name, split.way, scope, encoder, str(planned.seed)])


def _kept(planned: PlannedRun[Checkpoint], settings: FinetuneSettings) -> set[str]:
    return {
        f"{evaluation.task}.{evaluation.method}.{planned.seed}"
        for evaluation in planned.evaluations
        if evaluation.method in with_members(settings.keep.get(evaluation.task, ()))
        and evaluation.role in (MULTILINGUAL, MONOLINGUAL)
    }


def _store(planned: PlannedRun[Checkpoint], result: RunResult, data: Path, out: Path) -> None:
    found, rows = dict(zip(planned.tests, result.predictions, strict=True)), defaultdict(list)
    for evaluation in planned.evaluations:
        key = (
            evaluation.task,
            planned.encoder.name,
            evaluation.method,
            evaluation.language,
            planned.seed,
        )
        examples = read_examples(evaluation.test.file(data))
        for example, chances in zip(examples, found[evaluation.test], strict=True):
            predicted = (example.id, example.label, *answer(chances))
            rows[evaluation.task].append((*key, *predicted, evaluation.role, result.precision))
    for task, table in rows.items():
        append_predictions(out, task, table)
