"""Fetch or train the language detector, and measure its accuracy on the references."""

from pivotlab.core.study import Study
from pivotlab.pipeline.stage import run
from pivotlab.translation.scoring.detection.building import DetectorSettings, build_detector


def main(study: Study) -> None:
    accuracy = build_detector(
        study.settings("detector", DetectorSettings),
        corpus=study.data / "corpus",
        testsets=study.data / "testsets",
        out=study.output("detector"),
    )
    study.write_tables(detector=accuracy)


if __name__ == "__main__":
    run(main, translation_stage="detector")
