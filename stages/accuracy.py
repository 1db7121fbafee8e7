"""Compare the strategies, and split the gap, and test the claims."""

from pivotlab.analysis.claims_classification import classification_claims
from pivotlab.analysis.classification import classification_tables
from pivotlab.analysis.comparison import AccuracySettings
from pivotlab.classify.layout import TASKS
from pivotlab.classify.predictions import read_fits, read_predictions
from pivotlab.core.tables import write_table
from pivotlab.workflows.stage import Stage, run


def main(stage: Stage) -> None:
    facts = TASKS.read(stage.data / "tasks")
    predictions = (read_predictions(stage.data, task) for task in facts["tasks"])
    settings = stage.settings("accuracy", AccuracySettings)
    for name, table in classification_tables(predictions, facts["groups"], settings).items():
        write_table(stage.table(name), table)
    write_table(stage.table("classifiers"), read_fits(stage.data))
    predictions = (read_predictions(stage.data, task) for task in facts["tasks"])
    claims = classification_claims(predictions, settings)
    write_table(stage.data / "claims" / "classification.csv", claims)


if __name__ == "__main__":
    run(main)
