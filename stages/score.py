"""Score every direction with each metric, test each system against the baseline, and rank them."""

from pivotlab.core.tables import write_table
from pivotlab.pipeline.stage import Workspace, run
from pivotlab.translation.corpus.layout import TESTSETS
from pivotlab.translation.scoring.directions import ScoreSettings
from pivotlab.translation.scoring.translations import score_translations


def main(workspace: Workspace) -> None:
    testsets = workspace.data / "testsets"
    languages = TESTSETS.read(testsets)["languages"]
    remedies = workspace.read_table("remedy_choices")
    tables = score_translations(
        workspace.settings("score", ScoreSettings),
        references={code: testsets / "references" / f"{code}.txt" for code in languages},
        translations=[
            workspace.data / "translations",
            workspace.data / "remedies" / "translations",
        ],
        detector=workspace.data / "detector",
        baseline=next(iter(remedies.baseline), None),
    )
    for name in ("blocks", "sentences"):  # too large for git, and the test set's own text
        write_table(workspace.data / f"{name}.csv", tables.pop(name))
    del tables["pairs"]  # too large for git; `ranks` has its outcome
    workspace.write_tables(**tables)


if __name__ == "__main__":
    run(main)
