"""`diagnose`: the transfer gap and its sources, from a user's English data (Artetxe et al., 4)."""

from collections.abc import Sequence

import pandas as pd

from pivotlab.classification.analysis.comparison import AccuracySettings, classification_tables
from pivotlab.classification.data.user.task import NAME, UserTask
from pivotlab.classification.experiment import (
    Experiment,
    Translations,
    data_tables,
    train_and_predict,
    translate_task,
    with_weights,
)
from pivotlab.classification.plan import Plan


def gap_plan(task: UserTask, languages: Sequence[str]) -> Plan:
    return Plan({NAME: task.planned(strategies=[], gap=languages)})


def diagnose_gap(experiment: Experiment, languages: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Translate the task into the languages and back, train on each version, and tabulate."""
    task, plan = experiment.task, gap_plan(experiment.task, languages)
    encoders = with_weights(experiment.encoders[""])
    given = Translations(task.splits())
    translations = translate_task(experiment, plan, experiment.engines[""], given)
    trained = train_and_predict(plan, translations.splits, encoders, experiment.settings.finetune)
    return {
        **classification_tables([trained.predictions], {"all": languages}, AccuracySettings()),
        **data_tables(task, [translations]),
        "predictions": trained.predictions.drop(columns="unit"),
        "classifiers": trained.fits,
    }
