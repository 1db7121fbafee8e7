"""Turning the methods that `compare` has trained so far into a choice, tables and a model."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from pivotlab.classification.analysis import ranking
from pivotlab.classification.analysis.calibration import calibration, with_logits
from pivotlab.classification.analysis.choice import ALL, everywhere, rows_of
from pivotlab.classification.analysis.comparison import AccuracySettings
from pivotlab.classification.analysis.f1 import by_class
from pivotlab.classification.analysis.tables import classification_tables
from pivotlab.classification.data.user.task import UserTask
from pivotlab.classification.disagreements import disagreements
from pivotlab.classification.serving.deployment import Deployment
from pivotlab.classification.strategies import STRATEGIES
from pivotlab.core.sampling import evenly_spaced
from pivotlab.pipeline.facts import with_classification
from pivotlab.report.facts import RunFacts
from pivotlab.runtime import hardware
from pivotlab.translation.scoring.detection.building import accuracy_table
from pivotlab.user_study.comparison import Comparison
from pivotlab.user_study.parts import choose_and_report

CONFUSIONS = ["label", "prediction", "n", "share", "language", "id", "text"]
_CONFUSED, _QUOTED = 10, 3  # the commonest confusions to list, and the examples to quote for each


def conclude(comparison: Comparison) -> tuple[Deployment, dict[str, pd.DataFrame]]:
    """Choose a method for each language. Return them ready to save, and all the result tables."""
    own, predictions, rule = comparison.own, comparison.predictions, comparison.rule()
    task, (choose, report) = own.task, choose_and_report(predictions)
    kept = rule(choose)
    tables = own.tables | classification_tables([everywhere(report)], {}, AccuracySettings())
    tables |= {
        "ranking": ranking.ranking(choose, report, rule, task.has_choices),
        "choice": ranking.choice(choose, report, rule, kept, task.has_choices),
        "classifiers": comparison.fits,
        "serving": pd.DataFrame(comparison.exports),
        "predictions": predictions,
        "disagreements": disagreements(report, own.widest.study.data),
    }
    if comparison.ablation:
        tables["labelled_rows"] = ranking.worth(*comparison.ablation, rule.metric)

    # The rest describes the classifiers that `predict` will run, which are the first seed's.
    shipped = predictions[predictions.seed == own.settings.finetune.seeds[0]]
    shipped = shipped[shipped.method.isin([kept.overall, *kept.by_language.values()])]
    choose, report = choose_and_report(with_logits(shipped))
    temperatures, calibrated = calibration(choose, report, kept)
    tables |= calibrated
    if not task.has_choices:
        languages, report = [ALL, *task.tests], kept.apply(report)
        classes = {code: by_class(rows_of(report, code)) for code in languages}
        tables["classes"] = pd.concat(classes, names=["language"]).reset_index(level=0)
        tables["confusions"] = _confusions(rows_of(report, ALL), task)
    texts = {
        language: [" ".join(row.example.fields) for row in evenly_spaced(rows, 1000)]
        for language, rows in task.tests.items()
    }
    tables["detector"] = accuracy_table(own.detector.identifier, texts)

    # Inside the study, translations share an id. The tables give the user's own, if there is one.
    ids = predictions.drop_duplicates(["language", "id"]).set_index(["language", "id"]).given_id
    for name in {"disagreements", "confusions"} & set(tables):
        tables[name] = tables[name].join(ids, on=["language", "id"]).assign(id=lambda x: x.given_id)
        tables[name] = tables[name].drop(columns="given_id")
    tables["predictions"] = predictions.assign(example=predictions.id, id=predictions.given_id)
    del tables["predictions"]["given_id"]

    by_language = {language: kept.method_for(language) for language in task.tests}
    chosen = {"method": kept.overall, "by_language": by_language, "temperatures": temperatures}
    return replace(comparison.deployment(), **chosen), tables  # type: ignore[arg-type]


def run_facts(
    comparison: Comparison, kept: Deployment, titles: Mapping[str, str], last: bool
) -> RunFacts:
    """Record how the run was made. `titles` names the inputs, and `last` marks the final round."""
    own, wishes = comparison.own, comparison.wishes
    note = (why := comparison.why_not_finetuned()) and f"Nothing was fine-tuned, {why}."
    facts = RunFacts(
        "compare",
        train=titles["train"],
        dev=titles.get("dev"),
        test=titles["test"],
        source=own.task.source,
        linked=own.task.linked,
        rank_by=wishes.metric,
        asked=wishes.keep,
        kept=kept.method,
        kept_by_language=kept.by_language,
        timed_on=hardware.describe(),
        finetuning=note if last else "Fine-tuning had not finished when this was written.",
    )
    facts = with_classification(facts, own.widest.study, own.settings)
    return replace(
        facts,
        learner=None,
        strategies={name: STRATEGIES[name].description for name in own.planned.methods},
        engines={
            x: y.assignment.engine.name for x, y in own.parts.items() if x and y.assignment.engine
        },
        not_keepable=[
            str(x) for x in comparison.methods if not (wishes.keep or x in comparison.keepable)
        ],
    )


def _confusions(predictions: pd.DataFrame, task: UserTask) -> pd.DataFrame:
    """List the commonest pairs of a label and a wrong prediction, with a row for each example."""
    texts = {(x.language, x.example.id): x.example.texts for y in task.tests.values() for x in y}
    wrong = predictions[predictions.label != predictions.prediction]
    groups = sorted(wrong.groupby(["label", "prediction"]), key=lambda group: -len(group[1]))
    sizes, found = predictions.label.value_counts(), []
    for (label, prediction), rows in groups[:_CONFUSED]:
        counts = len(rows), 100 * len(rows) / sizes[label]
        for key in evenly_spaced(list(zip(rows.language, rows.id, strict=True)), _QUOTED):
            found.append((label, prediction, *counts, *key, "\n".join(texts[key])))
    return pd.DataFrame(found, columns=CONFUSIONS).astype({"language": str, "id": str})
