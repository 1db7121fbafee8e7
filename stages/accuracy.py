"""Compare the strategies' accuracy, decompose the transfer gap, and test the paper's claims."""

from pivotlab.classification.analysis.by_language import by_language
from pivotlab.classification.analysis.claims import classification_claims
from pivotlab.classification.analysis.comparison import AccuracySettings, classification_tables
from pivotlab.classification.data.splits import TASKS
from pivotlab.classification.plan import Plan
from pivotlab.classification.predictions import read_fits, read_predictions
from pivotlab.core.tables import write_table
from pivotlab.pipeline.stage import Workspace, run


def main(workspace: Workspace) -> None:
    data = workspace.data
    plan, groups = Plan.read(data), TASKS.read(data / "tasks")["groups"]
    settings = workspace.settings("accuracy", AccuracySettings)
    tables = classification_tables(read_predictions(data, plan), groups, settings)
    tables["by_language"] = by_language(read_predictions(data, plan))
    workspace.write_tables(**tables, classifiers=read_fits(data))
    claims = classification_claims(read_predictions(data, plan), settings)
    write_table(data / "claims" / "classification.csv", claims)


if __name__ == "__main__":
    run(main)
