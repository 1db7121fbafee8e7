"""Turning the methods that `compare` has trained so far into a choice, tables and a model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd

from pivotlab.classification.analysis import ranking
from pivotlab.classification.analysis.calibration import calibration, with_logits
from pivotlab.classification.analysis.choice import ALL, Costs, Rule, in_every_language, in_language
from pivotlab.classification.analysis.comparison import AccuracySettings, classification_tables
from pivotlab.classification.analysis.f1 import by_class
from pivotlab.classification.candidates import target_languages
from pivotlab.classification.data.user.folds import choose_and_report
from pivotlab.classification.data.user.task import UserTask
from pivotlab.classification.experiment import Experiment, Translations, data_tables
from pivotlab.classification.methods import Method
from pivotlab.classification.predictions import disagreements
from pivotlab.classification.serving.costs import Stopwatch
from pivotlab.classification.serving.deployment import Deployment
from pivotlab.classification.serving.export import Export
from pivotlab.core.sampling import evenly_spaced
from pivotlab.translation.scoring.detection.building import accuracy_table

CONFUSIONS = ["label", "prediction", "n", "share", "language", "id", "text"]
_CONFUSED, _QUOTED = 10, 3  # the commonest confusions to list, and the examples to quote for each
_IDENTIFIED = 1000  # the most texts of a language on which the detector's accuracy is measured


@dataclass(frozen=True)
class MethodResult:
    predictions: pd.DataFrame
    fits: pd.DataFrame  # its classifiers' training summaries
    classifier: Path | None = None  # an ensemble has none of its own
    encoder: str = ""  # the name of that classifier's encoder
    served: Export | None = None  # how `predict` runs that classifier


@dataclass(frozen=True)
class Outcome:
    deployment: Deployment  # the kept methods, ready to be saved
    tables: dict[str, pd.DataFrame]
    translations: Translations  # of the engine that the tables quote
    notes: Sequence[str]  # on the default models that were not used
    next_methods: Sequence[Method] = ()  # empty after the last round


Results = Mapping[Method, MethodResult]


def joined_predictions(results: Results) -> pd.DataFrame:
    return pd.concat([result.predictions for result in results.values()], ignore_index=True)


def conclude(
    experiment: Experiment,
    results: Results,
    translations: Mapping[str, Translations],
    rule: Rule,
    deployment: Deployment,
) -> Outcome:
    """Choose a method for each language, calibrate the chosen ones, and make the result tables."""
    task, predictions = experiment.task, joined_predictions(results)
    choose, report = choose_and_report(predictions)
    kept = rule(choose)
    quoted = translations[quoted_engine(experiment)]
    tables = {
        **common_tables(experiment, results, translations),
        **classification_tables([in_every_language(report)], {}, AccuracySettings()),
        "ranking": ranking.ranking(choose, report, rule, task.has_choices),
        "choice": ranking.choice(choose, report, rule, kept, task.has_choices),
        "disagreements": _with_users_ids(disagreements(report, quoted.splits), predictions),
        "detector": _detector_table(experiment),
    }
    # Inside the run, translations share an id. The table also gives the user's own.
    with_ids = predictions.assign(example=predictions.id, id=predictions.given_id)
    tables["predictions"] = with_ids.drop(columns=["given_id", "unit"])

    # The rest describes the classifiers that `predict` will run, which are the first seed's.
    shipped = predictions[predictions.seed == experiment.settings.finetune.seeds[0]]
    shipped = shipped[shipped.method.isin([kept.overall, *kept.by_language.values()])]
    choose, report = choose_and_report(with_logits(shipped))
    temperatures, calibration_tables = calibration(choose, report, kept)
    tables |= calibration_tables
    deployment = replace(
        deployment,
        method=kept.overall,
        by_language={language: kept.method_for(language) for language in task.tests},
        temperatures=temperatures,
    )
    if not task.has_choices:
        report = kept.apply(report)
        known = set(deployment.labels())
        classes = {
            language: by_class(in_language(report, language), known)
            for language in [ALL, *task.tests]
        }
        tables["classes"] = pd.concat(classes, names=["language"]).reset_index(level=0)
        tables["confusions"] = _with_users_ids(
            _confusions(in_language(report, ALL), task), predictions
        )

    return Outcome(deployment, tables, quoted, experiment.notes)


def quoted_engine(experiment: Experiment) -> str:
    """Return the label of the first engine that has all the languages, or "" if none does."""
    for label in experiment.engines:
        if target_languages(experiment, label) == experiment.task.targets:
            return label
    return ""


def common_tables(
    experiment: Experiment, results: Results, translations: Mapping[str, Translations]
) -> dict[str, pd.DataFrame]:
    """Return the tables that describe the data and the classifiers, and need no test labels."""
    serving = [
        {"method": str(method), "encoder": result.encoder, **asdict(result.served)}
        for method, result in results.items()
        if result.served
    ]
    return {
        **data_tables(experiment.task, translations.values()),
        "classifiers": pd.concat([result.fits for result in results.values()], ignore_index=True),
        "serving": pd.DataFrame(serving),
    }


def method_costs(stopwatch: Stopwatch, deployment: Deployment, results: Results) -> Costs:
    languages, kinds = {}, {}
    for method, result in results.items():
        languages[method] = list(result.predictions.language.unique())
        if result.served:
            kinds[str(method)] = result.encoder, result.served.precision
    return stopwatch.costs(deployment, languages, kinds)


def _detector_table(experiment: Experiment) -> pd.DataFrame:
    texts = {
        language: [" ".join(row.example.fields) for row in evenly_spaced(rows, _IDENTIFIED)]
        for language, rows in experiment.task.tests.items()
    }
    return accuracy_table(experiment.detector.identifier, texts)


def _with_users_ids(table: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    keys = ["language", "id"]
    given_ids = predictions.drop_duplicates(keys).set_index(keys).given_id
    joined = table.join(given_ids, on=keys)
    return table.assign(id=joined.given_id)


def _confusions(predictions: pd.DataFrame, task: UserTask) -> pd.DataFrame:
    """List the commonest pairs of a label and a wrong prediction, with a row for each example."""
    texts = {
        (row.language, row.example.id): "\n".join(row.example.texts)
        for rows in task.tests.values()
        for row in rows
    }
    wrong = predictions[predictions.label != predictions.prediction]
    groups = sorted(wrong.groupby(["label", "prediction"]), key=lambda group: -len(group[1]))
    label_counts, table = predictions.label.value_counts(), []
    for (label, prediction), rows in groups[:_CONFUSED]:
        share = 100 * len(rows) / label_counts[label]
        for key in evenly_spaced(list(zip(rows.language, rows.id, strict=True)), _QUOTED):
            table.append((label, prediction, len(rows), share, *key, texts[key]))
    return pd.DataFrame(table, columns=CONFUSIONS).astype({"language": str, "id": str})
