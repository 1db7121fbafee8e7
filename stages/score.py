"""Score every direction with each metric, and give its off-target rate."""

from pivotlab.core.tables import write_table
from pivotlab.corpus.layout import TESTSETS
from pivotlab.scoring.directions import ScoreSettings, score_translations
from pivotlab.workflows.stage import Stage, run


def main(stage: Stage) -> None:
    testsets = stage.data / "testsets"
    languages = TESTSETS.read(testsets)["languages"]
    tables = score_translations(
        stage.settings("score", ScoreSettings),
        references={code: testsets / "references" / f"{code}.txt" for code in languages},
        translations=[stage.data / "translations", stage.data / "remedies" / "translations"],
        detector=stage.data / "detector",
    )
    write_table(stage.data / "blocks.csv", tables.pop("blocks"))
    for name, table in tables.items():
        write_table(stage.table(name), table)


if __name__ == "__main__":
    run(main)
