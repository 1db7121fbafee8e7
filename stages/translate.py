"""Translate the test set in every direction."""

from pivotlab.core.study import Study
from pivotlab.engines.model.layout import MODELS
from pivotlab.pipeline.stage import run
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.translate import TranslateSettings, translate_directions


def main(study: Study) -> None:
    models = study.data / "models"
    translate_directions(
        study.settings("translate", TranslateSettings),
        trained={name: models / name for name in MODELS.read(models)["names"]},
        references=read_testset(study.data / "testsets", "references"),
        out=study.output("translations"),
    )


if __name__ == "__main__":
    run(main, translation_stage="translate")
