"""Training the planned classifiers for some of the encoders, and storing what they predict."""

import shutil
from collections import defaultdict
from dataclasses import asdict
from functools import partial
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from pivotlab.classify.encoders import open_encoders
from pivotlab.classify.ensembles import answer
from pivotlab.classify.examples import read_examples
from pivotlab.classify.finetuning import FinetuneSettings, Fit, Outcome, Run, finetune
from pivotlab.classify.plan import Plan
from pivotlab.classify.predictions import FIT_COLUMNS, FITS, PREDICTIONS, append_predictions
from pivotlab.classify.runs import Planned, plan_runs
from pivotlab.classify.strategies import STRATEGIES, with_members
from pivotlab.core import hardware
from pivotlab.core.checkpoints import Checkpoint
from pivotlab.core.console import log
from pivotlab.core.curves import live_curves
from pivotlab.core.jobs import run_jobs
from pivotlab.core.limits import FITTED
from pivotlab.core.tables import write_table


def run_grid(part: str, settings: FinetuneSettings, data: Path, curves: Path | None) -> None:
    """For the encoders in `data/encoders/<part>`, into `data/predictions/<part>`."""
    plan, out = Plan.read(data), data / "predictions" / part
    roles = open_encoders(data / "encoders" / part)
    grid = plan_runs(plan, roles, settings.seeds, settings.gap_seeds)
    runs = [
        Run(
            f"Classifier {_name(planned)}",
            planned.encoder,
            [copy.file(data) for copy in planned.train],
            [copy.file(data) for copy in planned.tests],
            planned.seed,
            keep=bool(_kept(planned, settings)),
        )
        for planned in grid
    ]
    entries = run_jobs(
        f"Training {len(runs)} classifier{'s' * (len(runs) != 1)}",
        partial(finetune, settings),
        runs,
        size=lambda run: settings.passes_over(run.train) * sum(x.stat().st_size for x in run.train),
        model=True,
        # The weights, their gradients, Adam's two moments, and about as much again in passing.
        cpu_limit=min((hardware.room_for(x.encoder.folder, copies=6) for x in runs), default=1),
    )
    fits = []
    for planned, outcome in zip(grid, map(Outcome.read, entries), strict=True):
        _warn_unless_fitted(planned, outcome.fit)
        fits += [
            {"task": cell.task, "encoder": planned.encoder.name, "method": cell.method}
            | {"seed": planned.seed, "role": cell.role, "learner": settings.learner}
            | asdict(outcome.fit)
            for cell in planned.cells
            if cell.method in STRATEGIES
        ]
        name = quote(_name(planned), safe="+")
        with live_curves(curves if outcome.curve else None, name) as record:
            for point in outcome.curve:
                record(point)
        for folder in _kept(planned, settings):
            shutil.copytree(outcome.classifier, out / "classifiers" / folder)
        _store(planned, outcome, data, out)
    write_table(out / FITS, pd.DataFrame(fits, columns=FIT_COLUMNS).drop_duplicates())
    PREDICTIONS.write(out)


def _warn_unless_fitted(planned: Planned[Checkpoint], fit: Fit) -> None:
    if fit.train_accuracy < FITTED:
        log.warning(
            "%s has not fitted its training data: it gets only %.0f%% of those examples right",
            *(_name(planned), fit.train_accuracy),
        )
    elif fit.converged is False:
        log.warning(
            "%s reached its last epoch with the held-out loss still falling", _name(planned)
        )


def _name(planned: Planned[Checkpoint]) -> str:
    first = planned.cells[0]
    text, encoder = first.train[-1], Path(planned.encoder.name).name
    pivots = text.language if len(first.train) == 1 else first.task
    return ".".join([text.name, text.way, pivots, encoder, str(planned.seed)])


def _kept(planned: Planned[Checkpoint], settings: FinetuneSettings) -> set[str]:
    return {
        f"{cell.task}.{cell.method}.{planned.seed}"
        for cell in planned.cells
        if cell.method in with_members(settings.keep.get(cell.task, ()))
        and cell.role in ("multilingual", "english")
    }


def _store(planned: Planned[Checkpoint], outcome: Outcome, data: Path, out: Path) -> None:
    found, rows = dict(zip(planned.tests, outcome.predictions, strict=True)), defaultdict(list)
    for cell in planned.cells:
        key = (cell.task, planned.encoder.name, cell.method, cell.language, planned.seed)
        examples = read_examples(cell.test.file(data))
        for example, chances in zip(examples, found[cell.test], strict=True):
            said = (example.id, example.label, *answer(chances))
            rows[cell.task].append((*key, *said, cell.role, outcome.precision))
    for task, table in rows.items():
        append_predictions(out, task, table)
