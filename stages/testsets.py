"""Fetch the multi-parallel validation and test sets."""

from pivotlab.pipeline.stage import Workspace, run
from pivotlab.translation.corpus.testsets import TestsetSettings, build_testsets


def main(workspace: Workspace) -> None:
    build_testsets(workspace.settings("testsets", TestsetSettings), workspace.output("testsets"))


if __name__ == "__main__":
    run(main)
