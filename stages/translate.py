"""Translate the test set in every direction."""

from pivotlab.pipeline.stage import Workspace, run
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.translate import TranslateSettings, translate_directions


def main(workspace: Workspace) -> None:
    translate_directions(
        workspace.settings("translate", TranslateSettings),
        models=workspace.data / "models",
        references=read_testset(workspace.data / "testsets", "references"),
        out=workspace.output("translations"),
    )


if __name__ == "__main__":
    run(main)
