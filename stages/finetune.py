"""Train classifiers on the encoder that `model` selects (`english`) or on the others (`fixed`)."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from urllib.parse import quote

from pivotlab.classification.data.splits import BY_ENGINE, TRANSLATED, stored_splits
from pivotlab.classification.learners.grid import FinishedRun, fit_table, train_classifiers
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.methods import EXISTING
from pivotlab.classification.plan import Plan
from pivotlab.classification.predictions import FITS, PREDICTIONS, append_predictions
from pivotlab.classification.roles import ENCODERS, open_encoders
from pivotlab.core.seeds import stored_seeds
from pivotlab.core.tables import write_table
from pivotlab.pipeline.stage import Workspace, run
from pivotlab.training.curves import live_curves


def main(workspace: Workspace) -> None:
    settings, part = workspace.settings("finetune", FinetuneSettings), sys.argv[2]
    out, curves = workspace.output(f"predictions/{part}"), workspace.curves(part)
    fits = []
    for trained in train(workspace, settings, part):
        append_predictions(out, trained.predictions)
        fits += trained.fits
        for task, strategy in trained.kept_for:
            name = f"{task}.{strategy}.{trained.seed}"
            shutil.copytree(trained.classifier, out / "classifiers" / name)
        if trained.curve:
            with live_curves(curves, quote(trained.name, safe="+")) as record:
                for point in trained.curve:
                    record(point)
    write_table(out / FITS, fit_table(fits))
    PREDICTIONS.write(out)


def train(workspace: Workspace, settings: FinetuneSettings, part: str) -> Iterator[FinishedRun]:
    """Train the classifiers. If the engine has several seeds, theirs take those in turn."""
    data, plan = workspace.data, Plan.read(workspace.data)
    encoders = open_encoders(ENCODERS.read(data / "encoders" / part)["roles"])
    runs = plan.runs(encoders, settings.seeds, settings.gap_seeds)
    subfolders = stored_seeds(TRANSLATED.read(data / BY_ENGINE)).values()
    engine_of = dict(zip(settings.all_seeds, cycle(subfolders)))
    for subfolder in subfolders:
        own = [run for run in runs if engine_of[run.seed] == subfolder]
        splits = stored_splits(plan.splits(), data, subfolder)
        already_trained = replace(settings, learner=EXISTING)
        yield from train_classifiers([run for run in own if not run.train], splits, already_trained)
        yield from train_classifiers([run for run in own if run.train], splits, settings)


if __name__ == "__main__":
    run(main)
