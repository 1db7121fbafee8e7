"""Fetch or train the language detector, and measure its accuracy on the references."""

from pivotlab.pipeline.stage import Workspace, run
from pivotlab.translation.scoring.detection.building import DetectorSettings, build_detector


def main(workspace: Workspace) -> None:
    accuracy = build_detector(
        workspace.settings("detector", DetectorSettings),
        corpus=workspace.data / "corpus",
        testsets=workspace.data / "testsets",
        out=workspace.output("detector"),
    )
    workspace.write_tables(detector=accuracy)


if __name__ == "__main__":
    run(main)
