"""Explain why translation directions differ, measure the remedies, and test the paper's claims."""

from pivotlab.core.tables import read_table, write_table
from pivotlab.engines.model.layout import MODEL, MODELS
from pivotlab.pipeline.stage import Workspace, run
from pivotlab.translation.analysis.background import AnalysisSettings, study_background
from pivotlab.translation.analysis.claims import translation_claims
from pivotlab.translation.analysis.explanation import explanation
from pivotlab.translation.analysis.remedies import chosen_remedies
from pivotlab.translation.analysis.variation import long_form
from pivotlab.translation.train.settings import DataSettings


def main(workspace: Workspace) -> None:
    settings, models = workspace.settings("analyse", AnalysisSettings), workspace.data / "models"
    facts = {name: MODEL.read(models / name) for name in MODELS.read(models)["names"]}
    origins = {name: model.get("pretrained") for name, model in facts.items()}
    background = study_background(
        settings,
        corpus=workspace.read_table("corpus"),
        pieces=read_table(workspace.data / "pieces.csv"),
        temperature=workspace.settings("train.data", DataSettings).temperature,
        unseen_languages={name: origin["unseen"] for name, origin in origins.items() if origin},
        trained=list(facts),
    )
    blocks = read_table(workspace.data / "blocks.csv")
    scores = long_form(workspace.read_table("directions"), blocks=blocks)
    remedies = chosen_remedies(workspace.read_table("remedy_choices"))
    workspace.write_tables(**explanation(scores, background, settings.labels, remedies))
    sizes = {name: facts[name]["parameters"] for name, origin in origins.items() if not origin}
    claims = translation_claims(scores, background, settings.labels, sizes)
    write_table(workspace.data / "claims" / "translation.csv", claims)


if __name__ == "__main__":
    run(main)
