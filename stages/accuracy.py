"""Compare the strategies' accuracy, decompose the transfer gap, and test the paper's claims."""

from pivotlab.classification.analysis.claims import classification_claims
from pivotlab.classification.analysis.comparison import AccuracySettings
from pivotlab.classification.analysis.tables import classification_tables
from pivotlab.classification.data.splits import TASKS
from pivotlab.classification.predictions import read_fits, read_predictions
from pivotlab.core.study import Study
from pivotlab.core.tables import write_table
from pivotlab.pipeline.stage import run


def main(study: Study) -> None:
    facts = TASKS.read(study.data / "tasks")
    predictions = (read_predictions(study.data, task) for task in facts["tasks"])
    settings = study.settings("accuracy", AccuracySettings)
    study.write_tables(**classification_tables(predictions, facts["groups"], settings))
    study.write_tables(classifiers=read_fits(study.data))
    predictions = (read_predictions(study.data, task) for task in facts["tasks"])
    claims = classification_claims(predictions, settings)
    write_table(study.data / "claims" / "classification.csv", claims)


if __name__ == "__main__":
    run(main)
