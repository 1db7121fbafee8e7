"""Fetch the multi-parallel validation and test sets."""

from pivotlab.core.study import Study
from pivotlab.pipeline.stage import run
from pivotlab.translation.corpus.testsets import TestsetSettings, build_testsets


def main(study: Study) -> None:
    build_testsets(study.settings("testsets", TestsetSettings), study.output("testsets"))


if __name__ == "__main__":
    run(main, translation_stage="testsets")
