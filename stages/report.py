"""Write metrics.json, the figures and index.html."""

import pandas as pd

from pivotlab.classify.layout import ADAPTED, ENCODERS, TRANSLATED
from pivotlab.core.files import read_json
from pivotlab.core.tables import read_table, write_table
from pivotlab.corpus.layout import TESTSETS
from pivotlab.mt.layout import MODEL, MODELS, TRANSLATIONS
from pivotlab.report.page import write_report
from pivotlab.workflows.quotations import quotations
from pivotlab.workflows.stage import Stage, run


def main(stage: Stage) -> None:
    data = stage.data
    settings, corpus = read_json(data / "settings.json"), read_table(stage.table("corpus"))
    models = MODELS.read(data / "models")["names"]
    fixed, english = (ENCODERS.read(data / "encoders" / x)["roles"] for x in ("fixed", "english"))
    facts = {
        "profile": stage.profile,
        "testsets": TESTSETS.read(data / "testsets"),
        "models": {name: MODEL.read(data / "models" / name) for name in models},
        "translations": TRANSLATIONS.read(data / "translations"),
        "tiers": dict(zip(corpus.language, corpus.tier_by_size, strict=True)),
        "labels": settings["analyse"]["labels"],
        "engine": TRANSLATED.read(data / "translated_tasks"),
        "adapted_engines": ADAPTED.read(data / "adapted_tasks")["engines"],
        "encoders": fixed | english,
        "settings": settings,
    }
    for name, table in quotations(data, settings["report"]["quotes"]).items():
        write_table(stage.table(name), table)
    claims = (read_table(data / "claims" / f"{x}.csv") for x in ("translation", "classification"))
    write_table(stage.table("claims"), pd.concat(claims))
    write_report(stage.reports, facts)


if __name__ == "__main__":
    run(main)
