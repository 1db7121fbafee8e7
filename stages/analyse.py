"""Explain why the directions differ, measure the remedies, and test the claims."""

from pivotlab.analysis.claims_translation import translation_claims
from pivotlab.analysis.explanation import explanation
from pivotlab.analysis.variation import long_form
from pivotlab.core.tables import read_table, write_table
from pivotlab.mt.layout import MODEL, MODELS
from pivotlab.mt.regimen import Regimen
from pivotlab.workflows.background import AnalysisSettings, study_background
from pivotlab.workflows.stage import Stage, run


def main(stage: Stage) -> None:
    settings, models = stage.settings("analyse", AnalysisSettings), stage.data / "models"
    facts = {name: MODEL.read(models / name) for name in MODELS.read(models)["names"]}
    origins = {name: model.get("pretrained") for name, model in facts.items()}
    background = study_background(
        settings,
        corpus=read_table(stage.table("corpus")),
        pieces=read_table(stage.data / "pieces.csv"),
        temperature=stage.settings("train.data", Regimen).temperature,
        unseen_languages={name: origin["unseen"] for name, origin in origins.items() if origin},
    )
    blocks = read_table(stage.data / "blocks.csv")
    scores = long_form(read_table(stage.table("directions")), blocks=blocks)
    choices = read_table(stage.table("remedy_choices"))
    remedies = choices[choices.chosen.astype(bool)].drop(
        columns=["chosen", "zero_shot", "supervised"]
    )
    for name, table in explanation(scores, background, settings.labels, remedies).items():
        write_table(stage.table(name), table)
    sizes = {name: facts[name]["parameters"] for name, origin in origins.items() if not origin}
    claims = translation_claims(scores, background, settings.labels, sizes)
    write_table(stage.data / "claims" / "translation.csv", claims)


if __name__ == "__main__":
    run(main)
