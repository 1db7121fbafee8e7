"""Tables of per-example predictions: their columns, their ensembles and their files."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.splits import OFFICIAL, ORIGINAL, VANILLA, Splits, TaskSplit
from pivotlab.classification.plan import COMPARED, Plan, Task
from pivotlab.classification.probabilities import likeliest, mean
from pivotlab.classification.strategies import MONOLINGUAL, MULTILINGUAL, STRATEGIES, members
from pivotlab.core.manifests import Format
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.tables import for_spreadsheets, read_table

PREDICTIONS = Format("predictions", 1)
COLUMNS = [
    "task",
    "encoder",
    "method",
    "language",
    "seed",
    "id",
    "label",
    "prediction",
    "probabilities",
    "role",
    "precision",
    "unit",
]
PARTS = ("fixed", "english")  # folders; only the second depends on the `model` setting
FITS = "classifiers.csv"  # the training summaries, stored beside the tasks' predictions
FIT_COLUMNS = [
    "task",
    "encoder",
    "method",
    "seed",
    "role",
    "learner",
    "examples",
    "train_accuracy",
    "c",
    "updates",
    "converged",
]
DISAGREEMENTS = ["task", "language", "id", "text", "translation", "label", "method", "prediction"]

_QUOTED = 8  # disagreements for each task, evenly spaced over its target languages


def answer(probabilities: Mapping[str, float]) -> tuple[str, str]:
    """Return the cells `prediction` and `probabilities`. The second is rounded, and in JSON."""
    rounded = {label: round(probability, 6) for label, probability in probabilities.items()}
    return likeliest(probabilities), json.dumps(rounded)


def with_ensembles(predictions: pd.DataFrame, strategies: Iterable[str]) -> pd.DataFrame:
    """Add the rows of the ensembles among `strategies`, and drop rows that only they needed.

    The two main encoders vote together. An encoder that is only compared with them gets an
    ensemble of its own, if it ran all the members.
    """
    main = predictions[predictions.role.isin([MULTILINGUAL, MONOLINGUAL])]
    methods = predictions[predictions.role.isin([MULTILINGUAL, MONOLINGUAL, COMPARED])]
    ensembles, only_members = [], set()
    for name in strategies:
        if not STRATEGIES[name].members:
            continue
        voters = [member.name for member in members(name)]
        only_members |= set(voters) - set(STRATEGIES)
        for encoder in methods.encoder[methods.role == COMPARED].unique():
            own = methods[methods.encoder == encoder]
            if set(voters) <= set(own.method):
                own = own.drop_duplicates(["task", "method", "language", "seed", "id"])
                ensembles.append(_averaged(own, voters).assign(method=name, role=COMPARED))
        ensembles.append(_averaged(main, voters).assign(method=name, role="ensemble"))
    kept = predictions[~predictions.method.isin(only_members)]
    return pd.concat([kept, *ensembles], ignore_index=True)


def _averaged(predictions: pd.DataFrame, voters: list[str]) -> pd.DataFrame:
    """Average some methods' probabilities, seed by seed. Source text may have fewer votes."""
    parts = [predictions[predictions.method == voter] for voter in voters]
    encoders = " + ".join(dict.fromkeys(part.encoder.iloc[0] for part in parts))
    groups = pd.concat(parts).groupby(["task", "language", "seed", "id", "label"], sort=False)
    notes = {column: (column, "last") for column in ("precision", "unit") if column in predictions}
    rows = groups.agg(votes=("probabilities", list), **notes)
    means = [mean([json.loads(vote) for vote in votes]) for votes in rows.pop("votes")]
    rows[["prediction", "probabilities"]] = [answer(row) for row in means]
    return rows.reset_index().assign(encoder=encoders)


def task_predictions(tables: Iterable[pd.DataFrame], task: Task) -> pd.DataFrame:
    """Join the predictions of a task's classifiers, and add its ensembles and its `source`."""
    return with_ensembles(pd.concat(tables), task.methods).assign(source=task.source)


def disagreements(predictions: pd.DataFrame, splits: Splits) -> pd.DataFrame:
    """Sample one task's examples whose first-seed predictions differ between the strategies."""
    main = predictions[predictions.role.isin([MULTILINGUAL, MONOLINGUAL])]
    main = main[main.language != main.source].drop_duplicates(["language", "id", "method"])
    keys = ["task", "language", "id"]
    differing = main[main.groupby(keys).prediction.transform("nunique") > 1]
    examples = differing[[*keys, "source"]].drop_duplicates().values
    rows = []
    for task, language, example_id, source in evenly_spaced(examples, _QUOTED):
        quotes = {}
        for translation in (ORIGINAL, VANILLA, OFFICIAL):
            for example in splits.get(TaskSplit(task, "test", language, translation, source), []):
                if example.id == example_id:
                    quotes[translation] = _quoted(example)
        translated = quotes.get(VANILLA, quotes.get(OFFICIAL))
        rows.append((task, language, example_id, quotes.get(ORIGINAL), translated))
    texts = pd.DataFrame(rows, columns=[*keys, "text", "translation"], dtype=str)
    return texts.merge(differing, on=keys)[DISAGREEMENTS]


def _quoted(example: Example) -> str:
    # Candidates are numbered from 0, as the labels and predictions are.
    choices = [f"({index}) {text}" for index, text in enumerate(example.choices)]
    return "\n".join(filter(None, [*example.texts, example.cue, *choices]))


def append_predictions(folder: Path, predictions: pd.DataFrame) -> None:
    """Append one run's rows to their tasks' files, as all runs together would not fit in memory."""
    for task, rows in predictions.groupby("task"):
        path = folder / f"{task}.csv"
        for_spreadsheets(rows).to_csv(
            path, mode="a", header=not path.exists(), index=False, lineterminator="\n"
        )


def read_predictions(data: Path, plan: Plan) -> Iterator[pd.DataFrame]:
    """Yield each task's stored predictions, with its ensembles' and without the probabilities."""
    folders = [data / "predictions" / part for part in PARTS]
    for folder in folders:
        PREDICTIONS.read(folder)
    for name, task in plan.tasks.items():
        paths = [folder / f"{name}.csv" for folder in folders]
        tables = [read_table(path) for path in paths if path.exists()]
        yield task_predictions(tables, task).drop(columns="probabilities")


def read_fits(data: Path) -> pd.DataFrame:
    """Read the classifiers' training summaries. Older predictions have none, and give no rows."""
    paths = [data / "predictions" / part / FITS for part in PARTS]
    tables = [read_table(path) for path in paths if path.exists()]
    filled = [table for table in tables if len(table)]
    return pd.concat(filled) if filled else pd.DataFrame(columns=FIT_COLUMNS)
