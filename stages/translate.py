"""Translate the test set in every direction."""

from pivotlab.engines.model.layout import MODELS
from pivotlab.pipeline.stage import Workspace, run
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.translate import TranslateSettings, translate_directions


def main(workspace: Workspace) -> None:
    models = workspace.data / "models"
    translate_directions(
        workspace.settings("translate", TranslateSettings),
        trained={name: models / name for name in MODELS.read(models)["names"]},
        references=read_testset(workspace.data / "testsets", "references"),
        out=workspace.output("translations"),
    )


if __name__ == "__main__":
    run(main, translation_stage="translate")
