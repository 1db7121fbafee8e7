"""Score every direction with each metric, and give its off-target rate."""

from pivotlab.core.study import Study
from pivotlab.core.tables import write_table
from pivotlab.corpus.layout import TESTSETS
from pivotlab.pipeline.stage import run
from pivotlab.scoring.directions import ScoreSettings, score_translations


def main(study: Study) -> None:
    testsets = study.data / "testsets"
    languages = TESTSETS.read(testsets)["languages"]
    tables = score_translations(
        study.settings("score", ScoreSettings),
        references={code: testsets / "references" / f"{code}.txt" for code in languages},
        translations=[study.data / "translations", study.data / "remedies" / "translations"],
        detector=study.data / "detector",
    )
    write_table(study.data / "blocks.csv", tables.pop("blocks"))
    study.write_tables(**tables)


if __name__ == "__main__":
    run(main, translation_stage="score")
