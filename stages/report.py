"""Write metrics.json, the figures and index.html."""

import pandas as pd

from pivotlab.classify.tasks.disagreements import DISAGREEMENTS, disagreements
from pivotlab.classify.tasks.plan import Plan
from pivotlab.classify.tasks.predictions import read_predictions
from pivotlab.core.files import read_json
from pivotlab.core.settings import validate
from pivotlab.core.study import Study
from pivotlab.core.tables import read_table
from pivotlab.corpus.references import find_references
from pivotlab.pipeline.facts import with_classification, with_translation
from pivotlab.pipeline.profile import Profile
from pivotlab.pipeline.stage import run
from pivotlab.report.facts import RunFacts
from pivotlab.report.page import write_report
from pivotlab.scoring.hypotheses import SAMPLES, samples


def main(study: Study) -> None:
    data, facts = study.data, RunFacts(profile=study.name)
    profile = validate(Profile, read_json(data / "settings.json"), study.name)
    quoted, differing = pd.DataFrame(columns=SAMPLES), pd.DataFrame(columns=DISAGREEMENTS)
    papers = ["classification"]
    if profile.translation_study:
        facts, papers = with_translation(facts, study), ["translation", *papers]
        outputs = data / "translations", data / "remedies" / "translations"
        folders = (folder for folder in outputs if any(folder.glob("*/")))
        if profile.report.quotes:
            quoted = samples(find_references(data / "testsets" / "references"), *folders)
    if profile.report.quotes:
        predictions = (read_predictions(data, task) for task in Plan.read(data).tasks)
        differing = pd.concat(disagreements(table, data) for table in predictions)
    claims = pd.concat(read_table(data / "claims" / f"{paper}.csv") for paper in papers)
    study.write_tables(samples=quoted, disagreements=differing, claims=claims)
    write_report(study.reports, with_classification(facts, study, profile))


if __name__ == "__main__":
    run(main)
