"""Write metrics.json, the figures and index.html."""

from collections.abc import Iterator

import pandas as pd

from pivotlab.classification.disagreements import DISAGREEMENTS, disagreements
from pivotlab.classification.plan import Plan
from pivotlab.classification.predictions import read_predictions
from pivotlab.core.digests import digest
from pivotlab.core.files import read_json
from pivotlab.core.languages import ENGLISH
from pivotlab.core.settings import validate
from pivotlab.core.study import Study
from pivotlab.core.tables import read_table
from pivotlab.pipeline.facts import with_classification, with_translation
from pivotlab.pipeline.left_out import left_out_table
from pivotlab.pipeline.profile import Profile
from pivotlab.pipeline.quotes import may_quote_translations, quotable_disagreements
from pivotlab.pipeline.stage import run
from pivotlab.report.facts import RunFacts
from pivotlab.report.page import write_report
from pivotlab.runtime.console import log
from pivotlab.translation.analysis.variation import long_form
from pivotlab.translation.corpus.references import find_references
from pivotlab.translation.scoring.differences import SENTENCES
from pivotlab.translation.scoring.hypotheses import SAMPLES, find_hypotheses, samples


def main(study: Study) -> None:
    data, facts = study.data, RunFacts(profile=study.name)
    profile = validate(Profile, read_json(data / "settings.json"), study.name)
    quoted, differing = pd.DataFrame(columns=SAMPLES), pd.DataFrame(columns=DISAGREEMENTS)
    papers, changed, scores, lines = ["classification"], pd.DataFrame(columns=SENTENCES), None, ""
    if profile.translation_study:
        facts, papers = with_translation(facts, study), ["translation", *papers]
        references = find_references(data / "testsets" / "references")
        scores = long_form(study.read_table("directions"), blocks=read_table(data / "blocks.csv"))
        lines = digest(references[ENGLISH])
        if may_quote_translations(profile):
            outputs = data / "translations", data / "remedies" / "translations"
            found = (find_hypotheses(x, references) for x in outputs if any(x.glob("*/")))
            quoted = samples(references, {x: y for files in found for x, y in files.items()})
            changed = read_table(data / "sentences.csv")

    def tasks() -> Iterator[pd.DataFrame]:
        return (read_predictions(data, task) for task in Plan.read(data).tasks)

    if profile.report.quotes:
        differing = pd.concat(disagreements(table, data) for table in tasks())
        differing = quotable_disagreements(differing, profile)
    study.write_tables(
        sentences=changed, left_out=left_out_table(scores, lines, tasks(), profile.accuracy)
    )
    claims = pd.concat(read_table(data / "claims" / f"{paper}.csv") for paper in papers)
    study.write_tables(samples=quoted, disagreements=differing, claims=claims)
    write_report(study.reports, with_classification(facts, study, profile))
    log.info("The report is %s", study.reports / "index.html")


if __name__ == "__main__":
    run(main)
