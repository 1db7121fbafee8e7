"""Explain why the directions differ, and measure the remedies."""

from pivotlab.analysis.explanation import explanation
from pivotlab.analysis.variation import long_form
from pivotlab.core.tables import read_table, write_table
from pivotlab.mt.layout import MODEL, MODELS
from pivotlab.mt.regimen import Regimen
from pivotlab.workflows.background import AnalysisSettings, study_background
from pivotlab.workflows.stage import Stage, run


def main(stage: Stage) -> None:
    settings, models = stage.settings("analyse", AnalysisSettings), stage.data / "models"
    origins = {x: MODEL.read(models / x).get("pretrained") for x in MODELS.read(models)["names"]}
    background = study_background(
        settings,
        corpus=read_table(stage.table("corpus")),
        pieces=read_table(stage.data / "pieces.csv"),
        temperature=stage.settings("train.data", Regimen).temperature,
        unseen_languages={name: origin["unseen"] for name, origin in origins.items() if origin},
    )
    scores = long_form(read_table(stage.table("directions")))
    choices = read_table(stage.table("remedy_choices"))
    remedies = choices[choices.chosen.astype(bool)].drop(
        columns=["chosen", "zero_shot", "supervised"]
    )
    for name, table in explanation(scores, background, settings.labels, remedies).items():
        write_table(stage.table(name), table)


if __name__ == "__main__":
    run(main)
