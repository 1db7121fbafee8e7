"""The stored per-example predictions: one table for each task."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from pivotlab.classification.plan import Plan
from pivotlab.classification.probabilities import mean
from pivotlab.classification.strategies import MONOLINGUAL, MULTILINGUAL, STRATEGIES, members
from pivotlab.core.manifests import Format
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


def read_fits(data: Path) -> pd.DataFrame:
    """Read the classifiers' training summaries. Older predictions have none, and give no rows."""
    paths = (data / "predictions" / part / FITS for part in PARTS)
    found = [read_table(path) for path in paths if path.exists()]
    return pd.concat([x for x in found if len(x)] or [pd.DataFrame(columns=FIT_COLUMNS)])


def append_predictions(folder: Path, task: str, rows: Sequence[Sequence[object]]) -> None:
    """Append one run's rows, as all runs would not fit in memory. The manifest marks completion."""
    path, table = folder / f"{task}.csv", for_spreadsheets(pd.DataFrame(rows, columns=COLUMNS))
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, mode="a", header=not path.exists(), index=False, lineterminator="\n")


def read_predictions(data: Path, task: str, probabilities: bool = False) -> pd.DataFrame:
    """Read a task's predictions in the order of `PARTS`, and append those of its ensembles.

    The column `source` is added, with the language of the task's training set.
    """
    tables = []
    for part in PARTS:
        PREDICTIONS.read(data / "predictions" / part)
        if (path := data / "predictions" / part / f"{task}.csv").exists():
            tables.append(read_table(path))
    planned = Plan.read(data).tasks[task]
    every = with_ensembles(pd.concat(tables), planned.methods).assign(source=planned.source)
    return every.drop(columns=[] if probabilities else "probabilities")


_EXAMPLE = ["task", "language", "seed", "id", "label"]


def answer(chances: Mapping[str, float]) -> tuple[str, str]:
    """Return the most probable label, and the rounded probabilities as JSON."""
    rounded = json.dumps({label: round(chance, 6) for label, chance in chances.items()})
    return max(chances, key=chances.__getitem__), rounded


def with_ensembles(predictions: pd.DataFrame, methods: Iterable[str]) -> pd.DataFrame:
    """Add the rows of the ensembles among `methods`, and drop rows that only they needed.

    Members are paired seed by seed. Source text has no translations, and so fewer members.
    """
    main = predictions[predictions.role.isin([MULTILINGUAL, MONOLINGUAL])]
    tables, hidden = [], set()
    for name in (method for method in methods if STRATEGIES[method].members):
        parts = [main[main.method == member.name] for member in members(name)]
        hidden |= {member.name for member in members(name) if member.name != member.method}
        encoders = " + ".join(dict.fromkeys(part.encoder.iloc[0] for part in parts))
        groups = pd.concat(parts).groupby(_EXAMPLE, sort=False)
        rows = groups.agg(votes=("probabilities", list), precision=("precision", "last"))
        found = [answer(mean(list(map(json.loads, x)))) for x in rows.pop("votes")]
        rows[["prediction", "probabilities"]] = found
        tables.append(rows.reset_index().assign(encoder=encoders, method=name, role="ensemble"))
    return pd.concat([predictions[~predictions.method.isin(hidden)], *tables], ignore_index=True)
