"""Running the planned fine-tuning for some of the encoders, and storing what they predict."""

import shutil
from collections import defaultdict
from functools import partial
from pathlib import Path
from urllib.parse import quote

from pivotlab.classify.encoders import open_encoders
from pivotlab.classify.ensembles import answer
from pivotlab.classify.examples import read_examples
from pivotlab.classify.finetuning import FinetuneSettings, Outcome, Run, finetune
from pivotlab.classify.plan import Plan
from pivotlab.classify.predictions import PREDICTIONS, append_predictions
from pivotlab.classify.runs import Planned, plan_runs
from pivotlab.classify.strategies import with_members
from pivotlab.core import hardware
from pivotlab.core.checkpoints import Checkpoint
from pivotlab.core.curves import live_curves
from pivotlab.core.jobs import run_jobs


def run_grid(part: str, settings: FinetuneSettings, data: Path, curves: Path | None) -> None:
    """For the encoders in `data/encoders/<part>`, into `data/predictions/<part>`."""
    plan, out = Plan.read(data), data / "predictions" / part
    roles = open_encoders(data / "encoders" / part)
    grid = plan_runs(plan, roles, settings.seeds, settings.gap_seeds)
    runs = [
        Run(
            f"Fine-tuning {_name(planned)}",
            planned.encoder,
            [copy.file(data) for copy in planned.train],
            [copy.file(data) for copy in planned.tests],
            planned.seed,
            keep=bool(_kept(planned, settings)),
        )
        for planned in grid
    ]
    entries = run_jobs(
        f"Fine-tuning {len(runs)} classifier{'s' * (len(runs) != 1)}",
        partial(finetune, settings),
        runs,
        size=lambda run: settings.passes_over(run.train) * sum(x.stat().st_size for x in run.train),
        model=True,
        # The weights, their gradients, Adam's two moments, and about as much again in passing.
        cpu_limit=min((hardware.room_for(x.encoder.folder, copies=6) for x in runs), default=1),
    )
    for planned, outcome in zip(grid, map(Outcome.read, entries), strict=True):
        with live_curves(curves, quote(_name(planned), safe="+")) as record:
            for point in outcome.curve:
                record(point)
        for folder in _kept(planned, settings):
            shutil.copytree(outcome.classifier, out / "classifiers" / folder)
        _store(planned, outcome, data, out)
    PREDICTIONS.write(out)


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
