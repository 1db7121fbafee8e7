"""Train the translation models."""

from pivotlab.core.study import Study
from pivotlab.pipeline.stage import run
from pivotlab.translation.trainers import TrainSettings, train_models


def main(study: Study) -> None:
    train_models(
        study.settings("train", TrainSettings),
        corpus=study.data / "corpus",
        subwords=study.data / "subwords",
        out=study.output("models"),
        curves=study.curves("train"),
    )


if __name__ == "__main__":
    run(main, translation_stage="train")
