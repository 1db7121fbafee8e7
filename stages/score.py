"""Score every direction with each metric, and test each system against the baseline."""

from pivotlab.core.study import Study
from pivotlab.core.tables import write_table
from pivotlab.pipeline.stage import run
from pivotlab.translation.corpus.layout import TESTSETS
from pivotlab.translation.scoring.directions import ScoreSettings, score_translations


def main(study: Study) -> None:
    testsets = study.data / "testsets"
    languages = TESTSETS.read(testsets)["languages"]
    remedies = study.read_table("remedy_choices")
    tables = score_translations(
        study.settings("score", ScoreSettings),
        references={code: testsets / "references" / f"{code}.txt" for code in languages},
        translations=[study.data / "translations", study.data / "remedies" / "translations"],
        detector=study.data / "detector",
        baseline=next(iter(remedies.baseline), None),
    )
    for name in ("blocks", "sentences"):  # too large for git, and the test set's own text
        write_table(study.data / f"{name}.csv", tables.pop(name))
    study.write_tables(**tables)


if __name__ == "__main__":
    run(main, translation_stage="score")
