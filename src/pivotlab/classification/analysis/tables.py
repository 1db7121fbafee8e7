"""Builds all result tables of the classification study from each task's predictions."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from pivotlab.classification.analysis.accuracy import KEYS, distinct_methods
from pivotlab.classification.analysis.comparison import (
    DIFFERENCES,
    METHODS,
    AccuracySettings,
    compare,
)
from pivotlab.classification.analysis.gap import GAP, GAP_GROUPS, transfer_gap

_ACCURACY = [*KEYS, "seed", "accuracy", "n", "role"]
_TABLES = {
    "accuracy": _ACCURACY,
    "methods": METHODS,
    "differences": DIFFERENCES,
    "gap": GAP,
    "gap_groups": GAP_GROUPS,
    "gap_accuracy": _ACCURACY,
}


def classification_tables(
    tasks: Iterable[pd.DataFrame], groups: Mapping[str, Sequence[str]], settings: AccuracySettings
) -> dict[str, pd.DataFrame]:
    """Return the tables of the methods and of the transfer gap. `groups` groups the languages."""
    found = []
    for predictions in tasks:
        of_gap = predictions.role.str.startswith("gap")
        if of_gap.any():
            found.append(transfer_gap(predictions[of_gap], groups))
        if not of_gap.all():
            found.append(compare(distinct_methods(predictions[~of_gap]), settings))
    tables = {}
    for name, columns in _TABLES.items():
        parts = [task[name] for task in found if name in task and len(task[name])]
        tables[name] = pd.concat(parts) if parts else pd.DataFrame(columns=columns)
    return tables
