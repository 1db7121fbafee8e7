"""Test examples on which the strategies disagree, for the report to quote."""

from pathlib import Path

import pandas as pd

from pivotlab.classification.data.examples import Example, read_examples
from pivotlab.classification.data.splits import OFFICIAL, ORIGINAL, VANILLA, TaskSplit
from pivotlab.classification.strategies import MONOLINGUAL, MULTILINGUAL
from pivotlab.core.sampling import evenly_spaced

DISAGREEMENTS = ["task", "language", "id", "text", "translation", "label", "method", "prediction"]
_EXAMPLES = 8  # quoted for each task, evenly spaced over its target languages


def disagreements(predictions: pd.DataFrame, data: Path) -> pd.DataFrame:
    """Sample one task's examples whose first-seed predictions differ between the strategies."""
    main = predictions[predictions.role.isin([MULTILINGUAL, MONOLINGUAL])]
    main = main[main.language != main.source].drop_duplicates(["language", "id", "method"])
    keys = ["task", "language", "id"]
    differing = main[main.groupby(keys).prediction.transform("nunique") > 1]
    rows = []
    for task, language, identity in evenly_spaced(
        differing[keys].drop_duplicates().values, _EXAMPLES
    ):
        files = (
            TaskSplit(task, "test", language, x).file(data) for x in (ORIGINAL, VANILLA, OFFICIAL)
        )
        found = [
            _quoted(x) for y in files if y.exists() for x in read_examples(y) if x.id == identity
        ]
        rows.append((task, language, identity, *[*found, None][:2]))
    texts = pd.DataFrame(rows, columns=DISAGREEMENTS[:5], dtype=str)
    return texts.merge(differing, on=keys)[DISAGREEMENTS]


def _quoted(example: Example) -> str:
    # Candidates are numbered from 0, as the labels and predictions are.
    choices = (f"({index}) {text}" for index, text in enumerate(example.choices))
    return "\n".join(filter(None, (*example.texts, example.cue, *choices)))
