"""Set the papers' published figures beside ours, and test Tan and Monz's claims on NLLB."""

import pandas as pd

from pivotlab.classification.analysis.reproduction import reproduced_accuracies
from pivotlab.core.claims import COLUMNS as CLAIMS
from pivotlab.core.files import read_json
from pivotlab.core.published import REPRODUCTION
from pivotlab.pipeline.reproduction import ReproduceSettings
from pivotlab.pipeline.stage import Workspace, run
from pivotlab.translation.analysis.carry_over import carried_claims, carried_figures
from pivotlab.translation.scoring.nllb_scores import nllb_directions


def main(workspace: Workspace) -> None:
    settings = workspace.settings("reproduce", ReproduceSettings)
    figures, nllb_claims = [], pd.DataFrame(columns=CLAIMS)
    if settings.accuracy:
        names = ("methods", "differences", "accuracy", "tasks")
        tables = {name: workspace.read_table(name) for name in names}
        figures.append(reproduced_accuracies(tables, read_json(workspace.data / "settings.json")))
    if settings.nllb:
        directions = nllb_directions(settings.nllb)
        figures.append(carried_figures(directions))
        nllb_claims = carried_claims(directions)
    reproduction = pd.concat(figures) if figures else pd.DataFrame(columns=REPRODUCTION)
    workspace.write_tables(reproduction=reproduction, nllb_claims=nllb_claims)


if __name__ == "__main__":
    run(main)
