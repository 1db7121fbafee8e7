"""Train the translation models."""

from pivotlab.pipeline.stage import Workspace, run
from pivotlab.translation.trainers import TrainSettings, train_models


def main(workspace: Workspace) -> None:
    train_models(
        workspace.settings("train", TrainSettings),
        corpus=workspace.data / "corpus",
        subwords=workspace.data / "subwords",
        out=workspace.output("models"),
        curves=workspace.curves("train"),
    )


if __name__ == "__main__":
    run(main)
