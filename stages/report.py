"""Write metrics.json, the figures and index.html."""

from pathlib import Path

import pandas as pd

from pivotlab.classification.analysis.comparison import AccuracySettings
from pivotlab.classification.data.splits import stored_splits
from pivotlab.classification.plan import Plan
from pivotlab.classification.predictions import DISAGREEMENTS, disagreements, read_predictions
from pivotlab.core.digests import digest
from pivotlab.core.languages import ENGLISH
from pivotlab.core.tables import read_table
from pivotlab.pipeline.facts import with_classification, with_translation
from pivotlab.pipeline.init import list_metrics
from pivotlab.pipeline.left_out import left_out_table, trained_weights
from pivotlab.pipeline.profile import read_profile
from pivotlab.pipeline.quotes import may_quote_translations, quotable_disagreements
from pivotlab.pipeline.stage import Workspace, open_params, run
from pivotlab.report.facts import RunFacts
from pivotlab.report.page import write_report
from pivotlab.runtime.console import log
from pivotlab.translation.analysis.training import Training
from pivotlab.translation.analysis.variation import long_form
from pivotlab.translation.corpus.references import find_references
from pivotlab.translation.scoring.differences import SENTENCES
from pivotlab.translation.scoring.hypotheses import SAMPLES, Key, find_hypotheses, samples


def main(workspace: Workspace) -> None:
    data, profile = workspace.data, read_profile(*open_params(workspace.profile))
    facts, papers = RunFacts(profile=workspace.profile, settings=profile.settings()), []
    quotes = {
        "samples": pd.DataFrame(columns=SAMPLES),
        "sentences": pd.DataFrame(columns=SENTENCES),
        "disagreements": pd.DataFrame(columns=DISAGREEMENTS),
    }

    scores, test_set, weights = None, "", {}
    if profile.translation:
        facts = with_translation(facts, workspace)
        papers.append("translation")
        references = find_references(data / "testsets" / "references")
        blocks = read_table(data / "blocks.csv")
        scores = long_form(workspace.read_table("directions"), blocks=blocks)
        scores = Training.from_table(workspace.read_table("trained_directions")).mark(scores)
        test_set = digest(references[ENGLISH])
        folders = [data / "translations", data / "remedies" / "translations"]
        weights = trained_weights(folders)
        if may_quote_translations(profile):
            hypotheses: dict[Key, Path] = {}
            for folder in folders:
                if any(folder.glob("*/*.txt")):
                    hypotheses |= find_hypotheses(folder, references)
            quotes["samples"] = samples(references, hypotheses)
            quotes["sentences"] = read_table(data / "sentences.csv")

    plan, accuracy = None, AccuracySettings()
    if profile.classification:
        facts = with_classification(facts, workspace, profile.classification.finetune)
        papers.append("classification")
        plan, accuracy = Plan.read(data), profile.classification.accuracy
        if profile.report.quotes:
            splits = stored_splits(plan.splits(), data)
            differing = [disagreements(table, splits) for table in read_predictions(data, plan)]
            quotes["disagreements"] = quotable_disagreements(pd.concat(differing), profile)

    predictions = read_predictions(data, plan) if plan else []
    workspace.write_tables(
        **quotes,
        left_out=left_out_table(scores, test_set, predictions, accuracy, weights),
        claims=pd.concat(read_table(data / "claims" / f"{paper}.csv") for paper in papers),
    )
    write_report(workspace.reports, facts)
    list_metrics(workspace.reports)
    log.info("The report is %s", workspace.reports / "index.html")


if __name__ == "__main__":
    run(main)
