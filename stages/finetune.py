"""Train classifiers on the encoder that `model` selects (`english`) or on the others (`fixed`)."""

import shutil
import sys
from urllib.parse import quote

from pivotlab.classification.data.splits import stored_splits
from pivotlab.classification.learners.encoders import ENCODERS, open_encoders
from pivotlab.classification.learners.grid import fit_table, train_classifiers
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.plan import Plan
from pivotlab.classification.predictions import FITS, PREDICTIONS, append_predictions
from pivotlab.core.tables import write_table
from pivotlab.pipeline.stage import Workspace, run
from pivotlab.training.curves import live_curves


def main(workspace: Workspace) -> None:
    settings, part = workspace.settings("finetune", FinetuneSettings), sys.argv[2]
    data, out = workspace.data, workspace.output(f"predictions/{part}")
    curves, plan = workspace.curves(part), Plan.read(data)
    encoders = open_encoders(ENCODERS.read(data / "encoders" / part)["roles"])
    runs = plan.runs(encoders, settings.seeds, settings.gap_seeds)

    fits = []
    for trained in train_classifiers(runs, stored_splits(plan.splits(), data), settings):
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


if __name__ == "__main__":
    run(main)
